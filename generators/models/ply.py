"""Reads PLY meshes and point clouds, binary or text."""

import struct
from array import array
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import geometry
from .geometry import Floats, Integers, Vertices
from .glb import damaged
from .model import Model
from .mtl import Texture, add_texture
from .ply_header import Element, Header, read_header
from .references import Roots, locate


@dataclass(frozen=True)
class Column:
    values: NDArray[Any]  # those of all rows, one after the other
    sizes: Integers  # how many each row has
    kind: str


Columns = dict[str, Column]


def read(path: Path, roots: Roots) -> Model:
    header = read_header(path)
    if len(header.textures) > 1:
        raise damaged(path, "it has several textures, which needs OBJ or glTF")
    try:
        elements = _read_elements(header, path.read_bytes()[header.size :])
        vertices, indices = _mesh(elements.get("vertex", {}), elements.get("face", {}))
    except (ValueError, OverflowError, struct.error) as error:
        raise damaged(path, "it is cut short" if isinstance(error, struct.error) else error) from None
    geometry.refuse_infinite(path, vertices.positions, vertices.normals, vertices.uvs, vertices.colours)
    model = Model(path)
    surface = {}
    if header.textures and vertices.uvs is not None:
        surface["baseColorTexture"] = add_texture(model, Texture(locate(header.textures[0], path, roots)))
    material = geometry.add_plain_material(model, **surface)
    geometry.add_object(model, path.stem, [geometry.primitive(model, vertices, indices, material)])
    return model


def _mesh(vertex: Columns, face: Columns) -> tuple[Vertices, Integers | None]:
    positions, normals = _floats(vertex, "x y z"), _floats(vertex, "nx ny nz")
    uvs, colours = _floats(vertex, "s t", "u v", "texture_u texture_v"), _colours(vertex)
    if positions is None:
        raise ValueError("it has no vertices")
    polygons = face.get("vertex_indices") or face.get("vertex_index")
    if not polygons:
        return Vertices(positions, normals, uvs, colours), None
    if polygons.sizes.min() < 3 or not ((polygons.values >= 0) & (polygons.values < len(positions))).all():
        raise ValueError("a face has fewer than three corners, or one that is not there")
    corners = polygons.values.astype(np.int64)
    triangles, _ = geometry.triangulate(positions[corners], polygons.sizes)
    face_colours = _colours(face)
    if "texcoord" not in face and face_colours is None:
        return Vertices(positions, normals, uvs, colours), corners[triangles]

    # What belongs to a face needs vertices of that face's own.
    normals, uvs, colours = (
        None if values is None else values[corners] for values in (normals, uvs, colours)
    )
    if "texcoord" in face:
        uvs = face["texcoord"].values.astype(np.float32).reshape(len(corners), 2)
    if face_colours is not None:
        colours = np.repeat(face_colours, polygons.sizes, axis=0)
    return Vertices(positions[corners], normals, uvs, colours), triangles


def _floats(columns: Columns, *spellings: str) -> Floats | None:
    for names in map(str.split, spellings):
        if all(name in columns and len(columns[name].kind) == 1 for name in names):
            return np.stack([columns[name].values for name in names], axis=1).astype(np.float32)
    return None


def _colours(columns: Columns) -> Floats | None:
    colours = _floats(columns, "red green blue alpha", "red green blue")
    return (
        None if colours is None else colours / np.float32({"B": 255, "H": 65535}.get(columns["red"].kind, 1))
    )


def _read_elements(header: Header, body: bytes) -> dict[str, Columns]:
    """Text is read as if it were binary, with every number a double."""
    if not header.byte_order:
        body = array("d", map(float, body.split())).tobytes()
    elements, at = {}, 0
    for element in header.elements:
        if element.count and element.properties:
            codes = [kind if header.byte_order else "d" * len(kind) for kind in element.properties.values()]
            elements[element.name], at = _read_element(element, codes, header.byte_order or "=", body, at)
    return elements


def _read_element(
    element: Element, codes: list[str], order: str, body: bytes, at: int
) -> tuple[Columns, int]:
    # Nearly always every row is shaped like the first, and numpy reads them all at once.
    first, end = _read_rows(1, codes, order, body, at)
    sizes = [len(values) for values, _ in first]
    fields: list[Any] = []
    for index, (code, size) in enumerate(zip(codes, sizes, strict=True)):
        fields += [
            (f"size{index}", order + code[0], (len(code) - 1,)),
            (f"values{index}", order + code[-1], (size,)),
        ]
    rows = np.frombuffer(body, fields, min(element.count, (len(body) - at) // (end - at)), at)
    found: list[tuple[Any, Any]]
    if len(rows) == element.count and all((rows[f"size{i}"] == size).all() for i, size in enumerate(sizes)):
        found = [(rows[f"values{i}"].ravel(), np.full(len(rows), size)) for i, size in enumerate(sizes)]
        end = at + rows.nbytes
    else:
        found, end = _read_rows(element.count, codes, order, body, at)
    named = zip(element.properties.items(), found, strict=True)
    return {name: Column(np.asarray(v), np.asarray(s), kind) for (name, kind), (v, s) in named}, end


def _read_rows(
    count: int, codes: list[str], order: str, body: bytes, at: int
) -> tuple[list[tuple[Any, Any]], int]:
    """Each property's values and sizes, and where the rows end."""
    if count > len(body) - at:
        raise ValueError("it is cut short")
    found = [(array("d"), array("q")) for _ in codes]
    for _ in range(count):
        for code, (values, sizes) in zip(codes, found, strict=True):
            size = 1
            if len(code) == 2:
                size = int(struct.unpack_from(order + code[0], body, at)[0])
                at += struct.calcsize(code[0])
            values.extend(struct.unpack_from(f"{order}{size}{code[-1]}", body, at))
            sizes.append(size)
            at += size * struct.calcsize(code[-1])
    return found, at
