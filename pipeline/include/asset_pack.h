/* asset_pack.h: reads a doit-assets pack. C99 and C++; include it anywhere, and link nothing. MIT licence.
 *
 *     asset_pack pack;
 *     const char *keys[64];
 *     const void *pixels;
 *     size_t size;
 *     int error = asset_pack_open_file(&pack, "assets/game");
 *     if (error) puts(asset_pack_error_text(error));
 *     long count = asset_pack_keys_near(&pack, "hall", 0, 0, 50, keys, 64);
 *     if (count >= 0 && count <= 64) asset_pack_prefetch(&pack, keys, (size_t)count);
 *     asset_pack_blob(&pack, "page/mobs", &pixels, &size);
 *     asset_pack_close(&pack);
 *
 * The metadata is used in place: pack.cells[i], for i below pack.count.cells, and so for each table. Opening
 * checks every index, span and string in it, so they can be followed without a test.
 *
 * Calls that take a const pack may run on any threads at once; the others one at a time.
 * Define ASSET_PACK_MALLOC and ASSET_PACK_FREE to use an allocator of your own.
 */
#ifndef ASSET_PACK_H
#define ASSET_PACK_H

#include <limits.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef ASSET_PACK_MALLOC
#define ASSET_PACK_MALLOC(size) malloc(size)
#define ASSET_PACK_FREE(pointer) free(pointer)
#endif

#ifdef __GNUC__
#define ASSET_PACK_API static inline __attribute__((unused))
#else
#define ASSET_PACK_API static inline
#endif

#define ASSET_PACK_NONE 0xffffffffu
#define ASSET_PACK_SIZE_IS(type, size) typedef char type##_has_its_size[sizeof(type) == (size) ? 1 : -1]

/* UTF-8 that ends in a NUL: pack.text + string. */
typedef uint32_t asset_pack_string;

/* Some rows of a table: pack.boxes[span.first + i], for i below span.count. */
typedef struct asset_pack_span {
    uint32_t first, count;
} asset_pack_span;

/* BEGIN derived by tools/pack_layout.py from the record definitions */
#define ASSET_PACK_VERSION 1u
#define ASSET_PACK_FINGERPRINT UINT64_C(0x4e04ad290415e743)
#define ASSET_PACK_FLIP_X 0x80000000u
#define ASSET_PACK_FLIP_Y 0x40000000u
#define ASSET_PACK_FLIP_DIAGONAL 0x20000000u
#define ASSET_PACK_TURN_120 0x10000000u
#define ASSET_PACK_TILE_MASK 0x0fffffffu

enum {
    ASSET_PACK_FORM_SPLIT = 0, /* NAME.meta.store and NAME.blobs.store */
    ASSET_PACK_FORM_HASHED = 1, /* NAME.meta.store and NAME.ID.blobs.store */
    ASSET_PACK_FORM_SINGLE = 2 /* NAME.store: the metadata, then the blobs */
};

enum {
    ASSET_PACK_BLOB_KIND_BYTES = 0,
    ASSET_PACK_BLOB_KIND_RGBA = 1, /* premultiplied, 8 bits a channel, rows from the top, no header */
    ASSET_PACK_BLOB_KIND_PNG = 2,
    ASSET_PACK_BLOB_KIND_OGG = 3,
    ASSET_PACK_BLOB_KIND_WAV = 4,
    ASSET_PACK_BLOB_KIND_TTF = 5,
    ASSET_PACK_BLOB_KIND_WOFF2 = 6
};

enum {
    ASSET_PACK_COMPRESSION_NONE = 0,
    ASSET_PACK_COMPRESSION_LZ4 = 1
};

enum {
    ASSET_PACK_SEQ_MODE_LOOP = 0,
    ASSET_PACK_SEQ_MODE_ONCE = 1,
    ASSET_PACK_SEQ_MODE_PING_PONG = 2
};

enum {
    ASSET_PACK_DEF_KIND_SPRITE = 0,
    ASSET_PACK_DEF_KIND_LIGHT = 1,
    ASSET_PACK_DEF_KIND_TILE = 2
};

enum {
    ASSET_PACK_LAYER_KIND_TILES = 0, /* `blob` holds columns x rows tiles, row by row */
    ASSET_PACK_LAYER_KIND_INTEGERS = 1, /* `blob` holds columns x rows i32, row by row */
    ASSET_PACK_LAYER_KIND_STAMPS = 2, /* `blob` holds Stamp records in drawing order: tiles that stack or lie off the grid */
    ASSET_PACK_LAYER_KIND_OBJECTS = 3, /* holds the Object and Placed records whose `layer` is its `order` */
    ASSET_PACK_LAYER_KIND_IMAGE = 4, /* `cell`, with its top left corner at `offset` */
    ASSET_PACK_LAYER_KIND_GROUP = 5 /* draws nothing: its members already include its offset, parallax, opacity and tint */
};

enum {
    ASSET_PACK_ORIENTATION_ORTHOGONAL = 0,
    ASSET_PACK_ORIENTATION_ISOMETRIC = 1,
    ASSET_PACK_ORIENTATION_STAGGERED = 2,
    ASSET_PACK_ORIENTATION_HEXAGONAL = 3,
    ASSET_PACK_ORIENTATION_OBLIQUE = 4
};

enum {
    ASSET_PACK_RENDER_ORDER_RIGHT_DOWN = 0,
    ASSET_PACK_RENDER_ORDER_RIGHT_UP = 1,
    ASSET_PACK_RENDER_ORDER_LEFT_DOWN = 2,
    ASSET_PACK_RENDER_ORDER_LEFT_UP = 3
};

enum {
    ASSET_PACK_AXIS_X = 0,
    ASSET_PACK_AXIS_Y = 1
};

enum {
    ASSET_PACK_PARITY_ODD = 0,
    ASSET_PACK_PARITY_EVEN = 1
};

enum {
    ASSET_PACK_SHAPE_RECTANGLE = 0,
    ASSET_PACK_SHAPE_ELLIPSE = 1,
    ASSET_PACK_SHAPE_POINT = 2,
    ASSET_PACK_SHAPE_POLYGON = 3,
    ASSET_PACK_SHAPE_POLYLINE = 4,
    ASSET_PACK_SHAPE_TEXT = 5,
    ASSET_PACK_SHAPE_CAPSULE = 6
};

enum {
    ASSET_PACK_PROPERTY_KIND_TEXT = 0, /* in `text` */
    ASSET_PACK_PROPERTY_KIND_INT = 1, /* in `integer` */
    ASSET_PACK_PROPERTY_KIND_FLOAT = 2, /* in `number` */
    ASSET_PACK_PROPERTY_KIND_BOOL = 3, /* in `integer` */
    ASSET_PACK_PROPERTY_KIND_COLOUR = 4, /* in `integer` */
    ASSET_PACK_PROPERTY_KIND_FILE = 5, /* a key, in `text` */
    ASSET_PACK_PROPERTY_KIND_OBJECT = 6 /* an `id` in the same scene, in `integer` */
};

/* The start of the metadata. An offset and a count follow it for each table. */
typedef struct asset_pack_header {
    uint64_t magic;
    uint32_t version;
    uint32_t checksum; /* XXH32 of the metadata after this field */
    uint64_t fingerprint;
    uint64_t id; /* pairs the halves */
    uint64_t blobs_size;
    uint32_t meta_size;
    uint8_t form; /* ASSET_PACK_FORM_* */
    uint8_t unused_45[3];
} asset_pack_header;
ASSET_PACK_SIZE_IS(asset_pack_header, 48);

