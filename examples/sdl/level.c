#include "level.h"

/* A layer's tiles, row by row; NULL if it is no grid of tiles. */
static const uint32_t *grid_of(asset_pack *pack, const asset_pack_layer *layer) {
    const void *grid = NULL;
    size_t size;
    if (layer->kind == ASSET_PACK_LAYER_KIND_TILES && layer->blob != ASSET_PACK_NONE)
        asset_pack_blob(pack, pack->text + pack->blobs[layer->blob].key, &grid, &size);
    return grid;
}

/* The column and the row of the layer's grid that a point of the scene lies in. They may be outside it. */
static SDL_Point place_of(const asset_pack_layer *layer, float x, float y) {
    SDL_Point place = {(int)SDL_floorf((x - layer->offset.x) / (float)layer->tile_w) - layer->first_column,
                       (int)SDL_floorf((y - layer->offset.y) / (float)layer->tile_h) - layer->first_row};
    return place;
}

static uint32_t tile_at(const asset_pack_layer *layer, const uint32_t *grid, int column, int row) {
    int inside = (uint32_t)column < layer->columns && (uint32_t)row < layer->rows;
    return inside ? grid[(size_t)row * layer->columns + (size_t)column] : 0;
}

static const asset_pack_def *definition_of(const asset_pack *pack, const asset_pack_layer *layer, uint32_t tile) {
    uint32_t number = tile & ASSET_PACK_TILE_MASK;
    if (number == 0 || number > layer->tiles.count) return NULL;
    return &pack->defs[pack->def_refs[layer->tiles.first + number - 1]];
}

static void draw_layer(Content *content, const asset_pack_layer *layer, SDL_Rect view, double time) {
    asset_pack *pack = &content->pack;
    const uint32_t *grid = grid_of(pack, layer);
    if (!grid || !layer->visible) return;
    SDL_Point first = place_of(layer, (float)view.x, (float)view.y);
    SDL_Point last = place_of(layer, (float)(view.x + view.w), (float)(view.y + view.h));
    for (int row = first.y; row <= last.y; row++) {
        for (int column = first.x; column <= last.x; column++) {
            uint32_t tile = tile_at(layer, grid, column, row);
            const asset_pack_def *def = definition_of(pack, layer, tile);
            if (!def || def->cell == ASSET_PACK_NONE) continue;
            const asset_pack_cell *cell = &pack->cells[def->cell];
            if (def->seq != ASSET_PACK_NONE) cell = asset_pack_cell_at(pack, &pack->seqs[def->seq], time);
            int x = (int)layer->offset.x + (layer->first_column + column) * (int)layer->tile_w;
            int y = (int)layer->offset.y + (layer->first_row + row) * (int)layer->tile_h;
            content_draw(content, cell, x - view.x, y - view.y, tile);
        }
    }
}

void level_draw(Content *content, const char *scene, SDL_Rect view, double time) {
    asset_pack_span layers = asset_pack_layers(&content->pack, scene);
    for (uint32_t i = 0; i < layers.count; i++)
        draw_layer(content, &content->pack.layers[layers.first + i], view, time);
}

int level_is_blocked(Content *content, const char *scene, float x, float y) {
    asset_pack *pack = &content->pack;
    asset_pack_span layers = asset_pack_layers(pack, scene);
    for (uint32_t i = 0; i < layers.count; i++) {
        const asset_pack_layer *layer = &pack->layers[layers.first + i];
        const uint32_t *grid = grid_of(pack, layer);
        if (!grid) continue;
        SDL_Point place = place_of(layer, x, y);
        const asset_pack_def *def = definition_of(pack, layer, tile_at(layer, grid, place.x, place.y));
        const char *kind = def ? pack->text + def->class_name : "";
        if (!strcmp(kind, "wall") || !strcmp(kind, "water") || !strcmp(kind, "bush")) return 1;
    }
    return 0;
}

const asset_pack_object *level_find(const Content *content, const char *scene, const char *name) {
    const asset_pack *pack = &content->pack;
    asset_pack_span objects = asset_pack_objects(pack, scene);
    for (uint32_t i = objects.first; i < objects.first + objects.count; i++)
        if (!strcmp(pack->text + pack->objects[i].name, name)) return &pack->objects[i];
    return NULL;
}

const char *level_text_at(const Content *content, const char *scene, const char *name, float x, float y) {
    const asset_pack *pack = &content->pack;
    asset_pack_span objects = asset_pack_objects(pack, scene);
    for (uint32_t i = objects.first; i < objects.first + objects.count; i++) {
        const asset_pack_object *zone = &pack->objects[i];
        const asset_pack_property *found = asset_pack_find_property(pack, zone->properties, name);
        int inside = x >= zone->x && x < zone->x + zone->w && y >= zone->y && y < zone->y + zone->h;
        if (found && inside) return pack->text + found->text;
    }
    return NULL;
}
