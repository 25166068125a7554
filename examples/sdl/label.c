#include "label.h"

int font_open(Font *font, Content *content, const char *name) {
    char key[256];
    const void *data;
    size_t size;
    SDL_zerop(font);
    SDL_snprintf(key, sizeof key, "%s_0", name);
    font->page = asset_pack_find_cell(&content->pack, key);
    SDL_snprintf(key, sizeof key, "%s.fnt", name);
    if (!font->page || asset_pack_blob(&content->pack, key, &data, &size))
        return SDL_SetError("the pack lacks the font %s", name);

    /* A glyph's line is longer than its struct, so this is room enough. */
    font->glyphs = SDL_malloc(size + 1);
    char *description = SDL_calloc(size + 1, 1);
    if (description && font->glyphs) {
        SDL_memcpy(description, data, size);
        for (const char *line = description; (line = SDL_strstr(line, "\nchar ")) != NULL; line++) {
            Glyph g;
            if (SDL_sscanf(line + 1, "char id=%d x=%d y=%d width=%d height=%d xoffset=%d yoffset=%d xadvance=%d",
                           &g.code, &g.from.x, &g.from.y, &g.from.w, &g.from.h, &g.left, &g.top, &g.advance) == 8)
                font->glyphs[font->count++] = g;
        }
    }
    SDL_free(description);
    return 0;
}

void font_close(Font *font) {
    SDL_free(font->glyphs);
    SDL_zerop(font);
}

void label_draw(Content *content, const Font *font, const char *text, int x, int y) {
    Uint32 *codes = (Uint32 *)SDL_iconv_string("UTF-32LE", "UTF-8", text, SDL_strlen(text) + 1);
    for (const Uint32 *code = codes; code && *code; code++) {
        for (const Glyph *glyph = font->glyphs; glyph < font->glyphs + font->count; glyph++) {
            if ((Uint32)glyph->code != *code) continue;
            SDL_Rect from = glyph->from, to = {x + glyph->left, y + glyph->top, from.w, from.h};
            from.x += (int)font->page->x;
            from.y += (int)font->page->y;
            if (from.w) SDL_RenderCopy(content->renderer, content_texture(content, font->page->page), &from, &to);
            x += glyph->advance;
        }
    }
    SDL_free(codes);
}
