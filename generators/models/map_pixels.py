"""The images that MTL's maps become. Each function here is a part of its rule."""

import math
from pathlib import Path
from statistics import fmean
from typing import Literal

from PIL import Image

from pipeline.errors import warn
from pipeline.pictures.normal_maps import with_z
from pipeline.pictures.pixels import TO_LINEAR, is_opaque

from .mtl import Texture
from .texture_pixels import encode, read_deep, read_texture

CHANNELS = {"r": "R", "g": "G", "b": "B", "m": "A"}  # `-imfchan l` is the brightness


def masked(picture: Texture | None, mask: Texture) -> bytes:
    pixels = read_texture(mask.path)
    has_alpha = not is_opaque(pixels) or (picture is not None and picture.path == mask.path)
    colour = read_texture(picture.path, is_colour=True).split()[:3] if picture else [None] * 3
    return encode(_merged([*colour, _band(pixels, mask, "m" if has_alpha else "l")]))


def packed(roughness: Texture | None, metal: Texture | None, exponent: float | None) -> bytes:
    """With `exponent`, the map in the place of `roughness` scales that share of the highest `Ns`."""
    for texture in filter(None, (roughness, metal)):
        _warn_of_depth(texture.path)
    green, blue = (_band(read_texture(each.path), each, "l") if each else None for each in (roughness, metal))
    if green and exponent is not None:
        green = green.point(lambda level: round(255 * (1 - math.sqrt(exponent * level / 255))))
    return encode(_merged([None, green, blue, None]))


def normals(path: Path) -> tuple[Literal["normals", "curved", "other"], bytes | None]:
    """What the picture holds, and a normal map to stand in for it if it needs one."""
    stored = read_texture(path)
    if _holds_normals(pixels := with_z(stored)):
        if pixels is stored:
            return "normals", None
        _warn_of_depth(path)
        return "normals", encode(pixels)
    pixels = stored.point([round(255 * level) for level in TO_LINEAR] * 3 + [*range(256)])
    return ("curved", encode(pixels)) if _holds_normals(pixels, lean=0.15) else ("other", None)


def _warn_of_depth(path: Path) -> None:
    if read_deep(path) is not None:
        remedy = "Save it with 8 bits, or export the model as glTF."
        warn(
            "this map is made into another picture for glTF, which gets 8 bits a channel", path, remedy=remedy
        )


def _holds_normals(image: Image.Image, lean: float = 0.6) -> bool:
    """Whether its colours are directions of about unit length that point out of the surface."""
    levels = image.resize((48, 48), Image.Resampling.NEAREST).tobytes()
    # Bakers leave the parts that no face uses black or transparent.
    texels = [levels[at : at + 3] for at in range(0, len(levels), 4) if levels[at + 3]]
    vectors = [[level / 127.5 - 1 for level in texel] for texel in texels if max(texel) > 16]
    sound = sum(z > -0.05 and 0.7 < math.hypot(x, y, z) < 1.45 for x, y, z in vectors)
    if not vectors or sound < 0.85 * len(vectors):
        return False
    x, y, z = map(fmean, zip(*vectors, strict=True))
    return math.hypot(x, y) < lean * z  # a light grey or a blue sky leans further to one side


def _band(image: Image.Image, texture: Texture, default: str) -> Image.Image:
    channel = CHANNELS.get(texture.channel or default)
    base, gain = texture.levels
    band = image.getchannel(channel) if channel else image.convert("L")
    return band.point(lambda level: min(255, max(0, round(255 * base + gain * level))))


def _merged(bands: list[Image.Image | None]) -> Image.Image:
    """RGBA from four bands of any sizes; a missing one is white."""
    size = max(band.size for band in bands if band)
    return Image.merge("RGBA", [band.resize(size) if band else Image.new("L", size, 255) for band in bands])
