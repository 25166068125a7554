"""Cube maps: six square faces in the order +X, -X, +Y, -Y, +Z, -Z, each as Vulkan and KTX2 lay it out.

+Y is up. Someone inside who faces +Z has +X to the right, and sees no face mirrored.
"""

import math

import numpy as np
from PIL import Image

from pipeline.pictures.floats import Array, resize

# For each face, the direction of its middle, of its columns to the right, and of its rows downwards.
AXES = np.array(
    [
        [(1, 0, 0), (0, 0, -1), (0, -1, 0)],
        [(-1, 0, 0), (0, 0, 1), (0, -1, 0)],
        [(0, 1, 0), (1, 0, 0), (0, 0, 1)],
        [(0, -1, 0), (1, 0, 0), (0, 0, -1)],
        [(0, 0, 1), (1, 0, 0), (0, -1, 0)],
        [(0, 0, -1), (-1, 0, 0), (0, -1, 0)],
    ],
    np.float32,
)
BAND = 1 << 16  # samples at a time: few enough to stay in the processor's cache


def angles(face: int, size: int, rows: slice = slice(None)) -> tuple[Array, Array]:
    """Where texels' middles lie in a panorama: from 0 to 1 rightwards, with +Z at 0.5, and downwards."""
    middle, right, down = AXES[face, :, :, None, None]
    steps = _middles(size)
    x, y, z = middle + right * steps + down * steps[rows, None]
    return np.arctan2(x, z) / (2 * math.pi) + 0.5, np.arctan2(np.sqrt(x * x + z * z), y) / math.pi


def solid_angles(size: int) -> Array:
    """How much of the sphere each texel of a face covers."""
    edges = np.linspace(-1, 1, size + 1)
    x, y = edges, edges[:, None]
    return np.diff(np.diff(np.arctan2(x * y, np.sqrt(x * x + y * y + 1)), axis=0), axis=1)


def _middles(size: int) -> Array:
    return (np.arange(size, dtype=np.float32) * 2 + 1) / size - 1


def thinned(panorama: Array, size: int) -> Array:
    """A panorama with no more pixels than faces of this size have a use for."""
    if panorama.shape[1] <= 12 * size:
        return panorama
    return resize(panorama, ((8 * size, 4 * size), Image.Resampling.HAMMING))


def face_of(panorama: Array, face: int, size: int) -> Array:
    """One face of an equirectangular panorama of floats. A texel averages all the pixels that it covers."""
    height, width = panorama.shape[:2]
    across = max(1, round(width / (math.pi * size)))  # samples, on each side of a texel
    pixels = panorama.reshape(-1, 4)
    result = np.empty((size, size, 4), np.float32)
    step = max(1, BAND // (size * across * across))
    for top in range(0, size, step):
        u, v = angles(face, size * across, slice(top * across, (top + step) * across))
        samples = np.zeros((*u.shape, 4), np.float32)
        for places, shares in corners(u * width - 0.5, v * height - 0.5, width, height):
            samples += pixels.take(places, axis=0) * shares[..., None]
        result[top : top + step] = box_sums(samples, across) / across**2
    result[..., 3] = np.round(result[..., 3], 5)  # or rounding would leave an opaque sky at 0.9999999
    return result


def corners(x: Array, y: Array, width: int, height: int) -> list[tuple[Array, Array]]:
    """The four pixels around each point, and their shares in it. Columns wrap around; rows do not."""
    left, top = np.floor(x), np.floor(y)
    right_share, lower_share = x - left, y - top
    column, row = left.astype(np.int32), top.astype(np.int32)
    columns = (column % width, 1 - right_share), ((column + 1) % width, right_share)
    rows = (
        (row.clip(0, height - 1) * width, 1 - lower_share),
        ((row + 1).clip(0, height - 1) * width, lower_share),
    )
    return [(start + place, down * across) for start, down in rows for place, across in columns]


def box_sums(rows: Array, side: int) -> Array:
    """The sum of each square of pixels."""
    sums: Array = sum(rows[y::side, x::side] for y in range(side) for x in range(side))  # type: ignore[assignment]
    return sums
