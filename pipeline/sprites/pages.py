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
        import numpy as np

        layout, margin = self.layout, self.layout.extrude
        texels = np.zeros(self.size[::-1], np.uint32)
        for pixels, x, y, rotated in self.contents:
            rows = np.frombuffer(pixels.rgba(), np.uint32).reshape(pixels.size[::-1])
            if rotated:
                rows = np.rot90(rows, -1 if layout.clockwise else 1)
            height, width = rows.shape
            area = texels[y - margin : y + height + margin, x - margin : x + width + margin]
            area[margin : margin + height, margin : margin + width] = rows
            if margin:
                area[:, :margin], area[:, -margin:] = area[:, margin, None], area[:, -margin - 1, None]
                area[:margin], area[-margin:] = area[margin], area[-margin - 1]
        page = Image.frombytes("RGBA", self.size, texels.data)
        if layout.premultiply:
            return premultiply(page)
        if layout.bleed:
            from pipeline.pictures.bleeding import bleed

            bleed(page, layout.bleed)
        return page