/* Where a key's bytes lie. The writer makes these; keys with equal bytes share one place. */
typedef struct asset_pack_blob_info {
    asset_pack_string key;
    uint8_t kind; /* ASSET_PACK_BLOB_KIND_* */
    uint8_t compression; /* ASSET_PACK_COMPRESSION_* */
    uint8_t unused_6[2];
    uint64_t offset; /* from the start of the blobs half */
    uint64_t stored_size;
    uint64_t size; /* once decoded */
    uint64_t hash; /* the low half of XXH3-128 of the decoded bytes: names the content, for a game's own caches */
    uint32_t checksum; /* XXH32 of the stored bytes: what readers check */
    uint8_t unused_44[4];
} asset_pack_blob_info;
ASSET_PACK_SIZE_IS(asset_pack_blob_info, 48);

/* A texture. */
typedef struct asset_pack_page_info {
    asset_pack_string name;
    uint32_t w;
    uint32_t h;
    uint32_t blob; /* in pack.blobs */
} asset_pack_page_info;
ASSET_PACK_SIZE_IS(asset_pack_page_info, 16);

/* A position or a size. */
typedef struct asset_pack_point {
    float x;
    float y;
} asset_pack_point;
ASSET_PACK_SIZE_IS(asset_pack_point, 8);

/* A picture. Its transparent margins may be trimmed off; what is left is a rectangle of a page. */
typedef struct asset_pack_cell {
    asset_pack_string key;
    uint32_t page; /* in pack.pages */
    uint32_t x;
    uint32_t y;
    uint32_t w;
    uint32_t h;
    asset_pack_point origin; /* the point of the whole picture that is put at an instance's position */
    asset_pack_point trim; /* where the rectangle's top left corner lies in the whole picture */
    uint32_t full_w; /* the whole picture's size; the rectangle's if not given */
    uint32_t full_h;
    asset_pack_span boxes; /* in pack.boxes; for collisions, in the whole picture */
} asset_pack_cell;
ASSET_PACK_SIZE_IS(asset_pack_cell, 56);

/* Cells shown one after another. */
typedef struct asset_pack_seq {
    asset_pack_string name;
    asset_pack_span cells; /* in pack.cell_refs */
    float fps;
    asset_pack_span durations; /* in pack.durations; milliseconds for each cell, in place of `fps` */
    uint8_t mode; /* ASSET_PACK_SEQ_MODE_* */
    uint8_t unused_25[3];
} asset_pack_seq;
ASSET_PACK_SIZE_IS(asset_pack_seq, 28);

/* Something that can be placed, or used as a tile. It shows `seq` if it has one, or else `cell`. */
typedef struct asset_pack_def {
    asset_pack_string name;
    uint32_t cell; /* in pack.cells, or ASSET_PACK_NONE */
    uint32_t seq; /* in pack.seqs, or ASSET_PACK_NONE */
    uint8_t kind; /* ASSET_PACK_DEF_KIND_* */
    uint8_t unused_13[3];
    asset_pack_string class_name;
    asset_pack_point tile_offset; /* in a layer of tiles: moves the picture, after any flips */
    asset_pack_point tile_size; /* in a layer of tiles: the size to draw the whole picture at; 0, 0 for its own */
    asset_pack_span shapes; /* in pack.shapes */
    asset_pack_span properties; /* in pack.properties */
} asset_pack_def;
ASSET_PACK_SIZE_IS(asset_pack_def, 52);

/* A map or a level. */
typedef struct asset_pack_scene {
    asset_pack_string name;
    uint32_t w;
    uint32_t h;
    asset_pack_point origin; /* the top left corner of its w x h; not 0, 0 where a map is infinite */
    asset_pack_point world; /* where it lies among other scenes */
    asset_pack_point parallax_origin;
    uint32_t background; /* a colour; 0 for none */
    asset_pack_string class_name;
    asset_pack_string uid;
    asset_pack_span blobs; /* in pack.blob_refs; others that it needs everywhere, such as music */
    asset_pack_span properties; /* in pack.properties */
} asset_pack_scene;
ASSET_PACK_SIZE_IS(asset_pack_scene, 64);

/* The sequence that a definition plays for an action and a facing. */
typedef struct asset_pack_anim {
    uint32_t definition; /* in pack.defs */
    asset_pack_string action;
    asset_pack_string facing; /* stored as text: 2 means "2" */
    uint32_t seq; /* in pack.seqs */
} asset_pack_anim;
ASSET_PACK_SIZE_IS(asset_pack_anim, 16);

/* A rectangle of whole pixels. */
typedef struct asset_pack_box {
    int32_t x;
    int32_t y;
    uint32_t w;
    uint32_t h;
} asset_pack_box;
ASSET_PACK_SIZE_IS(asset_pack_box, 16);

/* One layer of a scene. A grid's tile stands on the bottom left corner of its place, as in Tiled. */
typedef struct asset_pack_layer {
    uint32_t scene; /* in pack.scenes */
    asset_pack_string name;
    int32_t order; /* lowest is drawn first */
    int32_t parent; /* the `order` of its group; -1 for none */
    uint32_t id;
    asset_pack_string class_name;
    uint8_t kind; /* ASSET_PACK_LAYER_KIND_* */
    uint8_t visible;
    uint8_t repeat_x;
    uint8_t repeat_y;
    asset_pack_point offset; /* in the scene */
    asset_pack_point parallax;
    asset_pack_point scale; /* of an image */
    float opacity;
    uint32_t tint;
    asset_pack_string blend; /* the editor's blend mode; empty for normal */
    uint8_t orientation; /* ASSET_PACK_ORIENTATION_* */
    uint8_t render_order; /* ASSET_PACK_RENDER_ORDER_* */
    uint8_t stagger_axis; /* ASSET_PACK_AXIS_* */
    uint8_t stagger_index; /* ASSET_PACK_PARITY_* */
    uint32_t hex_side;
    asset_pack_point skew; /* of an oblique grid: x for each row, y for each column */
    uint32_t tile_w; /* the size of one place in the grid */
    uint32_t tile_h;
    int32_t first_column; /* the place of the blob's first value; not 0, 0 where a map is infinite */
    int32_t first_row;
    uint32_t columns;
    uint32_t rows;
    asset_pack_box bounds; /* all that it draws, in the scene, for `keys_near`; empty for everywhere */
    uint32_t blob; /* in pack.blobs, or ASSET_PACK_NONE */
    uint32_t cell; /* in pack.cells, or ASSET_PACK_NONE */
    asset_pack_span tiles; /* in pack.def_refs; the definitions that its blob's tiles stand for */
    asset_pack_span properties; /* in pack.properties */
} asset_pack_layer;
ASSET_PACK_SIZE_IS(asset_pack_layer, 144);

/* A shape in a scene, or a collision shape of a definition. */
typedef struct asset_pack_object {
    uint32_t scene; /* in pack.scenes, or ASSET_PACK_NONE; none for a definition's shape, which lies in its whole picture */
    int32_t layer; /* a layer's `order` */
    uint32_t id;
    asset_pack_string name;
    asset_pack_string class_name;
    asset_pack_string uid; /* an identifier that is text, such as LDtk's iid */
    uint8_t shape; /* ASSET_PACK_SHAPE_* */
    uint8_t visible;
    uint8_t unused_26[2];
    float x; /* the top left corner, in the scene: the layer's offset is included */
    float y;
    float w;
    float h;
    float rotation; /* about x, y */
    asset_pack_span points; /* in pack.points; from x, y */
    asset_pack_string text;
    asset_pack_span properties; /* in pack.properties */
} asset_pack_object;
ASSET_PACK_SIZE_IS(asset_pack_object, 68);

