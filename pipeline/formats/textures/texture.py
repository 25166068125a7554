"""A texture before and after its pixels are encoded."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol, TypeAlias, TypeVar

from PIL import Image

from pipeline.formats.textures.options import Options
from pipeline.pictures.pixels import Size

if TYPE_CHECKING:
    from subprocess import CompletedProcess

    from numpy.typing import NDArray

R = TypeVar("R")

# RGBA with straight alpha: 8 bits in a Pillow image, or rows of uint16 or float32, as `pictures.floats` says.
Picture: TypeAlias = "Image.Image | NDArray[Any]"


def size_of(picture: Picture) -> Size:
    return picture.size if isinstance(picture, Image.Image) else (picture.shape[1], picture.shape[0])


def size_at(size: Size, level: int) -> Size:
    return max(1, size[0] >> level), max(1, size[1] >> level)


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
