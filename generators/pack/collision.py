"""A few boxes that cover a picture's solid texels, and little else."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

SOLID_ABOVE = 8
MAX_BOXES = 16
MAX_CUTS = 256  # the search is quadratic in the places where a band may start

Box = tuple[int, int, int, int]  # x, y, w, h


def collision_boxes(alpha: NDArray[np.uint8]) -> list[Box]:
    """Boxes that do not overlap, and hold every texel whose alpha is above `SOLID_ABOVE`."""
    solid = alpha > SOLID_ABOVE
    if solid.all():
        return [(0, 0, solid.shape[1], solid.shape[0])]
    if not solid.any():
        return []
    across = _bands(solid)
    if _area(across) == np.count_nonzero(solid):
        return across
    down = [(x, y, w, h) for y, x, h, w in _bands(solid.T)]
    return min(across, down, key=_area)


def _area(boxes: list[Box]) -> int:
    return sum(w * h for _, _, w, h in boxes)


def _bands(solid: NDArray[np.bool_]) -> list[Box]:
    """The horizontal bands of least area, each as wide as what it holds."""
    height, width = solid.shape
    filled = solid.any(axis=1)
    left = np.where(filled, solid.argmax(axis=1), width)
    right = np.where(filled, width - solid[:, ::-1].argmax(axis=1), 0)

    # Rows with the same extent are never worth parting, so each run of them is one strip.
    changes = np.ones(height, bool)
    changes[1:] = (left[1:] != left[:-1]) | (right[1:] != right[:-1])
    tops = np.flatnonzero(changes)
    tops = tops[:: -(-len(tops) // MAX_CUTS)]
    bottoms = np.append(tops[1:], height)
    left, right = np.minimum.reduceat(left, tops), np.maximum.reduceat(right, tops)
    kept = left < right
    tops, bottoms, left, right = tops[kept], bottoms[kept], left[kept], right[kept]

    cuts = list(range(len(tops) + 1))
    if len(tops) > MAX_BOXES:
        # area[last, first] is that of one box over those strips and all between them.
        ordered = np.tri(len(tops), dtype=bool).T
        lefts = np.minimum.accumulate(np.where(ordered, left, width), axis=1)
        rights = np.maximum.accumulate(np.where(ordered, right, 0), axis=1)
        area = np.where(ordered, (rights - lefts) * (bottoms - tops[:, None]), np.inf).T.copy()
        cuts = _cheapest_cuts(area)

    x0, x1, y0, y1 = left.tolist(), right.tolist(), tops.tolist(), bottoms.tolist()
    return [(min(x0[a:b]), y0[a], max(x1[a:b]) - min(x0[a:b]), y1[b - 1] - y0[a]) for a, b in pairwise(cuts)]


def _cheapest_cuts(area: NDArray[np.float64]) -> list[int]:
    """The strip at which each band starts, and then the number of strips."""
    strips = np.arange(len(area))
    least = np.full(len(area) + 1, np.inf)  # least[n] covers the first n strips with the bands so far
    least[0] = 0
    starts = []
    for _ in range(MAX_BOXES):
        totals = area + least[:-1]
        starts.append(totals.argmin(axis=1))
        least[1:] = totals[strips, starts[-1]]
    cuts = [len(area)]
    while cuts[-1]:
        cuts.append(int(starts.pop()[cuts[-1] - 1]))
    return cuts[::-1]
