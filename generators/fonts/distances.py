"""Signed distance fields, measured on a much larger rendering.

FreeType can measure on the outline itself, but then also finds edges inside a glyph whose contours
overlap, as those of variable fonts and pixel fonts do.
"""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image

from .glyph import Glyph


def distance_field(large: Glyph, zoom: int, spread: int) -> Glyph:
    """The field of a glyph that was drawn `zoom` times as large."""
    if not large.pixels:
        return large
    width, height = large.size
    left, right = large.left // zoom - spread, math.ceil((large.left + width) / zoom) + spread
    top, bottom = math.ceil(large.top / zoom) + spread, (large.top - height) // zoom - spread
    x, y = left * zoom - large.left, large.top - top * zoom
    framed = large.image().crop((x, y, x + (right - left) * zoom, y + (top - bottom) * zoom))
    return Glyph.of(_measure(framed, zoom, spread), left, top, large.advance)


def _measure(large: Image.Image, zoom: int, spread: int) -> Image.Image:
    """A pixel for each `zoom` x `zoom` of `large`: 255 at `spread` pixels inside, 0 as far outside.

    `zoom` is odd, so that a pixel's centre is that of a large pixel. The border of `large` is empty.
    """
    inside = np.asarray(large) >= 128
    height, width = inside.shape
    centre, reach = zoom // 2, spread * zoom

    # In every row, from each sampled column: the distance to the nearest edge, negative outside.
    flat = inside.ravel()
    edges = np.concatenate([[-reach], np.flatnonzero(flat[1:] != flat[:-1]) + 0.5, [flat.size + reach]])
    samples = np.arange(height)[:, None] * width + np.arange(centre, width, zoom)
    after = np.searchsorted(edges, samples)
    sideways = np.minimum(edges[after] - samples, samples - edges[after - 1]).astype(np.float32)
    sideways[~flat[samples]] *= -1

    # From each sampled row, the nearest over the rows in reach. One of the other kind is 0 away sideways.
    rows = sliding_window_view(np.pad(sideways, ((reach, reach), (0, 0)), "edge"), 2 * reach + 1, axis=0)
    sign = np.sign(sideways[centre::zoom])
    across = np.maximum(rows[centre::zoom] * sign[..., None], 0)
    down = np.maximum(np.abs(np.arange(-reach, reach + 1, dtype=np.float32)) - 0.5, 0)
    distance = sign * np.sqrt((across * across + down * down).min(axis=2))
    return Image.fromarray(np.clip(128 + distance * (127.5 / reach), 0, 255).astype(np.uint8))
