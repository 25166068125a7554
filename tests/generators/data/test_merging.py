import json

import pytest

from tests.generators.data.test_c_tables import failed_checks

MERGE = '[[data]]\nfiles = "monsters/**"\nname = "monsters"\nmerge = true\n'


def test_files_of_any_format_are_the_rows_of_one_table(game):
    game.asset("monsters/bat.json", '{"hp": 2, "stats": {"speed": 9}}')
    game.asset("monsters/deep/orc.yaml", "ID: chief\nhp: 9.5\ndrops: [axe]")
    game.asset("monsters/giant ant.toml", "hp = 3")
    game.asset("monsters/pests.csv", "id,hp\nfly,\nrat,\n")
    game.asset("monsters/undead.json", '[{"id": "ghoul", "hp": 7}]')
    game.settings(MERGE)
    game.doit("strict=true")
    checks = """
        CHECK(monsters_count == 6 && MONSTERS_BAT == 0 && monsters[MONSTERS_BAT].stats.speed == 9)
        CHECK(monsters_find("chief")->hp == 9.5 && !monsters_find("orc"))
        TEXT(monsters[MONSTERS_CHIEF].drops[0], "axe")
        CHECK(monsters[MONSTERS_GIANT_ANT].hp == 3 && !monsters[MONSTERS_GIANT_ANT].has_stats)
        CHECK(!monsters[MONSTERS_RAT].has_hp && monsters[MONSTERS_GHOUL].hp == 7)
    """
    assert failed_checks(game, checks) == ""
    assert sorted(path.name for path in game.generated.iterdir()) == ["monsters.c", "monsters.h"]
    assert game.shipped() == {}


def test_the_table_follows_files_that_change_come_and_go(game):
    def table():
        game.doit()
        return json.loads(game.shipped()["monsters.json"])

    game.settings(MERGE + 'to = "json"\nid = "slug"')
    game.asset("monsters/bat.json", '{"hp": 2, "slug": null}')
    rat = game.asset("monsters/rat.json", '{"hp": 1}')
    assert table() == [{"slug": "bat", "hp": 2}, {"slug": "rat", "hp": 1}]
    game.asset("monsters/bat.json", '{"hp": 3}')
    rat.rename(rat.with_name("ant.json"))
    assert table() == [{"slug": "ant", "hp": 1}, {"slug": "bat", "hp": 3}]


def test_files_of_one_name_take_their_folders_names(game):
    for key in "bat/stats.json", "deep/rat/stats.json", "ant.json":
        game.asset(f"monsters/{key}", '{"hp": 2}')
    game.settings(
        MERGE.replace('"monsters/**"', '["monsters/ant.json", "monsters/**/stats.json"]') + 'to = "json"'
    )
    game.doit()
    assert [row["id"] for row in json.loads(game.shipped()["monsters.json"])] == ["ant", "bat", "rat"]


def test_one_file_or_none_is_still_a_table(game):
    game.settings(MERGE)
    bat = game.asset("monsters/bat.json", '{"walk": {"speed": 1}, "fly": {"speed": 2}}')
    game.doit()
    assert failed_checks(game, "CHECK(monsters[MONSTERS_BAT].fly.speed == 2)") == ""
    bat.unlink()
    game.doit()
    assert failed_checks(game, "CHECK(monsters_count == 0)") == ""


@pytest.mark.parametrize(
    ("content", "settings", "message"),
    [
        ("{}", MERGE, "monsters/b/bat.json, column 'id': 'bat' is also the id of monsters/a/bat.json"),
        ("[1]", MERGE, "monsters/b/bat.json: error: to be merged, a file must hold an object"),
        ('{"id": "b"}', MERGE + 'types = { hq = "int" }', "`types` names 'hq', which none of the files has"),
        ("{}", MERGE.replace('name = "monsters"', ""), "`merge` needs a `name`"),
    ],
)
def test_what_cannot_be_merged_is_an_error_that_names_it(game, content, settings, message):
    game.asset("monsters/a/bat.json", '{"hp": 1}')
    game.asset("monsters/b/bat.json", content)
    game.settings(settings)
    assert message in game.doit(fails=True).output
