"""Polygons as glTF's triangles and accessors, for the formats that hold plain meshes."""

from dataclasses import dataclass
from pathlib import Path

import mapbox_earcut
import numpy as np
from numpy.typing import NDArray

from .glb import Json, damaged
from .model import Model

Floats = NDArray[np.float32]
Integers = NDArray[np.int64]
VERTICES, INDICES = 34962, 34963
COMPONENT_TYPES = {"<u2": 5123, "<u4": 5125, "<f4": 5126}
POINTS = 0


@dataclass(frozen=True)
class Vertices:
    positions: Floats
    normals: Floats | None = None
    uvs: Floats | None = None  # with v pointing up
    colours: Floats | None = None  # sRGB, from 0 to 1


def refuse_infinite(path: Path, *arrays: Floats | None) -> None:
    if not all(np.isfinite(array).all() for array in arrays if array is not None):
        raise damaged(path, "some of its coordinates are infinite or not numbers")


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
    for polygon in np.unique(polygons[sum((areas * facing[polygons]).T) < 0]):
        first, start = firsts[polygon], offsets[polygon]
        outline = points[first : first + sizes[polygon]]
        flat = np.delete(outline, np.abs(facing[polygon]).argmax(), axis=1).astype(float, order="C")
        ears = mapbox_earcut.triangulate_float64(flat, np.array([len(flat)], np.uint32)).reshape(-1, 3)
        if area_vectors(outline[ears]).sum(axis=0) @ facing[polygon] < 0:
            ears = ears[:, ::-1]
        triangles[start : start + len(ears)] = first + ears
        keep[start + len(ears) : start + counts[polygon]] = False
    return triangles[keep], polygons[keep]


def area_vectors(triangles: Floats) -> NDArray[np.float64]:
    first, second, third = triangles.astype(float).transpose(1, 0, 2)
    return np.cross(second - first, third - first)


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


def primitive(model: Model, vertices: Vertices, indices: Integers | None, material: int | None) -> Json:
    """Triangles, or without `indices` points."""
    positions = vertices.positions
    bounds = {
        "min": [float(axis.min()) for axis in positions.T],
        "max": [float(axis.max()) for axis in positions.T],
    }
    attributes = {"POSITION": _accessor(model, positions, "<f4", bounds)}
    if vertices.normals is not None:
        attributes["NORMAL"] = _accessor(model, unit(vertices.normals), "<f4", {})
    if vertices.uvs is not None:
        attributes["TEXCOORD_0"] = _accessor(model, vertices.uvs * (1, -1) + (0, 1), "<f4", {})
    if vertices.colours is not None:
        colours = vertices.colours.clip(0, 1).astype(float)
        rgb = colours[:, :3]
        colours[:, :3] = np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
        attributes["COLOR_0"] = _accessor(model, colours, "<f4", {})
    result: Json = {"attributes": attributes}
    if indices is None:
        result["mode"] = POINTS
    else:  # 65535 would restart the strip
        result["indices"] = _accessor(model, indices.ravel(), "<u2" if len(positions) < 65536 else "<u4", {})
    if material is not None:
        result["material"] = material
    return result


def add_object(model: Model, name: str, primitives: list[Json]) -> None:
    mesh = model.add("meshes", {"name": name, "primitives": primitives})
    model.document["scene"] = 0
    scene = model.document.setdefault("scenes", [{"nodes": []}])[0]
    scene["nodes"].append(model.add("nodes", {"name": name, "mesh": mesh}))


def add_plain_material(model: Model, **surface: Json) -> int:
    """glTF's own default is a metal, which looks black without an environment to reflect."""
    return model.add("materials", {"pbrMetallicRoughness": {"metallicFactor": 0, **surface}})


def _accessor(model: Model, values: NDArray[np.number], dtype: str, extra: Json) -> int:
    scalar = values.ndim == 1
    accessor = {
        "bufferView": model.add_view(values.astype(dtype).tobytes(), target=INDICES if scalar else VERTICES),
        "componentType": COMPONENT_TYPES[dtype],
        "count": len(values),
        "type": "SCALAR" if scalar else f"VEC{values.shape[1]}",
    }
    return model.add("accessors", accessor | extra)
