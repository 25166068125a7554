"""The one image decoder. It loads Pillow on first use, so `rules()` may import this module."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from .files import MAX_PIXELS, MAX_SIDE, Frame, explaining, read_bytes

if TYPE_CHECKING:
    from collections.abc import Iterable

    from numpy.typing import NDArray
    from PIL.Image import Image

__all__ = [
    "IMAGE_SUFFIXES",
    "MAX_PIXELS",
    "MAX_SIDE",
    "Frame",
    "decode_frames",
    "decode_image",
    "deep_samples",
    "draw_at_sizes",
    "is_animated",
    "is_aseprite",
    "is_image",
    "is_vector",
    "read_frames",
    "read_image",
    "read_samples",
]

IMAGE_SUFFIXES = frozenset(
    {".png", ".apng", ".jpg", ".jpeg", ".gif", ".bmp", ".tga", ".webp", ".tif", ".tiff", ".dds", ".qoi"}
    | {".pcx", ".pbm", ".pgm", ".ppm", ".pnm", ".psd", ".psb", ".svg"}
)
_MAY_BE_DEEP = (b"II", b"MM", b"8BPS", b"P")  # TIFF, PSD and PNM


def is_image(path: Path) -> bool:
    return path.suffix.lower() in IMAGE_SUFFIXES


def is_aseprite(path: Path) -> bool:
    """`read_image` gives only their first frame: `formats.aseprite` gives the rest."""
    return path.suffix.lower() in (".aseprite", ".ase")


def is_vector(path: Path) -> bool:
    return path.suffix.lower() == ".svg"


def is_animated(path: Path) -> bool:
    """Whether the file is a GIF, APNG or WebP of several frames. It decodes no pixels."""
    from . import animations

    try:
        return animations.is_animated(path.read_bytes())
    except (OSError, ValueError):  # reading the picture will explain it
        return False


def read_image(path: Path, vector_size: int | None = None, *, as_data: bool = False) -> Image:
    """The picture as 8-bit sRGB with straight alpha, upright, and without metadata.

    With `as_data`, a colour profile is ignored. An animation gives its first frame, with a warning.
    An SVG is drawn at its own size, or with `vector_size` pixels on its longer side.
    """
    return decode_image(read_bytes(path), path, vector_size, as_data=as_data)


def decode_image(
    data: bytes, path: Path, vector_size: int | None = None, embedded: bool = False, *, as_data: bool = False
) -> Image:
    """As `read_image`, from the bytes of the file `path`, or of a bitmap that is `embedded` in it."""
    from . import bitmaps

    with explaining(path):
        if is_vector(path) and not embedded:
            from .svg import Drawing

            return Drawing(path, data).draw(vector_size)
        return bitmaps.to_image(path, data, as_data)


def draw_at_sizes(path: Path, sizes: Iterable[int]) -> dict[int, Image]:
    """An SVG with each of these numbers of pixels on its longer side."""
    from .svg import Drawing

    with explaining(path):
        drawing = Drawing(path, read_bytes(path))
        return {size: drawing.draw(size) for size in sizes}


def read_frames(path: Path, *, as_data: bool = False) -> list[Frame]:
    """Each frame of an animation, whole, as `read_image` gives a picture. A still picture is one frame."""
    return decode_frames(read_bytes(path), path, as_data=as_data)


def decode_frames(data: bytes, path: Path, *, as_data: bool = False) -> list[Frame]:
    """As `read_frames`, from the bytes of the file `path`."""
    from . import bitmaps

    if is_vector(path):
        return [Frame(decode_image(data, path))]
    with explaining(path):
        return bitmaps.to_frames(path, data, as_data)


def read_samples(path: Path, *, as_data: bool = False) -> NDArray[Any]:
    """As `read_image`, but as rows of RGBA at the file's own depth: uint8, uint16 or float32.

    Integers are sRGB. Floats are linear light if the file has a profile, and otherwise as stored.
    """
    import numpy as np

    data = read_bytes(path)
    deep = deep_samples(data, path, as_data=as_data)
    return np.asarray(decode_image(data, path, as_data=as_data)) if deep is None else deep


def deep_samples(data: bytes, path: Path, *, as_data: bool = False) -> NDArray[Any] | None:
    """As `read_samples`, from the file's bytes; or None if its header shows that it has only 8 bits."""
    from . import bitmaps

    is_deep_png = data.startswith(b"\x89PNG") and data[24:25] == b"\x10"
    if not (is_deep_png or data.startswith(_MAY_BE_DEEP)):
        return None
    with explaining(path):
        return bitmaps.to_samples(path, data, as_data)
