"""examples/sdl, built by CMake and played with real key presses on a virtual screen."""

import contextlib
import csv
import itertools
import os
import shutil
import signal
import subprocess
import time

import pytest
from PIL import Image, ImageDraw, ImageFont, ImageGrab

from tests.game import REPOSITORY, Game, need
from tests.generators.pack.drawing import differing, rasterize

VIEW, ZOOM, BAR = (240, 144), 4, 14
FACINGS = ["down", "left", "right", "up"]
START, AT_THE_TOWER = (56, 156), (427, 156)


@contextlib.contextmanager
def running(*command, **how):
    """It is stopped as by Ctrl-C in a terminal, with the processes that it started."""
    with subprocess.Popen(command, start_new_session=True, **how) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGINT)


@pytest.fixture
def display():
    need("Xvfb", "xdotool")
    screen = f"{VIEW[0] * ZOOM}x{VIEW[1] * ZOOM}x24"
    with running(
        "Xvfb", "-displayfd", "1", "-screen", "0", screen, "-noreset", stdout=subprocess.PIPE
    ) as server:
        yield f":{int(server.stdout.readline())}"


def expected(game, feet, facing, frame, key, language):
    """The screen at each of the water's two frames, drawn from the sources by Tiled and FreeType."""
    sheet, row = Image.open(game.source / "sprites/hero.png"), FACINGS.index(facing)
    with open(game.source / "locale/text.csv", encoding="utf-8") as file:
        [text] = [each[language] for each in csv.DictReader(file) if each["key"] == key]
    font = ImageFont.truetype(game.source / "fonts/pebble.ttf", 64, layout_engine=ImageFont.Layout.BASIC)
    # Eight times as large, so that hinting moves no edge far, and letter by letter, so without kerning.
    bar, x = Image.new("RGBA", (VIEW[0] * 8, BAR * 8), (32, 24, 42)), 4 * 8.0
    for letter in text:
        ImageDraw.Draw(bar).text((x, 2 * 8), letter, "white", font)
        x += font.getlength(letter)
    for scene in game.scenes:
        scene = scene.copy()
        scene.alpha_composite(
            sheet, (feet[0] - 8, feet[1] - 14), (frame * 16, row * 16, frame * 16 + 16, row * 16 + 16)
        )
        left, top = (max(0, min(at - v // 2, s - v)) for at, v, s in zip(feet, VIEW, scene.size, strict=True))
        view = scene.crop((left, top, left + VIEW[0], top + VIEW[1]))
        view.paste(bar.resize((VIEW[0], BAR), Image.Resampling.NEAREST), (0, VIEW[1] - BAR))
        yield view


def test_the_hero_walks_under_a_camera_with_translated_text_and_hot_reload(tmp_path, display):
    need("cmake", "ninja", "sdl2-config")
    shutil.copytree(REPOSITORY / "examples/sdl", tmp_path / "walk", ignore=shutil.ignore_patterns("build"))
    game = Game(tmp_path / "walk")
    game.env |= {"DISPLAY": display, "SDL_VIDEODRIVER": "x11", "LANG": "de_DE.UTF-8", "LANGUAGE": ""}
    game.run(
        "cmake", "-B", "build", "-G", "Ninja", "-DCMAKE_C_FLAGS=-std=c99 -Wall -Wextra -pedantic -Werror"
    )
    assert "warning" not in game.run("cmake", "--build", "build").output
    assert [path.name for path in (game.root / "build/data").iterdir()] == ["game.store"]

    def look_at_the_map():
        path = game.source / "maps/garden.tmx"
        game.scenes = [
            rasterize(path, tmp_path, "--advance-animations", time, "--hide-layer", "places")
            for time in ("0", "500")
        ]

    def shows(*state):
        wanted = list(expected(game, *state))
        for tried in itertools.count():
            screen = ImageGrab.grab(xdisplay=display).resize(VIEW, Image.Resampling.NEAREST)
            if any(differing(screen, each) == 0 for each in wanted):
                return
            if tried == 1000 or walk.poll() is not None:
                screen.save(tmp_path / "screen.png")
                wanted[0].save(tmp_path / "wanted.png")
                pytest.fail(f"the screen never showed {state}; see the pictures in {tmp_path}")
            time.sleep(0.03)

    look_at_the_map()
    with running(game.root / "build/walk", env=game.env) as walk:
        shows(START, "down", 0, "help", "de")
        game.run("xdotool", "keydown", "Right")
        for frame in (1, 3):
            shows(AT_THE_TOWER, "right", frame, "tower", "de")
        game.run("xdotool", "keyup", "Right", "key", "l")
        shows(AT_THE_TOWER, "right", 0, "tower", "en")

        watch = ["cmake", "--build", "build", "--target", "watch"]
        with running(*watch, cwd=game.root, env=game.env, stdout=subprocess.PIPE) as watcher:
            assert any(b"watching for changes" in line for line in watcher.stdout)
            # The tower's walls, which have no symmetry, in each of the eight ways that Tiled can turn them.
            path, turned = game.source / "maps/garden.tmx", itertools.cycle(range(8))
            first, *rest = path.read_text("utf-8").split(",5,5,")
            text = first + "".join(f",{5 | next(turned) << 29},5,{each}" for each in rest)
            game.write(path, text)
            look_at_the_map()
            shows(AT_THE_TOWER, "right", 0, "tower", "en")
        game.run("xdotool", "key", "Escape")
        assert walk.wait(60) == 0
