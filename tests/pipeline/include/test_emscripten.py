"""Web builds with Emscripten's own compiler."""

import base64
import io
import shutil

import pytest
from PIL import Image

from tests.game import REPOSITORY, Game, need
from tests.pipeline.include.c_game import LEFTOVERS
from tests.pipeline.pack.servers import Nginx

PROJECT = f"""
    cmake_minimum_required(VERSION 3.20)
    project(game C)
    include("{REPOSITORY.as_posix()}/pipeline/include/DoitAssets.cmake")
    add_executable(game main.c)
    doit_assets(TARGET game PRELOAD /data)
"""
MAIN = """
    #include <stdio.h>
    int main(void) { char text[8] = ""; fgets(text, 8, fopen("/data/levels/a.txt", "r")); puts(text); }
"""


@pytest.fixture(autouse=True)
def tools():
    need("emcmake", "cmake", "ninja", "make")


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_one_build_after_an_edit_preloads_the_new_assets(tmp_path, generator, page, serve):
    game = Game(tmp_path / "my game@home")
    game.write("CMakeLists.txt", PROJECT)
    game.write("main.c", MAIN)
    game.asset("levels/a.txt", "old")
    game.asset("b.txt", "spare")
    game.run("emcmake", "cmake", "-B", "build", "-G", generator)
    data = game.root / "build/game.data"

    def build():
        game.run("cmake", "--build", "build")
        return data.read_bytes(), data.stat().st_mtime_ns

    first = build()
    assert b"old" in first[0] and build() == first
    game.asset("levels/a.txt", "new")
    assert build()[0] == first[0].replace(b"old", b"new")
    (game.source / "b.txt").unlink()
    assert build()[0] == b"new"

    game.write("build/index.html", '<link rel="icon" href="data:,"><script src="game.js"></script>')
    with page.expect_console_message(lambda message: message.text == "new"):
        page.goto(serve(game.root / "build"))


def test_the_example_fetches_each_room_by_range_when_it_is_entered(game, tmp_path, page):
    need("nginx")
    example = shutil.copytree(REPOSITORY / "examples/emscripten", tmp_path / "example", ignore=LEFTOVERS)
    game.run("emcmake", "cmake", "-B", "build", "-GNinja", "-DCMAKE_C_FLAGS=-Wall -Werror", cwd=example)
    game.run("cmake", "--build", "build", cwd=example)
    (blobs,) = example.glob("build/site/data/*.blobs.store")
    answers = []
    page.on("response", lambda answer: answer.url.endswith(blobs.name) and answers.append(answer))
    server = Nginx(tmp_path)
    try:
        shutil.copytree(example / "build/site", server.root, dirs_exist_ok=True)
        page.goto(f"{server.url}/index.html")
        for room, requests in [("cave", 1), ("desert", 2), ("meadow", 3), ("cave", 3)]:
            page.get_by_text(f"rooms/{room}").wait_for()
            drawn = page.evaluate("document.querySelector('canvas').toDataURL()").partition(",")[2]
            pictures = io.BytesIO(base64.b64decode(drawn)), example / f"assets/source/rooms/{room}.png"
            assert len({Image.open(each).convert("RGB").tobytes() for each in pictures}) == 1
            assert [answer.status for answer in answers] == [206] * requests
            page.get_by_role("button").click()
    finally:
        server.stop()
    assert sum(int(answer.headers["content-length"]) for answer in answers) < blobs.stat().st_size
