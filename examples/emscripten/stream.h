/* A pack on a web server. Opening it and asset_pack_prefetch wait for the network; nothing else does. */
#ifndef STREAM_H
#define STREAM_H

#include "asset_pack.h"

typedef struct Stream {
    asset_pack pack;
    void *meta;
    char blobs_url[256];
} Stream;

/* `name` is the pack's URL without its ending, such as "data/game". Returns 0 or an ASSET_PACK_ERROR. */
int stream_open(Stream *stream, const char *name);

#endif
