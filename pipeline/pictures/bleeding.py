"""Colour under transparent pixels, so that a GPU's filter mixes no black or white into a sprite's edge."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Array = NDArray[Any]

COLOUR = 0x00FFFFFF
BAND = 1 << 18  # pixels at a time: few enough to stay in the processor's cache


def bleed(image: Image.Image, reach: int) -> None:
    """Give transparent pixels within `reach` of a visible one its colour, and make all others black."""
    rows = max(BAND // image.width, 4 * reach)
    for top in range(0, image.height, rows):
        bottom = min(top + rows, image.height)
        # With a margin beyond the reach, no step to a neighbour leaves the array or wraps into another row.
        band = image.crop((-reach - 1, top - 2 * reach - 1, image.width + reach + 1, bottom + 2 * reach + 1))
        pixels = np.frombuffer(band.tobytes(), "<u4").reshape(band.height, band.width)
        known = pixels > COLOUR
        known[: reach + 1] = known[-reach - 1 :] = False
        bled = _spread((pixels * known).ravel(), known.ravel(), band.width, reach)
        rest = bled[(2 * reach + 1) * band.width :].astype("<u4", copy=False)
        image.paste(Image.frombuffer("RGBA", (band.width, bottom - top), rest), (-reach - 1, top))


def _spread(pixels: Array, known: Array, width: int, reach: int) -> Array:
    for _ in range(reach):
        across = known.copy()
        across[1:] |= known[:-1]
        across[:-1] |= known[1:]
        near = across.copy()
        near[width:] |= across[:-width]
        near[:-width] |= across[width:]
        waiting = np.flatnonzero(near > known)
        # Copying one neighbour, and one in the same row first, compresses better than an average.
        for step in (-1, 1, -width, width, -width - 1, -width + 1, width - 1, width + 1):
            found = known[waiting + step]
            filled, waiting = waiting[found], waiting[~found]
            pixels[filled] = pixels[filled + step] & COLOUR
        known = near
    return pixels
