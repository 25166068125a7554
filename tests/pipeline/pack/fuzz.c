/* A libFuzzer target: opens its input as a single-file pack, then uses all of it as a game would.
 * It first puts the checksums right, or nothing behind them would ever be reached. */
#include "asset_pack.h"

static volatile size_t sink;

static void reseal(unsigned char *data, size_t size) {
    asset_pack_header *header = (asset_pack_header *)data;
    const asset_pack_span *blobs = (const asset_pack_span *)(header + 1);
    uint32_t i;
    if (size < sizeof *header + sizeof *blobs || header->meta_size < 16 || header->meta_size > size) return;
    for (i = 0; blobs->first % 8 == 0 && i < blobs->count; i++) {
        uint64_t at = blobs->first + (uint64_t)i * sizeof(asset_pack_blob_info), room = size - header->meta_size;
        asset_pack_blob_info *blob;
        if (at < 64 || at + sizeof *blob > size) break;
        blob = (asset_pack_blob_info *)(data + at);
        if (blob->offset <= room && blob->stored_size <= room - blob->offset)
            blob->checksum = apk_xxh32(data + header->meta_size + blob->offset, blob->stored_size);
    }
    header->checksum = apk_xxh32(data + 16, header->meta_size - 16);
}

static void use(asset_pack *pack) {
    const char *keys[4];
    const void *data;
    size_t size;
    uint32_t i, j;
    for (i = 0; i < pack->count.scenes && i < 8; i++) {
        const char *name = pack->text + pack->scenes[i].name;
        asset_pack_span placed = asset_pack_placed(pack, name), layers = asset_pack_layers(pack, name);
        long count = asset_pack_keys_near(pack, name, 100, 100, i % 2 ? -1 : 500, keys, 4);
        if (count > 0) asset_pack_prefetch(pack, keys, count < 4 ? (size_t)count : 4);
        sink += asset_pack_find_property(pack, pack->scenes[i].properties, "gold") != NULL;
        for (j = 0; j < placed.count; j++) sink += pack->defs[pack->placed[placed.first + j].definition].kind;
        for (j = 0; j < layers.count; j++) sink += strlen(pack->text + pack->layers[layers.first + j].name);
    }
    for (i = 0; i < pack->count.defs && i < 8; i++)
        sink += strlen(asset_pack_anim_of(pack, pack->text + pack->defs[i].name, "walk", "2"));
    for (i = 0; i < pack->count.seqs && i < 8; i++) sink += asset_pack_cell_at(pack, &pack->seqs[i], 420)->w;
    for (i = 0; i < pack->count.blobs && i < 32; i++) {
        keys[0] = pack->text + pack->blobs[i].key;
        asset_pack_prefetch(pack, keys, 1);
        if (!asset_pack_blob(pack, keys[0], &data, &size) && size) sink += ((const char *)data)[size - 1];
        if (i % 2) asset_pack_release(pack, keys, 1);
    }
    asset_pack_close(pack);
}

static size_t file_size;

static int read_file(void *file, uint64_t offset, void *into, size_t size) {
    if (offset + size > file_size) return 1;
    memcpy(into, (char *)file + offset, size);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size) {
    asset_pack pack;
    unsigned char *data = (unsigned char *)memcpy(malloc(size), input, size);
    file_size = size;
    reseal(data, size);
    if (!asset_pack_open_memory(&pack, data, size, NULL, 0)) {
        use(&pack);
        if (!asset_pack_open_callback(&pack, data, size, read_file, data)) use(&pack);
    }
    free(data);
    return 0;
}
