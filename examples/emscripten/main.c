/* Shows one room at a time, and fetches each when the player first enters it. */
#include <emscripten.h>
#include <stdlib.h>

#include "stream.h"

EM_JS(void, say, (const char *text), { document.querySelector("p").textContent = UTF8ToString(text); })

EM_ASYNC_JS(void, wait_for_click, (void), {
    await new Promise(function(resolve) { document.querySelector("button").onclick = resolve; });
})

/* The rooms are opaque, so it does not matter that a page is premultiplied. */
EM_JS(void, show, (const void *page, int page_w, int page_h, int x, int y, int w, int h), {
    const canvas = Object.assign(document.querySelector("canvas"), {width: w, height: h});
    const pixels = new Uint8ClampedArray(HEAPU8.subarray(page, page + page_w * page_h * 4));
    canvas.getContext("2d").putImageData(new ImageData(pixels, page_w), -x, -y);
})

static long fetch_room(asset_pack *pack, const char *room) {
    const char **keys = malloc((pack->count.blobs + 1) * sizeof *keys);
    if (!keys) return ASSET_PACK_ERROR_MEMORY;
    long result = asset_pack_keys_near(pack, room, 0, 0, -1, keys, pack->count.blobs);
    if (result >= 0) result = asset_pack_prefetch(pack, keys, (size_t)result);
    free(keys);
    return result;
}

/* A room's first layer is its picture. */
static void draw_room(asset_pack *pack, const char *room) {
    const asset_pack_cell *cell = &pack->cells[pack->layers[asset_pack_layers(pack, room).first].cell];
    const asset_pack_page_info *page = &pack->pages[cell->page];
    const void *pixels;
    size_t size;
    if (asset_pack_blob(pack, pack->text + pack->blobs[page->blob].key, &pixels, &size) == 0)
        show(pixels, page->w, page->h, cell->x, cell->y, cell->w, cell->h);
}

int main(void) {
    static Stream stream;
    asset_pack *pack = &stream.pack;
    int error = stream_open(&stream, "data/game");
    if (error) {
        say(asset_pack_error_text(error));
        return 1;
    }
    for (uint32_t number = 0;; number = (number + 1) % pack->count.scenes) {
        const char *room = pack->text + pack->scenes[number].name;
        long requests = fetch_room(pack, room);
        if (requests >= 0) draw_room(pack, room);
        say(requests >= 0 ? room : asset_pack_error_text(requests));
        wait_for_click();
    }
}
