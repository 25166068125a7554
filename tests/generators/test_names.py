"""Tables of one name behave alike in every kind that has a `name`."""

import pytest

from tests.game import files_in

PICTURE = '<svg xmlns="http://www.w3.org/2000/svg" width="{}" height="2"><path d="M0 0H9V9H0z"/></svg>'
# For each kind: its other keys, the files' extension and content, and a key on which tables must agree.
KINDS = {
    "atlas": ("", "svg", PICTURE, "padding = 5"),
    "data": ("merge = true", "json", '{{"size": {}}}', "id = ''"),
    "embed": ("", "txt", "{}", "warn_larger = false"),
    "ids": ("", "txt", "{}", "enum = true"),
    "manifest": ("", "txt", "{}", "hashed = true"),
    "pack": ("", "txt", "{}", "single = true"),
    "reflect": ("", "h", "// @reflect\nstruct s{0} {{ int x; }};", "include_from = '.'"),
    "strings": ("", "json", '{{"key{}": "text"}}', "index = true"),
}


def table(kind, globs, more=""):
    folder = "assets/source/" * (kind == "reflect")
    return (
        f"[[{kind}]]\nname = 'all'\nfiles = {[folder + glob for glob in globs]}\n{KINDS[kind][0]}\n{more}\n"
    )


def add_files(game, kind):
    _, extension, content, _ = KINDS[kind]
    for number in 1, 2:
        game.asset(f"part{number}/thing{number}.{extension}", content.format(number))


def outputs(game):
    return game.shipped() | (files_in(game.generated) if game.generated.exists() else {})


@pytest.mark.parametrize("kind", KINDS)
def test_tables_of_one_name_give_what_one_table_with_all_their_globs_gives(game, kind):
    add_files(game, kind)
    game.settings(table(kind, ["part1/*", "part2/*"]))
    game.doit()
    whole = outputs(game)
    game.settings(
        table(kind, ["part1/*"]) + table(kind, ["part2/*", "part1/*"], "when = { platform = 'web' }")
    )
    game.doit("platform=linux")
    assert outputs(game) != whole
    game.doit("platform=web")
    assert outputs(game) == whole


@pytest.mark.parametrize("kind", KINDS)
def test_tables_of_one_name_must_agree_and_name_files(game, kind):
    add_files(game, kind)
    other = KINDS[kind][3]
    game.settings(table(kind, ["part1/*"]) + table(kind, ["part2/*"], other))
    problem = f"assets.toml:10: error: the tables named 'all' differ in `{other.split()[0]}`"
    assert problem in game.doit(fails=True).output
    game.settings(table(kind, []))
    assert "assets.toml:1: warning: this table names no files" in game.doit().output


@pytest.mark.parametrize("kind", ["pack", "manifest"])
def test_a_later_table_does_not_match_what_the_first_writes(game, kind):
    add_files(game, kind)
    game.settings(table(kind, ["part1/*"]) + table(kind, ["built:**"]))
    assert "warning" not in game.doit().output
    assert any(b"part2/thing2.txt" in data for key, data in game.shipped().items() if key.startswith("all"))


@pytest.mark.parametrize("kind", ["embed", "pack"])
def test_a_source_and_an_output_with_one_key_are_refused(game, kind):
    add_files(game, kind)
    game.settings("[mirror]\nalso = ['part1/*']\n" + table(kind, ["part1/*", "built:part1/*"]))
    problem = (
        "assets.toml:5: error: `files` matches both a source and an output with the key 'part1/thing1.txt'"
    )
    assert problem in game.doit(fails=True).output


@pytest.mark.parametrize(
    ("kind", "first", "second", "written"),
    [
        ("data", "to = 'json'", "to = 'c'", ["all.json", "all.c", "all.h"]),
        (
            "strings",
            *(f"format = 'mo'\ndomain = '{each}'" for each in "ab"),
            ["all/en/LC_MESSAGES/a.mo", "all/en/LC_MESSAGES/b.mo"],
        ),
    ],
)
def test_tables_of_one_name_stay_apart_where_another_key_names_their_outputs(
    game, kind, first, second, written
):
    add_files(game, kind)
    game.settings(table(kind, ["part1/*"], first) + table(kind, ["part2/*"], second))
    game.doit()
    assert sorted(outputs(game)) == sorted(written)


def test_a_wildcard_passes_over_the_python_files_among_a_python_games_assets(game):
    add_files(game, "strings")
    game.asset("part1/__init__.py", "")
    game.settings(table("strings", ["part1/*"]))
    game.doit()
    assert list(game.shipped()) == ["all/en.json", "part2/thing2.json"]
