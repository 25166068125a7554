import shutil

import pytest

from tests.game import REPOSITORY, files_in
from tests.pipeline.include.c_game import LEFTOVERS, check_edits, numbers_game, provide_premake

EXAMPLE = REPOSITORY / "examples/premake"


@pytest.fixture
def game(tmp_path):
    game = numbers_game(tmp_path)
    provide_premake(game)
    return game


def write_script(game, call):
    game.write("premake5.lua", (EXAMPLE / "premake5.lua").read_text().replace("doit_assets {}", call))


def test_one_build_after_an_edit_is_enough(game):
    write_script(game, "doit_assets {}")
    game.run("premake5", "gmake", "--graphics=d3d11")
    folder = game.root / "build"
    check_edits(game, lambda **how: game.run("make", "-j4", cwd=folder, **how), folder / "bin/hello", folder)
    assert files_in(folder / "hello_assets/linux/built") == {"loose.txt": b"loose"}


def test_the_assets_action_takes_options_over_those_of_the_script(game):
    write_script(game, 'doit_assets { options = { graphics = "gl" }, built = "data", generated = "code" }')
    game.run("premake5", "assets", "--graphics=d3d11", "--os=windows")
    assert '"windows d3d11"' in (game.root / "code/one.h").read_text()
    assert files_in(game.root / "data") == {"loose.txt": b"loose"}
    assert "d3d11" in game.run("premake5", "assets", "--graphics=metal", fails=True).output


def test_without_a_call_the_assets_action_uses_the_usual_folders(game):
    write_script(game, "")
    game.run("premake5", "assets", "--graphics=d3d11")
    assert '"linux d3d11"' in (game.generated / "one.h").read_text()


def test_a_mistyped_key_is_explained(game):
    write_script(game, 'doit_assets { build = "data" }')
    assert "no key 'build'" in game.run("premake5", "gmake", fails=True).output


def test_the_example_compiles_and_runs(game, tmp_path):
    example = shutil.copytree(EXAMPLE, tmp_path / "example", ignore=LEFTOVERS)
    game.run("premake5", "gmake", cwd=example)
    game.run("make", "-C", "build", cwd=example)
    assert game.run(example / "build/bin/hello").output == "Hello from inside the executable.\n"
