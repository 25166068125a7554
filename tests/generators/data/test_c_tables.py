import csv
import json
import tomllib

import pytest
import yaml

from pipeline.formats.c_source import identifier
from tests.c_program import CPP, STRICT, C, check_as_msvc, output_of
from tests.game import REPOSITORY, WINDOWS, Game, need

PROGRAM = """
#include <math.h>
#include <stdio.h>
#include <string.h>
%s
#define CHECK(test) if (!(test)) puts(#test);
#define TEXT(a, b) CHECK(strcmp(a, b) == 0)
int main(void) {
%s
    return 0;
}
"""


def failed_checks(game, checks, compiler="gcc -std=c99"):
    sources = sorted(game.generated.rglob("*.c"))
    includes = "\n".join(f'#include "{path}"' for path in sources)
    return output_of(game, PROGRAM % (includes, checks), compiler)


def checks_for(place, value):
    """C that compares what is at `place` with a value that another reader gave."""
    if isinstance(value, dict):
        return "".join(checks_for(f"{place}.{identifier(key)}", item) for key, item in value.items())
    if isinstance(value, list) and len({isinstance(item, str) for item in value}) > 1:
        return checks_for(place, {str(index): item for index, item in enumerate(value)})
    if isinstance(value, list):
        items = "".join(checks_for(f"{place}[{index}]", item) for index, item in enumerate(value))
        return f"CHECK({place}_count == {len(value)})\n{items}"
    if isinstance(value, str):
        return f'TEXT({place}, "{"".join(f"{chr(92)}{byte:o}" for byte in value.encode())}")\n'
    return f"CHECK({place} == {json.dumps(value or 0)})\n"


def read_independently(path):
    text = path.read_text("utf-8")
    if path.suffix == ".csv":
        rows = csv.DictReader(text.splitlines(keepends=True))
        return [
            {key or "id": int(cell) if cell.isdigit() else cell for key, cell in row.items()} for row in rows
        ]
    if path.suffix == ".toml":
        return [{"id": key, **fields} for key, fields in tomllib.loads(text).items()]
    return json.loads(text) if path.suffix == ".json" else yaml.safe_load(text)


def test_every_real_data_file_holds_the_same_values_in_c(game, corpus):
    game.copy(corpus / "data", "data")
    game.settings('[[data]]\nfiles = ["**/*.csv", "**/*.json", "**/*.yaml", "**/*.toml"]')
    game.doit("strict=true")

    paths = [path for path in game.source.rglob("*") if path.suffix in (".csv", ".json", ".yaml", ".toml")]
    assert len(paths) >= 8
    names = [identifier(path.relative_to(game.source).with_suffix("").as_posix()) for path in paths]
    assert failed_checks(game, "".join(map(checks_for, names, map(read_independently, paths)))) == ""


FILES = {
    "items.csv": """\
        ID,name,params/0,params/1,class,2d,重さ,big,huge,rare,note,blank
        sword,007, 010 ,1.5,a,1,2,9007199254740993,18446744073709551615,TRUE,"*/ ""q"" ??/ \\",
        giant ant,1e3,-2,,b,2,3,-9223372036854775808,0,,"two
        lines",
        剣,null,+3,2,NO,3,0x1F,0,1,false,日本語 🎲,
        """,
    "typed.tsv": "id\tlevel\tscale\tok\tcode\tbonus\n-5\t255\t0.1\tyes\t007\t1\n3\t2.0\t3\t0\t12\t2\n",
    "reals.csv": "x,y\n,1\n,2\n,3\n1e16,4\n-0.0000001,5\n3000000000,6\n5e-324,7\n",
    "nobody.csv": "id,hp,bonus\n",
    # On Windows, GCC reads the name in an #include in the system's code page.
    "donnees.csv" if WINDOWS else "données.csv": "text,_inline,OUT\né1,1,2\n",
    "log.json": "[]",
    "grid.json": "[[1, 2], [], [3, null]]",
    "words.json": json.dumps(["a", None, "é" * 5000]),
    "number.json": "-2147483648",
    "2d/config.toml": """
        when = 2024-02-01
        limits = [inf, -inf, nan]
        edges = [inf, -inf, nan]
        [window]
        size = [640, 480]
        [audio]
        volume = 0.5
        [empty]
        """,
    "mobs.yaml": """
        orc: &orc
          stats: {hp: 9}
          inflicts: [poison, 5]
          attacks: [{name: bite, dice: [1, 6]}, {name: NO}]
          value: 5
        chief: {<<: *orc, value: [a], attacks: [{name: 007}]}
        rat: {value: cheese}
        """,
    "potions.csv": "id\nPotion+\nPotion\nEther (old)\n",
    "prices.json": '{"10": 1.5, "7": 2}',
    "lines.json": '{"Yes": "Oui", "Yes!": "Oui !"}',
    "paths.json": '{"a": {"b_c": {"x": 1}}, "a_b": {"c": {"y": 2}}}',
    "sparse.json": json.dumps([{f"key{n}": n} for n in range(1100)]),
}
SETTINGS = """
    [[data]]
    files = ["**", "!lines.json", "!typed.tsv"]
    types = { bonus = "int?", value = "any", "params/0" = "int32", edges = "float" }

    [[data]]
    files = "typed.tsv"
    name = "levels"
    types = { Level = "uint8", scale = "float", ok = "bool", code = "string", bonus = "int?" }

    [[data]]
    files = "lines.json"
    types = { "." = "map" }
    id = ""
    """
