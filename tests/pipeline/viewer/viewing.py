"""The scene viewer in Chromium. Drawing without a GPU is costly, so each test asks for its frames."""

import base64
import io
import re
import shutil

from PIL import Image

from tests.game import REPOSITORY
from tests.pipeline.watch.watching import TIMEOUT

MEADOW = "world/meadow"


def add_sample(game):
    game.copy(REPOSITORY / "assets/source/world", "world")
    game.settings(re.search(r"\[\[pack\]\]\n(.+\n)+", (REPOSITORY / "assets.toml").read_text("utf-8"))[0])


def add_viewer(folder):
    """Laid out as in the repository."""
    for part in ("examples/web", "pipeline/viewer", "pipeline/include"):
        shutil.copytree(REPOSITORY / part, folder / part)


class Viewer:
    def __init__(self, page, url):
        self.page = page
        self.crashes = []
        page.set_default_timeout(TIMEOUT * 1000)
        page.on("pageerror", lambda error: self.crashes.append(error))
        page.add_init_script("window.requestAnimationFrame = (callback) => { window.tick = callback; };")
        page.set_viewport_size({"width": 900, "height": 480})
        page.goto(url)
        page.wait_for_url("**/pipeline/viewer/**" if "examples" in url else "**")

    def until(self, condition, argument=None):
        self.page.wait_for_function(condition, arg=argument, polling=50)
        assert self.crashes == []

    def says(self, pattern):
        self.until("(text) => RegExp(text, 's').test(document.getElementById('error').textContent)", pattern)

    def ready(self):
        self.until("document.querySelector('#layers input')")
        return self

    def frame(self, milliseconds=0):
        script = "(time) => { tick(time); return document.querySelector('canvas').toDataURL(); }"
        url = self.page.evaluate(script, milliseconds)
        assert self.crashes == []
        return Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))).convert("RGBA")

    def scene(self, size, milliseconds=0):
        """At one pixel for each of the scene's, with the camera in its middle."""
        self.press("0", "1")
        frame = self.frame(milliseconds)
        left, top = ((whole - part + 1) // 2 for whole, part in zip(frame.size, size, strict=True))
        return frame.crop((left, top, left + size[0], top + size[1]))

    def shows(self, colour):
        script = """(colour) => {
            tick(0);
            const canvas = document.querySelector("canvas");
            const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
            return new Uint32Array(data.buffer).includes(colour);
        }"""
        self.until(script, int.from_bytes(bytes([*colour, 255]), "little"))

    def press(self, *keys):
        self.page.focus("canvas")
        for key in keys:
            self.page.keyboard.press(key)

    def camera(self):
        """x, y, and the zoom in percent."""
        self.page.evaluate("tick(0)")
        return tuple(map(float, re.findall(r"-?\d+(?:\.\d+)?", self.page.inner_text("#view"))))

    def chosen(self):
        return self.page.locator("#scenes option:checked").text_content()
