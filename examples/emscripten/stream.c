#include "stream.h"

#include <emscripten.h>
#include <stdio.h>
#include <stdlib.h>

/* Returns the file's size, or 0. Its bytes wait in JavaScript for take_download. */
EM_ASYNC_JS(size_t, download, (const char *url), {
    try {
        const response = await fetch(UTF8ToString(url), {cache: "no-cache"});
        Module.downloaded = new Uint8Array(await response.arrayBuffer());
        return response.ok ? Module.downloaded.length : 0;
    } catch (error) {
        return 0;
    }
})

EM_JS(void, take_download, (void *into), {
    HEAPU8.set(Module.downloaded, into);
    delete Module.downloaded;
})

/* Returns 0 if it got them all. A server that ignores Range sends the whole file. */
EM_ASYNC_JS(int, download_range, (const char *url, double offset, size_t size, void *into), {
    try {
        const headers = {Range: "bytes=" + offset + "-" + (offset + size - 1)};
        const response = await fetch(UTF8ToString(url), {headers});
        const start = response.status == 206 ? 0 : offset;
        const bytes = new Uint8Array(await response.arrayBuffer()).subarray(start, start + size);
        HEAPU8.set(bytes, into);
        return response.ok && bytes.length == size ? 0 : 1;
    } catch (error) {
        return 1;
    }
})

static int read_blobs(void *stream, uint64_t offset, void *into, size_t size) {
    return download_range(((Stream *)stream)->blobs_url, (double)offset, size, into);
}

int stream_open(Stream *stream, const char *name) {
    char text[256];
    snprintf(text, sizeof text, "%s.meta.store", name);
    size_t size = download(text);
    if (!size) return ASSET_PACK_ERROR_READ;
    if (!(stream->meta = malloc(size))) return ASSET_PACK_ERROR_MEMORY;
    take_download(stream->meta);

    int error = asset_pack_open_callback(&stream->pack, stream->meta, size, read_blobs, stream);
    if (error) {
        free(stream->meta);
        return error;
    }
    asset_pack_blobs_suffix(&stream->pack, text);
    snprintf(stream->blobs_url, sizeof stream->blobs_url, "%s%s", name, text);
    return 0;
}
