"""Choosing a palette for a picture of too many colours.

Pillow's quantisers for RGBA make opaque pixels translucent, and merge colours while there is room for them.
Here transparent, translucent and opaque pixels never share an entry. Nothing is dithered.
"""

import heapq
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from pipeline.pictures.palettes import Indexed

Array = NDArray[Any]

MAX_SAMPLES = 1 << 15  # of distinct colours, to choose the palette from
HIDDEN_WEIGHT = 1 / 256  # of the colour under a transparent pixel, which shows only where a GPU filters
REFINEMENTS = 3
HIDDEN, TRANSLUCENT, OPAQUE = range(3)


def quantise(image: Image.Image, most: int, alpha_is_opacity: bool) -> Indexed:
    """An RGBA image in at most `most` colours. If the visible ones fit, they stay exact."""
    pixels = np.frombuffer(image.tobytes(), "<u4")
    starts = np.flatnonzero(np.r_[True, pixels[1:] != pixels[:-1]])  # drawn art has few runs to sort
    lengths = np.diff(starts, append=len(pixels))
    distinct, of_run = np.unique(pixels[starts], return_inverse=True)
    colours = distinct.astype("<u4").view(np.uint8).reshape(-1, 4).astype(np.float64)
    # A power below 1 keeps a small detail from losing its colour to the shades of a large area.
    weights = np.sqrt(np.sqrt(np.bincount(of_run, lengths) ** 3))

    groups = np.full(len(colours), OPAQUE)
    if alpha_is_opacity:
        if most == 2:  # too few for three groups
            colours[:, 3] = (colours[:, 3] >= 128) * 255
        groups[colours[:, 3] < 255] = TRANSLUCENT
        groups[colours[:, 3] == 0] = HIDDEN
        visible_fit = np.count_nonzero(groups != HIDDEN) < most
        weights[groups == HIDDEN] *= 1e-24 if visible_fit else HIDDEN_WEIGHT
        weights[groups == TRANSLUCENT] *= (colours[groups == TRANSLUCENT, 3] + 32) / 287

    members = [np.flatnonzero(groups == group) for group in np.unique(groups)]
    stride = 1 + len(colours) // MAX_SAMPLES
    samples = [each if len(each) <= most else each[::stride] for each in members]
    palette: list[bytes] = []
    entries = np.zeros(len(colours), np.uint8)
    for each, sample, centres in zip(members, samples, _split(colours, weights, samples, most), strict=True):
        centres = _refined(colours[sample], weights[sample], centres)
        entries[each] = len(palette) + _nearest(colours[each], centres)
        palette += [centre.astype(np.uint8).tobytes() for centre in centres]
    indices = np.repeat(entries[of_run], lengths)
    return Indexed(Image.frombytes("L", image.size, indices.tobytes()), palette)


def _split(colours: Array, weights: Array, groups: list[Array], most: int) -> list[Array]:
    """Each group's first centres: the box of colours with the greatest error is halved, again and again."""
    boxes: list[tuple[float, int, int, Array, Array, int]] = []

    def add(group: int, box: Array) -> None:
        share = weights[box, None]
        mean = (colours[box] * share).sum(axis=0) / share.sum()
        errors = (np.square(colours[box] - mean) * share).sum(axis=0) * (np.ptp(colours[box], axis=0) > 0)
        heapq.heappush(boxes, (-errors.sum(), box[0], group, box, mean, errors.argmax()))

    for group, box in enumerate(groups):
        add(group, box)
    while len(boxes) < most and boxes[0][0] < 0:
        _, _, group, box, mean, channel = heapq.heappop(boxes)
        values = colours[box, channel]
        below = values < np.clip(mean[channel], values.min() + 0.5, values.max())
        add(group, box[below])
        add(group, box[~below])
    return [np.rint([box[4] for box in boxes if box[2] == group]) for group in range(len(groups))]


def _refined(colours: Array, weights: Array, centres: Array) -> Array:
    """Move each centre to the mean of the colours that are nearest to it."""
    for _ in range(REFINEMENTS):
        nearest = _nearest(colours, centres)
        totals = np.bincount(nearest, weights, len(centres))
        sums = np.stack([np.bincount(nearest, weights * band, len(centres)) for band in colours.T], axis=1)
        centres = np.rint(sums[totals > 0] / totals[totals > 0, None])
    return centres


def _nearest(colours: Array, centres: Array) -> Array:
    """Whole numbers this small are exact in float32, so every processor gives the same answer."""
    doubled, lengths = -2 * centres.T.astype(np.float32), np.square(centres).sum(axis=1, dtype=np.float32)
    pieces = np.array_split(colours.astype(np.float32), 1 + len(colours) // 1024)
    return np.concatenate([(piece @ doubled + lengths).argmin(axis=1) for piece in pieces])
