"""An image as an array of 4x4 tiles, in the order of a block format's blocks."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def tiles_of(pixels: bytes, width: int) -> Array:
    """Four-channel pixels, indexed by tile, pixel (in rows) and channel."""
    grid = np.frombuffer(pixels, np.uint8).reshape(-1, 4, width // 4, 4, 4)
    return grid.swapaxes(1, 2).reshape(-1, 16, 4)


def least(blocks: Sequence[Array], errors: Sequence[Array]) -> Array:
    """For each tile, the 64-bit block of the try with the least error."""
    return np.asarray(np.choose(np.argmin(errors, axis=0), blocks), np.uint64)
