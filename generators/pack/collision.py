"""A few boxes that cover a picture's solid texels, and little else."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby, pairwise

import numpy as np
from numpy.typing import NDArray

SOLID_ABOVE = 8
MAX_BOXES = 16
MAX_CUTS = 256  # the search is quadratic in the places where a band may start

Box = tuple[int, int, int, int]  # x, y, w, h


def collision_boxes_of_each(alphas: Sequence[NDArray[np.uint8]]) -> list[list[Box]]:
    """For each picture, boxes that do not overlap, and hold every texel whose alpha is above `SOLID_ABOVE`.

    numpy measures all the pictures of one size at once, which matters where they are small.
    """
    by_size = defaultdict(list)
    for number, alpha in enumerate(alphas):
        by_size[alpha.shape].append(number)
    found: list[list[Box]] = [[(0, 0, alpha.shape[1], alpha.shape[0])] for alpha in alphas]
    for (height, width), numbers in by_size.items():
        solid = np.array([alphas[number] for number in numbers]) > SOLID_ABOVE
        areas = solid.sum(axis=(1, 2))
        partly = np.flatnonzero(areas < width * height)
        rows, columns = _extents(solid[partly]), _extents(solid[partly].swapaxes(1, 2))
        for index, across, down in zip(partly.tolist(), rows, columns, strict=True):
            boxes = _bands(across)
            if _area(boxes) > areas[index]:
                boxes = min(boxes, [(x, y, w, h) for y, x, h, w in _bands(down)], key=_area)
            found[numbers[index]] = boxes
    return found


def _extents(solid: NDArray[np.bool_]) -> list[tuple[list[int], list[int]]]:
    """For each picture, where each row's solid texels start, and where they end; 0 and 0 for none."""
    ends = (solid.shape[2] - solid[..., ::-1].argmax(axis=2)) * solid.any(axis=2)
    return list(zip(solid.argmax(axis=2).tolist(), ends.tolist(), strict=True))


def _area(boxes: list[Box]) -> int:
    return sum([w * h for _, _, w, h in boxes])


def _bands(extents: tuple[list[int], list[int]]) -> list[Box]:
    """The horizontal bands of least area, each as wide as what it holds."""
    # Rows with the same extent are never worth parting, so each run of them is one strip.
    strips, top = [], 0
    for (left, right), run in groupby(zip(*extents, strict=True)):
        height = len([*run])
        if right:
            strips.append((left, top, right - left, height))
        top += height
    if len(strips) > MAX_CUTS:
        step = -(-len(strips) // MAX_CUTS)
        strips = [_joined(strips[first : first + step]) for first in range(0, len(strips), step)]
    if len(strips) <= MAX_BOXES:
        return strips
    return [_joined(strips[first:end]) for first, end in pairwise(_cheapest_cuts(strips))]


def _joined(strips: list[Box]) -> Box:
    if len(strips) == 1:
        return strips[0]
    left, top = min(strips)[0], strips[0][1]
    return left, top, max(x + w for x, _, w, _ in strips) - left, strips[-1][1] + strips[-1][3] - top


def _cheapest_cuts(strips: list[Box]) -> list[int]:
    """The strip at which each band starts, and then the number of strips."""
    x, y, w, h = np.array(strips).T
    # area[last, first] is that of one box over those strips and all between them.
    ordered = np.tri(len(strips), dtype=bool).T
    lefts = np.minimum.accumulate(np.where(ordered, x, x.max()), axis=1)
    rights = np.maximum.accumulate(np.where(ordered, x + w, 0), axis=1)
    area = np.where(ordered, (rights - lefts) * (y + h - y[:, None]), np.inf).T.copy()

    lasts = np.arange(len(strips))
    least = np.full(len(strips) + 1, np.inf)  # least[n] covers the first n strips with the bands so far
    least[0] = 0
    starts = []
    for _ in range(MAX_BOXES):
        totals = area + least[:-1]
        starts.append(totals.argmin(axis=1))
        least[1:] = totals[lasts, starts[-1]]
    cuts = [len(strips)]
    while cuts[-1]:
        cuts.append(int(starts.pop()[cuts[-1] - 1]))
    return cuts[::-1]