/* An instance of a definition: its picture is scaled, then turned, about its origin, which is at x, y. */
typedef struct asset_pack_instance {
    uint32_t scene; /* in pack.scenes */
    int32_t order; /* within a layer, lowest is drawn first */
    uint32_t definition; /* in pack.defs */
    float x; /* in the scene: the layer's offset is included */
    float y;
    float depth;
    int32_t layer; /* a layer's `order`; that layer's parallax, opacity, tint and visibility apply too */
    float rotation;
    float sx; /* negative flips */
    float sy;
    float alpha;
    uint32_t colour;
    uint8_t visible;
    uint8_t unused_49[3];
    uint32_t id;
    asset_pack_string name;
    asset_pack_string class_name;
    asset_pack_span properties; /* in pack.properties */
} asset_pack_instance;
ASSET_PACK_SIZE_IS(asset_pack_instance, 72);

/* A part of a scene, edges included. They may be infinite. */
typedef struct asset_pack_bounds {
    float left;
    float top;
    float right;
    float bottom;
} asset_pack_bounds;
ASSET_PACK_SIZE_IS(asset_pack_bounds, 16);

/* Blobs that a scene needs in some areas. The writer derives these, and `keys_near` reads only them. */
typedef struct asset_pack_need {
    uint32_t scene; /* in pack.scenes */
    asset_pack_bounds bounds; /* encloses `areas` */
    asset_pack_span areas; /* in pack.areas */
    asset_pack_span blobs; /* in pack.blob_refs */
} asset_pack_need;
ASSET_PACK_SIZE_IS(asset_pack_need, 36);

/* A typed value. Members of a class or a list are flattened to names such as `stats.hp` and `path.0`. */
typedef struct asset_pack_property {
    asset_pack_string name;
    uint8_t kind; /* ASSET_PACK_PROPERTY_KIND_* */
    uint8_t unused_5[3];
    asset_pack_string text;
    asset_pack_string type_name; /* the editor's custom type or enumeration */
    int64_t integer;
    double number;
} asset_pack_property;
ASSET_PACK_SIZE_IS(asset_pack_property, 32);

/* One tile in the blob of a layer of stamps. */
typedef struct asset_pack_stamp {
    int32_t x; /* the tile's top left corner, from the layer's offset */
    int32_t y;
    uint32_t tile;
    float alpha;
} asset_pack_stamp;
ASSET_PACK_SIZE_IS(asset_pack_stamp, 16);

/* The tables, in the order of the file. */
#define ASSET_PACK_TABLES(X) \
    X(blobs, asset_pack_blob_info) \
    X(pages, asset_pack_page_info) \
    X(cells, asset_pack_cell) \
    X(seqs, asset_pack_seq) \
    X(defs, asset_pack_def) \
    X(scenes, asset_pack_scene) \
    X(anims, asset_pack_anim) \
    X(layers, asset_pack_layer) \
    X(objects, asset_pack_object) \
    X(placed, asset_pack_instance) \
    X(needs, asset_pack_need) \
    X(properties, asset_pack_property) \
    X(shapes, asset_pack_object) \
    X(boxes, asset_pack_box) \
    X(points, asset_pack_point) \
    X(areas, asset_pack_bounds) \
    X(durations, uint32_t) \
    X(blob_refs, uint32_t) \
    X(cell_refs, uint32_t) \
    X(def_refs, uint32_t) \
    X(text, char)

/* Each field that points elsewhere: its table, its offset, its kind and its limit. */
#define ASSET_PACK_CHECKS(X) \
    X(blobs, 0, INDEX, pack->count.text) \
    X(blobs, 4, ENUM, 7) \
    X(blobs, 5, ENUM, 2) \
    X(pages, 0, INDEX, pack->count.text) \
    X(pages, 12, INDEX, pack->count.blobs) \
    X(cells, 0, INDEX, pack->count.text) \
    X(cells, 4, INDEX, pack->count.pages) \
    X(cells, 48, SPAN, pack->count.boxes) \
    X(seqs, 0, INDEX, pack->count.text) \
    X(seqs, 4, SPAN, pack->count.cell_refs) \
    X(seqs, 16, SPAN, pack->count.durations) \
    X(seqs, 24, ENUM, 3) \
    X(defs, 0, INDEX, pack->count.text) \
    X(defs, 4, OPTIONAL, pack->count.cells) \
    X(defs, 8, OPTIONAL, pack->count.seqs) \
    X(defs, 12, ENUM, 3) \
    X(defs, 16, INDEX, pack->count.text) \
    X(defs, 36, SPAN, pack->count.shapes) \
    X(defs, 44, SPAN, pack->count.properties) \
    X(scenes, 0, INDEX, pack->count.text) \
    X(scenes, 40, INDEX, pack->count.text) \
    X(scenes, 44, INDEX, pack->count.text) \
    X(scenes, 48, SPAN, pack->count.blob_refs) \
    X(scenes, 56, SPAN, pack->count.properties) \
    X(anims, 0, INDEX, pack->count.defs) \
    X(anims, 4, INDEX, pack->count.text) \
    X(anims, 8, INDEX, pack->count.text) \
    X(anims, 12, INDEX, pack->count.seqs) \
    X(layers, 0, INDEX, pack->count.scenes) \
    X(layers, 4, INDEX, pack->count.text) \
    X(layers, 20, INDEX, pack->count.text) \
    X(layers, 24, ENUM, 6) \
    X(layers, 60, INDEX, pack->count.text) \
    X(layers, 64, ENUM, 5) \
    X(layers, 65, ENUM, 4) \
    X(layers, 66, ENUM, 2) \
    X(layers, 67, ENUM, 2) \
    X(layers, 120, OPTIONAL, pack->count.blobs) \
    X(layers, 124, OPTIONAL, pack->count.cells) \
    X(layers, 128, SPAN, pack->count.def_refs) \
    X(layers, 136, SPAN, pack->count.properties) \
    X(objects, 0, OPTIONAL, pack->count.scenes) \
    X(objects, 12, INDEX, pack->count.text) \
    X(objects, 16, INDEX, pack->count.text) \
    X(objects, 20, INDEX, pack->count.text) \
    X(objects, 24, ENUM, 7) \
    X(objects, 48, SPAN, pack->count.points) \
    X(objects, 56, INDEX, pack->count.text) \
    X(objects, 60, SPAN, pack->count.properties) \
    X(placed, 0, INDEX, pack->count.scenes) \
    X(placed, 8, INDEX, pack->count.defs) \
    X(placed, 56, INDEX, pack->count.text) \
    X(placed, 60, INDEX, pack->count.text) \
    X(placed, 64, SPAN, pack->count.properties) \
    X(needs, 0, INDEX, pack->count.scenes) \
    X(needs, 20, SPAN, pack->count.areas) \
    X(needs, 28, SPAN, pack->count.blob_refs) \
    X(properties, 0, INDEX, pack->count.text) \
    X(properties, 4, ENUM, 7) \
    X(properties, 8, INDEX, pack->count.text) \
    X(properties, 12, INDEX, pack->count.text) \
    X(shapes, 0, OPTIONAL, pack->count.scenes) \
    X(shapes, 12, INDEX, pack->count.text) \
    X(shapes, 16, INDEX, pack->count.text) \
    X(shapes, 20, INDEX, pack->count.text) \
    X(shapes, 24, ENUM, 7) \
    X(shapes, 48, SPAN, pack->count.points) \
    X(shapes, 56, INDEX, pack->count.text) \
    X(shapes, 60, SPAN, pack->count.properties) \
    X(blob_refs, 0, INDEX, pack->count.blobs) \
    X(cell_refs, 0, INDEX, pack->count.cells) \
    X(def_refs, 0, INDEX, pack->count.defs)

/* END derived */

/* Calls return these, all below 0, when they fail. */
enum {
    ASSET_PACK_ERROR_NO_PACK = -1,
    ASSET_PACK_ERROR_READ = -2,
    ASSET_PACK_ERROR_MEMORY = -3,
    ASSET_PACK_ERROR_NOT_A_PACK = -4,
    ASSET_PACK_ERROR_VERSION = -5,
    ASSET_PACK_ERROR_FINGERPRINT = -6,
    ASSET_PACK_ERROR_CUT_SHORT = -7,
    ASSET_PACK_ERROR_DAMAGED = -8,
    ASSET_PACK_ERROR_MISMATCH = -9,
    ASSET_PACK_ERROR_NO_BLOB = -10,
    ASSET_PACK_ERROR_NO_SCENE = -11,
    ASSET_PACK_ERROR_NOT_RESIDENT = -12
};

