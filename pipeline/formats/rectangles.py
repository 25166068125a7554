"""Packing rectangles onto pages that are cropped to their content.

Each page is filled by MaxRects: tallest first, each at the top-most free place that holds it. A page with
few rectangles is cheap to fill, so other orders are tried for it, and for the last page other widths.
"""

import math
from bisect import bisect_left, insort
from collections import Counter
from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

Size = tuple[int, int]
Space = tuple[int, int, int, int]  # top, left, width, height: sorted spaces run from the top left
Batch = Sequence[int]  # rectangles that go onto a page together or not at all

# Only the largest free spaces of a page are kept, so that time is linear in the number of rectangles.
MOST_SPACES = 400
# How many placements may be spent on other orders for one page, and on other widths for the last.
ORDER_BUDGET = 500
WIDTH_BUDGET = 2000

ORDERS: list[Callable[[int, int], Size]] = [
    lambda width, height: (height, width),
    lambda width, height: (width * height, height),
    lambda width, height: (width, height),
    lambda width, height: (max(width, height), min(width, height)),
]


class Place(NamedTuple):
    page: int
    x: int
    y: int
    rotated: bool  # it then covers height x width


class Packing(NamedTuple):
    pages: list[Size]
    places: list[Place]  # in the order of the sizes


def pack_rectangles(
    sizes: Sequence[Size],
    max_size: int,
    *,
    padding: int = 0,
    border: int = 0,
    rotate: bool = False,
    upright: Container[int] = (),
    power_of_two: bool = False,
    square: bool = False,
    multiple: int = 1,
    groups: Iterable[Sequence[int]] = (),
    whole_groups: bool = False,
) -> Packing:
    """Place (width, height) rectangles `padding` apart, and `border` from a page's edges.

    Pages' sides are multiples of `multiple`. `upright` and `groups` hold indices into `sizes`: those that
    are never rotated, and those that share a page where that costs no area (with `whole_groups`, wherever
    they fit). Raises ValueError for a rectangle that is empty or too large for a page of `largest_side`.
    """
    side = largest_side(max_size, power_of_two, multiple)
    for width, height in sizes:
        if min(width, height) < 1 or max(width, height) + 2 * border > side:
            raise ValueError(f"cannot place {width}x{height} on a page of {side}x{side}")
    padded = [(width + padding, height + padding) for width, height in sizes]
    packer = _Packer(padded, upright, side, padding - 2 * border, power_of_two, square, multiple)
    singles = [[index] for index in range(len(sizes))]
    turns = (False, True) if rotate else (False,)
    pages, turn = min(((packer.pack(singles, turn), turn) for turn in turns), key=lambda p: _area(p[0]))
    batches = _merged(len(sizes), groups)
    if _split(pages, batches):
        together = packer.pack(batches, turn)
        if whole_groups or _area(together) <= _area(pages):
            pages = together
        packer.gather(pages, batches)
    places = {
        index: Place(number, x + border, y + border, rotated)
        for number, page in enumerate(pages)
        for index, (x, y, rotated) in page.spots.items()
    }
    return Packing([page.size for page in pages], [places[index] for index in range(len(sizes))])


def largest_side(max_size: int, power_of_two: bool = False, multiple: int = 1) -> int:
    """The side of the largest page that these settings allow."""
    return 1 << (max_size.bit_length() - 1) if power_of_two else max_size - max_size % multiple


@dataclass
class _Page:
    size: Size
    spots: dict[int, tuple[int, int, bool]]  # x, y and rotated, by rectangle


def _area(pages: Iterable[_Page]) -> int:
    return sum(math.prod(page.size) for page in pages)


def _merged(count: int, groups: Iterable[Sequence[int]]) -> list[list[int]]:
    """Every index in exactly one batch; groups that share a member become one."""
    batch_of = [[index] for index in range(count)]
    for group in groups:
        for index in group:
            small, large = sorted((batch_of[index], batch_of[group[0]]), key=len)
            if small is not large:
                large += small
                for member in small:
                    batch_of[member] = large
    return [batch for index, batch in enumerate(batch_of) if batch[0] == index]


