"""Linear light in other primaries, brought to those of BT.709 and sRGB."""

from collections.abc import Sequence

import numpy as np

from pipeline.pictures.floats import Array

# The chromaticities x and y of red, green, blue and white.
BT709 = (0.64, 0.33, 0.3, 0.6, 0.15, 0.06, 0.3127, 0.329)
XYZ = (1, 0, 0, 1, 0, 0, 1 / 3, 1 / 3)
BRADFORD = np.array([[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]])


def to_bt709(rows: Array, primaries: Sequence[float]) -> Array:
    """White stays white. Colours that BT.709 lacks get a negative channel."""
    if np.allclose(primaries, BT709, atol=0.002):
        return rows
    matrix = np.linalg.solve(_to_cones(BT709), _to_cones(primaries)).astype(np.float32)
    return np.dstack([np.einsum("ij,yxj->yxi", matrix, rows[..., :3]), rows[..., 3]])


def _to_cones(primaries: Sequence[float]) -> Array:
    """The matrix from RGB to the eye's three responses, as shares of those to white."""
    x, y = np.array(primaries, float).reshape(4, 2).T
    cones = BRADFORD @ np.array([x, y, 1 - x - y])
    relative = cones[:, :3] / cones[:, 3:]
    matrix: Array = relative * np.linalg.solve(relative, np.ones(3))
    return matrix
