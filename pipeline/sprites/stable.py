"""`stable = true`: pages that a new, missing or resized sprite leaves alone.

Frames that do not fit on one page are parted in two by the next bit of a hash of their sprites' names, again
and again. One sprite can therefore only change its own page, split it, or join it with its other half.
The bits that lead to a page are its number, so no other page's file gets a new name.
"""

import math
from collections import Counter
from collections.abc import Callable
from typing import TypeVar

import xxhash

from .frames import Frame
from .naming import NUMBERED
from .pages import Layout

T = TypeVar("T")


def stable_pages(
    frames: list[Frame], layout: Layout, one_page: Callable[[list[Frame]], T | None]
) -> dict[int, T]:
    """Each page by its number, in order from 0. `one_page` packs frames, or gives None if they do not fit."""
    pages: dict[int, T] = {}

    def place(some: list[Frame], hashes: dict[str, int], number: int, bit: int) -> None:
        if page := one_page(some):
            pages[number] = page
            return
        if len({hashes[frame.name] // bit for frame in some}) == 1:  # one sprite's frames need several pages
            hashes = {each.name: _hash(each.name) * bit + hashes[each.name] % bit for each in some}
        while len({hashes[frame.name] & bit for frame in some}) == 1:
            bit *= 2
        low = [frame for frame in some if not hashes[frame.name] & bit]
        high = [frame for frame in some if hashes[frame.name] & bit]
        place(low, hashes, number, bit * 2)
        place(high, hashes, hashes[high[0].name] % (bit * 2), bit * 2)

    if frames:
        place(frames, {name: _hash(group) for name, group in _groups(frames, layout).items()}, 0, 1)
    return dict(sorted(pages.items()))


def _groups(frames: list[Frame], layout: Layout) -> dict[str, str]:
    """For each frame, a name that it shares with the frames that stay on its page."""
    groups, areas = {}, Counter[str]()
    for frame in frames:
        run = NUMBERED.fullmatch(frame.name) if layout.whole_animations else None
        groups[frame.name] = group = run[1] if run else frame.sprite
        areas[group] += math.prod(frame.pixels.size)
    # A group that fills much of a page would need many splits to get rid of its neighbours.
    most = layout.room**2 // (1 if layout.whole_animations else 4)
    return {name: group if areas[group] <= most else name for name, group in groups.items()}


def _hash(name: str) -> int:
    return xxhash.xxh3_128_intdigest(name.encode(errors="surrogatepass"))
