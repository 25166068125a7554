"""A border around a drawn glyph. It is grown from the pixels, so it fits hinted and colour glyphs alike."""

import math

import numpy as np
from PIL import Image

from .glyph import Glyph


def outlined(glyph: Glyph, width: float, colour: str, smooth: bool) -> Glyph:
    """The glyph, white unless it has colours, over its border. Without `smooth`, corners are square."""
    reach = math.ceil(width)
    coverage = np.asarray(glyph.coverage(), np.float32)
    rows, columns = coverage.shape
    ink = np.where(coverage > 0, coverage, -np.inf)
    grown = np.zeros((rows + 2 * reach, columns + 2 * reach), np.float32)
    for y in range(2 * reach + 1):
        for x in range(2 * reach + 1):
            # Coverage says where in a pixel the edge lies, and the border ends `width` beyond that.
            spare = width - math.hypot(x - reach, y - reach) if smooth else 0
            if spare > -1:
                window = grown[y : y + rows, x : x + columns]
                np.maximum(window, ink + 255 * spare, out=window)

    image = Image.new("RGBA", grown.shape[::-1], colour)
    image.putalpha(Image.fromarray(grown.clip(0, 255).astype(np.uint8)))
    face = glyph.image()
    if face.mode == "L":
        face = Image.new("RGBA", glyph.size, "white")
        face.putalpha(glyph.image())
    image.alpha_composite(face, (reach, reach))
    framed = Glyph.of_ink(image, glyph.left - reach, glyph.top + reach, glyph.advance)
    return framed._replace(has_colour=glyph.has_colour)
