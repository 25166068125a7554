/* A game loop that hears of changed assets, in standard C.
 *
 *     doit-assets watch --keys changed.txt
 *     cc hot_reload.c -o hot_reload && ./hot_reload changed.txt assets/built
 *
 * Each line of input stands for a frame: save an asset, then press Enter.
 */
#include <stdio.h>
#include <string.h>

static void reload(const char *key);

/* Call once a frame. It never waits. */
static void reload_changed(const char *path) {
    static FILE *keys;
    char key[4096];
    if (!keys && (keys = fopen(path, "rb"))) fseek(keys, 0, SEEK_END); /* the rest is old news */
    while (keys && fgets(key, sizeof key, keys)) {
        char *end = strchr(key, '\n');
        if (!end) { fseek(keys, -(long)strlen(key), SEEK_CUR); break; } /* half a line so far */
        *end = '\0';
        reload(key);
    }
    if (keys) fseek(keys, 0, SEEK_CUR); /* so that the next frame reads on past this end */
}

static const char *built;

static void reload(const char *key) {
    char path[8192];
    snprintf(path, sizeof path, "%s/%s", built, key);
    FILE *file = fopen(path, "rb");
    if (!file) {
        printf("%s is gone\n", key);
        return;
    }
    fseek(file, 0, SEEK_END);
    printf("%s now has %ld bytes\n", key, ftell(file));
    fclose(file);
}

int main(int count, char **arguments) {
    if (count != 3) {
        fputs("usage: hot_reload KEYS_FILE BUILT_FOLDER\n", stderr);
        return 2;
    }
    built = arguments[2];
    do {
        reload_changed(arguments[1]);
        puts("frame");
        fflush(stdout);
    } while (getchar() != EOF);
    return 0;
}
