"""One page of frames: plain data, from which its pixels are made."""

import math
from dataclasses import dataclass

import msgspec
import xxhash
from PIL import Image

from pipeline.pictures.pixels import premultiply

from .frames import Pixels, Size
from .rectangles import largest_side


@dataclass(frozen=True, kw_only=True)
class Layout:
    max_size: int = 2048
    padding: int = 2  # between frames
    border: int = 0  # along a page's edges
    extrude: int = 0  # how often a frame's edge pixels are repeated around it
    dedupe: bool = True
    whole_animations: bool = False  # keep each on one page even where that costs area
    stable: bool = False  # a sprite's name decides its page
    rotate: bool = False
    clockwise: bool = True  # which way a rotated frame is turned on its page
    power_of_two: bool = False
    square: bool = False
    multiple: int = 1  # of a page's sides
    align: int = 1  # frames, with their extrusion, start at multiples of this
    bleed: int = 2  # how far colours spread under transparent pixels
    premultiply: bool = False

    def aligned(self, length: int) -> int:
        return length + -length % self.align

    @property
    def room(self) -> int:
        """The longest side that a frame and its extrusion may have."""
        side = largest_side(self.max_size, self.power_of_two, math.lcm(self.multiple, self.align))
        return side - 2 * self.aligned(self.border)


@dataclass(frozen=True)
class Page:
    size: Size
    layout: Layout
    contents: list[tuple[Pixels, int, int, bool]]  # each with its x and y, and whether it is rotated

    def digest(self) -> bytes:
        """The same for pages with the same pixels, and far quicker than making those."""
        return xxhash.xxh3_128_digest(msgspec.msgpack.encode(self))

    def compose(self) -> Image.Image:
        """Its RGBA pixels. Several threads may each compose one."""
        layout = self.layout
        page = Image.new("RGBA", self.size)
        turn = Image.Transpose.ROTATE_270 if layout.clockwise else Image.Transpose.ROTATE_90
        for pixels, x, y, rotated in self.contents:
            image = pixels.image().transpose(turn) if rotated else pixels.image()
            page.paste(image, (x, y))
            if layout.extrude:
                _extrude(page, x, y, x + image.width, y + image.height, layout.extrude)
        if layout.premultiply:
            return premultiply(page)
        if layout.bleed:
            from pipeline.pictures.bleeding import bleed

            bleed(page, layout.bleed)
        return page


def _extrude(page: Image.Image, left: int, top: int, right: int, bottom: int, by: int) -> None:
    def stretch(edge: tuple[int, int, int, int], size: tuple[int, int], to: tuple[int, int]) -> None:
        page.paste(page.crop(edge).resize(size, Image.Resampling.NEAREST), to)

    stretch((left, top, left + 1, bottom), (by, bottom - top), (left - by, top))
    stretch((right - 1, top, right, bottom), (by, bottom - top), (right, top))
    left, right = left - by, right + by
    stretch((left, top, right, top + 1), (right - left, by), (left, top - by))
    stretch((left, bottom - 1, right, bottom), (right - left, by), (left, bottom))
