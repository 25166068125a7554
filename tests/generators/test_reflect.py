import json
import re

import pytest

from tests.c_program import CPP, C, check_as_msvc, output_of
from tests.game import REPOSITORY, Game

C_HEADER = r"""
    #ifndef WORLD_H
    #define WORLD_H
    #include "player.h"
    #ifdef __cplusplus
    extern "C" {
    #endif
    #define API
    #define SLOTS (1 + 1)
    #define OPEN { /* a brace in a macro */
    #if 0
    this } is not code // @reflect
    #endif
    typedef unsigned char u8;
    typedef u8 Colour[3];
    typedef struct World World;
    typedef struct { int unseen; } Opaque;
    static inline const char *decoy(void) {
        struct Local { int a; } b = {'}'};
        return b.a ? "// @reflect {" : "";
    }

    /* @reflect @version(2) */
    struct API World {
        unsigned long long seed;
        short grid[2][SLOTS], *cursor;
        char title[8];
        Colour palette[2];
        Player players[1];
        World *next;
        int (*callback)(int, void *);
        Opaque opaque;
        struct { double zoom; struct { signed char x; enum { NEAR, FAR } range[1]; } offsets[2]; } camera;
        struct Rules { bool hard; } rules;
        enum { DAY, NIGHT = 1 << 4 } time;
        union { uint16_t all; u8 halves[2]; } flags;
    #ifdef NEVER
        float debug;
    #elif SLOTS == 2
        int chosen;
    #else
        int neither;
    #endif
        unsigned bits : 3; // @skip
    };

    #if !defined(HAVE_LATE)
    // @reflect
    enum Late { SOON, LATER };
    #define HAVE_LATE
    #endif
    #ifdef NEVER
    // @reflect
    typedef struct { int a; } Twin;
    // @reflect
    typedef struct { int a; } Absent;
    #else
    typedef struct { // @reflect
        // Mail me@example.com. @label("Say \"hi\" :)") @hidden
        float x, // @range(-1, 2.5f)
              y; /* @unit=m */
        const World *const worlds[2];
    } Twin;
    #endif
    #ifdef __cplusplus
    }
    #endif
    #endif
    """
CPP_HEADER = """
    #pragma once
    #include <cstdint>
    #include <utility>
    #include "world.h"
    #define INLINE inline
    namespace base { struct Entity { std::uint32_t id = 7; virtual int update() { return 0; } }; }
    namespace game { inline namespace v1 { using Real = double; using Callback = void (*)(int); } }
    namespace game { namespace ai {
    // @reflect
    enum class Mood : std::uint8_t { Calm, Angry = 200, Count /* @skip */ };
    template <class T, int N = (1 > 0)> struct Box { T value; };

    // @reflect
    class Monster final : public base::Entity {
    public:
        Monster() : speed{1.5}, mood(Mood::Angry) {}
        explicit Monster(int *other) : Monster() { (void)other; }
        struct Loot { int gold = 3; };
        Loot loot;
        using Pair = std::pair<int, int>;
        static constexpr int limit = 4;
        INLINE const Monster &self() const noexcept { return *this; }
        int update() override { return secret; }
        bool operator<(const Monster &other) const { return id < other.id; }
        template <class T> T as() const { return T(); }

        Real speed; int &alias = whole; // @skip
        ai::Mood mood;
        alignas(8) ::Vec2 home{1, 2}, goal = {3, 4};
        std::pair<int, Box<int>> pair = std::pair<int, Box<int>>(), other;
        Callback callback = nullptr;
        union { int whole = 0; float real; };
        struct { enum class Side { Left, Right } side = Side::Right; } hand;
    private: // @skip
        int secret = 0;
    };
    }}
    """
PRINT_WORLD = r"""
    #include "source/print_json.h"
    int main(void) {
        static World world;
        world.seed = 18446744073709551615ULL;
        world.grid[1][0] = -3;
        strcpy(world.title, "a\"b");
        world.palette[1][2] = 255;
        world.players[0].name = "Ann";
        world.players[0].position.y = 0.5f;
        world.players[0].stance = STANCE_HIDING;
        world.next = &world;
        world.camera.zoom = 0.1;
        world.camera.offsets[1].x = -1;
        world.rules.hard = true;
        world.flags.all = 257;
        world.chosen = 5;
        print_json(types_reflect_World(), &world);
        return 0;
    }
    """
PRINT_TABLES = r"""
    #include <stdio.h>
    #include "types.h"
    static void show(const types_attribute *attribute, size_t count) {
        for (; count--; attribute++)
            printf(" @%s(%s)%g", attribute->name, attribute->text, attribute->numbers[1]);
    }
    int main(void) {
        const types_type *type = types_reflect_Twin();
        const types_field *field;
        size_t i;
        for (field = type->fields; field < type->fields + type->field_count; field++) {
            printf("%s: %s", field->name, field->type_name);
            show(field->attributes, field->attribute_count);
            puts("");
        }
        type = type->fields[2].type();
        printf("%s %d", type->name, type->size == sizeof(World));
        show(type->attributes, type->attribute_count);
        puts("");
        for (i = 0; (type = types_type_at(i)); i++)
            if (type->value_count)
                printf("%s %s=%d\n", type->name, type->values[1].name, (int)type->values[1].value);
        return types_reflect_Absent() != NULL;
    }
    """


