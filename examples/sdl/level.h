/* A scene of the pack: its tiles, its walls and its objects. */
#ifndef LEVEL_H
#define LEVEL_H

#include "content.h"

/* Draws the part of the scene that `view` covers, as it is `time` milliseconds after the start. */
void level_draw(Content *content, const char *scene, SDL_Rect view, double time);

/* Whether a tile of the class "wall", "water" or "bush" covers this point. */
int level_is_blocked(Content *content, const char *scene, float x, float y);

/* The object with this name, or NULL. */
const asset_pack_object *level_find(const Content *content, const char *scene, const char *name);

/* A text property of the first rectangle that has it and holds this point, or NULL. */
const char *level_text_at(const Content *content, const char *scene, const char *name, float x, float y);

#endif
