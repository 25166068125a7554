"""An image as an array of 4x4 tiles, in the order of a block format's blocks."""

import numpy as np
from numpy.typing import NDArray


def tiles_of(pixels: bytes, width: int) -> NDArray[np.uint8]:
    """Four-channel pixels, indexed by tile, pixel (in rows) and channel."""
    grid = np.frombuffer(pixels, np.uint8).reshape(-1, 4, width // 4, 4, 4)
    return grid.swapaxes(1, 2).reshape(-1, 16, 4)
