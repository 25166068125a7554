"""Packing rectangles onto pages that are cropped to their content.

Each page is filled by MaxRects: tallest first, each at the top-most free place that holds it. A page with
few rectangles is cheap to fill, so other orders are tried for it, and for the last page other widths.
"""

import functools
import math
from collections import Counter
from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from pipeline.sprites.free_spaces import Spaces

Size = tuple[int, int]
Spot = tuple[int, int, bool]  # x, y and rotated
Batch = Sequence[int]  # rectangles that go onto a page together or not at all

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
    are never rotated, and those that share a page where that costs no area or page (with `whole_groups`,
    wherever they fit). Raises ValueError for a rectangle that is empty or larger than `largest_side`.
    """
    side = largest_side(max_size, power_of_two, multiple)
    for width, height in sizes:
        if min(width, height) < 1 or max(width, height) + 2 * border > side:
            raise ValueError(f"cannot place {width}x{height} on a page of {side}x{side}")
    padded = [(width + padding, height + padding) for width, height in sizes]
    packer = _Packer(padded, upright, side, padding - 2 * border, power_of_two, square, multiple)
    singles = _singles([range(len(sizes))])
    turns = (False, True) if rotate else (False,)
    pages, turn = min(((packer.pack(singles, turn), turn) for turn in turns), key=lambda p: _area(p[0]))
    batches = _merged(len(sizes), groups)
    if _split(pages, batches):
        rival = pages if len(sizes) > ORDER_BUDGET and not whole_groups else []
        together = packer.pack(batches, turn, rival)
        if together and (whole_groups or (_area(together) <= _area(pages) and len(together) <= len(pages))):
            pages = together
        packer.gather(pages, batches, turn)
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
    spots: dict[int, Spot]  # by rectangle

    def holds(self, batch: Batch) -> bool:
        return all(index in self.spots for index in batch)


def _singles(batches: Iterable[Batch]) -> list[Batch]:
    return [[index] for batch in batches for index in batch]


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


@dataclass
class _Packer:
    sizes: list[Size]  # with the padding
    upright: Container[int]
    side: int
    overhang: int  # the room for padded rectangles, less the page's size
    power_of_two: bool
    square: bool
    multiple: int

    def pack(self, batches: Iterable[Batch], turn: bool, rival: Sequence[_Page] = ()) -> list[_Page]:
        """The pages; or none, as soon as they hold less than the `rival`'s, which they seldom make up for."""
        pages: list[_Page] = []
        waiting = self.ordered(batches, 0, turn)
        while waiting:
            page, left = self.fill_page(waiting, 0, turn)
            others = range(1, len(ORDERS))[: ORDER_BUDGET // len(page.spots)]
            tried = [(page, left), *(self.fill_page(self.ordered(waiting, n, turn), n, turn) for n in others)]
            best, left = max(tried, key=lambda result: (not result[1], self.fullness(result[0])))
            if not left:
                queues = [self.ordered(_singles(waiting), order, turn) for order in (0, *others)]
                best = self.tightest(best, queues, turn)
            pages.append(best)
            if left and rival and sum(map(self.covered, pages)) < sum(map(self.covered, rival[: len(pages)])):
                return []
            waiting = left if best is page else self.ordered(left, 0, turn)
        return pages

    def fill_page(self, queue: list[Batch], order: int, turn: bool) -> tuple[_Page, list[Batch]]:
        """Rectangles pack best one by one, so only the batches that this would split are placed as one."""
        if any(len(batch) > 1 for batch in queue):
            trial, _ = self.fill(self.ordered(_singles(queue), order, turn), self.side, turn)
            late = [batch for batch in queue if not trial.holds(batch)]
            if not late:
                return trial, []
            early = self.ordered(_singles(filter(trial.holds, queue)), order, turn)
            page, left = self.fill(early + late, self.side, turn)
            # A page that stays much emptier is better begun with one of the late batches.
            if all(map(page.holds, early)) and self.covered(page) > 0.9 * self.covered(trial):
                return page, left
        return self.fill(queue, self.side, turn)

    def ordered(self, batches: Iterable[Batch], order: int, turn: bool) -> list[Batch]:
        def rank(index: int) -> Size:
            size = self.sizes[index]
            return ORDERS[order](*(sorted(size, reverse=True) if turn else size))

        inside = (sorted(batch, key=rank, reverse=True) if len(batch) > 1 else batch for batch in batches)
        return sorted(inside, key=lambda batch: rank(batch[0]), reverse=True)

    def covered(self, page: _Page) -> int:
        return sum(math.prod(self.sizes[index]) for index in page.spots)

    def fullness(self, page: _Page) -> float:
        return self.covered(page) / math.prod(page.size)

    def fill(self, batches: list[Batch], width: int, turn: bool) -> tuple[_Page, list[Batch]]:
        """One page, and the batches that did not fit on it."""
        sizes = self.sizes
        widths, heights = zip(*(sizes[index] for batch in batches for index in batch), strict=True)
        narrowest, lowest, crowded = min(widths), min(heights), len(widths) > 100 and sum(widths) > 4 * width
        least = (min(narrowest, lowest),) * 2 if turn else (narrowest, lowest)
        spaces = Spaces(width + self.overhang, self.side + self.overhang, least, crowded)
        spots: dict[int, Spot] = {}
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
        return self.cropped(spots), left

    def cropped(self, spots: dict[int, Spot]) -> _Page:
        ends = [
            (x + self.sizes[index][rotated], y + self.sizes[index][not rotated])
            for index, (x, y, rotated) in spots.items()
        ]
        w, h = (self.rounded(max(end) - self.overhang) for end in zip(*ends, strict=True))
        return _Page((max(w, h),) * 2 if self.square else (w, h), spots)

    def put(self, spaces: Spaces, width: int, height: int, turn: bool) -> Spot | None:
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
        if len(sizes) > 32 and area < 256 * 256:  # such as glyphs, where other orders gain next to nothing
            queues = queues[:1]
        others = [self.fill(queue, width, turn) for width in sorted(widths) for queue in queues]
        whole = [page, *(other for other, left in others if not left)]
        return min(whole, key=lambda page: (math.prod(page.size), max(page.size)))

    def gather(self, pages: list[_Page], batches: list[list[int]], turn: bool) -> None:
        """Join split batches for free: a stray moves into spare room, or trades with a lone twin in size."""
        page_of = {index: number for number, page in enumerate(pages) for index in page.spots}
        shapes = [(*size, index in self.upright) for index, size in enumerate(self.sizes)]
        lone: dict[tuple[int, object], list[int]] = {}  # by page and shape
        for index in (batch[0] for batch in batches if len(batch) == 1):
            lone.setdefault((page_of[index], shapes[index]), []).append(index)
        spare = functools.cache(lambda number: self.spare_room(pages[number]))

        def bring(strays: list[int], home: int) -> bool:
            spaces, wanted = spare(home), Counter[object]()
            before, spots = spaces.free.copy(), {}
            for index in strays:
                wanted[shapes[index]] += 1
                if wanted[shapes[index]] > len(lone.get((home, shapes[index]), ())):
                    if not (spot := self.put(spaces, *self.sizes[index], turn and index not in self.upright)):
                        spaces.free = before
                        return False
                    spots[index] = spot
            for index in strays:
                away = page_of[index]
                old = pages[away].spots.pop(index)
                if index not in spots:
                    twin = lone[home, shapes[index]].pop()
                    spots[index], pages[away].spots[twin] = pages[home].spots.pop(twin), old
                    lone.setdefault((away, shapes[index]), []).append(twin)
            pages[home].spots |= spots
            return True

        for batch in _split(pages, batches):
            for home, _ in Counter(page_of[index] for index in batch).most_common():
                if bring([index for index in batch if page_of[index] != home], home):
                    break
        pages[:] = [self.cropped(page.spots) for page in pages if page.spots]

    def spare_room(self, page: _Page) -> Spaces:
        least = min(map(min, self.sizes))
        spaces = Spaces(page.size[0] + self.overhang, page.size[1] + self.overhang, (least, least), False)
        for index, (x, y, rotated) in page.spots.items():
            spaces.take(x, y, self.sizes[index][rotated], self.sizes[index][not rotated])
        return spaces