/* Fills `into` with `size` bytes from `offset` in the file that holds the blobs, and returns 0 if it did. */
typedef int (*asset_pack_read)(void *user, uint64_t offset, void *into, size_t size);

typedef struct asset_pack {
    const asset_pack_header *header;
#define ASSET_PACK_X(name, type) const type *name;
    ASSET_PACK_TABLES(ASSET_PACK_X)
#undef ASSET_PACK_X
    struct {
#define ASSET_PACK_X(name, type) uint32_t name;
        ASSET_PACK_TABLES(ASSET_PACK_X)
#undef ASSET_PACK_X
    } count;
    uint64_t requests, bytes_read; /* of blobs, so far */

    /* The rest is private. */
    void *own_meta;
    const unsigned char **resident; /* for each blob, its bytes or NULL */
    unsigned char *marks;           /* for each blob; all 0 between calls */
    const unsigned char *memory;
    FILE *file;
    asset_pack_read read;
    void *user;
} asset_pack;

/* Opening returns 0 or an error. After an error there is nothing to close. */

/* `path` is "game", "game.meta.store" or "game.store". */
ASSET_PACK_API int asset_pack_open_file(asset_pack *pack, const char *path);

/* For a single file, `blobs` is NULL. The memory must outlive the pack; what is not compressed is not copied. */
ASSET_PACK_API int asset_pack_open_memory(asset_pack *pack, const void *meta, size_t meta_size,
                                          const void *blobs, size_t blobs_size);

/* Only asset_pack_prefetch calls `read`, so it may wait for a server. `meta` must outlive the pack. */
ASSET_PACK_API int asset_pack_open_callback(asset_pack *pack, const void *meta, size_t meta_size,
                                            asset_pack_read read, void *user);

/* Opens the pack that a blob of `outer` holds, such as a tileset's spare tiles. The blob is read as by
 * asset_pack_blob, and must stay resident while `pack` is open. */
ASSET_PACK_API int asset_pack_open_blob(asset_pack *pack, asset_pack *outer, const char *key);

ASSET_PACK_API void asset_pack_close(asset_pack *pack);
ASSET_PACK_API const char *asset_pack_error_text(long error);

/* How much of a single file is metadata, given its first sizeof(asset_pack_header) bytes. */
ASSET_PACK_API uint32_t asset_pack_meta_size(const void *start);

/* What follows the pack's name in the name of the file that holds its blobs, such as ".blobs.store". */
ASSET_PACK_API void asset_pack_blobs_suffix(const asset_pack *pack, char suffix[32]);

/* A record by its name, or NULL. */
ASSET_PACK_API const asset_pack_blob_info *asset_pack_find_blob(const asset_pack *pack, const char *key);
ASSET_PACK_API const asset_pack_page_info *asset_pack_find_page(const asset_pack *pack, const char *name);
ASSET_PACK_API const asset_pack_cell *asset_pack_find_cell(const asset_pack *pack, const char *key);
ASSET_PACK_API const asset_pack_seq *asset_pack_find_seq(const asset_pack *pack, const char *name);
ASSET_PACK_API const asset_pack_def *asset_pack_find_def(const asset_pack *pack, const char *name);
ASSET_PACK_API const asset_pack_scene *asset_pack_find_scene(const asset_pack *pack, const char *name);
ASSET_PACK_API const asset_pack_property *asset_pack_find_property(const asset_pack *pack,
                                                                   asset_pack_span properties, const char *name);

/* The rows of pack.layers, pack.objects, pack.placed and pack.anims that belong to a name; none if unknown. */
ASSET_PACK_API asset_pack_span asset_pack_layers(const asset_pack *pack, const char *scene);
ASSET_PACK_API asset_pack_span asset_pack_objects(const asset_pack *pack, const char *scene);
ASSET_PACK_API asset_pack_span asset_pack_placed(const asset_pack *pack, const char *scene);
ASSET_PACK_API asset_pack_span asset_pack_anims(const asset_pack *pack, const char *definition);

/* The name of the sequence, or "" if the definition has no such animation. */
ASSET_PACK_API const char *asset_pack_anim_of(const asset_pack *pack, const char *definition,
                                              const char *action, const char *facing);

/* The cell that a sequence shows this long after its start; NULL if `seq` is. */
ASSET_PACK_API const asset_pack_cell *asset_pack_cell_at(const asset_pack *pack, const asset_pack_seq *seq,
                                                         double milliseconds);

/* The blobs of all that lies within `radius` of a point, sorted; a negative radius is the whole scene.
 * Returns how many there are, or an error, and stores the first `capacity`. pack.count.blobs is always enough. */
ASSET_PACK_API long asset_pack_keys_near(asset_pack *pack, const char *scene, double x, double y,
                                         double radius, const char **keys, size_t capacity);

/* Makes these blobs resident. Returns the reads that it paid, or an error. */
ASSET_PACK_API long asset_pack_prefetch(asset_pack *pack, const char *const *keys, size_t count);

/* A blob's bytes, valid until it is released or the pack is closed. Returns 0 or an error.
 * From a file or memory it is read if need be; with a callback it must have been prefetched. */
ASSET_PACK_API int asset_pack_blob(asset_pack *pack, const char *key, const void **data, size_t *size);

ASSET_PACK_API int asset_pack_resident(const asset_pack *pack, const char *key);
ASSET_PACK_API void asset_pack_release(asset_pack *pack, const char *const *keys, size_t count);

/* ---- The implementation. Names that begin with apk_ are private. ---- */

#define APK_BLOCK_SIZE ((size_t)1 << 20)
#define APK_VERBATIM 0x80000000u
#define APK_FREE_GAP 256u
#define APK_WIDEST_GAP (1u << 20)
#define APK_BLOBS_HEADER_SIZE 16u

ASSET_PACK_API const char *asset_pack_error_text(long error) {
    switch (error) {
    case ASSET_PACK_ERROR_NO_PACK: return "there is no such pack";
    case ASSET_PACK_ERROR_READ: return "cannot read the pack";
    case ASSET_PACK_ERROR_MEMORY: return "out of memory";
    case ASSET_PACK_ERROR_NOT_A_PACK: return "this is not a pack";
    case ASSET_PACK_ERROR_VERSION: return "the pack has another format version";
    case ASSET_PACK_ERROR_FINGERPRINT: return "the pack's layout fingerprint is not this reader's";
    case ASSET_PACK_ERROR_CUT_SHORT: return "the pack is cut short";
    case ASSET_PACK_ERROR_DAMAGED: return "the pack is damaged";
    case ASSET_PACK_ERROR_MISMATCH: return "the halves of the pack come from different builds";
    case ASSET_PACK_ERROR_NO_BLOB: return "the pack has no blob with that key";
    case ASSET_PACK_ERROR_NO_SCENE: return "the pack has no scene with that name";
    case ASSET_PACK_ERROR_NOT_RESIDENT: return "the blob is not resident: prefetch it first";
    default: return error < 0 ? "unknown error" : "no error";
    }
}

/* -- XXH32 and LZ4 -- */

ASSET_PACK_API uint32_t apk_u32(const void *at) {
    uint32_t value;
    memcpy(&value, at, 4);
    return value;
}

ASSET_PACK_API uint32_t apk_rotate(uint32_t value, int bits) { return value << bits | value >> (32 - bits); }

