"""Tangents as MikkTSpace defines them, which is the space that glTF's normal maps are baked in."""

import numpy as np
from numpy.typing import NDArray

from .geometry import Floats, Integers, distinct

Doubles = NDArray[np.float64]
TINY = float(np.finfo(np.float32).tiny)


def corner_tangents(positions: Doubles, normals: Doubles, uvs: Doubles, triangles: Integers) -> Floats:
    """x, y, z and the bitangent's sign, for each corner of each triangle. v points down, as in glTF."""
    corners = triangles.ravel()
    alike = np.hstack([positions, normals, uvs]).astype(np.float32) + np.float32(0)  # -0 becomes 0
    welded = distinct(*alike.view(np.int64).T)[1][corners]
    points, mapped, normal = positions[triangles], uvs[triangles] * (1, -1), _unit(normals)[corners]

    # The direction in which u grows on each triangle, and whether the texture is mirrored there.
    edges, steps = points[:, 1:] - points[:, :1], mapped[:, 1:] - mapped[:, :1]
    areas = steps[:, 0, 0] * steps[:, 1, 1] - steps[:, 0, 1] * steps[:, 1, 0]
    along = steps[:, 1, 1:] * edges[:, 0] - steps[:, 0, 1:] * edges[:, 1]
    signs = np.where(areas > 0, 1, -1).repeat(3)
    pinched = (points == np.roll(points, 1, axis=1)).all(axis=2).any(axis=1)
    sound = ((np.abs(areas) > TINY) & along.any(axis=1) & ~pinched).repeat(3)

    # Each corner adds that direction, in the plane of its normal and weighed by its angle, to its fan.
    to_next, to_last = ((np.roll(points, step, axis=1) - points).reshape(-1, 3) for step in (-1, 1))
    angles = np.arccos(_dot(_across(to_next, normal), _across(to_last, normal)).clip(-1, 1))
    shares = _across(along.repeat(3, axis=0), normal) * (signs * angles * sound)[:, None]
    fans = _fans(welded, signs, sound)
    sums = np.stack([np.bincount(fans, axis, len(fans)) for axis in shares.T], axis=1, dtype=float)

    # A triangle with no area in space or in the texture borrows from a sound one at the same vertex.
    lenders = np.full(welded.max() + 1, -1)
    lenders[welded[sound][::-1]] = np.flatnonzero(sound)[::-1]
    owners = np.where(sound | (lenders[welded] < 0), np.arange(len(fans)), lenders[welded])
    tangents = _unit(sums[fans[owners]])
    lacking = ~tangents.any(axis=1)  # glTF demands unit length, so any direction across the normal will do.
    tangents[lacking] = _across(np.eye(3)[np.abs(normal[lacking]).argmin(axis=1)], normal[lacking])
    return np.column_stack([tangents, signs[owners]]).astype(np.float32)


def _fans(welded: Integers, signs: Integers, sound: NDArray[np.bool_]) -> Integers:
    """For each corner, the first of those that edges join to it round its vertex, mirrored as it is."""
    labels = np.arange(len(welded))
    starts = np.flatnonzero(sound)
    ends = starts - starts % 3 + (starts + 1) % 3
    low, high = np.minimum(welded[starts], welded[ends]), np.maximum(welded[starts], welded[ends])
    order = np.lexsort((low, high, signs[starts]))
    one, other = order[:-1], order[1:]
    # Neighbours run along their common edge in opposite directions.
    joined = (welded[starts[one]] == welded[ends[other]]) & (welded[ends[one]] == welded[starts[other]])
    joined &= signs[starts[one]] == signs[starts[other]]
    one, other = one[joined], other[joined]
    pairs = np.array([np.concatenate([starts[one], ends[one]]), np.concatenate([ends[other], starts[other]])])
    while (apart := labels[pairs[0]] != labels[pairs[1]]).any():
        pairs = pairs[:, apart]
        np.minimum.at(labels, labels[pairs].max(axis=0), labels[pairs].min(axis=0))
        while ((shorter := labels[labels]) != labels).any():
            labels = shorter
    return labels


def _across(vectors: Doubles, normals: Doubles) -> Doubles:
    """Their directions in the planes that the normals stand on."""
    return _unit(vectors - normals * _dot(vectors, normals)[:, None])


def _dot(first: Doubles, second: Doubles) -> Doubles:
    products: Doubles = first[:, 0] * second[:, 0] + first[:, 1] * second[:, 1] + first[:, 2] * second[:, 2]
    return products


def _unit(vectors: Doubles) -> Doubles:
    """A zero vector stays zero."""
    lengths = np.sqrt(_dot(vectors, vectors))
    units: Doubles = vectors / np.where(lengths > 0, lengths, 1)[:, None]
    return units
