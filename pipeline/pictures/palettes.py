"""A picture of few colours as indices into a list of them."""

import sys
from typing import NamedTuple, cast

from PIL import Image

WORTH_NUMPY = 1 << 18  # pixels: below this, importing it takes longer than a dictionary does


class Indexed(NamedTuple):
    indices: Image.Image  # of mode L
    colours: list[bytes]  # RGBA, the most transparent first, which keeps a PNG's list of alphas short


def exactly_indexed(image: Image.Image, most: int) -> Indexed | None:
    """An RGBA image with not a pixel changed, or None if it has more than `most` colours."""
    counted = cast("list[tuple[int, tuple[int, ...]]] | None", image.getcolors(most))
    if counted is None:
        return None
    colours = sorted((bytes(colour) for _, colour in counted), key=lambda colour: colour[::-1])
    if image.width * image.height < WORTH_NUMPY:
        places = {int.from_bytes(colour, sys.byteorder): place for place, colour in enumerate(colours)}
        indices = bytes(map(places.__getitem__, memoryview(image.tobytes()).cast("I")))
    else:
        import numpy as np

        known, pixels = np.frombuffer(b"".join(colours), "<u4"), np.frombuffer(image.tobytes(), "<u4")
        indices = np.searchsorted(known, pixels).astype(np.uint8).tobytes()
    return Indexed(Image.frombytes("L", image.size, indices), colours)
