/* A hero walks through a scene from a pack. README.md says how to build it. */
#include "label.h"
#include "level.h"
#include "text.h" /* generated from locale/text.csv */

#define PACK "game.store"
#define SCENE "maps/garden"
#define HERO "sprites/hero"
#define FONT "fonts/pebble-8"

enum { VIEW_W = 240, VIEW_H = 144, ZOOM = 4, BAR_H = 14, STEP_MILLISECONDS = 12 };

static SDL_Renderer *renderer;
static char *folder; /* the executable's */
static Content content;
static Font font;
static int language;

static struct {
    int x, y; /* of the feet */
    const char *facing;
    Uint32 walked; /* milliseconds since the hero last stood */
} hero = {0, 0, "down", 0};

/* Replaces the content only once the new pack has proved whole. Nothing else points into the old one. */
static int load(void) {
    Content new_content;
    Font new_font;
    char path[4096];
    SDL_snprintf(path, sizeof path, "%sdata/" PACK, folder);
    if (content_open(&new_content, renderer, path)) return -1;
    int error = level_find(&new_content, SCENE, "start") ? font_open(&new_font, &new_content, FONT)
                                                         : SDL_SetError(SCENE " has no object named start");
    if (error) {
        content_close(&new_content);
        return -1;
    }
    font_close(&font);
    content_close(&content);
    content = new_content;
    font = new_font;
    return 0;
}

/* `doit-assets watch --keys changed.txt` adds a line to that file for each output that it has replaced. */
static int pack_has_changed(void) {
    static long seen;
    char line[4096];
    int changed = 0;
    SDL_snprintf(line, sizeof line, "%schanged.txt", folder);
    FILE *keys = fopen(line, "rb");
    if (!keys) return 0;
    fseek(keys, seen, SEEK_SET);
    while (fgets(line, sizeof line, keys) && strchr(line, '\n')) { /* half a line waits for its end */
        seen = ftell(keys);
        changed |= !strcmp(line, PACK "\n");
    }
    fclose(keys);
    return changed;
}

static int has_room_at(int x, int y) {
    for (int corner = 0; corner < 4; corner++) {
        int corner_x = x + (corner & 1 ? 4 : -5), corner_y = y + (corner & 2 ? 0 : -4);
        if (level_is_blocked(&content, SCENE, (float)corner_x, (float)corner_y)) return 0;
    }
    return 1;
}

/* One pixel at a time, so that the speed does not depend on the frame rate. */
static void step(const Uint8 *keys) {
    int dx = keys[SDL_SCANCODE_RIGHT] - keys[SDL_SCANCODE_LEFT];
    int dy = keys[SDL_SCANCODE_DOWN] - keys[SDL_SCANCODE_UP];
    hero.walked = dx || dy ? hero.walked + STEP_MILLISECONDS : 0;
    if (dy) hero.facing = dy > 0 ? "down" : "up";
    if (dx) hero.facing = dx > 0 ? "right" : "left";
    if (dx && has_room_at(hero.x + dx, hero.y)) hero.x += dx;
    if (dy && has_room_at(hero.x, hero.y + dy)) hero.y += dy;
}

/* Where the view starts along one axis: it follows the hero, but stays inside the scene. */
static int follow(int position, int view_size, float scene_start, uint32_t scene_size) {
    int last = (int)scene_start + (int)scene_size - view_size;
    return SDL_max((int)scene_start, SDL_min(position - view_size / 2, last));
}

static void draw(Uint32 time) {
    const asset_pack *pack = &content.pack;
    const asset_pack_scene *scene = asset_pack_find_scene(pack, SCENE);
    SDL_Rect view = {follow(hero.x, VIEW_W, scene->origin.x, scene->w),
                     follow(hero.y, VIEW_H, scene->origin.y, scene->h), VIEW_W, VIEW_H};
    SDL_SetRenderDrawColor(renderer, 32, 24, 42, 255);
    SDL_RenderClear(renderer);
    level_draw(&content, SCENE, view, time);

    const asset_pack_seq *walk = asset_pack_find_seq(pack, asset_pack_anim_of(pack, HERO, "walk", hero.facing));
    const asset_pack_cell *cell = asset_pack_cell_at(pack, walk, hero.walked);
    int x = hero.x - view.x, y = hero.y - view.y;
    if (cell) content_draw(&content, cell, x - (int)cell->origin.x, y - (int)cell->origin.y, 0);

    /* The map names a text by its key; the code names one by its constant. */
    const char *key = level_text_at(&content, SCENE, "says", (float)hero.x, (float)hero.y);
    text_id says = key && text_find(key) != text_count ? text_find(key) : TEXT_HELP;
    SDL_Rect bar = {0, VIEW_H - BAR_H, VIEW_W, BAR_H};
    SDL_RenderFillRect(renderer, &bar);
    label_draw(&content, &font, text_get(language, says), 4, bar.y + 2);
    SDL_RenderPresent(renderer);
}

/* Returns 0 when the player quits. */
static int take_events(void) {
    SDL_Event event;
    while (SDL_PollEvent(&event)) {
        SDL_Keycode key = event.type == SDL_KEYDOWN && !event.key.repeat ? event.key.keysym.sym : SDLK_UNKNOWN;
        if (event.type == SDL_QUIT || key == SDLK_ESCAPE) return 0;
        if (key == SDLK_l) language = (language + 1) % text_language_count;
    }
    return 1;
}

int main(int argc, char **argv) {
    SDL_Window *window = NULL;
    (void)argc, (void)argv;
    if (!SDL_Init(SDL_INIT_VIDEO))
        window = SDL_CreateWindow("Walk", SDL_WINDOWPOS_CENTERED, SDL_WINDOWPOS_CENTERED, VIEW_W * ZOOM,
                                  VIEW_H * ZOOM, SDL_WINDOW_RESIZABLE);
    if (window) renderer = SDL_CreateRenderer(window, -1, SDL_RENDERER_PRESENTVSYNC);
    if (renderer) folder = SDL_GetBasePath();
    if (!folder || load()) {
        SDL_Log("%s", SDL_GetError());
        return 1;
    }
    SDL_RenderSetLogicalSize(renderer, VIEW_W, VIEW_H);
    SDL_RenderSetIntegerScale(renderer, SDL_TRUE);

    SDL_Locale *locales = SDL_GetPreferredLocales();
    if (locales && locales->language) language = text_language(locales->language);
    SDL_free(locales);
    const asset_pack_object *start = level_find(&content, SCENE, "start");
    hero.x = (int)start->x;
    hero.y = (int)start->y;

    for (Uint32 time = SDL_GetTicks(); take_events(); SDL_Delay(5)) {
        if (pack_has_changed() && load()) SDL_Log("%s", SDL_GetError());
        for (; SDL_GetTicks() - time >= STEP_MILLISECONDS; time += STEP_MILLISECONDS)
            step(SDL_GetKeyboardState(NULL));
        draw(time);
    }
    font_close(&font);
    content_close(&content);
    SDL_free(folder);
    SDL_Quit();
    return 0;
}
