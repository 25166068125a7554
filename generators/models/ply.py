"""Reads PLY meshes and point clouds. A property is taken out as it is used, so the rest can be named."""

import struct
from dataclasses import replace
from pathlib import Path

import numpy as np

from pipeline.errors import AssetError, warn

from . import geometry
from .geometry import Floats, Integers, Vertices
from .glb import damaged
from .maps import add_texture
from .model import Model
from .mtl import Texture
from .ply_header import read_header
from .ply_rows import Column, Columns, read_elements
from .references import Roots, locate

NORMALS = ("nx ny nz", "normal_x normal_y normal_z")
UVS = ("s t", "u v", "texture_u texture_v", "texture_s texture_t")
COLOURS = ("red green blue", "diffuse_red diffuse_green diffuse_blue", "r g b")
ALPHAS = ("alpha", "diffuse_alpha", "a", "opacity")
REMEDY = "Export the model without them, or as glTF."


@np.errstate(all="ignore")
def read(path: Path, roots: Roots) -> Model:
    header = read_header(path)
    try:
        elements = read_elements(path, header)
        if "f_dc_0" in elements.get("vertex", {}):
            raise AssetError(
                "this holds Gaussian splats, not a mesh", path, remedy="Leave it out of `files`."
            )
        vertices, indices, numbers = _mesh(path, elements)
    except (ValueError, OverflowError, struct.error) as error:
        raise damaged(path, "it is cut short" if isinstance(error, struct.error) else error) from None
    geometry.check_numbers(path, vertices.positions, vertices.normals, vertices.uvs, vertices.colours)
    textures = {} if vertices.uvs is None else dict(enumerate(header.textures))
    blended = vertices.colours is not None and bool((vertices.colours[:, 3:] < 1).any())
    model, primitives = Model(path), []
    for number, part, its_indices in _by_texture(vertices, indices, numbers):
        surface = {}
        if name := textures.pop(number, None):
            surface["baseColorTexture"] = add_texture(model, Texture(locate(name, path, roots)))
        material = geometry.add_plain_material(model, blended, **surface)
        primitives.append(geometry.primitive(model, part, its_indices, material))
    geometry.add_object(model, path.stem, primitives)

    # `flags` is MeshLab's note of what is selected.
    rest = {name: [each for each in columns if each != "flags"] for name, columns in elements.items()}
    unused = [f"{name} ({', '.join(properties)})" for name, properties in rest.items() if properties]
    unused += header.textures if vertices.uvs is None else textures.values()
    if unused:
        warn(f"these are left out: {', '.join(unused)}", path, remedy=REMEDY)
    return model


def _mesh(path: Path, elements: dict[str, Columns]) -> tuple[Vertices, Integers | None, Integers | None]:
    """The vertices; the triangles or lines, if any; and each triangle's texture, if they say."""
    vertex, face = elements.get("vertex", {}), elements.get("face", {})
    if (positions := _floats(vertex, "x y z")) is None:
        raise ValueError("it has no vertices")
    palette = _colours(elements.get("material", {}))
    vertices = Vertices(positions, _normals(vertex), _floats(vertex, *UVS), _colours(vertex, palette))
    if not (polygons := _polygons(face)):
        strips = _polygons(elements.get("tristrips", {}))
        indices = _from_strips(strips) if strips else _edges(elements.get("edge", {}))
        return vertices, None if indices is None else _checked(indices, len(positions)), None

    corners, sizes = _checked(polygons.values.astype(np.int64), len(positions)), polygons.sizes
    whole = np.flatnonzero(sizes >= 3)
    if not len(whole):
        raise ValueError("no face has three corners")
    if len(whole) < len(sizes):
        warn(f"{len(sizes) - len(whole)} faces of fewer than three corners are left out", path, remedy=REMEDY)
    kept = np.flatnonzero(np.repeat(sizes >= 3, sizes))
    triangles, owners = geometry.triangulate(positions[corners[kept]], sizes[whole])
    numbers = face.pop("texnumber").values.astype(np.int64)[whole[owners]] if "texnumber" in face else None
    own = {"normals": _normals(face), "colours": _colours(face, palette)}
    spread = {name: np.repeat(values, sizes, axis=0) for name, values in own.items() if values is not None}
    if vertices.normals is not None:  # They are the finer ones.
        spread.pop("normals", None)
    if uvs := face.pop("texcoord", None):
        if ((uvs.sizes != 2 * sizes) & (uvs.sizes != 0)).any():
            raise ValueError("a face's texture coordinates are not two for each corner")
        spread["uvs"] = np.zeros((len(corners), 2), np.float32)
        spread["uvs"][np.repeat(uvs.sizes != 0, sizes)] = uvs.values.reshape(-1, 2)
    if not spread:
        return vertices, corners[kept[triangles]], numbers
    # What belongs to a face needs vertices of that face's own.
    return replace(vertices.take(corners), **spread), kept[triangles], numbers


