"""One picture of a sprite, and what trimming and scaling do to it."""

from pathlib import Path
from typing import NamedTuple

import lz4.block
from msgspec import Struct
from msgspec.structs import replace
from PIL import Image

from pipeline.errors import AssetError
from pipeline.formats.images import read_image
from pipeline.pictures.pixels import resize

MAX_SCALED_PIXELS = 8192 * 8192

Size = tuple[int, int]


class Pixels(Struct, frozen=True, gc=False, array_like=True):
    """An RGBA image with straight alpha as plain data: small to hold and to store, and quick to compare."""

    size: Size
    lz4: bytes

    @classmethod
    def of(cls, image: Image.Image) -> "Pixels":
        return cls(image.size, lz4.block.compress(image.tobytes()))

    def rgba(self) -> bytes:
        data: bytes = lz4.block.decompress(self.lz4)
        return data

    def image(self) -> Image.Image:
        return Image.frombytes("RGBA", self.size, self.rgba())


class StandIn(Pixels, frozen=True):
    """For pixels that have been set aside, as `outlines` explains. It has only their size."""

    number: int


BLANK = Pixels.of(Image.new("RGBA", (1, 1)))


class Borders(NamedTuple):
    left: int
    top: int
    right: int
    bottom: int


class Frame(Struct, frozen=True, gc=False, array_like=True):
    """All measures are in pixels from the top left of the untrimmed picture, so trimming moves nothing."""

    name: str
    sprite: str  # what it is a frame of: "hero" for hero/0 of a sheet or an animated file, else its own name
    path: Path
    size: Size  # before trimming
    pixels: Pixels = BLANK  # what is left after trimming
    offset: tuple[int, int] = (0, 0)  # where `pixels` lie
    pivot: tuple[float, float] | None = None
    borders: Borders | None = None  # of a nine-slice
    content: Borders | None = None  # the margins around a nine-slice's content
    slices: tuple[tuple[str, tuple[int, ...]], ...] = ()  # named x, y, width, height
    vector: bool = False  # it is the whole of an SVG file, and can be drawn again at another size

    @classmethod
    def of(cls, name: str, path: Path, image: Image.Image, trim: int | None = None) -> "Frame":
        return cls(name, name, path, image.size).showing(image, trim)

    def showing(self, image: Image.Image, trim: int | None) -> "Frame":
        """With this untrimmed picture, less the edges whose alpha is at most `trim`, if that is given.

        One transparent pixel is left of a blank frame. A nine-slice stays whole, since engines measure its
        borders from the edges of what is packed.
        """
        box: tuple[int, int, int, int] | None = (0, 0, *image.size)
        if trim is not None and not self.borders:
            seen = image.getchannel("A").point([0] * (trim + 1) + [1] * (255 - trim)) if trim else image
            box = seen.getbbox()
        if box is None:
            return replace(self, pixels=BLANK, offset=(0, 0))
        pixels = Pixels.of(image if box == (0, 0, *image.size) else image.crop(box))
        return replace(self, pixels=pixels, offset=box[:2])


# A frame that has no pixels yet, and its untrimmed picture.
Drawn = tuple[Frame, Image.Image]


def scaled(frame: Frame, scale: float, nearest: bool = False, srgb: bool = True) -> Drawn:
    """At another size. Scaling the whole picture keeps an animation's frames in register."""
    size = max(1, int(frame.size[0] * scale + 0.5)), max(1, int(frame.size[1] * scale + 0.5))
    if scale > 1 and size[0] * size[1] > MAX_SCALED_PIXELS:
        problem = (
            f"at scale {scale:g}, {frame.name!r} is {size[0]}x{size[1]}: over {MAX_SCALED_PIXELS:,} pixels"
        )
        raise AssetError(problem, frame.path, remedy="Use a smaller scale.")
    if frame.vector:
        whole = read_image(frame.path, vector_size=max(size))
    else:
        whole = Image.new("RGBA", frame.size)
        whole.paste(frame.pixels.image(), frame.offset)
    x, y = size[0] / frame.size[0], size[1] / frame.size[1]

    def box(sides: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(round(side * factor) for side, factor in zip(sides, (x, y, x, y), strict=True))

    def margins(old: Borders | None) -> Borders | None:
        if not old:
            return None
        left, top, right, bottom = box(old)
        return Borders(left, top, min(right, size[0] - left), min(bottom, size[1] - top))

    measures = replace(
        frame,
        size=size,
        pivot=frame.pivot and (frame.pivot[0] * x, frame.pivot[1] * y),
        borders=margins(frame.borders),
        content=margins(frame.content),
        slices=tuple((name, box(bounds)) for name, bounds in frame.slices),
    )
    return measures, resize(whole, size, srgb=srgb, resample=Image.Resampling.NEAREST if nearest else None)
