"""Frames on pages."""

import math
from collections.abc import Collection, Hashable, Iterable
from typing import NamedTuple

import msgspec

from pipeline.errors import AssetError

from .animations import Animation
from .batches import Part, just_call
from .frames import Frame, Pixels, Size
from .pages import Layout, Page
from .rectangles import Place, pack_rectangles
from .stable import stable_pages

Spot = tuple[int, int, int, bool]  # a `Place`, as a tuple that is quicker to store


class _Packed(NamedTuple):
    pages: list[Page]
    places: dict[str, Spot]


class Sheet:
    """`places` has, by name, where each frame's `pixels` lie among the `pages`.

    `numbers` has each page's number, for its file's name. They count from 0, in a stable layout with gaps.
    """

    def __init__(
        self, frames: Iterable[Frame], animations: Iterable[Animation], layout: Layout, part: Part = just_call
    ) -> None:
        self.layout, self._part = layout, part
        frames = list(frames)
        self._refuse_too_large(frames)
        if layout.stable:
            pieces = stable_pages(frames, layout, self._one_page)
            self.numbers = list(pieces)
            self.pages = [piece.pages[0] for piece in pieces.values()]
            self.places = {
                name: Place(page, *spot[1:])
                for page, piece in enumerate(pieces.values())
                for name, spot in piece.places.items()
            }
        else:
            self.pages, spots = self._pack(frames, animations)
            self.numbers = list(range(len(self.pages)))
            self.places = {name: Place(*spot) for name, spot in spots.items()}

    def _refuse_too_large(self, frames: Iterable[Frame]) -> None:
        most = max(self.layout.room - 2 * self.layout.extrude, 0)
        for frame in frames:
            width, height = frame.pixels.size
            if width > most or height > most:
                problem = f"{frame.name!r} is {width}x{height}, and a page has room for {most}x{most}"
                remedy = "Raise `max_size`, or make the sprite smaller."
                raise AssetError(problem, frame.path, remedy=remedy)

    def _one_page(self, frames: Collection[Frame]) -> _Packed | None:
        """The frames on one page, if they fit."""
        pictures = [frame.pixels for frame in frames]
        distinct = set(pictures) if self.layout.dedupe else pictures
        if sum(math.prod(each.size) for each in distinct) > self.layout.room**2:
            return None
        packed = self._pack(frames, ())
        return packed if len(packed.pages) == 1 else None

    def _pack(self, frames: Collection[Frame], animations: Iterable[Animation]) -> _Packed:
        distinct: dict[Hashable, int] = {}
        pictures: list[Pixels] = []
        index_of, upright = {}, set()
        for frame in frames:
            index = distinct.setdefault(frame.pixels if self.layout.dedupe else frame.name, len(distinct))
            index_of[frame.name] = index
            if index == len(pictures):
                pictures.append(frame.pixels)
            if frame.borders:  # engines do not stretch a turned nine-slice
                upright.add(index)
        groups = [[index_of[name] for name in animation.frames] for animation in animations]
        # As one string of bytes, tens of thousands of numbers are quick to compare with the last build's.
        shapes = msgspec.msgpack.encode(([each.size for each in pictures], sorted(upright), groups))
        sizes, spots = self._part(_arrange, shapes, self.layout)
        pages = [Page(size, self.layout) for size in sizes]
        for pixels, (page, x, y, rotated) in zip(pictures, spots, strict=True):
            pages[page].add(pixels, x, y, rotated)
        return _Packed(pages, {name: spots[index] for name, index in index_of.items()})


def _arrange(shapes: bytes, layout: Layout) -> tuple[list[Size], list[Spot]]:
    """The size of each page, and the place of each picture. No pixel counts, so most edits keep this."""
    sizes, upright, groups = msgspec.msgpack.decode(shapes)
    # To align frames, each takes its padding along and is rounded up to whole cells.
    margin, padding, room = layout.extrude, layout.padding if layout.align > 1 else 0, layout.room

    def cells(length: int) -> int:
        return min(layout.aligned(length + 2 * margin + padding), room)

    packing = pack_rectangles(
        [(cells(width), cells(height)) for width, height in sizes],
        layout.max_size,
        padding=layout.padding - padding,
        border=layout.aligned(layout.border),
        rotate=layout.rotate,
        upright=set(upright),
        power_of_two=layout.power_of_two,
        square=layout.square,
        multiple=math.lcm(layout.multiple, layout.align),
        groups=groups,
        whole_groups=layout.whole_animations,
    )
    return packing.pages, [(page, x + margin, y + margin, rotated) for page, x, y, rotated in packing.places]
