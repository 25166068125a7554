import time

import pytest

from tests.game import REPOSITORY, files_in
from tests.generators_of_a_game import LEVELS, add_kinds, levels_that

GENERATOR = "generators/levels_generator.py"


def test_init_starts_a_project_and_overwrites_nothing(game, tmp_path):
    root = tmp_path / "new"
    game.command("init", "-C", root)
    assert (root / "dodo.py").read_bytes() == (REPOSITORY / "dodo.py").read_bytes()
    game.doit(cwd=root)
    (root / "dodo.py").write_text("# mine")
    (root / ".gitignore").write_bytes(b"*.o\r\nassets/built")
    assert "add this to it" in game.command("init", cwd=root).output
    assert (root / "dodo.py").read_text() == "# mine"
    assert (
        root / ".gitignore"
    ).read_bytes() == b"*.o\r\nassets/built\r\n/source/generated/\r\n__pycache__/\r\n"


def imports_doit(game, *arguments):
    game.env["PYTHONPROFILEIMPORTTIME"] = "1"
    return "doit.doit_cmd" in game.command("build", *arguments).output


@pytest.mark.parametrize("own_generator", [False, True])
def test_an_idle_build_returns_before_importing_doit(game, own_generator):
    if own_generator:
        game.write(GENERATOR, LEVELS)
    game.asset("levels/a.txt", "a")
    time.sleep(0.03)  # a file as new as the build is not vouched for
    game.doit()
    assert not imports_doit(game)
    assert not imports_doit(game, "-n", "8")
    assert imports_doit(game, "-a")
    assert imports_doit(game, "platform=ios")


@pytest.mark.parametrize(
    "path",
    [
        "assets/source/new/a",
        "assets/built/d1/stray",
        "assets/source/d7/7",
        "assets/built/d0/0",
        "assets.toml",
    ],
)
def test_an_idle_build_notices_any_change_in_a_large_project(game, path):
    for number in range(2100):
        game.asset(f"d{number % 10}/{number}", "x")
    time.sleep(0.03)
    game.doit()
    assert not imports_doit(game)
    game.write(path, "#")
    if path == "assets/source/d7/7":  # one edit is mended without doit
        game.command("build")
        assert game.shipped()["d7/7"] == b"#"
    else:
        assert imports_doit(game)


def test_outputs_lists_the_plan_and_writes_nothing(game):
    game.write(GENERATOR, LEVELS)
    game.asset("levels/a.txt", "a")
    game.asset("b.dat", "b")
    before = files_in(game.root)
    built = game.built.as_posix()
    assert game.command("outputs").output.split() == [f"{built}/b.dat", f"{built}/levels/a.bin"]
    assert files_in(game.root) == before


def test_why_explains_sources_and_outputs(game):
    add_kinds(game)
    game.write(GENERATOR, LEVELS)
    game.settings("[project]\nignore = ['wip']\n[[convert]]\nfiles = ['*.md']\nwhen = { platform = 'ios' }")
    for key in ("levels/a.txt", "b.dat", "c.psd", "wip/d.dat", "e.md"):
        game.asset(key, "x")
    game.doit()
    game.asset("levels/a.txt", "y")
    game.doit()
    for path, expected in {
        "assets/built/levels/a.bin": "last ran because assets/source/levels/a.txt changed",
        "levels/a.txt": "writes assets/built/levels/a.bin",
        GENERATOR: "rule assets:levels:levels/a.bin",
        "b.dat": "rule assets:mirror:.",
        "c.psd": "not shipped: it is an authoring file",
        "wip/d.dat": "not shipped: it matches `ignore`",
        "e.md": "not shipped: a table takes it",
    }.items():
        assert expected in game.command("why", path).output
    assert "there is no file 'gone'" in game.command("why", "gone", fails=True).output


def test_check_names_each_file_that_a_clean_build_would_not_give(game):
    game.write(GENERATOR, levels_that("output.write_text(os.environ['HIDDEN'])"))
    game.env["HIDDEN"] = "1"
    game.asset("levels/a.txt", "a")
    game.doit()
    records = files_in(game.root / ".doit-assets")
    game.command("check")
    assert files_in(game.root / ".doit-assets") == records
    game.env["HIDDEN"] = "2"
    game.asset("new.dat", "new")
    game.write("source/generated/left.h", "")
    output = game.command("check", fails=True).output
    assert "assets/built/levels/a.bin: error: this file differs" in output
    assert "assets/built/new.dat: error: this file is missing" in output
    assert "source/generated/left.h: error: this file is extra" in output


def test_mistakes_on_the_command_line_are_explained(game, tmp_path):
    assert "Did you mean 'build'?" in game.command("biuld", fails=True).output
    assert "doit-assets init" in game.command("build", cwd=tmp_path, fails=True).output
    assert "nowhere: error: " in game.command("build", "-C", "nowhere", fails=True).output
    assert "include-dir" in game.command("--help").output
    assert 'Type "doit list"' in game.command("build", "run", "nosuchtask", fails=True).output
    game.settings("[[atlas]]")
    assert "assets.toml:1: error: [atlas] needs the key 'name'" in game.doit(fails=True).output