CHECKS = r"""
    CHECK(items_count == 3 && ITEMS_SWORD == 0 && ITEMS_GIANT_ANT == 1 && ITEMS_U5263 == 2)
    CHECK(items_find("sword") == items)
    CHECK(items_find("giant ant") == items + 1)
    CHECK(items_find("剣") == items + 2)
    CHECK(!items_find("swor") && !items_find(""))
    TEXT(items[0].name, "007")
    TEXT(items[1].name, "1e3")
    TEXT(items[2].name, "null")
    TEXT(items[2].class_, "NO")
    CHECK(items[0].params_0 == 10 && items[1].params_0 == -2 && items[2].params_0 == 3)
    CHECK(items[0].params_1 == 1.5 && items[0].has_params_1 && !items[1].has_params_1)
    CHECK(items[2]._2d == 3 && items[2].u91CD_u3055 == 31)
    CHECK(items[0].big == 9007199254740993 && items[1].big == INT64_MIN && items[0].huge == UINT64_MAX)
    CHECK(items[0].rare && !items[1].has_rare && items[2].has_rare && !items[2].rare)
    TEXT(items[0].note, "*/ \"q\" ?" "?/ \\")
    TEXT(items[1].note, "two\nlines")
    TEXT(items[2].note, "日本語 🎲")
    TEXT(items[0].blank, "")

    CHECK(sizeof levels[0].level == 1 && levels[0].level == 255 && levels[1].level == 2)
    CHECK(sizeof levels[0].scale == 4 && levels[0].scale == 0.1f && levels[0].ok && !levels[1].ok)
    CHECK(levels_find(-5) == levels + LEVELS_MINUS_5)
    CHECK(levels_find(3) == levels + LEVELS_3)
    CHECK(!levels_find(4))
    TEXT(levels[0].code, "007") CHECK(levels[0].has_bonus)

    CHECK(!reals[0].has_x && !reals[1].has_x && !reals[2].has_x && reals[3].x == 1e16)
    CHECK(reals[4].x == -1e-7 && reals[5].x == 3e9 && reals[6].x > 0 && reals[6].y == 7)

    CHECK(nobody_count == 0)
    CHECK(!nobody_find("x"))
    CHECK(sizeof nobody[0].bonus == sizeof(int))
    CHECK(log__count == 0)
    CHECK(grid[0].items[1].value == 2 && grid[1].items_count == 0 && !grid[2].items[1].has_value)
    CHECK(words_count == 3 && !words[1] && strlen(words[2]) == 10000 && number == INT32_MIN)
    TEXT(_2d_config.when, "2024-02-01")
    CHECK(_2d_config.window.size[1] == 480 && _2d_config.audio.volume == 0.5)
    CHECK(_2d_config.limits[0] > 1e308 && _2d_config.limits[1] < -1e308 && isnan(_2d_config.limits[2]))

    CHECK(_2d_config.edges[0] > 1e38 && _2d_config.edges[1] < -1e38 && isnan(_2d_config.edges[2]))
    TEXT(donnees[0].text, "é1")

    CHECK(mobs_find("chief")->stats.hp == 9)
    CHECK(!mobs[MOBS_RAT].has_stats)
    CHECK(mobs[MOBS_RAT].attacks_count == 0)
    TEXT(mobs[MOBS_ORC].inflicts._0, "poison") CHECK(mobs[MOBS_ORC].inflicts._1 == 5)
    CHECK(mobs[MOBS_ORC].attacks[0].dice[1] == 6) TEXT(mobs[MOBS_ORC].attacks[1].name, "NO")
    TEXT(mobs[MOBS_CHIEF].attacks[0].name, "007")
    CHECK(mobs[0].value.number == 5 && !mobs[2].value.has_number)
    TEXT(mobs[1].value.list[0].text, "a") TEXT(mobs[2].value.text, "cheese")

    CHECK(POTIONS_POTION_U002B == 0 && POTIONS_POTION == 1 && POTIONS_ETHER_OLD == 2)
    CHECK(prices_find("7")->value == 2 && prices[PRICES_10].value == 1.5)
    TEXT(lines[1].id, "Yes!") TEXT(lines[1].value, "Oui !")
    CHECK(paths.a.b_c.x == 1 && paths.a_b.c.y == 2)
    TEXT(sparse[1099].items[0].id, "key1099")
"""


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    game = Game(tmp_path_factory.mktemp("awkward"))
    for key, text in FILES.items():
        game.asset(key, text)
    game.settings(SETTINGS)
    game.doit("strict=true")
    return game


