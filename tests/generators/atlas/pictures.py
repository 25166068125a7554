"""Sprites to pack, and a reader of the JSON-hash form to judge the result with."""

import json
import random

import numpy as np
from PIL import Image

from tests.pictures import encoded


def noise(seed, width, height, margins=(0, 0, 0, 0)):
    """Opaque noise, with transparent margins at the left, top, right and bottom."""
    left, top, right, bottom = margins
    pixels = Image.frombytes("RGB", (width, height), random.Random(seed).randbytes(width * height * 3))
    return pixels.convert("RGBA").crop((-left, -top, width + right, height + bottom))


def tables(**atlases):
    return "".join(f'[[atlas]]\nname = "{name}"\n{keys}\n' for name, keys in atlases.items())


def add(game, images):
    for name, image in images.items():
        game.asset(f"{name}.png", encoded(image))
    return images


def assortment():
    """Long thin sprites of both directions, so that rotation pays, on several pages of 64."""
    images = {f"s/tall_{n}": noise(n, 5 + n % 3, 30 + 2 * n, (n % 4, 1, 2, n % 3)) for n in range(1, 13)}
    images |= {f"s/wide{n}": noise(-n, 58 - 3 * n, 4 + n, (3, n % 2, 0, 2)) for n in range(1, 10)}
    return images | {"s/twin": noise(1, 6, 32, (7, 0, 0, 5)), "s/blank": Image.new("RGBA", (5, 4))}


def visible(image):
    pixels = np.array(image.convert("RGBA"))
    pixels[pixels[..., 3] == 0] = 0
    return pixels


class Loaded:
    def __init__(self, built, name):
        path = built / f"{name}.json"
        first = json.loads(path.read_bytes())
        others = first["meta"].get("related_multi_packs", [])
        self.sheets = [first, *(json.loads(path.with_name(other).read_bytes()) for other in others)]
        self.files = [path.with_name(sheet["meta"]["image"]) for sheet in self.sheets]
        self.sizes = [(sheet["meta"]["size"]["w"], sheet["meta"]["size"]["h"]) for sheet in self.sheets]
        self.animations, self.timing = first["animations"], first["meta"]["animations"]
        self.frames = {
            name: {**frame, "page": page}
            for page, sheet in enumerate(self.sheets)
            for name, frame in sheet["frames"].items()
        }
        self._pages = {}

    def page(self, number=0):
        if number not in self._pages:
            self._pages[number] = Image.open(self.files[number]).convert("RGBA")
            assert self._pages[number].size == self.sizes[number]
        return self._pages[number]

    def cut(self, name, around=0):
        """A frame's pixels as they lie on the page."""
        frame = self.frames[name]
        x, y, w, h = (frame["frame"][key] for key in "xywh")
        w, h = (h, w) if frame["rotated"] else (w, h)
        return self.page(frame["page"]).crop((x - around, y - around, x + w + around, y + h + around))

    def restored(self, name):
        frame, pixels = self.frames[name], self.cut(name)
        whole = Image.new("RGBA", (frame["sourceSize"]["w"], frame["sourceSize"]["h"]))
        corner = frame["spriteSourceSize"]["x"], frame["spriteSourceSize"]["y"]
        whole.paste(pixels.rotate(90, expand=True) if frame["rotated"] else pixels, corner)
        return whole

    def assert_holds(self, images):
        assert self.frames.keys() == images.keys()
        for name, image in images.items():
            assert np.array_equal(visible(self.restored(name)), visible(image)), name
