"""The C example, on the sample game's maps."""

import io
import re
import subprocess

import pytest
from PIL import Image

from tests.game import REPOSITORY, Game, need
from tests.generators.pack.drawing import differing, draw

MEADOW = "world/meadow"


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    game = Game(tmp_path_factory.mktemp("sample"))
    game.copy(REPOSITORY / "assets/source/world", "world")
    game.settings(re.search(r"\[\[pack\]\]\n(.+\n)+", (REPOSITORY / "assets.toml").read_text("utf-8"))[0])
    game.doit("strict=true")
    return game


def test_the_c_example_draws_the_same_frames_and_reads_nothing_during_them(sample, tmp_path):
    need("cc")
    program, include = tmp_path / "draw_scene", REPOSITORY / "pipeline/include"
    flags = ["-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror", f"-I{include}"]
    sample.run("cc", *flags, REPOSITORY / "examples/c/draw_scene.c", "-o", program)
    done = subprocess.run([program, sample.built / "game", MEADOW, "6"], capture_output=True, check=True)
    size = len(done.stdout) // 6
    for number in (0, 5):
        frame = Image.open(io.BytesIO(done.stdout[number * size :][:size]))
        assert differing(frame, draw(sample.built / "game", MEADOW, number * 100)) == 0
    assert b"during frames: 0" in done.stderr
    assert (
        "scene" in sample.run(program, sample.built / "game", "nowhere", "1", fails=True).output.split(":")[1]
    )
