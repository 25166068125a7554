"""The product as a new user gets it: from a wheel or a git URL, outside the checkout."""

import os
import shutil
import subprocess
import sys
import zipfile

from PIL import Image

from tests.game import REPOSITORY, WINDOWS, files_in, need
from tests.generators_of_a_game import LEVELS


def install(game, requirement):
    """Makes a bare environment with `requirement` the only one that the game's commands can find."""
    environment = game.root.parent / "environment"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", environment], check=True)
    game.run(sys.executable, "-m", "pip", "--python", environment, "install", "--no-compile", requirement)
    scripts = environment / ("Scripts" if WINDOWS else "bin")
    game.env["PATH"] = f"{scripts}{os.pathsep}{os.defpath}"
    (game.root / "dodo.py").unlink()
    game.run("doit-assets", "init")
    game.write("generators/levels_generator.py", LEVELS)
    game.asset("levels/a.txt", "a")
    Image.new("RGBA", (256, 256), "red").save(game.source / "icon.png")
    game.settings("[[icon]]\nfiles = ['icon.png']")


def test_a_wheel_builds_a_game_from_init_to_clean(game, corpus, tmp_path):
    game.run(sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path, REPOSITORY)
    (wheel,) = tmp_path.glob("*.whl")
    tops = {name.split("/")[0] for name in zipfile.ZipFile(wheel).namelist()}
    assert {top for top in tops if not top.endswith(".dist-info")} == {"pipeline", "doit_assets.py"}
    install(game, wheel)
    shutil.copytree(corpus, game.source, dirs_exist_ok=True, copy_function=shutil.copyfile)
    for folder in game.source.glob("**/"):
        folder.chmod(0o755)
    build = ["doit", "-n", "8", "platform=windows"]

    game.run(*build)
    assert Image.open(game.built / "icon.ico").size == (256, 256)
    assert game.run(*build).built == []
    game.asset("levels/a.txt", "b")
    assert game.run(*build).built == ["levels levels/a.bin"]
    (game.source / "SOURCES.md").unlink()
    game.run(*build)
    assert not (game.built / "SOURCES.md").exists()

    game.settings("[[audio]]\nfiles = ['audio/raylib/*.wav']")
    assert 'pip install "doit-assets[audio]"' in game.run(*build, fails=True).output
    game.run("doit", "clean")
    left = {
        name for name in files_in(game.root) if not name.startswith(("assets/source/", ".", "__pycache__"))
    }
    assert left == {"assets.toml", "dodo.py", "generators/levels_generator.py"}


def test_without_lz4_only_a_compressed_pack_asks_for_it(game):
    game.asset("a.txt", "a" * 1000)
    game.settings("[[pack]]\nname = 'game'\nfiles = 'a.txt'")
    game.doit()
    game.write("../absent/lz4.py", "raise ModuleNotFoundError(name='lz4')")
    game.env["PYTHONPATH"] = str(game.root.parent / "absent")
    assert "a.txt" in game.command("pack", "list", "assets/built/game").output
    remedy = 'pip install "doit-assets[pack]"'
    assert remedy in game.command("pack", "verify", "assets/built/game", fails=True).output
    game.asset("a.txt", "b" * 1000)
    assert remedy in game.doit(fails=True).output


def test_a_git_url_installs(game):
    need("git")
    install(game, f"doit-assets @ git+{REPOSITORY.as_uri().replace('///', '//localhost/')}")
    assert game.run("doit", "platform=windows").built == ["icon icon.ico", "levels levels/a.bin"]
    assert (game.root / game.run("doit-assets", "include-dir").output.strip() / "DoitAssets.cmake").exists()
