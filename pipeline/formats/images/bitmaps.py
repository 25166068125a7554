"""From a bitmap file of any format to upright sRGB pixels."""

from __future__ import annotations

import functools
import importlib
import re
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from PIL import Image

from pipeline.errors import warn

from . import animations, profiles
from .files import MAX_PIXELS, Frame, Stored, too_large, unknown, warn_of_later_frames, warn_of_pixel_shape

if TYPE_CHECKING:
    from numpy.typing import NDArray

# The module that reads each format, by how its files begin. Each has `decode(path, data, deep) -> Stored`.
_READERS = {
    "png": rb"\x89PNG\r\n\x1a\n....IHDR",
    "jpeg": rb"\xff\xd8\xff",
    "gif": rb"GIF8[79]a",
    "bmp": rb"BM.{12}.\0\0\0",
    "psd": rb"8BPS",
    "tiff": rb"II[*+]\0|MM\0[*+]",
    "dds": rb"DDS ",
    "plain": rb"RIFF....WEBP|qoif|P[1-6f]\s|\x0a[\0\x02-\x05][\0\x01][\x01\x02\x04\x08]",
    "aseprite": rb"....\xe0\xa5",
    # TGA has no signature, so this is a header that makes sense: its map, its type and its depth.
    "tga": rb".[\0\x01][\x01-\x03\x09-\x0b\x20\x21].{9}(?!\0\0)..(?!\0\0)..[\x01\x08\x0f\x10\x18\x20]",
}
_SIGNATURES = re.compile(b"|".join(b"(?P<%b>%b)" % (k.encode(), v) for k, v in _READERS.items()), re.DOTALL)

# For each EXIF orientation: whether to swap the axes, and then the steps down and across.
_TURNS = {2: (False, 1, -1), 3: (False, -1, -1), 4: (False, -1, 1), 5: (True, 1, 1)}
_TURNS |= {6: (True, 1, -1), 7: (True, -1, -1), 8: (True, -1, 1)}


def to_image(path: Path, data: bytes, as_data: bool) -> Image.Image:
    return _as_image(path, _decode(path, data, as_data, deep=False))


def to_samples(path: Path, data: bytes, as_data: bool) -> NDArray[Any]:
    import numpy as np

    stored = _decode(path, data, as_data, deep=True)
    if isinstance(stored.pixels, Image.Image):
        return np.asarray(_as_image(path, stored))
    from . import samples

    swap, down, across = _TURNS.get(stored.orientation, (False, 1, 1))
    pixels = samples.to_srgb(path, stored.pixels, stored.profile)
    return np.ascontiguousarray((pixels.swapaxes(0, 1) if swap else pixels)[::down, ::across])


def to_frames(path: Path, data: bytes, as_data: bool) -> list[Frame]:
    if not animations.is_animated(data):
        return [Frame(_as_image(path, _for_use(path, _still(path, data, deep=False), as_data)))]
    frames: list[Frame] = []
    plays = animations.plays(data)
    for stored, duration in animations.frames(path, data):
        image = _as_image(path, _for_use(path, stored, as_data))
        if (len(frames) + 1) * image.width * image.height > MAX_PIXELS:
            raise too_large(path, "the animation, with all its frames,")
        frames.append(Frame(image, duration, plays))
    return frames


def _decode(path: Path, data: bytes, as_data: bool, deep: bool) -> Stored:
    if animations.is_animated(data):
        warn_of_later_frames(path)
        stored = next(animations.frames(path, data))[0]
    else:
        stored = _still(path, data, deep)
    return _for_use(path, stored, as_data)


def _still(path: Path, data: bytes, deep: bool) -> Stored:
    if not (found := _SIGNATURES.match(data)):
        raise unknown(path, data)
    stored: Stored = _reader(found.lastgroup).decode(path, data, deep)
    return stored


@functools.cache
def _reader(name: str) -> ModuleType:
    return importlib.import_module(f"{__package__}.{name}")


def _for_use(path: Path, stored: Stored, as_data: bool) -> Stored:
    if as_data:
        return stored._replace(profile=None)
    if stored.other_colours:
        problem = f"the picture states {stored.other_colours} but has no profile, so it is taken as sRGB"
        warn(problem, path, remedy="Export it in sRGB, or with a colour profile.")
    warn_of_pixel_shape(path, stored.pixel_shape)
    return stored


def _as_image(path: Path, stored: Stored) -> Image.Image:
    if isinstance(stored.pixels, Image.Image):
        image = profiles.to_srgb(path, stored.pixels, stored.profile)
    else:
        from . import samples

        image = samples.to_image(path, stored.pixels, stored.profile)
    swap, down, across = _TURNS.get(stored.orientation, (False, 1, 1))
    if swap:
        image = image.transpose(Image.Transpose.TRANSPOSE)
    if down < 0:
        image = image.transpose(Image.Transpose.FLIP_TOP_BOTTOM)
    if across < 0:
        image = image.transpose(Image.Transpose.FLIP_LEFT_RIGHT)
    image.info = {}
    return image
