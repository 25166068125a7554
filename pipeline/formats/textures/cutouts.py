"""BC1's one bit of alpha, which the encoding library never sets."""

import numpy as np
from PIL import Image

from pipeline.formats.textures.tiles import tiles_of

BLOCK = np.dtype([("ends", "<u2", 2), ("choices", "<u4")])
TRANSPARENT = 3


def cut_out(opaque: bytes, image: Image.Image, cutoff: int) -> bytes:
    """The blocks of `image`, with its pixels of an alpha below `cutoff` made transparent.

    A block whose first end is not above its second offers those two, their mean, and transparency.
    """
    blocks = np.frombuffer(opaque, BLOCK).copy()
    tiles = tiles_of(image.tobytes(), image.width)
    holed = np.flatnonzero((tiles[..., 3] < cutoff).any(axis=1))
    tiles = tiles[holed]

    ends = np.sort(blocks["ends"][holed], axis=1)
    colours = (ends[..., None] >> [11, 5, 0] & [31, 63, 31]) * [255 / 31, 255 / 63, 255 / 31]
    palette = np.concatenate([colours, colours.mean(axis=1, keepdims=True)], axis=1)
    choices = np.square(tiles[:, :, None, :3] - palette[:, None]).sum(axis=3).argmin(axis=2)
    choices[tiles[..., 3] < cutoff] = TRANSPARENT

    blocks["ends"][holed] = ends
    blocks["choices"][holed] = (choices << np.arange(0, 32, 2)).sum(axis=1)
    return blocks.tobytes()