def _by_texture(
    vertices: Vertices, indices: Integers | None, numbers: Integers | None
) -> list[tuple[int, Vertices, Integers | None]]:
    if indices is None or numbers is None:
        return [(0, vertices, indices)]
    groups: list[tuple[int, Vertices, Integers | None]] = []
    for number in np.unique(numbers).tolist():
        rows, renumbered = np.unique(indices[numbers == number].ravel(), return_inverse=True)
        groups.append((number, vertices.take(rows), renumbered))
    return groups


def _polygons(columns: Columns) -> Column | None:
    return columns.pop("vertex_indices", None) or columns.pop("vertex_index", None)


def _from_strips(strips: Column) -> Integers:
    return geometry.from_strips(np.insert(strips.values.astype(np.int64), np.cumsum(strips.sizes), -1))


def _edges(edge: Columns) -> Integers | None:
    if not edge.keys() >= {"vertex1", "vertex2"}:
        return None
    return np.stack([edge.pop("vertex1").values, edge.pop("vertex2").values], axis=1).astype(np.int64)


def _checked(indices: Integers, count: int, kind: str = "vertex") -> Integers:
    if not indices.size or indices.min() < 0 or indices.max() >= count:
        raise ValueError(f"it refers to a {kind} that is not there")
    return indices


def _floats(columns: Columns, *spellings: str) -> Floats | None:
    for names in map(str.split, spellings):
        if all(name in columns and len(columns[name].kind) == 1 for name in names):
            return np.stack([columns.pop(name).values for name in names], axis=1).astype(np.float32)
    return None


def _normals(columns: Columns) -> Floats | None:
    """Programs that know no normals write zeros or NaN."""
    normals = _floats(columns, *NORMALS)
    return np.nan_to_num(normals) if normals is not None and np.nan_to_num(normals).any() else None


def _colours(columns: Columns, palette: Floats | None = None) -> Floats | None:
    """From 0 to 1. `palette` has the colours of the `material` element."""
    if (colours := _fractions(columns, COLOURS)) is None:
        if palette is None or "material_index" not in columns:
            return None
        return palette[
            _checked(columns.pop("material_index").values.astype(np.int64), len(palette), "material")
        ]
    alpha = _fractions(columns, ALPHAS)
    # Some scanners leave it at zero throughout.
    return colours if alpha is None or not alpha.any() else np.hstack([colours, alpha])


def _fractions(columns: Columns, spellings: tuple[str, ...]) -> Floats | None:
    """Any type may hold levels up to 255, so the largest value tells the scale."""
    kinds = {name: column.kind for name, column in columns.items()}
    if (values := _floats(columns, *spellings)) is None:
        return None
    kind = next(kind for name, kind in kinds.items() if name not in columns)
    if kind == "b":
        values %= 256
    largest = values.max()
    return values / np.float32(65535 if largest > 255 else 1 if kind in "fd" and largest <= 2 else 255)
