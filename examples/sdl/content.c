#include "content.h"

int content_open(Content *content, SDL_Renderer *renderer, const char *path) {
    size_t size;
    SDL_zerop(content);
    content->renderer = renderer;
    content->file = SDL_LoadFile(path, &size);
    if (!content->file) return -1;
    int error = asset_pack_open_memory(&content->pack, content->file, size, NULL, 0);
    if (!error) content->textures = SDL_calloc(content->pack.count.pages + 1, sizeof *content->textures);
    if (content->textures) return 0;
    content_close(content);
    return SDL_SetError("%s: %s", path, asset_pack_error_text(error ? error : ASSET_PACK_ERROR_MEMORY));
}

void content_close(Content *content) {
    for (uint32_t page = 0; content->textures && page < content->pack.count.pages; page++)
        if (content->textures[page]) SDL_DestroyTexture(content->textures[page]);
    asset_pack_close(&content->pack);
    SDL_free(content->textures);
    SDL_free(content->file);
    SDL_zerop(content);
}

SDL_Texture *content_texture(Content *content, uint32_t page) {
    asset_pack *pack = &content->pack;
    const asset_pack_page_info *info = &pack->pages[page];
    const char *key = pack->text + pack->blobs[info->blob].key;
    const void *pixels;
    size_t size;
    if (content->textures[page]) return content->textures[page];
    if (pack->blobs[info->blob].kind != ASSET_PACK_BLOB_KIND_RGBA) return NULL;
    if (asset_pack_blob(pack, key, &pixels, &size)) return NULL;

    SDL_Texture *texture = SDL_CreateTexture(content->renderer, SDL_PIXELFORMAT_RGBA32, SDL_TEXTUREACCESS_STATIC,
                                             (int)info->w, (int)info->h);
    SDL_UpdateTexture(texture, NULL, pixels, (int)info->w * 4);
    asset_pack_release(pack, &key, 1);
    /* Pages are premultiplied. SDL's software renderer lacks that mode, and draws half-clear pixels darker. */
    SDL_BlendMode premultiplied =
        SDL_ComposeCustomBlendMode(SDL_BLENDFACTOR_ONE, SDL_BLENDFACTOR_ONE_MINUS_SRC_ALPHA, SDL_BLENDOPERATION_ADD,
                                   SDL_BLENDFACTOR_ONE, SDL_BLENDFACTOR_ONE_MINUS_SRC_ALPHA, SDL_BLENDOPERATION_ADD);
    if (SDL_SetTextureBlendMode(texture, premultiplied)) SDL_SetTextureBlendMode(texture, SDL_BLENDMODE_BLEND);
    return content->textures[page] = texture;
}

void content_draw(Content *content, const asset_pack_cell *cell, int x, int y, uint32_t flips) {
    /* Tiled swaps x and y, then flips. SDL flips, then turns: a swap is a flip of y and a quarter turn. */
    int swap = (flips & ASSET_PACK_FLIP_DIAGONAL) != 0;
    int flip_x = (flips & (swap ? ASSET_PACK_FLIP_Y : ASSET_PACK_FLIP_X)) != 0;
    int flip_y = swap ? !(flips & ASSET_PACK_FLIP_X) : (flips & ASSET_PACK_FLIP_Y) != 0;
    int w = (int)cell->w, h = (int)cell->h, full_w = (int)cell->full_w, full_h = (int)cell->full_h;
    int left = flip_x ? full_w - (int)cell->trim.x - w : (int)cell->trim.x;
    int top = flip_y ? full_h - (int)cell->trim.y - h : (int)cell->trim.y;

    SDL_Rect from = {(int)cell->x, (int)cell->y, w, h}, to = {x + left + swap * full_h, y + top, w, h};
    SDL_Point corner = {-left, -top}; /* of the whole picture, about which it turns */
    SDL_RenderCopyEx(content->renderer, content_texture(content, cell->page), &from, &to, swap * 90, &corner,
                     (SDL_RendererFlip)(flip_x * SDL_FLIP_HORIZONTAL | flip_y * SDL_FLIP_VERTICAL));
}
