"""Linear light in other primaries, brought to those of BT.709 and sRGB."""

from collections.abc import Sequence

import numpy as np

from pipeline.pictures.chromaticities import BT709, XYZ
from pipeline.pictures.floats import Array

BRADFORD = np.array([[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]])


def to_bt709(rows: Array, primaries: Sequence[float]) -> Array:
    """White stays white, except from XYZ, which is absolute. Colours that BT.709 lacks go negative."""
    if np.allclose(primaries, BT709, atol=0.002):
        return rows
    theirs, ours = BRADFORD @ _to_xyz(primaries), BRADFORD @ _to_xyz(BT709)  # to the eye's three responses
    if not np.allclose(primaries, XYZ, atol=0.002):
        theirs *= (ours.sum(axis=1) / theirs.sum(axis=1))[:, None]
    matrix = np.linalg.solve(ours, theirs).astype(np.float32)
    return np.dstack([np.einsum("ij,yxj->yxi", matrix, rows[..., :3]), rows[..., 3]])


def _to_xyz(primaries: Sequence[float]) -> Array:
    x, y = np.array(primaries, float).reshape(4, 2).T
    colours = np.array([x, y, 1 - x - y])
    matrix: Array = colours[:, :3] * np.linalg.solve(colours[:, :3], colours[:, 3] / y[3])
    return matrix