def _split(pages: list[_Page], batches: Iterable[Batch]) -> list[Batch]:
    page_of = {index: number for number, page in enumerate(pages) for index in page.spots}
    return [batch for batch in batches if any(page_of[index] != page_of[batch[0]] for index in batch)]


class _Spaces:
    """The largest empty rectangles of a page. They overlap each other."""

    def __init__(self, width: int, height: int, least: Size, crowded: bool) -> None:
        self.free: list[Space] = [(0, 0, width, height)]
        self.width = width
        self.crowded = crowded  # whether the rectangles will reach the right edge in any case
        self.least = least  # nothing narrower or lower will be placed

    def find(self, width: int, height: int) -> Space | None:
        """The left-most of the spaces that are about level with the top-most, which keeps rows whole."""
        spaces = iter(self.free)
        for best in spaces:
            if best[2] >= width and best[3] >= height:
                level = best[0] + height // 32
                for space in spaces:
                    if space[0] > level:
                        break
                    if space[1] < best[1] and space[2] >= width and space[3] >= height:
                        best = space
                return best
        return None

    def take(self, x: int, y: int, width: int, height: int) -> None:
        right, bottom, free = x + width, y + height, self.free
        pieces, beside = [], []
        for space in [s for s in free if s[0] + s[3] >= y and s[1] <= right and s[1] + s[2] >= x]:
            top, left, w, h = space
            if top < bottom and top + h > y and left < right and left + w > x:
                del free[bisect_left(free, space)]
                pieces += [
                    (top, left, w, y - top),
                    (top, left, x - left, h),
                    (top, right, left + w - right, h),
                    (bottom, left, w, top + h - bottom),
                ]
            elif top <= bottom:
                beside.append(space)
        # A piece touches what was taken, so only another piece or a space beside that can contain it.
        narrowest, lowest = self.least
        pieces = [piece for piece in pieces if piece[2] >= narrowest and piece[3] >= lowest]
        for piece in sorted(pieces, key=_space_area, reverse=True):
            top, left, w, h = piece
            for t, e, ew, eh in beside:
                if t <= top and e <= left and e + ew >= left + w and t + eh >= top + h:
                    break
            else:
                beside.append(piece)
                insort(free, piece)
        if len(free) > MOST_SPACES:
            self.free = sorted(sorted(free, key=_space_area)[MOST_SPACES // 8 :])


def _space_area(space: Space) -> int:
    return space[2] * space[3]


@dataclass
class _Packer:
    sizes: list[Size]  # with the padding
    upright: Container[int]
    side: int
    overhang: int  # the room for padded rectangles, less the page's size
    power_of_two: bool
    square: bool
    multiple: int

    def pack(self, batches: Iterable[Batch], turn: bool) -> list[_Page]:
        pages = []
        waiting = self.ordered(batches, 0, turn)
        while waiting:
            page, left = self.fill(waiting, self.side, turn)
            others = range(1, len(ORDERS))[: ORDER_BUDGET // len(page.spots)]
            queues = [waiting, *(self.ordered(waiting, order, turn) for order in others)]
            tried = [(page, left), *(self.fill(queue, self.side, turn) for queue in queues[1:])]
            best, left = max(tried, key=lambda result: (not result[1], self.fullness(result[0])))
            pages.append(best if left else self.tightest(best, queues, turn))
            waiting = left if best is page else self.ordered(left, 0, turn)
        return pages

    def ordered(self, batches: Iterable[Batch], order: int, turn: bool) -> list[Batch]:
        def rank(index: int) -> Size:
            size = self.sizes[index]
            return ORDERS[order](*(sorted(size, reverse=True) if turn else size))

        inside = (sorted(batch, key=rank, reverse=True) if len(batch) > 1 else batch for batch in batches)
        return sorted(inside, key=lambda batch: rank(batch[0]), reverse=True)

    def fullness(self, page: _Page) -> float:
        return sum(math.prod(self.sizes[index]) for index in page.spots) / math.prod(page.size)

    def fill(self, batches: list[Batch], width: int, turn: bool) -> tuple[_Page, list[Batch]]:
        """One page, and the batches that did not fit on it."""
        sizes = self.sizes
        widths, heights = zip(*(sizes[index] for batch in batches for index in batch), strict=True)
        narrowest, lowest, crowded = min(widths), min(heights), len(widths) > 100 and sum(widths) > 4 * width
        least = (min(narrowest, lowest),) * 2 if turn else (narrowest, lowest)
        spaces = _Spaces(width + self.overhang, self.side + self.overhang, least, crowded)
        spots: dict[int, tuple[int, int, bool]] = {}
        left: list[Batch] = []
        for batch in batches:
            before = spaces.free.copy() if len(batch) > 1 else spaces.free
            placed = {}
            for index in batch:
                if not (spot := self.put(spaces, *sizes[index], turn and index not in self.upright)):
                    break
                placed[index] = spot
            if len(placed) == len(batch) or not spots:  # a batch that no page holds has to be split
                spots |= placed
                batch = batch[len(placed) :]
            else:
                spaces.free = before
            if batch:
                left.append(batch)
        ends = [
            (x + sizes[index][rotated], y + sizes[index][not rotated])
            for index, (x, y, rotated) in spots.items()
        ]
        w, h = (self.rounded(max(end) - self.overhang) for end in zip(*ends, strict=True))
        return _Page((max(w, h),) * 2 if self.square else (w, h), spots), left

    def put(self, spaces: _Spaces, width: int, height: int, turn: bool) -> tuple[int, int, bool] | None:
        space, rotated = spaces.find(width, height), False
        turned = spaces.find(height, width) if turn else None
        if turned and (not space or turned[0] + width < space[0] + height):
            space, rotated, width, height = turned, True, height, width
        if not space:
            return None
        y, x, room, _ = space
        if x and x + room == spaces.width and spaces.crowded:
            x += room - width  # what is left over then joins the spaces further left
        spaces.take(x, y, width, height)
        return x, y, rotated

    def rounded(self, length: int) -> int:
        length += -length % self.multiple
        return 1 << (length - 1).bit_length() if self.power_of_two else length

    def tightest(self, page: _Page, queues: list[list[Batch]], turn: bool) -> _Page:
        """The last page is not full, so another width may give it less area."""
        sizes = [self.sizes[index] for index in page.spots]
        area = sum(w * h for w, h in sizes)
        low = max(max(w for w, _ in sizes) - self.overhang, area // self.side, math.isqrt(area) // 2)
        high = min(self.side, max(low, math.isqrt(area)) * 2)
        tries = min(WIDTH_BUDGET // len(sizes) // len(queues), 24) + 4 * self.power_of_two
        widths = {self.rounded(low + (high - low) * (2 * n + 1) // (2 * tries)) for n in range(tries)}
        others = [self.fill(queue, width, turn) for width in sorted(widths) for queue in queues]
        whole = [page, *(other for other, left in others if not left)]
        return min(whole, key=lambda page: (math.prod(page.size), max(page.size)))

    def gather(self, pages: list[_Page], batches: list[list[int]]) -> None:
        """Join split batches by trading places with lone rectangles of the same size, which is free."""
        page_of = {index: number for number, page in enumerate(pages) for index in page.spots}
        shapes = [(*size, index in self.upright) for index, size in enumerate(self.sizes)]
        lone: dict[tuple[int, tuple[int, int, bool]], list[int]] = {}
        for index in (batch[0] for batch in batches if len(batch) == 1):
            lone.setdefault((page_of[index], shapes[index]), []).append(index)
        for batch in _split(pages, batches):
            for home, _ in Counter(page_of[index] for index in batch).most_common():
                strays = [index for index in batch if page_of[index] != home]
                wanted = Counter(shapes[index] for index in strays)
                if all(len(lone.get((home, size), ())) >= count for size, count in wanted.items()):
                    for index in strays:
                        other, away = lone[home, shapes[index]].pop(), page_of[index]
                        pages[home].spots[index] = pages[home].spots.pop(other)
                        pages[away].spots[other] = pages[away].spots.pop(index)
                        lone.setdefault((away, shapes[index]), []).append(other)
                    break
