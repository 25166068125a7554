"""The demo page and the C example, on the sample game's maps."""

import base64
import io
import re
import shutil
import subprocess

import pytest
from PIL import Image

from tests.game import REPOSITORY, Game, need
from tests.generators.pack.drawing import differing, draw, rasterize

MEADOW = "world/meadow"


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    """The sample's pack, laid out with the demo as they are in the repository."""
    game = Game(tmp_path_factory.mktemp("sample"))
    game.copy(REPOSITORY / "assets/source/world", "world")
    game.settings(re.search(r"\[\[pack\]\]\n(.+\n)+", (REPOSITORY / "assets.toml").read_text("utf-8"))[0])
    game.doit("strict=true")
    for folder in ("examples", "pipeline/include"):
        shutil.copytree(REPOSITORY / folder, game.root / "site" / folder)
    shutil.copytree(game.built, game.root / "site/assets/built")
    return game


def test_the_page_animates_a_scene_and_its_frames_make_no_request(sample, page, serve, tmp_path):
    requests = []
    page.on("request", lambda request: requests.append(request.url.rpartition("/")[2]))
    # The test holds the clock: `tick(time)` runs one frame.
    page.add_init_script("window.requestAnimationFrame = (callback) => { window.tick = callback; };")
    page.goto(f"{serve(sample.root / 'site')}/examples/web/?scene={MEADOW}")
    page.wait_for_selector("option", state="attached")

    def frame(milliseconds):
        script = "(time) => { tick(time); return document.querySelector('canvas').toDataURL(); }"
        return Image.open(io.BytesIO(base64.b64decode(page.evaluate(script, milliseconds).partition(",")[2])))

    assert [name for name in requests if name.endswith(".store")] == ["game.meta.store", "game.blobs.store"]
    requests.clear()
    first, later = frame(0), frame(450)
    page.evaluate("for (let time = 0; time < 3000; time += 100) tick(time)")
    assert differing(first, draw(sample.built / "game", MEADOW)) == 0
    assert differing(later, draw(sample.built / "game", MEADOW, 450)) == 0
    tiles_alone = rasterize(sample.source / "world/meadow.tmx", tmp_path, "--hide-layer", "actors")
    assert 0 < differing(first, tiles_alone) < 0.03
    scout = (48, 47, 64, 63)
    assert differing(first.crop(scout), later.crop(scout)) > 0.05
    assert (requests, page.inner_text("#requests"), page.inner_text("#frames")) == ([], "2", "32")
    assert int(page.inner_text("#bytes").replace(",", "")) > 1000

    page.evaluate("import('./main.js').then((demo) => demo.load('world/cave'))")
    assert differing(frame(0), draw(sample.built / "game", "world/cave")) == 0

    (sample.root / "site/assets/built/game.meta.store").write_bytes(b"damaged")
    page.evaluate("import('./main.js').then((demo) => demo.load())")
    assert "game.meta.store" in page.inner_text("#error")
    assert differing(frame(0), draw(sample.built / "game", "world/cave")) == 0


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