ASSET_PACK_API uint32_t apk_xxh32(const unsigned char *at, size_t size) {
    const uint32_t p1 = 0x9e3779b1u, p2 = 0x85ebca77u, p3 = 0xc2b2ae3du, p4 = 0x27d4eb2fu, p5 = 0x165667b1u;
    uint32_t hash = p5;
    size_t left = size;
    if (left >= 16) {
        uint32_t a = p1 + p2, b = p2, c = 0, d = 0u - p1;
        for (; left >= 16; left -= 16, at += 16) {
            a = apk_rotate(a + apk_u32(at) * p2, 13) * p1;
            b = apk_rotate(b + apk_u32(at + 4) * p2, 13) * p1;
            c = apk_rotate(c + apk_u32(at + 8) * p2, 13) * p1;
            d = apk_rotate(d + apk_u32(at + 12) * p2, 13) * p1;
        }
        hash = apk_rotate(a, 1) + apk_rotate(b, 7) + apk_rotate(c, 12) + apk_rotate(d, 18);
    }
    hash += (uint32_t)size;
    for (; left >= 4; left -= 4, at += 4) hash = apk_rotate(hash + apk_u32(at) * p3, 17) * p4;
    for (; left; left--, at++) hash = apk_rotate(hash + *at * p5, 11) * p1;
    hash = (hash ^ hash >> 15) * p2;
    hash = (hash ^ hash >> 13) * p3;
    return hash ^ hash >> 16;
}

/* A length whose four bits are all set goes on in bytes. One that runs out of input comes out too long. */
ASSET_PACK_API size_t apk_length(size_t length, const unsigned char **in, const unsigned char *end) {
    unsigned more = length == 15 ? 255 : 0;
    while (more == 255) {
        if (*in == end) return APK_BLOCK_SIZE + 1;
        length += more = *(*in)++;
    }
    return length;
}

/* Returns whether the block decodes to exactly `size` bytes. */
ASSET_PACK_API int apk_lz4(const unsigned char *in, size_t stored, unsigned char *out, size_t size) {
    const unsigned char *end = in + stored;
    size_t done = 0;
    while (in < end) {
        size_t token = *in++, length = apk_length(token >> 4, &in, end), distance, step;
        if (length > (size_t)(end - in) || length > size - done) return 0;
        /* Where there is room, a copy of fixed size is quicker, and what it overshoots is written again. */
        if (length <= 16 && end - in >= 16 && size - done >= 16) memcpy(out + done, in, 16);
        else memcpy(out + done, in, length);
        in += length, done += length;
        if (end - in < 2) break;
        distance = (size_t)in[0] | (size_t)in[1] << 8;
        in += 2;
        length = apk_length(token & 15, &in, end) + 4;
        if (!distance || distance > done || length > size - done) return 0;
        if (length <= 16 && distance >= 16 && size - done >= 16) {
            memcpy(out + done, out + done - distance, 16);
            done += length;
            continue;
        }
        for (; length; done += step, length -= step, distance *= 2) { /* an overlapping match repeats */
            step = length < distance ? length : distance;
            memcpy(out + done, out + done - distance, step);
        }
    }
    return in == end && done == size;
}

ASSET_PACK_API int apk_decode(const unsigned char *in, size_t stored, unsigned char *out, size_t size) {
    while (size) {
        size_t block = size < APK_BLOCK_SIZE ? size : APK_BLOCK_SIZE, length;
        if (stored < 4) return 0;
        length = apk_u32(in) & ~APK_VERBATIM;
        if (length > stored - 4 || length > block) return 0;
        if (apk_u32(in) == (APK_VERBATIM | block)) memcpy(out, in + 4, block);
        else if (apk_u32(in) & APK_VERBATIM || !apk_lz4(in + 4, length, out, block)) return 0;
        in += 4 + length, stored -= 4 + length;
        out += block, size -= block;
    }
    return stored == 0;
}

/* -- Checking the metadata -- */

enum { APK_INDEX, APK_OPTIONAL, APK_SPAN, APK_ENUM };

ASSET_PACK_API int apk_column_ok(const void *table, uint32_t count, size_t stride, size_t offset, int kind,
                                 uint32_t limit) {
    uint32_t i;
    for (i = 0; i < count; i++) {
        const unsigned char *at = (const unsigned char *)table + i * stride + offset;
        if (kind == APK_ENUM) {
            if (*at >= limit) return 0;
        } else if (kind == APK_SPAN) {
            if ((uint64_t)apk_u32(at) + apk_u32(at + 4) > limit) return 0;
        } else if (apk_u32(at) >= limit && !(kind == APK_OPTIONAL && apk_u32(at) == ASSET_PACK_NONE)) {
            return 0;
        }
    }
    return 1;
}

/* The sizes that this reader, and a game that draws from the records, rely on. */
ASSET_PACK_API int apk_sizes_ok(const asset_pack *pack) {
    uint64_t total = pack->header->blobs_size;
    uint32_t i;
    for (i = 0; i < pack->count.blobs; i++) {
        const asset_pack_blob_info *blob = &pack->blobs[i];
        if (blob->offset > total || blob->stored_size > total - blob->offset) return 0;
        if (blob->size < blob->stored_size || blob->size > blob->stored_size * 255) return 0;
        if (blob->compression == ASSET_PACK_COMPRESSION_NONE && blob->size != blob->stored_size) return 0;
    }
    for (i = 0; i < pack->count.pages; i++) {
        const asset_pack_page_info *page = &pack->pages[i];
        const asset_pack_blob_info *blob = &pack->blobs[page->blob];
        if (blob->kind == ASSET_PACK_BLOB_KIND_RGBA && (uint64_t)page->w * page->h > blob->size / 4) return 0;
    }
    for (i = 0; i < pack->count.cells; i++) {
        const asset_pack_cell *cell = &pack->cells[i];
        const asset_pack_page_info *page = &pack->pages[cell->page];
        if ((uint64_t)cell->x + cell->w > page->w || (uint64_t)cell->y + cell->h > page->h) return 0;
    }
    for (i = 0; i < pack->count.seqs; i++) {
        const asset_pack_seq *seq = &pack->seqs[i];
        if (!seq->cells.count || (seq->durations.count && seq->durations.count != seq->cells.count)) return 0;
    }
    for (i = 0; i < pack->count.layers; i++) {
        const asset_pack_layer *layer = &pack->layers[i];
        int grid = layer->kind == ASSET_PACK_LAYER_KIND_TILES || layer->kind == ASSET_PACK_LAYER_KIND_INTEGERS;
        uint64_t size;
        if (layer->blob == ASSET_PACK_NONE) continue;
        size = pack->blobs[layer->blob].size;
        if (grid && (uint64_t)layer->columns * layer->rows > size / 4) return 0;
        if (layer->kind == ASSET_PACK_LAYER_KIND_STAMPS && size % sizeof(asset_pack_stamp)) return 0;
    }
    return 1;
}

ASSET_PACK_API int apk_header_error(const void *start, size_t size) {
    asset_pack_header header;
    if (!size || memcmp(start, "DOITPACK", size < 8 ? size : 8)) return ASSET_PACK_ERROR_NOT_A_PACK;
    if (size < sizeof header) return ASSET_PACK_ERROR_CUT_SHORT;
    memcpy(&header, start, sizeof header);
    if (header.version != ASSET_PACK_VERSION) return ASSET_PACK_ERROR_VERSION; /* a big-endian host ends here */
    if (header.fingerprint != ASSET_PACK_FINGERPRINT) return ASSET_PACK_ERROR_FINGERPRINT;
    if (header.meta_size < sizeof header + 2 * sizeof(((asset_pack *)0)->count)) return ASSET_PACK_ERROR_DAMAGED;
    return 0;
}

ASSET_PACK_API uint32_t asset_pack_meta_size(const void *start) {
    return apk_u32((const char *)start + offsetof(asset_pack_header, meta_size));
}

