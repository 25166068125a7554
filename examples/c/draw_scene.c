/* Animates a scene of a pack from disk, as PPM pictures on standard output.
 *
 *     cc -I"$(doit-assets include-dir)" examples/c/draw_scene.c -o draw_scene
 *     ./draw_scene assets/built/game world/meadow 100 | ffplay -f ppm_pipe -framerate 10 -
 *
 * It draws what the sample game uses: orthogonal tile layers and upright, unscaled instances.
 * pipeline/viewer/scene.js draws the rest.
 */
#include "asset_pack.h"

#ifdef _WIN32
#include <fcntl.h>
#include <io.h>
#endif

#define FRAME_MILLISECONDS 100

static asset_pack pack;
static const asset_pack_scene *scene;
static unsigned char *screen; /* RGB */

static void check(long result) {
    if (result >= 0) return;
    fprintf(stderr, "draw_scene: %s\n", asset_pack_error_text(result));
    exit(1);
}

static const void *blob(uint32_t index) {
    const void *data = NULL;
    size_t size;
    check(asset_pack_blob(&pack, pack.text + pack.blobs[index].key, &data, &size));
    return data;
}

static const char *text_property(asset_pack_span properties, const char *name) {
    const asset_pack_property *property = asset_pack_find_property(&pack, properties, name);
    return property ? pack.text + property->text : "";
}

/* What a definition shows now: `seq` if there is one, or else its own sequence or cell. */
static const asset_pack_cell *cell_of(const asset_pack_def *def, const asset_pack_seq *seq, double time) {
    if (!seq && def->seq != ASSET_PACK_NONE) seq = &pack.seqs[def->seq];
    if (seq) return asset_pack_cell_at(&pack, seq, time);
    return def->cell == ASSET_PACK_NONE ? NULL : &pack.cells[def->cell];
}

/* Blends a cell whose whole picture has its top left corner at left, top in the scene. */
static void draw(const asset_pack_cell *cell, float left, float top, uint32_t flips, float opacity) {
    const asset_pack_page_info *page = &pack.pages[cell->page];
    if (pack.blobs[page->blob].kind != ASSET_PACK_BLOB_KIND_RGBA) return; /* only then is its size checked */
    const unsigned char *texels = (const unsigned char *)blob(page->blob);
    int swap = (flips & ASSET_PACK_FLIP_DIAGONAL) != 0;
    long w = swap ? cell->full_h : cell->full_w, h = swap ? cell->full_w : cell->full_h;
    for (uint32_t v = 0; v < cell->h; v++) {
        for (uint32_t u = 0; u < cell->w; u++) {
            const unsigned char *from = texels + 4 * ((size_t)(cell->y + v) * page->w + cell->x + u);
            long across = (long)cell->trim.x + u, down = (long)cell->trim.y + v;
            long x = swap ? down : across, y = swap ? across : down;
            x = (long)(left - scene->origin.x) + (flips & ASSET_PACK_FLIP_X ? w - 1 - x : x);
            y = (long)(top - scene->origin.y) + (flips & ASSET_PACK_FLIP_Y ? h - 1 - y : y);
            if (x < 0 || y < 0 || x >= (long)scene->w || y >= (long)scene->h) continue;
            unsigned char *to = screen + 3 * ((size_t)y * scene->w + x);
            for (int c = 0; c < 3; c++)
                to[c] = (unsigned char)(from[c] * opacity + to[c] * (1 - from[3] * opacity / 255) + 0.5f);
        }
    }
}

