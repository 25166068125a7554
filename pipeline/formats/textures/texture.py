"""A texture before and after its pixels are encoded."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol, TypeAlias, TypeVar

from PIL import Image

from pipeline.errors import AssetError
from pipeline.formats.textures.options import Options
from pipeline.pictures import pixels
from pipeline.pictures.pixels import Size

if TYPE_CHECKING:
    from subprocess import CompletedProcess

    from numpy.typing import NDArray

R = TypeVar("R")

MAX_TOTAL_PIXELS = 1 << 29  # six faces of 8192 fit
MAX_PICTURES = 6 * 2048

# RGBA with straight alpha: 8 bits in a Pillow image, or rows of uint16 or float32, as `pictures.floats` says.
Picture: TypeAlias = "Image.Image | NDArray[Any]"


def size_of(picture: Picture) -> Size:
    return picture.size if isinstance(picture, Image.Image) else (picture.shape[1], picture.shape[0])


def is_opaque(picture: Picture) -> bool:
    if isinstance(picture, Image.Image):
        return pixels.is_opaque(picture)
    return bool(picture[..., 3].min() >= (0.998 if picture.dtype.kind == "f" else 65535))


def size_at(size: Size, level: int) -> Size:
    return max(1, size[0] >> level), max(1, size[1] >> level)


def cropped(picture: Picture, cell: tuple[int, int], size: Size) -> Picture:
    """The part at this column and row, of a grid whose cells have `size`."""
    left, top = cell[0] * size[0], cell[1] * size[1]
    if isinstance(picture, Image.Image):
        return picture.crop((left, top, left + size[0], top + size[1]))
    return picture[top : top + size[1], left : left + size[0]]


def upside_down(picture: Picture) -> Picture:
    if isinstance(picture, Image.Image):
        return picture.transpose(Image.Transpose.FLIP_TOP_BOTTOM)
    return picture[::-1]


def check_total(path: Path, count: int, size: Size) -> None:
    if count * size[0] * size[1] > MAX_TOTAL_PIXELS or count > MAX_PICTURES:
        problem = f"{count} pictures of {size[0]}x{size[1]} are more than one texture may hold"
        remedy = f"The limits are {MAX_TOTAL_PIXELS:,} pixels and {MAX_PICTURES:,} pictures. Scale it down."
        raise AssetError(problem, path, remedy=remedy)


class Shape(NamedTuple):
    """As KTX2 counts: no layers unless it is an array, and no depth unless it is a volume."""

    faces: int = 1
    layers: int = 0
    depth: int = 0

    @property
    def type(self) -> Literal["2d", "cube", "array", "3d"]:
        return "cube" if self.faces == 6 else "array" if self.layers else "3d" if self.depth else "2d"

    def pictures_at(self, level: int) -> int:
        return self.faces * max(1, self.layers) * max(1, self.depth >> level)


FLAT, CUBE = Shape(), Shape(faces=6)


@dataclass(frozen=True)
class Stack:
    """Pictures by mip level, the largest first; then by layer, face and slice."""

    shape: Shape
    levels: list[list[Picture]]
    is_linear: bool = False  # its file says that its integers are not sRGB

    @classmethod
    def of(cls, picture: Picture) -> "Stack":
        return cls(FLAT, [[picture]])

    @property
    def size(self) -> Size:
        return size_of(self.levels[0][0])

    def map(self, change: Callable[[Picture], Picture]) -> "Stack":
        return Stack(self.shape, [[change(picture) for picture in level] for level in self.levels])


@dataclass(frozen=True)
class Texture:
    """What a container holds."""

    options: Options
    shape: Shape
    size: Size
    has_alpha: bool  # some formats have a form with alpha and one without
    levels: list[list[bytes]]  # in a Stack's order; of etc1s, one piece a level
    codebooks: bytes = b""  # of etc1s


class Helper(Protocol):
    """What an encoder asks of the rule that it works for."""

    def part(self, function: Callable[..., R], *arguments: Any) -> R: ...
    def scratch(self) -> Path: ...
    def run(
        self,
        arguments: Sequence[str | os.PathLike[str] | int | float],
        *,
        cwd: Path | None = None,
        check: bool = True,
        timeout: float | None = None,
    ) -> "CompletedProcess[bytes]": ...
