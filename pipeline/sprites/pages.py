"""One page of frames: plain data, from which its pixels are made."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import lz4.block
import msgspec
import xxhash
from PIL import Image

from .frames import Pixels, Size, StandIn
from .rectangles import largest_side

if TYPE_CHECKING:
    from numpy.typing import NDArray

# Each band unpacks all of the pictures that reach into it. Above so many times the page, bands do not pay.
MOST_UNPACKED = 4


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
    boxes: list[tuple[int, int, int, int, bool]] = field(default_factory=list)  # x, y, w, h, and rotated
    pictures: list[bytes | int] = field(default_factory=list)  # in each box: `lz4`, or a stand-in's number

    def add(self, pixels: Pixels, x: int, y: int, rotated: bool) -> None:
        self.boxes.append((x, y, pixels.size[rotated], pixels.size[not rotated], rotated))
        self.pictures.append(pixels.number if isinstance(pixels, StandIn) else pixels.lz4)

    def painted(self, pictures: Sequence[bytes]) -> "Page":
        """With the pictures that its stand-ins are for."""
        return replace(self, pictures=[pictures[p] if isinstance(p, int) else p for p in self.pictures])

    def digest(self) -> bytes:
        """The same for pages with the same pixels, and far quicker than making those."""
        return xxhash.xxh3_128_digest(msgspec.msgpack.encode(self))

    def has_gaps(self) -> bool:
        around = 2 * self.layout.extrude
        return sum((w + around) * (h + around) for _, _, w, h, _ in self.boxes) < math.prod(self.size)

    def bands(self, rows: int) -> list["Page"]:
        """The page cut into pages of so many rows, whose boxes may reach beyond them."""
        (width, height), reach = self.size, self.layout.extrude + self.layout.bleed
        if sum(w * h * (1 + h / rows) for _, _, w, h, _ in self.boxes) > MOST_UNPACKED * width * height:
            return [self]
        bands = [Page((width, min(rows, height - top)), self.layout) for top in range(0, height, rows)]
        for (x, y, w, h, rotated), picture in zip(self.boxes, self.pictures, strict=True):
            for number in range(max(0, y - reach) // rows, (min(height, y + h + reach) - 1) // rows + 1):
                bands[number].boxes.append((x, y - number * rows, w, h, rotated))
                bands[number].pictures.append(picture)
        return bands

    def compose(self) -> Image.Image:
        """Its RGBA pixels, bled. Several threads may each compose one."""
        (width, height), reach = self.size, self.layout.bleed
        texels = self.texels(beyond=reach)
        page = Image.frombytes("RGBA", (width, len(texels)), texels.data)
        if not reach:
            return page
        from pipeline.pictures.bleeding import bleed

        bleed(page, reach)
        return page.crop((0, reach, width, reach + height))

    def texels(self, beyond: int = 0) -> "NDArray[Any]":
        """Its rows of RGBA pixels, each as one number; and so many rows `beyond` its top and its bottom."""
        import numpy as np

        layout, margin, (width, height) = self.layout, self.layout.extrude, self.size
        above = max([beyond, *(margin - y for _, y, _, _, _ in self.boxes)])
        below = max([beyond, *(y + h + margin - height for _, y, _, h, _ in self.boxes)])
        texels = np.zeros((above + height + below, width), np.uint32)
        for (x, y, w, h, rotated), picture in zip(self.boxes, self.pictures, strict=True):
            rows = np.frombuffer(lz4.block.decompress(picture), np.uint32).reshape(-1, h if rotated else w)
            if rotated:
                rows = np.rot90(rows, -1 if layout.clockwise else 1)
            area = texels[above + y - margin : above + y + h + margin, x - margin : x + w + margin]
            area[margin : margin + h, margin : margin + w] = rows
            if margin:
                area[:, :margin], area[:, -margin:] = area[:, margin, None], area[:, -margin - 1, None]
                area[:margin], area[-margin:] = area[margin], area[-margin - 1]
        return texels[above - beyond : above + height + beyond]
