/* Answers the tests' questions with asset_pack.h: a line of words between tabs in, a line of JSON out.
 * Its argument says how it opens a pack: "file", "memory" or "callback". */
#include "asset_pack.h"

static asset_pack pack, outer;
static unsigned char *halves[2];
static size_t sizes[2];

static void put_text(const char *text) {
    putchar('"');
    for (; *text; text++) {
        if ((unsigned char)*text < 32 || strchr("\"\\", *text)) printf("\\u%04x", *text);
        else putchar(*text);
    }
    putchar('"');
}

#include "printers.h" /* put_TABLE(index) for each table, which readers.py writes */

/* One byte into its memory if `shift`, so that the reader meets metadata that is not aligned. */
static int load(int half, const char *name, const char *suffix, size_t shift) {
    char path[4096];
    FILE *file;
    sprintf(path, "%s%s", name, suffix);
    if (!(file = fopen(path, "rb"))) return 0;
    fseek(file, 0, SEEK_END);
    sizes[half] = (size_t)ftell(file);
    rewind(file);
    halves[half] = (unsigned char *)malloc(sizes[half] + shift);
    sizes[half] = fread(halves[half] + shift, 1, sizes[half], file);
    fclose(file);
    return 1;
}

static int read_blobs(void *user, uint64_t offset, void *into, size_t size) {
    if (user != sizes || offset + size > sizes[1]) return 1;
    memcpy(into, halves[1] + offset, size);
    return 0;
}

static void close_pack(void) {
    asset_pack_close(&pack);
    asset_pack_close(&outer);
    free(halves[0]), free(halves[1]);
    halves[0] = halves[1] = NULL;
}

static int open_pack(const char *how, const char *name) {
    char suffix[32];
    size_t shift = !strcmp(how, "callback");
    int error;
    close_pack();
    if (!strcmp(how, "file")) return asset_pack_open_file(&pack, name);
    if (!load(0, name, ".meta.store", shift) && !load(0, name, ".store", shift)) return ASSET_PACK_ERROR_NO_PACK;
    if ((error = asset_pack_open_callback(&pack, halves[0] + shift, sizes[0], read_blobs, sizes)) != 0) return error;
    asset_pack_blobs_suffix(&pack, suffix);
    if (!load(1, name, suffix, 0)) return ASSET_PACK_ERROR_READ;
    if (shift) return 0;
    asset_pack_close(&pack);
    return asset_pack_open_memory(&pack, halves[0], sizes[0], strcmp(suffix, ".store") ? halves[1] : NULL, sizes[1]);
}

#define IS(index, word) (!strcmp(words[index], word))
#define NAMED(table, find, field) \
    if (IS(0, "record") && IS(1, #table)) { \
        if (find(&pack, words[2])) put_##table((uint32_t)(find(&pack, words[2]) - pack.table)); \
        else printf("null"); \
    } else if (IS(0, "names") && IS(1, #table)) { \
        LIST(pack.count.table, put_text(pack.text + pack.table[i].field)); \
    }
#define OWNED(table) \
    if (IS(0, #table)) { \
        asset_pack_span span = asset_pack_##table(&pack, words[1]); \
        LIST(span.count, put_##table(span.first + i)); \
    }

static long answer(const char *how, const char *const *words, size_t count) {
    const char *keys[64];
    long result = 0;
    NAMED(blobs, asset_pack_find_blob, key)
    else NAMED(pages, asset_pack_find_page, name)
    else NAMED(cells, asset_pack_find_cell, key)
    else NAMED(seqs, asset_pack_find_seq, name)
    else NAMED(defs, asset_pack_find_def, name)
    else NAMED(scenes, asset_pack_find_scene, name)
    else OWNED(layers)
    else OWNED(objects)
    else OWNED(placed)
    else OWNED(anims)
    else if (IS(0, "open")) {
        printf("%ld", result = open_pack(how, words[1]));
    } else if (IS(0, "open_blob")) {
        outer = pack;
        printf("%ld", result = asset_pack_open_blob(&pack, &outer, words[1]));
    } else if (IS(0, "property")) {
        const asset_pack_scene *scene = asset_pack_find_scene(&pack, words[1]);
        const asset_pack_property *found = asset_pack_find_property(&pack, scene->properties, words[2]);
        if (found) put_properties((uint32_t)(found - pack.properties));
        else printf("null");
    } else if (IS(0, "anim_of")) {
        put_text(asset_pack_anim_of(&pack, words[1], words[2], words[3]));
    } else if (IS(0, "cell_at")) {
        const asset_pack_cell *cell = asset_pack_cell_at(&pack, asset_pack_find_seq(&pack, words[1]), atof(words[2]));
        put_text(cell ? pack.text + cell->key : "");
    } else if (IS(0, "keys_near")) {
        result = asset_pack_keys_near(&pack, words[1], atof(words[2]), atof(words[3]), atof(words[4]), keys, 64);
        LIST(result < 0 ? 0u : (uint32_t)result, put_text(keys[i]));
    } else if (IS(0, "prefetch")) {
        printf("%ld", result = asset_pack_prefetch(&pack, words + 1, count - 1));
    } else if (IS(0, "resident")) {
        fputs(asset_pack_resident(&pack, words[1]) ? "true" : "false", stdout);
    } else if (IS(0, "release")) {
        asset_pack_release(&pack, words + 1, count - 1);
        printf("null");
    } else if (IS(0, "blob")) {
        const void *data;
        size_t i, size;
        char *hex;
        result = asset_pack_blob(&pack, words[1], &data, &size);
        hex = (char *)malloc(2 * size + 1);
        for (i = 0; i < 2 * size; i++) hex[i] = "0123456789abcdef"[((const unsigned char *)data)[i / 2] >> (i % 2 ? 0 : 4) & 15];
        hex[2 * size] = 0;
        printf("\"%s\"", hex);
        free(hex);
    }
    return result;
}

int main(int argc, char **argv) {
    static char line[1 << 16];
    while (argc == 2 && fgets(line, sizeof line, stdin)) {
        const char *words[1024];
        size_t count = 0;
        char *at = line, *end;
        long result;
        for (; (end = strpbrk(at, "\t\n")) != NULL; at = end + 1) words[count++] = at, *end = 0;
        printf("{\"result\":");
        result = count ? answer(argv[1], words, count) : 0;
        if (result < 0) printf(",\"error\":\"%s\"", asset_pack_error_text(result));
        puts("}");
        fflush(stdout);
    }
    close_pack();
    return 0;
}