static void draw_tiles(const asset_pack_layer *layer, double time) {
    const uint32_t *tiles = (const uint32_t *)blob(layer->blob);
    for (uint32_t i = 0; i < layer->columns * layer->rows; i++) {
        uint32_t number = tiles[i] & ASSET_PACK_TILE_MASK;
        if (number == 0 || number > layer->tiles.count) continue;
        const asset_pack_def *def = &pack.defs[pack.def_refs[layer->tiles.first + number - 1]];
        const asset_pack_cell *cell = cell_of(def, NULL, time);
        if (!cell) continue;
        float column = (float)layer->first_column + (float)(i % layer->columns);
        float row = (float)layer->first_row + (float)(i / layer->columns);
        float left = layer->offset.x + def->tile_offset.x + column * layer->tile_w;
        float bottom = layer->offset.y + def->tile_offset.y + (row + 1) * layer->tile_h;
        uint32_t height = tiles[i] & ASSET_PACK_FLIP_DIAGONAL ? cell->full_w : cell->full_h;
        draw(cell, left, bottom - height, tiles[i], layer->opacity);
    }
}

static void draw_instances(const asset_pack_layer *layer, double time) {
    asset_pack_span all = asset_pack_placed(&pack, pack.text + scene->name);
    for (uint32_t i = 0; i < all.count; i++) {
        const asset_pack_instance *placed = &pack.placed[all.first + i];
        if (placed->layer != layer->order || !placed->visible) continue;
        /* The sample's maps say what each sprite is doing. In a game, its own state would. */
        const asset_pack_def *def = &pack.defs[placed->definition];
        const char *action = text_property(placed->properties, "action");
        const char *facing = text_property(placed->properties, "facing");
        const char *seq = asset_pack_anim_of(&pack, pack.text + def->name, action, facing);
        const asset_pack_cell *cell = cell_of(def, asset_pack_find_seq(&pack, seq), time);
        float opacity = placed->alpha * layer->opacity;
        if (cell) draw(cell, placed->x - cell->origin.x, placed->y - cell->origin.y, 0, opacity);
    }
}

static void draw_frame(double time) {
    asset_pack_span layers = asset_pack_layers(&pack, pack.text + scene->name);
    size_t size = (size_t)scene->w * scene->h * 3;
    for (size_t i = 0; i < size; i++) screen[i] = (unsigned char)(scene->background >> (24 - 8 * (i % 3)));
    for (uint32_t i = 0; i < layers.count; i++) {
        const asset_pack_layer *layer = &pack.layers[layers.first + i];
        if (!layer->visible) continue;
        if (layer->kind == ASSET_PACK_LAYER_KIND_OBJECTS) draw_instances(layer, time);
        if (layer->kind == ASSET_PACK_LAYER_KIND_TILES && layer->blob != ASSET_PACK_NONE)
            draw_tiles(layer, time);
    }
    printf("P6\n%lu %lu\n255\n", (unsigned long)scene->w, (unsigned long)scene->h);
    fwrite(screen, 1, size, stdout);
}

int main(int argc, char **argv) {
    if (argc != 4) {
        fputs("usage: draw_scene PACK SCENE FRAMES\n", stderr);
        return 2;
    }
#ifdef _WIN32
    _setmode(_fileno(stdout), _O_BINARY);
#endif
    /* At boot: the metadata. */
    check(asset_pack_open_file(&pack, argv[1]));

    /* At the level's boundary: all that the scene needs. */
    const char **keys = (const char **)malloc((pack.count.blobs + 1) * sizeof *keys);
    if (!keys) return 1;
    long count = asset_pack_keys_near(&pack, argv[2], 0, 0, -1, keys, pack.count.blobs);
    check(count);
    check(asset_pack_prefetch(&pack, keys, (size_t)count));
    unsigned long reads = (unsigned long)pack.requests;
    scene = asset_pack_find_scene(&pack, argv[2]);
    screen = (unsigned char *)calloc((size_t)scene->w * scene->h + 1, 3);
    if (!screen) return 1;

    /* In frames: no waiting. */
    for (int frame = 0; frame < atoi(argv[3]); frame++) draw_frame(frame * FRAME_MILLISECONDS);
    fprintf(stderr, "%ld blobs, %lu bytes; reads before the first frame: %lu, during frames: %lu\n", count,
            (unsigned long)pack.bytes_read, reads, (unsigned long)pack.requests - reads);
    free(screen);
    free(keys);
    asset_pack_close(&pack);
    return 0;
}
