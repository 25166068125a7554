"""Polygons as glTF's triangles and accessors, for the formats that hold plain meshes."""

from dataclasses import dataclass
from pathlib import Path

import mapbox_earcut
import numpy as np
from numpy.typing import NDArray

from pipeline.errors import warn

from . import accessors
from .glb import Json, damaged
from .model import LINES, POINTS, Model

Floats = NDArray[np.float32]
Integers = NDArray[np.int64]


@dataclass(frozen=True)
class Vertices:
    positions: Floats
    normals: Floats | None = None
    uvs: Floats | None = None  # with v pointing up
    colours: Floats | None = None  # sRGB, from 0 to 1

    def take(self, rows: Integers) -> "Vertices":
        others = (self.normals, self.uvs, self.colours)
        return Vertices(self.positions[rows], *(None if each is None else each[rows] for each in others))


def check_numbers(path: Path, positions: Floats, *others: Floats | None) -> None:
    if not all(np.isfinite(array).all() for array in (positions, *others) if array is not None):
        raise damaged(path, "some of its coordinates are infinite or not numbers")
    # As in a survey's map coordinates.
    step = float(np.spacing(np.abs(positions).max(initial=0)))
    if step > 1e-3 and 0 < max(np.ptp(axis) for axis in positions.T) < 10_000 * step:
        message = f"it lies so far from the origin that glTF's 32-bit numbers round it to steps of {step:.2g}"
        warn(message, path, remedy="Move it to the origin, and export it again.")


def triangulate(points: Floats, sizes: Integers) -> tuple[Integers, Integers]:
    """Each triangle's three corners, and its polygon. `points` are the corners, polygon after polygon."""
    firsts, counts = np.cumsum(sizes) - sizes, sizes - 2
    offsets = np.cumsum(counts) - counts
    polygons = np.repeat(np.arange(len(sizes)), counts)
    second = firsts[polygons] + np.arange(len(polygons)) - offsets[polygons] + 1
    triangles = np.stack([firsts[polygons], second, second + 1], axis=1)
    if len(triangles) == len(sizes):
        return triangles, polygons

    # A fan is right unless one of its triangles faces backwards, as happens in a concave polygon.
    areas = area_vectors(points[triangles])
    facing = np.add.reduceat(areas, offsets)
    keep = np.ones(len(triangles), bool)
    for polygon in dict.fromkeys(polygons[sum((areas * facing[polygons]).T) < 0].tolist()):
        first, start = firsts[polygon], offsets[polygon]
        outline = points[first : first + sizes[polygon]]
        flat = np.delete(outline, np.abs(facing[polygon]).argmax(), axis=1).astype(float, order="C")
        ears = mapbox_earcut.triangulate_float64(flat, np.array([len(flat)], np.uint32)).reshape(-1, 3)
        if area_vectors(outline[ears]).sum(axis=0) @ facing[polygon] < 0:
            ears = ears[:, ::-1]
        triangles[start : start + len(ears)] = first + ears
        keep[start + len(ears) : start + counts[polygon]] = False
    return triangles[keep], polygons[keep]


def from_strips(indices: Integers) -> Integers:
    """-1 starts a new strip, and every second triangle of a strip is wound the other way."""
    places = np.arange(len(indices))
    odd = ((places - np.maximum.accumulate(np.where(indices < 0, places + 1, 0))) % 2 == 1)[:-2]
    triangles = np.stack([indices[:-2], indices[1:-1], indices[2:]], axis=1)
    triangles[odd] = triangles[odd][:, [1, 0, 2]]
    real: Integers = triangles[((triangles >= 0) & (triangles != np.roll(triangles, 1, axis=1))).all(axis=1)]
    return real


def area_vectors(triangles: NDArray[np.floating]) -> NDArray[np.float64]:
    first, *others = triangles.transpose(1, 2, 0)  # np.cross would copy them twice more
    (x, y, z), (u, v, w) = (np.subtract(corner, first, dtype=float, order="C") for corner in others)
    return np.stack([y * w - z * v, z * u - x * w, x * v - y * u], axis=1)


def unit(vectors: NDArray[np.floating]) -> Floats:
    """glTF allows no other length, so a zero vector points up."""
    lengths = np.sqrt(sum(np.square(vectors, dtype=float).T))
    units: Floats = (vectors / np.where(lengths > 0, lengths, 1)[:, None]).astype(np.float32)
    units[lengths == 0] = 0, 1, 0
    return units


def distinct(*columns: Integers) -> tuple[Integers, Integers]:
    """Where each distinct row first is, in that order; and for every row, which of those it is."""
    order = np.lexsort(columns)
    changes = np.any([np.diff(column[order]) != 0 for column in columns], axis=0)
    starts = np.concatenate([[True], changes])
    first = np.empty_like(order)
    first[order] = order[starts][np.cumsum(starts) - 1]
    is_first = first == np.arange(len(first))
    return np.flatnonzero(is_first), (np.cumsum(is_first) - 1)[first]


def primitive(model: Model, vertices: Vertices, indices: Integers | None, material: int) -> Json:
    """Triangles; lines if `indices` has two columns; or without `indices` points."""
    attributes = {"POSITION": accessors.add(model, vertices.positions.astype("<f4"), {"min": [], "max": []})}
    if vertices.normals is not None:
        attributes["NORMAL"] = accessors.add(model, unit(vertices.normals))
    if vertices.uvs is not None:
        attributes["TEXCOORD_0"] = accessors.add(model, (vertices.uvs * (1, -1) + (0, 1)).astype("<f4"))
    if vertices.colours is not None:
        colours = vertices.colours.clip(0, 1).astype(float)
        from pipeline.pictures.floats import to_linear  # which loads Pillow

        colours[:, :3] = to_linear(colours[:, :3])
        attributes["COLOR_0"] = accessors.add(model, colours.astype("<f4"))
    result: Json = {"attributes": attributes, "material": material}
    if indices is None:
        return result | {"mode": POINTS}
    result["indices"] = accessors.add(model, indices.ravel())
    return result | ({"mode": LINES} if indices.shape[1:] == (2,) else {})


def add_object(model: Model, name: str, primitives: list[Json]) -> None:
    mesh = model.add("meshes", {"name": name, "primitives": primitives})
    model.document["scene"] = 0
    scene = model.document.setdefault("scenes", [{"nodes": []}])[0]
    scene["nodes"].append(model.add("nodes", {"name": name, "mesh": mesh}))


def add_plain_material(model: Model, blended: bool = False, **surface: Json) -> int:
    """glTF's own default is a metal, which looks black without an environment to reflect."""
    material: Json = {"pbrMetallicRoughness": {"metallicFactor": 0, **surface}}
    return model.add("materials", material | ({"alphaMode": "BLEND"} if blended else {}))
