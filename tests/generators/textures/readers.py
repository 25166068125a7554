"""Our textures, as other people's readers and decoders see them."""

import base64
import json
import math
import subprocess
from pathlib import Path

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
VULKAN = {37: "rgba8", 43: "rgba8 srgb", 139: "bc4", 141: "bc5"}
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

    def level(self, number):
        """Rows of RGBA pixels."""
        name, data, size = self.format.split()[0], self.data[number], self.sizes[number]
        if name == "rgba8":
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
