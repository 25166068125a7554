"""Multi-channel signed distance fields, whose corners stay sharp at any scale."""

import math
from typing import Any

import numpy as np
import pathops
from numpy.typing import NDArray
from PIL import Image

from .edges import Segment, coloured_segments
from .glyph import Glyph
from .pages import refuse_large
from .settings import Fonts
from .typeface import Typeface

Array = NDArray[Any]

CHUNK = 1 << 16  # pixels times segments at a time: few enough to stay in the processor's cache
SURE = 0.4  # pixels from the edge, beyond which the true distances say rightly what is inside
STEPS = [step / 6 for step in range(6)]
BLENDS = np.array([[(1 - x) * (1 - y), x * (1 - y), (1 - x) * y, x * y] for x in STEPS for y in STEPS], "f4")


def multi_channel_field(typeface: Typeface, index: int, size: int, table: Fonts) -> Glyph | None:
    """None for a glyph without an outline, or with one so tangled that only its rendering can be measured."""
    try:
        segments = coloured_segments(typeface, index, size)
    except pathops.PathOpsError:
        return None
    if not segments:
        return None
    points, spread = np.array([segment[0] for segment in segments]), table.spread
    left, right = math.floor(points.real.min()) - spread, math.ceil(points.real.max()) + spread
    bottom, top = math.floor(points.imag.min()) - spread, math.ceil(points.imag.max()) + spread
    refuse_large(max(right - left, top - bottom), size, table, typeface.path)

    xs, ys = np.arange(left, right) + 0.5, np.arange(top, bottom, -1) - 0.5
    channels, true = _distances(segments, xs, ys)
    channels, true = channels.clip(-spread, spread), true.clip(-spread, spread)
    _mend(channels, true)
    levels = np.minimum(128 + channels * (127.5 / spread), 255).astype(np.uint8)
    return Glyph.of(Image.fromarray(np.dstack(list(levels))), left, top, typeface.advance(index, size))


def _distances(segments: list[Segment], xs: Array, ys: Array) -> tuple[Array, Array]:
    """For each channel, the distance to the line through its nearest segment; and the true distance."""
    segments = sorted(segments, key=lambda segment: segment[2])
    starts, ends, colours = map(np.array, zip(*segments, strict=True))
    lengths = abs(ends - starts)
    # How far a pixel lies along a segment from its middle, and across it, is a term of x plus one of y.
    turn = ((ends - starts) / lengths).conj()
    of_x = ((xs[:, None] - (starts + ends) / 2) * turn).astype(np.complex64)
    of_y = (1j * ys[:, None] * turn).astype(np.complex64)
    x_along, x_across, halves = of_x.real.copy(), of_x.imag.copy(), (lengths / 2).astype(np.float32)
    groups, bounds = np.unique(colours, return_index=True)
    spans = list(zip(bounds, [*bounds[1:], len(segments)], strict=True))

    squares = np.empty((len(groups), len(ys), len(xs)), np.float32)
    sideways = np.empty_like(squares)
    columns, step = np.arange(len(xs)), max(1, CHUNK // of_x.size)
    for top in range(0, len(ys), step):
        band = of_y[top : top + step, None]
        across = x_across + band.imag.copy()
        beyond = np.maximum(abs(x_along + band.real.copy()) - halves, 0)
        # Two segments are equally far from a pixel nearest to their corner. The one that faces it must win.
        square = across * across + beyond * beyond * np.float32(1.001)
        rows = np.arange(len(band))[:, None]
        for group, (first, last) in enumerate(spans):
            nearest = rows, columns, first + square[..., first:last].argmin(axis=2)
            squares[group, top : top + step], sideways[group, top : top + step] = (
                square[nearest],
                across[nearest],
            )

    def nearest_of(among: Array) -> Array:
        chosen: Array = np.take_along_axis(sideways[among], squares[among].argmin(axis=0)[None], 0)[0]
        return chosen

    true = np.copysign(np.sqrt(squares.min(axis=0)), nearest_of(groups > 0))
    wanted = [groups & bit > 0 for bit in (1, 2, 4)]
    return np.array([nearest_of(among) if among.any() else true for among in wanted]), true


def _mend(channels: Array, true: Array) -> None:
    """Where the median would draw a speck or a hole, at a pixel or between pixels, use the true distance."""
    wrong = _median(channels) * np.sign(true) < np.minimum(abs(true), 2) / 4
    for _ in range(3):  # a mended pixel may clash with its next neighbour
        channels[:, wrong] = true[wrong]
        fields = np.concatenate([channels, true[None]])
        cells = _cells_with_specks(fields)
        if not cells.any():
            return
        for rows in slice(None, -1), slice(1, None):
            for columns in slice(None, -1), slice(1, None):
                wrong[rows, columns] |= cells
    channels[:, wrong] = true[wrong]


def _cells_with_specks(fields: Array) -> Array:
    """Tries points between each four pixels, blending them as a GPU does."""
    corners = np.array([fields[:, :-1, :-1], fields[:, :-1, 1:], fields[:, 1:, :-1], fields[:, 1:, 1:]])
    # A median can only go wrong where at least two channels are on the wrong side at some corner.
    signs = np.sign(corners)
    doubtful = (signs[:, :3] != signs[:1, 3:]).any(axis=0).sum(axis=0) >= 2
    samples = np.tensordot(BLENDS, corners[..., doubtful], 1)
    median, true = _median(samples.swapaxes(0, 1)[:3]), samples[:, 3]
    cells: Array = np.zeros_like(doubtful)
    cells[doubtful] = ((median * true < 0) & (abs(true) > SURE)).any(axis=0)
    return cells


def _median(channels: Array) -> Array:
    red, green, blue = channels
    median: Array = np.maximum(np.minimum(red, green), np.minimum(np.maximum(red, green), blue))
    return median