@pytest.mark.parametrize("compiler", C + CPP)
def test_awkward_data_compiles_without_a_warning_and_keeps_its_values(awkward, compiler):
    assert failed_checks(awkward, CHECKS, compiler) == ""


@pytest.mark.parametrize("language", ["/TC", "/TP"])
def test_the_sources_are_ascii_and_compile_in_microsofts_dialect(awkward, language):
    sources = sorted(awkward.generated.rglob("*.c"))
    assert all(path.read_bytes().isascii() for path in sources)
    check_as_msvc(awkward, language, sources)


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_cmake_takes_the_sources_of_files_with_any_name(game, generator):
    need("cmake", "gcc", "ninja" if generator == "Ninja" else "make")
    for name in ("a;b", "x#y", "[50%]/$it's={c}", "Arms & armour, +1 (2)"):
        game.asset(f"{name}.csv", "hp\n7\n")
    game.settings('[[data]]\nfiles = "**"')
    game.write(
        "main.c", '#include "a_b.h"\n#include "x_y.h"\nint main(void) { return a_b[0].hp - x_y[0].hp; }'
    )
    module = (REPOSITORY / "pipeline/include/DoitAssets.cmake").as_posix()
    lines = ["cmake_minimum_required(VERSION 3.20)", "project(game C)", "add_executable(game main.c)"]
    game.write("CMakeLists.txt", "\n".join([*lines, f'include("{module}")', "doit_assets(TARGET game)"]))
    game.run("cmake", "-G", generator, "-Bbuild", "-DCMAKE_C_COMPILER=gcc")
    assert game.run("cmake", "--build", "build").output.count("Building C object") == 5
    game.run(game.root / "build/game")
    assert "Building C object" not in game.run("cmake", "--build", "build").output


def test_cpp_links_with_tables_compiled_as_c(awkward):
    need("gcc", "x86_64-w64-mingw32-gcc")
    awkward.run("x86_64-w64-mingw32-gcc", *STRICT, "-c", awkward.generated / "items.c")
    awkward.run("gcc", "-c", awkward.generated / "items.c")
    program = '#include <stdio.h>\n#include "items.h"\nint main() { puts(items_find("sword")->name); }'
    assert output_of(awkward, program, CPP[0], ["-xnone", "items.o"]) == "007\n"


def test_a_new_value_changes_the_source_alone_and_nothing_is_mirrored(game):
    game.settings('[[data]]\nfiles = "data/*.csv"')
    game.asset("data/items.csv", "id,hp\naxe,1\n")
    game.doit()
    before = (game.generated / "data/items.h").stat().st_mtime_ns

    game.asset("data/items.csv", "id,hp\naxe,2\n")
    game.doit()

    assert (game.generated / "data/items.h").stat().st_mtime_ns == before
    assert failed_checks(game, "CHECK(data_items[DATA_ITEMS_AXE].hp == 2)") == ""
    assert game.shipped() == {}


def test_a_field_of_mixed_kinds_is_a_warning(game):
    game.settings('[[data]]\nfiles = "mobs.json"')
    game.asset("mobs.json", '[{"stats": {"hp": 1}}, {"stats": {"hp": "2"}}]')
    assert "mobs.json: warning: '[].stats.hp' mixes number and text values" in game.doit().output


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ('files = "*.csv"', "a-b.csv and a_b.csv both have the C name a_b"),
        ('files = "*.csv"\nname = "ab"', "`name` is for one file, but `files` matches 2"),
        ('files = "a-b.csv"\ntypes = { x = "flaot" }', "Did you mean 'float'?"),
        ('files = "a-b.csv"\nencoding = "excel"', "unknown encoding 'excel'"),
    ],
)
def test_a_table_that_cannot_work_is_refused(game, table, message):
    game.asset("a-b.csv", "x\n1\n")
    game.asset("a_b.csv", "x\n1\n")
    game.settings(f"[[data]]\n{table}")
    assert message in game.doit(fails=True).output
