"""Colour under transparent pixels, so that a GPU's filter mixes no black or white into a sprite's edge."""

import numpy as np
from PIL import Image

COLOUR = 0x00FFFFFF


def bleed(image: Image.Image, reach: int) -> Image.Image:
    """Transparent pixels within `reach` of a visible one take its colour; all others become black."""
    # A frame of one pixel, which is never filled, lets flat indices step to neighbours without wrapping.
    framed = image.crop((-1, -1, image.width + 1, image.height + 1))
    width, pixels = framed.width, np.frombuffer(framed.tobytes(), "<u4")
    known = pixels > COLOUR
    pixels = pixels * known
    inside = np.zeros((framed.height, width), bool)
    inside[1:-1, 1:-1] = True
    for _ in range(reach):
        across = known.copy()
        across[1:] |= known[:-1]
        across[:-1] |= known[1:]
        near = across.copy()
        near[width:] |= across[:-width]
        near[:-width] |= across[width:]
        ring = waiting = np.flatnonzero((near > known) & inside.ravel())
        if not len(ring):
            break
        # Copying one neighbour, and one in the same row first, compresses better than an average.
        for step in (-1, 1, -width, width, -width - 1, -width + 1, width - 1, width + 1):
            found = known[waiting + step]
            filled, waiting = waiting[found], waiting[~found]
            pixels[filled] = pixels[filled + step] & COLOUR
        known[ring] = True
    return Image.frombuffer("RGBA", image.size, np.ascontiguousarray(pixels.reshape(-1, width)[1:-1, 1:-1]))
