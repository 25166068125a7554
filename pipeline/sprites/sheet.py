"""Frames on pages."""

import math
from collections.abc import Hashable, Iterable
from dataclasses import dataclass

import xxhash
from PIL import Image

from pipeline.errors import AssetError
from pipeline.pictures.pixels import premultiply
from pipeline.sprites.rectangles import Place, largest_side, pack_rectangles

from .animations import Animation
from .frames import Frame


@dataclass(frozen=True, kw_only=True)
class Layout:
    max_size: int = 2048
    padding: int = 2  # between frames
    border: int = 0  # along a page's edges
    extrude: int = 0  # how often a frame's edge pixels are repeated around it
    dedupe: bool = True
    whole_animations: bool = False  # keep each on one page even where that costs area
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


class Sheet:
    """`sizes` has each page's size; `places` has, by name, where each frame's `image` lies."""

    def __init__(self, frames: Iterable[Frame], animations: Iterable[Animation], layout: Layout) -> None:
        self.layout = layout
        distinct: dict[Hashable, int] = {}
        images: list[Image.Image] = []
        index_of, upright = {}, set()
        for frame in frames:
            image = frame.image
            identity = (image.size, xxhash.xxh3_128_digest(image.tobytes())) if layout.dedupe else frame.name
            index_of[frame.name] = index = distinct.setdefault(identity, len(images))
            if index == len(images):
                self._refuse_if_too_large(frame)
                images.append(image)
            if frame.borders:  # engines do not stretch a turned nine-slice
                upright.add(index)

        # To align frames, each takes its padding along and is rounded up to whole cells.
        margin, padding = layout.extrude, layout.padding if layout.align > 1 else 0

        def cells(length: int) -> int:
            return min(layout.aligned(length + 2 * margin + padding), layout.room)

        packing = pack_rectangles(
            [(cells(image.width), cells(image.height)) for image in images],
            layout.max_size,
            padding=layout.padding - padding,
            border=layout.aligned(layout.border),
            rotate=layout.rotate,
            upright=upright,
            power_of_two=layout.power_of_two,
            square=layout.square,
            multiple=math.lcm(layout.multiple, layout.align),
            groups=[[index_of[name] for name in animation.frames] for animation in animations],
            whole_groups=layout.whole_animations,
        )
        places = [Place(page, x + margin, y + margin, rotated) for page, x, y, rotated in packing.places]
        self.sizes = packing.pages
        self.places = {name: places[index] for name, index in index_of.items()}
        self._contents: list[list[tuple[Image.Image, Place]]] = [[] for _ in self.sizes]
        for image, place in zip(images, places, strict=True):
            self._contents[place.page].append((image, place))

    def _refuse_if_too_large(self, frame: Frame) -> None:
        (width, height), most = frame.image.size, max(self.layout.room - 2 * self.layout.extrude, 0)
        if max(width, height) > most:
            problem = f"{frame.name!r} is {width}x{height}, and a page has room for {most}x{most}"
            remedy = "Raise `max_size`, or make the sprite smaller."
            raise AssetError(problem, frame.path, remedy=remedy)

    def compose(self, number: int) -> Image.Image:
        """A page's RGBA pixels. Several threads may each compose one."""
        layout = self.layout
        page = Image.new("RGBA", self.sizes[number])
        turn = Image.Transpose.ROTATE_270 if layout.clockwise else Image.Transpose.ROTATE_90
        for image, (_, x, y, rotated) in self._contents[number]:
            image = image.transpose(turn) if rotated else image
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
