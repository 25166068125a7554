#ifndef PLAYER_H
#define PLAYER_H

#include <stdbool.h>
#include <stdint.h>

// @reflect
typedef struct {
    float x, y;
} Vec2;

// @reflect
typedef enum { STANCE_IDLE, STANCE_RUNNING, STANCE_HIDING } Stance;

// @reflect
typedef struct Player {
    const char *name;
    int32_t health; // @range(0, 100) @label("Hit points")
    Vec2 position;
    Stance stance;
    uint8_t potions[3];
    bool invincible;
    struct Player *target; // @transient
} Player;

#endif