ASSET_PACK_API int apk_load_meta(asset_pack *pack, const void *meta, size_t size) {
    const unsigned char *bytes = (const unsigned char *)meta;
    const asset_pack_span *entry;
    size_t slots;
    int error = apk_header_error(meta, size);
    if (error) return error;
    if (size < asset_pack_meta_size(meta)) return ASSET_PACK_ERROR_CUT_SHORT;
    size = asset_pack_meta_size(meta);
    if ((uintptr_t)meta % 8) {
        if ((pack->own_meta = ASSET_PACK_MALLOC(size)) == NULL) return ASSET_PACK_ERROR_MEMORY;
        bytes = (const unsigned char *)memcpy(pack->own_meta, meta, size);
    }
    pack->header = (const asset_pack_header *)(const void *)bytes;
    if (apk_xxh32(bytes + 16, size - 16) != pack->header->checksum) return ASSET_PACK_ERROR_DAMAGED;
    if (pack->header->form > ASSET_PACK_FORM_SINGLE) return ASSET_PACK_ERROR_DAMAGED;
    if (pack->header->blobs_size < APK_BLOBS_HEADER_SIZE || pack->header->blobs_size >> 52)
        return ASSET_PACK_ERROR_DAMAGED;

    entry = (const asset_pack_span *)(const void *)(pack->header + 1);
#define ASSET_PACK_X(name, type) \
    if (entry->first % 16 || entry->first + (uint64_t)entry->count * sizeof(type) > size) \
        return ASSET_PACK_ERROR_DAMAGED; \
    pack->name = (const type *)(const void *)(bytes + entry->first); \
    pack->count.name = entry++->count;
    ASSET_PACK_TABLES(ASSET_PACK_X)
#undef ASSET_PACK_X
#define ASSET_PACK_X(name, offset, kind, limit) \
    if (!apk_column_ok(pack->name, pack->count.name, sizeof *pack->name, offset, APK_##kind, limit)) \
        return ASSET_PACK_ERROR_DAMAGED;
    ASSET_PACK_CHECKS(ASSET_PACK_X)
#undef ASSET_PACK_X
    if (!pack->count.text || pack->text[pack->count.text - 1] || !apk_sizes_ok(pack))
        return ASSET_PACK_ERROR_DAMAGED;

    slots = ((size_t)pack->count.blobs + 1) * (sizeof *pack->resident + 1);
    pack->resident = (const unsigned char **)ASSET_PACK_MALLOC(slots);
    if (!pack->resident) return ASSET_PACK_ERROR_MEMORY;
    memset((void *)pack->resident, 0, slots);
    pack->marks = (unsigned char *)(pack->resident + pack->count.blobs);
    return 0;
}

/* -- Opening and closing -- */

/* Where the blobs half starts in its file. */
ASSET_PACK_API uint32_t apk_base(const asset_pack *pack) {
    return pack->header->form == ASSET_PACK_FORM_SINGLE ? pack->header->meta_size : 0;
}

ASSET_PACK_API int apk_pairing_error(const asset_pack *pack, const unsigned char *start) {
    return memcmp(start, "DOITBLOB", 8) || memcmp(start + 8, &pack->header->id, 8) ? ASSET_PACK_ERROR_MISMATCH : 0;
}

ASSET_PACK_API void apk_release(asset_pack *pack, uint32_t index) {
    const asset_pack_blob_info *blob = &pack->blobs[index];
    int borrowed = !blob->size || (pack->memory && blob->compression == ASSET_PACK_COMPRESSION_NONE);
    if (pack->resident[index] && !borrowed) ASSET_PACK_FREE((void *)(uintptr_t)pack->resident[index]);
    pack->resident[index] = NULL;
}

ASSET_PACK_API void asset_pack_close(asset_pack *pack) {
    uint32_t i;
    for (i = 0; pack->resident && i < pack->count.blobs; i++) apk_release(pack, i);
    if (pack->resident) ASSET_PACK_FREE((void *)pack->resident);
    if (pack->own_meta) ASSET_PACK_FREE(pack->own_meta);
    if (pack->file) fclose(pack->file);
    memset(pack, 0, sizeof *pack);
}

ASSET_PACK_API int apk_opened(asset_pack *pack, int error) {
    if (error) asset_pack_close(pack);
    return error;
}

ASSET_PACK_API int asset_pack_open_callback(asset_pack *pack, const void *meta, size_t meta_size,
                                            asset_pack_read read, void *user) {
    memset(pack, 0, sizeof *pack);
    pack->read = read;
    pack->user = user;
    return apk_opened(pack, apk_load_meta(pack, meta, meta_size));
}

ASSET_PACK_API int asset_pack_open_memory(asset_pack *pack, const void *meta, size_t meta_size,
                                          const void *blobs, size_t blobs_size) {
    int error = asset_pack_open_callback(pack, meta, meta_size, NULL, NULL);
    if (error) return error;
    if (apk_base(pack)) blobs = meta, blobs_size = meta_size;
    if (!blobs) return apk_opened(pack, ASSET_PACK_ERROR_READ);
    pack->memory = (const unsigned char *)blobs;
    blobs_size -= apk_base(pack);
    if (blobs_size >= APK_BLOBS_HEADER_SIZE) error = apk_pairing_error(pack, pack->memory + apk_base(pack));
    if (!error && blobs_size < pack->header->blobs_size) error = ASSET_PACK_ERROR_CUT_SHORT;
    return apk_opened(pack, error);
}

ASSET_PACK_API int apk_read_file(void *file, uint64_t offset, void *into, size_t size) {
#ifdef _WIN32
    if (_fseeki64((FILE *)file, (long long)offset, SEEK_SET)) return 1;
#else
    if (offset > LONG_MAX || fseek((FILE *)file, (long)offset, SEEK_SET)) return 1;
#endif
    return fread(into, 1, size, (FILE *)file) != size;
}

/* Closes the pack's file, and opens the one whose name is the first `length` bytes of `path` and `suffix`. */
ASSET_PACK_API int apk_switch_file(asset_pack *pack, const char *path, size_t length, const char *suffix) {
    char *name = (char *)ASSET_PACK_MALLOC(length + strlen(suffix) + 1);
    if (pack->file) fclose(pack->file);
    pack->file = NULL;
    if (!name) return 0;
    memcpy(name, path, length);
    memcpy(name + length, suffix, strlen(suffix) + 1);
#ifdef _MSC_VER
#pragma warning(push)
#pragma warning(disable : 4996) /* fopen_s would lock the file against other readers */
#endif
    pack->file = fopen(name, "rb");
#ifdef _MSC_VER
#pragma warning(pop)
#endif
    ASSET_PACK_FREE(name);
    return pack->file != NULL;
}

ASSET_PACK_API void asset_pack_blobs_suffix(const asset_pack *pack, char suffix[32]) {
    const char *ending = apk_base(pack) ? ".store" : ".blobs.store";
    int shift;
    if (pack->header->form == ASSET_PACK_FORM_HASHED) {
        *suffix++ = '.';
        for (shift = 60; shift >= 0; shift -= 4) *suffix++ = "0123456789abcdef"[pack->header->id >> shift & 15];
    }
    memcpy(suffix, ending, strlen(ending) + 1);
}

ASSET_PACK_API size_t apk_ending(const char *path, const char *suffix) {
    size_t length = strlen(suffix);
    return strlen(path) >= length && !strcmp(path + strlen(path) - length, suffix) ? length : 0;
}

ASSET_PACK_API int apk_load_file(asset_pack *pack, const char *path) {
    unsigned char start[sizeof(asset_pack_header)], last;
    char suffix[32];
    size_t ending = apk_ending(path, ".meta.store") ? sizeof ".meta.store" - 1 : apk_ending(path, ".store");
    size_t name = strlen(path) - ending, size;
    int error;
    if (ending ? !apk_switch_file(pack, path, name, path + name)
               : !apk_switch_file(pack, path, name, ".meta.store") && !apk_switch_file(pack, path, name, ".store"))
        return ASSET_PACK_ERROR_NO_PACK;
    if ((error = apk_header_error(start, fread(start, 1, sizeof start, pack->file))) != 0) return error;
    size = asset_pack_meta_size(start);
    if (apk_read_file(pack->file, size - 1, &last, 1)) return ASSET_PACK_ERROR_CUT_SHORT;
    pack->own_meta = ASSET_PACK_MALLOC(size);
    if (!pack->own_meta || (uintptr_t)pack->own_meta % 8) return ASSET_PACK_ERROR_MEMORY;
    if (apk_read_file(pack->file, 0, pack->own_meta, size)) return ASSET_PACK_ERROR_READ;
    if ((error = apk_load_meta(pack, pack->own_meta, size)) != 0) return error;

    asset_pack_blobs_suffix(pack, suffix);
    if (!apk_base(pack) && !apk_switch_file(pack, path, name, suffix)) return ASSET_PACK_ERROR_READ;
    if (apk_read_file(pack->file, apk_base(pack), start, APK_BLOBS_HEADER_SIZE)) return ASSET_PACK_ERROR_CUT_SHORT;
    if ((error = apk_pairing_error(pack, start)) != 0) return error;
    if (apk_read_file(pack->file, apk_base(pack) + pack->header->blobs_size - 1, &last, 1))
        return ASSET_PACK_ERROR_CUT_SHORT;
    pack->read = apk_read_file;
    pack->user = pack->file;
    return 0;
}

ASSET_PACK_API int asset_pack_open_file(asset_pack *pack, const char *path) {
    memset(pack, 0, sizeof *pack);
    return apk_opened(pack, apk_load_file(pack, path));
}

/* -- Records. Each table is sorted by its first field: a name, or the index of an owner. -- */

ASSET_PACK_API const void *apk_find(const asset_pack *pack, const void *table, uint32_t count, size_t stride,
                                    const char *name) {
    uint32_t low = 0, high = count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        const char *row = (const char *)table + middle * stride;
        int order = strcmp(pack->text + apk_u32(row), name);
        if (!order) return row;
        if (order < 0) low = middle + 1;
        else high = middle;
    }
    return NULL;
}

ASSET_PACK_API uint32_t apk_first_owned(const void *table, uint32_t count, size_t stride, uint32_t owner) {
    uint32_t low = 0, high = count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (apk_u32((const char *)table + middle * stride) < owner) low = middle + 1;
        else high = middle;
    }
    return low;
}

