import pytest

from tests.generators_of_a_game import add_kinds

OPTIONS = """
    [project]
    built = "assets/built/{platform}-{graphics}"

    [options.graphics]
    allowed = ["gl", "d3d11"]

    [options.debug]
    allowed = [false, true]

    [[convert]]
    files = ["é.txt"]
    when = { graphics = ["d3d11"], debug = true }
"""


def test_options_choose_tables_and_folders_and_leave_other_configurations_alone(game):
    add_kinds(game)
    game.settings(OPTIONS)
    game.asset("é.txt", "a")
    game.asset("b.dat", "b")
    game.doit("platform=web")
    game.doit("platform=windows", "graphics=d3d11", "debug=true")
    assert list(game.shipped()) == ["web-gl/b.dat", "windows-d3d11/b.dat", "windows-d3d11/é.out"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_settings_may_be_saved_by_notepad(game, encoding):
    add_kinds(game)
    game.settings(OPTIONS.replace("\n", "\r\n").encode(encoding))
    game.asset("é.txt", "a")
    game.doit("platform=web", "graphics=d3d11", "debug=true")
    assert list(game.shipped()) == ["web-d3d11/é.out"]


@pytest.mark.parametrize(
    ("argument", "expected"),
    [
        ("grafics=gl", "there is no option 'grafics'\n  Did you mean 'graphics'? Allowed: built, debug,"),
        ("graphics=metal", "'graphics' cannot be 'metal'\n  Allowed: d3d11, gl."),
        ("platform=Windows", "Did you mean 'windows'?"),
        ("sweep=maybe", "Allowed: false, true."),
        ("built=", "names no folder"),
    ],
)
def test_a_wrong_option_lists_the_allowed_ones(game, argument, expected):
    game.settings(OPTIONS)
    assert expected in game.doit(argument, fails=True).output


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ("\n[[convret]]", "assets.toml:2: error: there is no table 'convret'\n  Did you mean 'convert'?"),
        (
            "[[convert]]\n[[convert]]\n\ntga = 1",
            ":4: error: [convert] has no key 'tga'\n  Did you mean 'tag'?",
        ),
        ("[[convert]]\ntag = 1", ":2: error: [convert] tag: Expected `str`, got `int`"),
        ("[[convert]]\nfiles = [1]", ":2: error: [convert] files[0]: Expected `str`"),
        ("[[convert]]\nfiles = ['gone.txt']", ":2: error: 'gone.txt' matches no file"),
        ("[[convert]]\nwhen = { platform = 'widows' }", ":2: error: 'platform' cannot be 'widows'"),
        ("[[convert]]\nwhen = { os = [] }", ":2: error: there is no option 'os'"),
        ("[project]\nbuilt = 'out/{os}'", ":2: error: there is no option 'os'"),
        ("[project]\nsoruce = 'art'", ":2: error: [project] has no key 'soruce'"),
        ("[options.a]\nallowed = ['x']\ndefault = 'y'", ":3: error: 'a' cannot be 'y'"),
        ("\nfiles = [a.png]", ":2: error: this is not valid TOML"),
        ("[project]\nbuilt\xa0= 'out'", "The line is \"built\\xa0= 'out'\"."),
        ("project = 1", ":1: error: 'project' must be a table"),
        ("a = " + "[" * 5000, "assets.toml"),
        ("a." * 5000 + "a = 1", "nested too deeply"),
        ("# caf\xe9".encode("cp1252"), ":1: error: this is not Unicode text"),
    ],
)
def test_a_mistake_in_the_settings_is_named_at_its_line(game, settings, expected):
    add_kinds(game)
    game.settings(settings)
    assert expected in game.doit(fails=True).output


def test_strict_makes_a_warning_an_error(game):
    add_kinds(game)
    game.settings("[[convert]]\nfiles = ['*.txt']")
    assert "warning" in game.doit().output
    assert "assets.toml:2: error" in game.doit("strict=true", fails=True).output


def test_folders_on_the_command_line_are_relative_to_the_caller(game, tmp_path):
    game.asset("a.dat", "a")
    game.doit()
    game.doit("-f", game.root / "dodo.py", "built=one", cwd=tmp_path)
    game.command("build", "-C", "game", "built=two", cwd=tmp_path)
    assert (tmp_path / "one/a.dat").exists() and (tmp_path / "two/a.dat").exists()
    assert game.doit().built == []


def test_sources_may_lie_outside_the_root(game, tmp_path):
    game.write("../art/a.dat", "a")
    game.settings("[project]\nsource = '../art'")
    game.doit()
    assert game.shipped() == {"a.dat": b"a"}


def test_a_glob_that_nearly_matches_is_corrected(game):
    add_kinds(game)
    game.asset("Text/a.txt", "a")
    game.settings("[[convert]]\nfiles = ['assets/source/Text/*', 'text/*', 'build:*.a', 'assets/built/*.b']")
    output = game.doit().output
    for remedy in ("write 'Text/*'", "there is 'Text/a.txt'", "write 'built:*.a'", "write 'built:*.b'"):
        assert remedy in output


def test_a_clash_of_two_tables_names_their_rules(game):
    game.asset("a.txt", "a")
    game.asset("b.txt", "b")
    game.settings("[[embed]]\nname = 'x'\nfiles = '*'\n[[ids]]\nname = 'x'\nfiles = '*'")
    assert "by ids:generated:x.h, and by embed:generated:x.c." in game.doit(fails=True).output
