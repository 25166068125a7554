"""Our textures, as other people's readers and decoders see them."""

import base64
import json
import math
import subprocess
from pathlib import Path

import imagecodecs
import numpy as np
import texture2ddecoder
from PIL import Image

from tests.game import need_npm

ASTC = [
    "4x4",
    "5x4",
    "5x5",
    "6x5",
    "6x6",
    "8x5",
    "8x6",
    "8x8",
    "10x5",
    "10x6",
    "10x8",
    "10x10",
    "12x10",
    "12x12",
]
# From vulkan_core.h: VkFormat, and the decoder that it calls for.
VULKAN = {37: "rgba8", 43: "rgba8 srgb", 139: "bc4", 141: "bc5", 0: "basis"}
VULKAN |= {9: "r8", 16: "rg8", 70: "r16", 97: "rgba16f", 123: "rgb9e5", 143: "bc6h"}
PLAIN = {"r8": "u1", "rg8": "u1", "r16": "<u2", "rgba16f": "<f2", "rgb9e5": "<u4"}
for first, name in [(131, "bc1"), (133, "bc1a"), (137, "bc3"), (145, "bc7"), (147, "etc2"), (151, "etc2a8")]:
    VULKAN |= {first: name, first + 1: f"{name} srgb"}
for index, block in enumerate(ASTC):
    VULKAN |= {157 + 2 * index: f"astc{block}", 158 + 2 * index: f"astc{block} srgb"}


class Ktx2:
    def __init__(self, found):
        self.found = found
        self.format = VULKAN[found["vkFormat"]]
        (self.descriptor,) = found["dataFormatDescriptor"]
        self.size = found["pixelWidth"], found["pixelHeight"]
        self.data = [base64.b64decode(level) for level in found["levels"]]
        self.sizes = [tuple(max(1, side >> level) for side in self.size) for level in range(len(self.data))]
        self.shape = found["faceCount"], found["layerCount"], found["pixelDepth"]

    def pictures(self, number=0):
        """A level's faces, layers or slices."""
        faces, layers, depth = self.shape
        data, count = self.data[number], faces * max(1, layers) * max(1, depth >> number % len(self.data))
        length = len(data) // count
        pieces = (data[at : at + length] for at in range(0, len(data), length))
        return np.array([self._decode(piece, self.sizes[number]) for piece in pieces])

    def level(self, number):
        """Rows of pixels."""
        return self.pictures(number)[0]

    def _decode(self, data, size):
        name = self.format.split()[0]
        if name in PLAIN:
            rows = np.frombuffer(data, PLAIN[name]).reshape(size[1], size[0], -1)
            if name == "rgb9e5":
                return (rows >> [0, 9, 18] & 511) * 2.0 ** ((rows >> 27).astype(int) - 24)
            return rows.astype(float)
        if name == "bc6h":
            whole = size[1] + -size[1] % 4, size[0] + -size[0] % 4, 3
            return imagecodecs.bcn_decode(data, 6, shape=whole)[: size[1], : size[0]].astype(float)
        if name in ("rgba8", "basis"):
            return pixels(Image.frombytes("RGBA", size, data))
        if name == "bc1a":
            return pixels(Image.frombytes("RGBA", size, data, "bcn", 1))
        if name.startswith("astc"):
            bgra = texture2ddecoder.decode_astc(data, *size, *map(int, name[4:].split("x")))
        else:
            bgra = getattr(texture2ddecoder, f"decode_{name}")(data, *size)
        return pixels(Image.frombytes("RGBA", size, bgra, "raw", "BGRA"))


def read_ktx2(folder):
    """Every KTX2 file below the folder, by its path there without the extension."""
    need_npm("ktx-parse")
    need_npm("pixi.js")
    paths = sorted(folder.rglob("*.ktx2"))
    found = json.loads(subprocess.check_output(["node", Path(__file__).with_name("read_ktx2.mjs"), *paths]))
    names = [path.relative_to(folder).with_suffix("").as_posix() for path in paths]
    return dict(zip(names, map(Ktx2, found), strict=True))


def pixels(image):
    image = Image.open(image) if isinstance(image, Path) else image
    return np.asarray(image.convert("RGBA")).astype(int)


def psnr(a, b):
    return 10 * math.log10(255**2 / max(1e-9, np.mean((a - b) ** 2.0)))