#define APK_FIND(function, type, table) \
    ASSET_PACK_API const type *function(const asset_pack *pack, const char *name) { \
        return (const type *)apk_find(pack, pack->table, pack->count.table, sizeof(type), name); \
    }
APK_FIND(asset_pack_find_blob, asset_pack_blob_info, blobs)
APK_FIND(asset_pack_find_page, asset_pack_page_info, pages)
APK_FIND(asset_pack_find_cell, asset_pack_cell, cells)
APK_FIND(asset_pack_find_seq, asset_pack_seq, seqs)
APK_FIND(asset_pack_find_def, asset_pack_def, defs)
APK_FIND(asset_pack_find_scene, asset_pack_scene, scenes)

#define APK_OWNED(function, table, find, owners) \
    ASSET_PACK_API asset_pack_span function(const asset_pack *pack, const char *name) { \
        asset_pack_span span = {0, 0}; \
        if (find(pack, name)) { \
            uint32_t owner = (uint32_t)(find(pack, name) - pack->owners); \
            span.first = apk_first_owned(pack->table, pack->count.table, sizeof *pack->table, owner); \
            span.count = apk_first_owned(pack->table + span.first, pack->count.table - span.first, \
                                         sizeof *pack->table, owner + 1); \
        } \
        return span; \
    }
APK_OWNED(asset_pack_layers, layers, asset_pack_find_scene, scenes)
APK_OWNED(asset_pack_objects, objects, asset_pack_find_scene, scenes)
APK_OWNED(asset_pack_placed, placed, asset_pack_find_scene, scenes)
APK_OWNED(apk_needs, needs, asset_pack_find_scene, scenes)
APK_OWNED(asset_pack_anims, anims, asset_pack_find_def, defs)

ASSET_PACK_API const asset_pack_property *asset_pack_find_property(const asset_pack *pack,
                                                                   asset_pack_span properties, const char *name) {
    const asset_pack_property *property = pack->properties + properties.first;
    for (; properties.count--; property++)
        if (!strcmp(pack->text + property->name, name)) return property;
    return NULL;
}

ASSET_PACK_API const char *asset_pack_anim_of(const asset_pack *pack, const char *definition,
                                              const char *action, const char *facing) {
    asset_pack_span span = asset_pack_anims(pack, definition);
    const asset_pack_anim *anim = pack->anims + span.first;
    for (; span.count--; anim++)
        if (!strcmp(pack->text + anim->action, action) && !strcmp(pack->text + anim->facing, facing))
            return pack->text + pack->seqs[anim->seq].name;
    return "";
}

/* Which of its cells a sequence shows at a step; ping-pong goes back through all but the first and last. */
ASSET_PACK_API uint32_t apk_frame(const asset_pack_seq *seq, uint32_t step) {
    return step < seq->cells.count ? step : 2 * seq->cells.count - 2 - step;
}

ASSET_PACK_API uint32_t apk_ticks(const asset_pack *pack, const asset_pack_seq *seq, uint32_t step) {
    return seq->durations.count ? pack->durations[seq->durations.first + apk_frame(seq, step)] : 1;
}

ASSET_PACK_API const asset_pack_cell *asset_pack_cell_at(const asset_pack *pack, const asset_pack_seq *seq,
                                                         double milliseconds) {
    uint64_t tick, total = 0;
    uint32_t step, steps;
    double time;
    if (!seq) return NULL;
    steps = seq->cells.count;
    if (seq->mode == ASSET_PACK_SEQ_MODE_PING_PONG && steps > 2) steps += steps - 2;
    for (step = 0; step < steps; step++) total += apk_ticks(pack, seq, step);
    time = seq->durations.count ? milliseconds : milliseconds * (double)seq->fps / 1000;
    tick = time > 9007199254740992.0 ? UINT64_C(1) << 53 : time > 0 ? (uint64_t)time : 0;
    if (seq->mode != ASSET_PACK_SEQ_MODE_ONCE && total) tick %= total;
    for (step = 0; step + 1 < steps && tick >= apk_ticks(pack, seq, step); step++)
        tick -= apk_ticks(pack, seq, step);
    return &pack->cells[pack->cell_refs[seq->cells.first + apk_frame(seq, step)]];
}

ASSET_PACK_API int apk_near(const asset_pack_bounds *area, double x, double y, double radius) {
    double left = (double)area->left - x, right = x - (double)area->right;
    double above = (double)area->top - y, below = y - (double)area->bottom;
    double dx = left > 0 ? left : right > 0 ? right : 0, dy = above > 0 ? above : below > 0 ? below : 0;
    return radius < 0 || dx * dx + dy * dy <= radius * radius;
}

ASSET_PACK_API long asset_pack_keys_near(asset_pack *pack, const char *scene, double x, double y,
                                         double radius, const char **keys, size_t capacity) {
    asset_pack_span span = apk_needs(pack, scene);
    const asset_pack_need *need = pack->needs + span.first;
    size_t found = 0;
    uint32_t i;
    if (!asset_pack_find_scene(pack, scene)) return ASSET_PACK_ERROR_NO_SCENE;
    for (; span.count--; need++) {
        int near_enough = 0;
        if (!apk_near(&need->bounds, x, y, radius)) continue;
        for (i = 0; i < need->areas.count && !near_enough; i++)
            near_enough = apk_near(&pack->areas[need->areas.first + i], x, y, radius);
        for (i = 0; near_enough && i < need->blobs.count; i++) pack->marks[pack->blob_refs[need->blobs.first + i]] = 1;
    }
    for (i = 0; i < pack->count.blobs; i++) {
        if (!pack->marks[i]) continue;
        if (found < capacity) keys[found] = pack->text + pack->blobs[i].key;
        pack->marks[i] = 0;
        found++;
    }
    return (long)found;
}

