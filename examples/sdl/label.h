/* One line of text in a bitmap font of one page, whose description is a file of the pack and whose page a sprite. */
#ifndef LABEL_H
#define LABEL_H

#include "content.h"

typedef struct Glyph {
    int code;
    SDL_Rect from; /* in the font's page */
    int left, top, advance;
} Glyph;

typedef struct Font {
    const asset_pack_cell *page;
    Glyph *glyphs;
    int count;
} Font;

/* `name` is like "fonts/pebble-8". Returns 0, or -1 with the reason in SDL_GetError(). */
int font_open(Font *font, Content *content, const char *name);
void font_close(Font *font);

/* `text` is UTF-8, and x, y is the line's top left corner. */
void label_draw(Content *content, const Font *font, const char *text, int x, int y);

#endif
