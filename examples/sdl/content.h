/* The game's pack, and its pages as textures. */
#ifndef CONTENT_H
#define CONTENT_H

#include <SDL.h>

#include "asset_pack.h"

typedef struct Content {
    SDL_Renderer *renderer;
    void *file; /* the whole pack: a file that is held open could not be rebuilt on Windows */
    asset_pack pack;
    SDL_Texture **textures; /* by page; each is made when it is first drawn */
} Content;

/* Returns 0, or -1 with the reason in SDL_GetError(). After an error there is nothing to close. */
int content_open(Content *content, SDL_Renderer *renderer, const char *path);
void content_close(Content *content);

/* A page's texture, or NULL if the page is damaged. */
SDL_Texture *content_texture(Content *content, uint32_t page);

/* Draws a cell with the top left corner of its whole picture at x, y. `flips` are a tile's. */
void content_draw(Content *content, const asset_pack_cell *cell, int x, int y, uint32_t flips);

#endif