/* -- Blobs -- */

typedef struct apk_want {
    uint64_t start, end;
    uint64_t gap; /* from the end of the one before; 0 once they are read together */
    uint32_t index;
} apk_want;

ASSET_PACK_API int apk_by_start(const void *a, const void *b) {
    const apk_want *first = (const apk_want *)a, *second = (const apk_want *)b;
    if (first->start == second->start) return (first->index > second->index) - (first->index < second->index);
    return first->start > second->start ? 1 : -1;
}

ASSET_PACK_API int apk_by_gap(const void *a, const void *b) {
    uint64_t first = ((const apk_want *)a)->gap, second = ((const apk_want *)b)->gap;
    return first == second ? apk_by_start(a, b) : (first > second) - (first < second);
}

/* Bridges gaps, smallest first, while all that is wasted stays within a quarter of what is needed. */
ASSET_PACK_API void apk_join(apk_want *wants, size_t count) {
    uint64_t spare = 0;
    size_t i;
    qsort(wants, count, sizeof *wants, apk_by_start);
    for (i = 0; i < count; i++) {
        if (!i || wants[i].start != wants[i - 1].start) spare += wants[i].end - wants[i].start;
        wants[i].gap = i && wants[i].start > wants[i - 1].end ? wants[i].start - wants[i - 1].end : 0;
    }
    spare /= 4;
    qsort(wants, count, sizeof *wants, apk_by_gap);
    for (i = 0; i < count; i++) {
        if (wants[i].gap > APK_FREE_GAP && (wants[i].gap > spare || wants[i].gap > APK_WIDEST_GAP)) break;
        spare -= wants[i].gap < spare ? wants[i].gap : spare;
        wants[i].gap = 0;
    }
    qsort(wants, count, sizeof *wants, apk_by_start);
}

ASSET_PACK_API unsigned char *apk_allocate(uint64_t size) {
    return (size_t)size == size ? (unsigned char *)ASSET_PACK_MALLOC((size_t)size) : NULL;
}

/* Checks a blob's stored bytes and makes it resident: where they lie if `in_place` and they are not compressed. */
ASSET_PACK_API int apk_keep(asset_pack *pack, uint32_t index, const unsigned char *stored, int in_place) {
    const asset_pack_blob_info *blob = &pack->blobs[index];
    int plain = blob->compression == ASSET_PACK_COMPRESSION_NONE;
    unsigned char *copy;
    if (apk_xxh32(stored, (size_t)blob->stored_size) != blob->checksum) return ASSET_PACK_ERROR_DAMAGED;
    if (plain && in_place) {
        pack->resident[index] = stored;
        return 0;
    }
    if ((copy = apk_allocate(blob->size)) == NULL) return ASSET_PACK_ERROR_MEMORY;
    if (plain) {
        memcpy(copy, stored, (size_t)blob->size);
    } else if (!apk_decode(stored, (size_t)blob->stored_size, copy, (size_t)blob->size)) {
        ASSET_PACK_FREE(copy);
        return ASSET_PACK_ERROR_DAMAGED;
    }
    pack->resident[index] = copy;
    return 0;
}

/* Makes blobs that lie together resident, with one read. */
ASSET_PACK_API int apk_fetch(asset_pack *pack, const apk_want *wants, size_t count) {
    uint64_t start = wants[0].start, size = 0;
    unsigned char *buffer = NULL;
    size_t i;
    int error = 0;
    for (i = 0; i < count; i++)
        if (wants[i].end - start > size) size = wants[i].end - start;
    pack->requests++;
    pack->bytes_read += size;
    if (!pack->memory) {
        if ((buffer = apk_allocate(size)) == NULL) return ASSET_PACK_ERROR_MEMORY;
        if (pack->read(pack->user, start, buffer, (size_t)size)) error = ASSET_PACK_ERROR_READ;
    }
    for (i = 0; i < count && !error; i++) {
        const unsigned char *stored = buffer ? buffer + (wants[i].start - start) : pack->memory + wants[i].start;
        error = apk_keep(pack, wants[i].index, stored, !buffer || count == 1);
    }
    if (buffer && buffer != pack->resident[wants[0].index]) ASSET_PACK_FREE(buffer);
    return error;
}

ASSET_PACK_API long asset_pack_prefetch(asset_pack *pack, const char *const *keys, size_t count) {
    uint64_t before = pack->requests;
    size_t i, first, wanted = 0;
    int error = 0;
    apk_want *wants = (apk_want *)(void *)apk_allocate(((uint64_t)count + 1) * sizeof *wants);
    if (!wants) return ASSET_PACK_ERROR_MEMORY;
    for (i = 0; i < count && !error; i++) {
        const asset_pack_blob_info *blob = asset_pack_find_blob(pack, keys[i]);
        uint32_t index = blob ? (uint32_t)(blob - pack->blobs) : 0;
        if (!blob) {
            error = ASSET_PACK_ERROR_NO_BLOB;
        } else if (!blob->size) {
            pack->resident[index] = (const unsigned char *)"";
        } else if (!pack->resident[index] && !pack->marks[index]) {
            pack->marks[index] = 1;
            wants[wanted].index = index;
            wants[wanted].start = apk_base(pack) + blob->offset;
            wants[wanted++].end = apk_base(pack) + blob->offset + blob->stored_size;
        }
    }
    for (i = 0; i < wanted; i++) pack->marks[wants[i].index] = 0;
    apk_join(wants, wanted);
    for (first = 0; first < wanted && !error; first = i) {
        for (i = first + 1; i < wanted && !wants[i].gap;) i++;
        error = apk_fetch(pack, wants + first, i - first);
    }
    ASSET_PACK_FREE(wants);
    return error ? error : (long)(pack->requests - before);
}

ASSET_PACK_API int asset_pack_blob(asset_pack *pack, const char *key, const void **data, size_t *size) {
    const asset_pack_blob_info *blob = asset_pack_find_blob(pack, key);
    *data = NULL;
    *size = 0;
    if (!blob) return ASSET_PACK_ERROR_NO_BLOB;
    if (!pack->resident[blob - pack->blobs]) {
        long result = pack->file || pack->memory || !blob->size ? asset_pack_prefetch(pack, &key, 1)
                                                                : (long)ASSET_PACK_ERROR_NOT_RESIDENT;
        if (result < 0) return (int)result;
    }
    *data = pack->resident[blob - pack->blobs];
    *size = (size_t)blob->size;
    return 0;
}

ASSET_PACK_API int asset_pack_open_blob(asset_pack *pack, asset_pack *outer, const char *key) {
    const void *data;
    size_t size;
    int error = asset_pack_blob(outer, key, &data, &size);
    memset(pack, 0, sizeof *pack);
    return error ? error : asset_pack_open_memory(pack, data, size, NULL, 0);
}

ASSET_PACK_API int asset_pack_resident(const asset_pack *pack, const char *key) {
    const asset_pack_blob_info *blob = asset_pack_find_blob(pack, key);
    return blob && pack->resident[blob - pack->blobs];
}

ASSET_PACK_API void asset_pack_release(asset_pack *pack, const char *const *keys, size_t count) {
    while (count--) {
        const asset_pack_blob_info *blob = asset_pack_find_blob(pack, keys[count]);
        if (blob) apk_release(pack, (uint32_t)(blob - pack->blobs));
    }
}

#endif