def reflecting(folder, headers):
    game = Game(folder)
    for name in ("player.h", "print_json.h"):
        game.write(f"source/{name}", (REPOSITORY / "source" / name).read_bytes())
    for name, text in headers.items():
        game.write(f"source/{name}", text)
    game.settings('[[reflect]]\nname = "types"\nfiles = "source/**/*.h"')
    game.doit("strict=true")
    return game


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    return reflecting(tmp_path_factory.mktemp("world"), {"world.h": C_HEADER})


@pytest.mark.parametrize("compiler", C + CPP)
def test_the_example_prints_a_struct_as_json_from_its_tables(world, compiler):
    assert json.loads(output_of(world, PRINT_WORLD, compiler)) == {
        "seed": 2**64 - 1,
        "grid": [[0, 0], [-3, 0]],
        "cursor": None,
        "title": 'a"b',
        "palette": [[0, 0, 0], [0, 0, 255]],
        "players": [
            {
                "name": "Ann",
                "health": 0,
                "position": {"x": 0, "y": 0.5},
                "stance": "STANCE_HIDING",
                "potions": [0, 0, 0],
                "invincible": False,
            }
        ],
        "next": None,
        "callback": None,
        "opaque": None,
        "camera": {"zoom": 0.1, "offsets": [{"x": 0, "range": ["NEAR"]}, {"x": -1, "range": ["NEAR"]}]},
        "rules": {"hard": True},
        "time": "DAY",
        "flags": {"all": 257, "halves": [1, 1]},
        "chosen": 5,
    }


def test_the_tables_hold_attributes_type_names_and_values(world):
    assert output_of(world, PRINT_TABLES).splitlines() == [
        'x: float @label(Say "hi" :))0 @hidden()0 @range(-1, 2.5f)2.5',
        'y: float @label(Say "hi" :))0 @hidden()0 @unit(m)0',
        "worlds: const World *const[2]",
        "World 1 @version(2)0",
        "Stance STANCE_RUNNING=1",
        "Late LATER=1",
        "World.time NIGHT=16",
        "World.camera.offsets.range FAR=1",
    ]


def test_a_class_in_a_namespace_has_its_inherited_and_public_fields(tmp_path):
    game = reflecting(tmp_path, {"world.h": C_HEADER, "monster.h": CPP_HEADER})
    program = """
        #include "source/print_json.h"
        int main() { game::ai::Monster monster; print_json(types_reflect_game_ai_Monster(), &monster); }
        """
    for compiler in CPP:
        assert json.loads(output_of(game, program, compiler, ["-lstdc++"])) == {
            "id": 7,
            "loot": {"gold": 3},
            "speed": 1.5,
            "mood": "Angry",
            "home": {"x": 1, "y": 2},
            "goal": {"x": 3, "y": 4},
            "pair": None,
            "other": None,
            "callback": None,
            "whole": 0,
            "real": 0,
            "hand": {"side": "Right"},
        }


def test_an_edit_reaches_the_tables_and_the_header_is_not_its_own_input(game):
    game.settings('[[reflect]]\nname = "types"\nfiles = "source/**/*.h"\ninclude_from = "source"')
    game.write("source/a/b.h", "// @reflect\r\nstruct A { [[ui::range(0, 1)]] int one; };".encode("utf-16"))
    game.doit()
    assert game.doit().built == []
    assert '{"ui::range", "0, 1", 2, {0.0, 1.0}}' in (game.generated / "types.h").read_text()

    game.write("source/a/b.h", "// @reflect\nstruct A { int two; };")
    game.doit()
    header = (game.generated / "types.h").read_text()
    assert '#include "a/b.h"' in header and '"two"' in header and '"one"' not in header


def test_types_come_from_unmarked_headers_in_any_code_page_unless_an_if_decides_their_kind(game):
    game.settings('[[reflect]]\nname = "types"\nfiles = ["*.h", "includes/*"]')
    game.write("base.h", "// © Müller\ntypedef unsigned char u8; struct Base { u8 first; };".encode("cp1252"))
    game.write("broken.h", "typedef int u8; {")
    branches = (
        "#if X\ntypedef int scalar; typedef float real;\n#else\ntypedef float scalar; typedef double real;"
    )
    game.write("numbers.h", f"{branches}\n#endif\ntypedef u8 level /* 0-9 */;")
    game.write("a.h", "// @reflect\nstruct A : Base { level second; scalar third; real fourth; };")
    assert "Globs in `files` start below the project's root" in game.doit().output
    kinds = re.findall(r'{"(\w+)", "\w+", TYPES_KIND_(\w+)', (game.generated / "types.h").read_text())
    assert dict(kinds) == {"first": "UINT", "second": "UINT", "third": "OTHER", "fourth": "FLOAT"}


