"""Scenes as pixels: from a pack, where the viewer's code puts each picture, and from Tiled itself."""

import functools
import json
import math
import os
import subprocess

import numpy as np
from PIL import Image

from pipeline.pack import open_pack
from tests.game import REPOSITORY, need

LIST_PICTURES = f"""
import {{ open_pack }} from "{(REPOSITORY / "pipeline/include/asset_pack.js").as_uri()}";
import {{ pictures }} from "{(REPOSITORY / "pipeline/viewer/scene.js").as_uri()}";
const [pack, found] = [await open_pack(process.argv[1]), {{}}];
for (const scene of pack.scenes.values()) {{
  const {{ x: left, y: top }} = scene.origin;
  const area = {{ left, top, right: left + scene.w, bottom: top + scene.h }};
  found[scene.name] = pack.layers(scene.name).filter((layer) => layer.visible).flatMap((layer) => (
    [...pictures(pack, layer, area, (seq) => pack.cell_at(seq, +process.argv[2]))].map((each) => (
      [each.cell.key, each.x, each.y, each.origin.x, each.origin.y, each.sx, each.sy, each.rotation,
       each.alpha * layer.opacity, layer.tint]))));
}}
console.log(JSON.stringify(found));
"""


def noise(size, seed=0):
    """An opaque picture with no symmetry."""
    return Image.fromarray(np.random.default_rng(seed).integers(0, 256, (*size[::-1], 3), "u1")).convert(
        "RGBA"
    )


def values(record):
    return {each.name: each.value for each in record.properties}


def texels(pack, key):
    """A cell's whole picture, premultiplied."""
    cell = pack.cells[key]
    page = pack.pages[cell.page]
    pixels = np.frombuffer(pack.blob(page.blob), "u1").reshape(page.h, page.w, 4)
    whole, (x, y) = np.zeros((cell.full_h, cell.full_w, 4), "u1"), map(int, cell.trim)
    whole[y : y + cell.h, x : x + cell.w] = pixels[cell.y : cell.y + cell.h, cell.x : cell.x + cell.w]
    return whole


def premultiplied(image):
    return np.asarray(image.convert("RGBA").convert("RGBa"))


@functools.cache
def pictures(path, milliseconds=0):
    need("node")
    command = ["node", "--input-type=module", "-e", LIST_PICTURES, str(path), str(milliseconds)]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def draw(path, name, milliseconds=0):
    """The scene's own rectangle, without its background, from only the blobs that `keys_near` names."""
    with open_pack(path) as pack:
        scene, keys = pack.scenes[name], pack.keys_near(name, 0, 0, -1)

        @functools.cache
        def shaped(key, x, y, origin_x, origin_y, sx, sy, rotation, alpha, tint):
            assert pack.pages[pack.cells[key].page].blob in keys
            *colour, opacity = (channel / 255 for channel in tint.to_bytes(4))
            tinted = (texels(pack, key) * [*colour, 1] * opacity * alpha).round().astype("u1")
            image = Image.frombytes("RGBa", tinted.shape[1::-1], tinted.tobytes()).convert("RGBA")
            cos, sin = (round(ratio(math.radians(rotation)), 9) for ratio in (math.cos, math.sin))
            matrix = np.array([[cos * sx, -sin * sy, x], [sin * sx, cos * sy, y], [0, 0, 1]])
            matrix = matrix @ [[1, 0, -origin_x], [0, 1, -origin_y], [0, 0, 1]]
            corners = matrix[:2] @ [[0, 0, image.width, image.width], [0, image.height] * 2, [1] * 4]
            (left, top), far = np.floor(corners.min(1)).astype(int), np.ceil(corners.max(1)).astype(int)
            back = np.linalg.inv(matrix) @ [[1, 0, left], [0, 1, top], [0, 0, 1]]
            return (
                image.transform(tuple(far - (left, top)), Image.Transform.AFFINE, back[:2].ravel()),
                left,
                top,
            )

        canvas = Image.new("RGBA", (scene.w, scene.h))
        for key, x, y, *rest in pictures(path, milliseconds)[name]:
            x, y = x - scene.origin.x + 1e-4, y - scene.origin.y + 1e-4  # half a pixel rounds up, as in Qt
            image, left, top = shaped(key, x % 1, y % 1, *rest)
            canvas.alpha_composite(image, (math.floor(x) + int(left), math.floor(y) + int(top)))
        return canvas


def run_tiled(tool, folder, *arguments):
    need(tool)
    home = dict.fromkeys(["XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"], str(folder))
    environment = {**os.environ, **home, "QT_QPA_PLATFORM": "offscreen"}
    subprocess.run([tool, *arguments], env=environment, check=True, capture_output=True)


def rasterize(path, folder, *flags):
    run_tiled("tmxrasterizer", folder, "--no-smoothing", *flags, path, folder / "picture.png")
    return Image.open(folder / "picture.png").convert("RGBA")


def differing(one, other, by=3):
    """The share of pixels that differ by more than rounding does."""
    assert one.size == other.size
    one, other = premultiplied(one), premultiplied(other)
    assert one.any()
    apart = np.maximum(one, other) - np.minimum(one, other) > by
    return float(np.count_nonzero(apart.view("u4")) / (apart.size / 4))
