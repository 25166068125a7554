"""What the readers of KTX2 and DDS files share."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from pipeline.formats.images.files import check_size, unsupported
from pipeline.formats.textures.texture import Picture, Shape, check_total
from pipeline.pictures.floats import Array, times_alpha, to_floats, to_image
from pipeline.pictures.pixels import Size


@dataclass(frozen=True)
class Packed:
    """A file's pictures, not yet decoded."""

    shape: Shape
    size: Size
    levels: int
    picture: Callable[[int, int], Picture]  # by level, and by place in a Stack's order
    is_linear: bool = False  # the file says that its integers are not sRGB


def checked(path: Path, shape: Shape, size: Size) -> Shape:
    check_size(path, *size)
    check_total(path, shape.pictures_at(0), size)
    if shape.faces not in (1, 6) or (shape.faces == 6 and (size[0] != size[1] or shape.depth)):
        raise ValueError("its faces do not make a cube")
    if shape.depth and shape.layers:
        raise unsupported(path, "an array of volumes")
    return shape


def count_levels(stated: int, shape: Shape, size: Size) -> int:
    return max(1, min(stated, max(*size, shape.depth).bit_length()))


def cut(data: bytes, start: int, length: int) -> bytes:
    if start + length > len(data):
        raise ValueError("some of its pixels are missing")
    return data[start : start + length]


def straight(picture: Picture, is_srgb: bool) -> Picture:
    """A premultiplied picture, with straight alpha."""
    return as_light(picture, is_srgb, lambda rows: times_alpha(rows, -1))


def as_light(picture: Picture, is_srgb: bool, change: Callable[[Array], Array]) -> Picture:
    """The picture after a change that works on linear floats."""
    rows = change(to_floats(picture, is_srgb))
    return to_image(rows, is_srgb) if isinstance(picture, Image.Image) else rows