def test_an_edit_to_any_header_that_a_type_draws_on_reaches_its_table(game):
    def kinds():
        game.doit()
        header = (game.generated / "types.h").read_text()
        assert header.count('"Outer::Inner", TYPES_KIND_STRUCT, sizeof') == 1
        return dict(re.findall(r'{"(\w+)", "[\w:]+", TYPES_KIND_(\w+)', header))

    game.settings('[[reflect]]\nname = "types"\nfiles = "*.h"')
    game.write("a.h", "// @reflect\nstruct A : Parent { level own; Outer::Inner inner; Later later; };")
    game.write("b.h", "// @reflect\nstruct B { Outer::Inner again; };")
    game.write("base.h", "struct Base { unit inherited; }; typedef Base Parent;")
    game.write("level.h", "typedef unit level;")
    game.write("outer.h", "// @reflect\nstruct Outer { struct Inner { unit deep; }; };")
    game.write("unit.h", "typedef int unit;")
    structs = {"inner": "STRUCT", "again": "STRUCT"}
    assert kinds() == structs | {"inherited": "INT", "own": "INT", "deep": "INT", "later": "OTHER"}
    game.write("unit.h", "typedef float unit;")
    game.write("z.h", "// @reflect\nenum Later { SOON };")
    assert kinds() == structs | {"inherited": "FLOAT", "own": "FLOAT", "deep": "FLOAT", "later": "ENUM"}


@pytest.mark.parametrize("language", ["/TC", "/TP"])
def test_the_tables_compile_in_microsofts_dialect(world, language):
    program = '#include "types.h"\nint main(void) { return !types_type_at(0); }\n'
    check_as_msvc(world, language, [world.write("msvc.c", program)])


def test_check_agrees_with_a_header_that_includes_by_relative_paths(world):
    world.command("check")
    assert {path.name for path in (world.root / "source").iterdir() if path.is_dir()} == {"generated"}


# What follows a first line of `// @reflect`, and how the error goes on after the file's name.
BAD = [
    ("struct A {\nint a : 3;\n};", ":3: error: 'a' is a bit-field"),
    ("struct A {\nint &a;\n};", ":3: error: 'a' is a reference"),
    ("struct A { int n;\nchar a[];\n};", ":3: error: 'a' is a flexible array"),
    ("struct A {\nFIELDS(x, y)\nint a;\n};", ":3: error: this is no declaration that can be read"),
    ("struct A {\nFIELDS\nvoid *a;\n};", ":3: error: this is no declaration that can be read"),
    ("struct A {\nFIELDS;\n};", ":3: error: this is no declaration that can be read"),
    ("struct A {\nARRAY(int) a;\n};", ":3: error: this is no declaration that can be read"),
    ('struct A {\n#include "fields.inc"\n};', ":3: error: an #include here hides"),
    ("struct A {\n#if X\nint\n#else\nlong\n#endif\na; };", ":4: error: an #if divides this declaration"),
    ("class A {\nint a;\n};", ":3: error: a field that is not public"),
    ("struct A :\npublic B {};", ":3: error: the base B is not defined"),
    ("struct A : A {};", ":2: error: the base A is not defined"),
    ("enum A {\nB,\nLIST(X)\n};", ":4: error: this value cannot be read"),
    ("template <class T> struct A { T a; };", ":2: error: a template cannot be reflected"),
    ("struct { int a; } a;", ":2: error: this struct has no name"),
    ("int f(void);", ":1: error: @reflect marks nothing"),
    ("struct A {\nint a; // @range(1\n};", ":3: error: the bracket after @range is not closed"),
    ("struct A {\nint a;", ":2: error: this '{' is never closed"),
    ("(" * 100_000, ":2: error: brackets nest more than"),
    (
        "struct a_b {};\nnamespace a {\n// @reflect\nstruct b {}; }",
        ":5: error: a_b (bad19.h:2) and a::b (bad19.h:5) both",
    ),
    ('struct A {\nint a; // @label("Größe")\n};', ":3: error: @label is not Unicode text"),
    ("struct A {\n#if X\nint a;\n#endif\n};\n#undef X", ":4: error: this depends on X, which line 7 changes"),
    ("struct A {\nint a;" + "/*@a*/" * 100 + "};", ":3: error: too many comments"),
]


def test_what_cannot_be_reflected_is_an_error_at_its_line(game):
    for number, (text, _) in enumerate(BAD):
        game.write(f"bad{number}.h", f"// @reflect\n{text}".encode("cp1252"))
    game.settings("".join(f'[[reflect]]\nname = "t{n}"\nfiles = "bad{n}.h"\n' for n in range(len(BAD))))
    output = game.doit(fails=True).output
    assert [error for n, (_, error) in enumerate(BAD) if f"bad{n}.h{error}" not in output] == [], output
