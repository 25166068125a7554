import json
import shutil

from tests.game import REPOSITORY, need


def test_the_sample_runs_after_it_is_copied_alone_to_another_folder(game, tmp_path):
    need("cmake", "ninja", "cc", "glslangValidator", "spirv-cross")
    shutil.copytree(REPOSITORY / "assets/source", game.source, dirs_exist_ok=True)
    shutil.copytree(REPOSITORY / "source", game.root / "source", ignore=shutil.ignore_patterns("generated"))
    shutil.copy(REPOSITORY / "assets.toml", game.root)
    settings = [
        f"-DDOIT_ASSETS_DIR={game.command('include-dir').output.strip()}",
        "-DGRAPHICS=d3d11",
        "-DCMAKE_C_FLAGS=-Wall -Wextra -pedantic -Werror",
    ]
    game.run("cmake", "-S", "source", "-B", "build", "-GNinja", *settings)
    game.run("cmake", "--build", "build")

    game.asset("editor/settings.ini", "replaced = yes\n")
    items = game.source / "data/items.csv"
    items.write_bytes(items.read_bytes().replace(b'rusty",11', b'rusty",25'))
    game.run("cmake", "--build", "build")
    hlsl = (game.root / "build/editor_assets/built/shaders/sprite.frag.hlsl").read_bytes()
    (tmp_path / "alone").mkdir()
    editor = shutil.copy(game.root / "build/editor", tmp_path / "alone")
    shutil.rmtree(game.root)

    lines = game.run(editor, cwd=tmp_path / "alone").output.splitlines()
    assert lines[0] == "Sample game, with gravity 9.81"
    blow, _, player = lines[1].partition(" to ")
    assert (blow, json.loads(player)["health"]) == ("Axe, rusty does 25 damage", 75)
    assert lines[2:4] == ["The cursor is 12x16", "replaced = yes"]
    assert f"{len(hlsl):6} bytes: shaders/sprite.frag.hlsl" in lines
