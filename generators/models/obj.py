"""Reads Wavefront OBJ: a node for each object, a primitive for each of its materials."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from pipeline import Rule

from . import geometry, mtl, wavefront
from .geometry import Floats, Integers, Vertices
from .glb import Json, damaged
from .model import Model
from .references import Roots, locate
from .statements import Statements, read_statements

ABSENT = -1


def read(rule: Rule, roots: Roots) -> Model:
    path = rule.inputs[0]
    found = read_statements(path)
    if not found["f"]:
        raise damaged(path, "it has no faces")
    if left_out := [int(found[kind].lines[0]) for kind in ("l", "p", "curv", "surf") if found[kind]]:
        message = "lines, points and curves are left out"
        rule.warn(message, path, min(left_out), "Delete them, or export the model as glTF.")

    positions, colours = _positions_and_colours(found["v"])
    uvs, normals = found["vt"].numbers(1, defaults=(0,)), found["vn"].numbers(3)
    geometry.refuse_infinite(path, positions, uvs, normals, colours)
    corners, sizes = _corners(path, found)
    triangles, faces = geometry.triangulate(positions[corners[:, 0]], sizes)
    corners, lines = corners[triangles], found["f"].lines[faces]
    normals = _complete_normals(positions, normals, corners, faces, found["s"].in_force(lines, "off"))
    uvs = np.pad(uvs, ((0, 1), (0, 2 - uvs.shape[1])))  # the last row is that of ABSENT

    model = Model(path)
    object_names, objects = (found["o"] or found["g"]).in_force(lines, path.stem)
    material_names, materials = found["usemtl"].in_force(lines, "")
    added = _add_materials(rule, model, roots, found, [material_names[i] for i in np.unique(materials)])
    primitives: dict[str, list[Json]] = defaultdict(list)
    groups = objects * len(material_names) + materials
    order = np.argsort(groups, kind="stable")
    for group in np.split(order, np.flatnonzero(np.diff(groups[order])) + 1):
        material, textured = added[material_names[materials[group[0]]]]
        used = corners[group].reshape(-1, 3)
        firsts, indices = geometry.distinct(*used.T)
        position, uv, normal = used[firsts].T
        mapped = uvs[uv] if textured or (uv != ABSENT).any() else None
        vertices = Vertices(
            positions[position], normals[normal], mapped, None if colours is None else colours[position]
        )
        primitives[object_names[objects[group[0]]]].append(
            geometry.primitive(model, vertices, indices, material)
        )
    for name, parts in primitives.items():
        geometry.add_object(model, name, parts)
    return model


def _add_materials(
    rule: Rule, model: Model, roots: Roots, found: dict[str, Statements], names: list[str]
) -> dict[str, tuple[int, bool]]:
    """Each one's index, and whether it has textures."""
    known: dict[str, mtl.Material] = {}
    for line, text in zip(found["mtllib"].lines.tolist(), found["mtllib"].rests(), strict=True):
        for name in wavefront.libraries(text):
            known |= mtl.read_library(locate(name, model.path, roots, line), roots)
    lines = dict(zip(found["usemtl"].rests(), found["usemtl"].lines.tolist(), strict=True))
    added = {}
    for name in names:
        if known and name not in known and name not in ("", "(null)", "None"):
            rule.warn(
                f"the material '{name}' is in no MTL file, so it is plain grey", model.path, lines[name]
            )
        material = known.get(name, mtl.Material(name or "default"))
        added[name] = mtl.add_material(rule, model, material), bool(material.maps)
    return added


def _positions_and_colours(vertices: Statements) -> tuple[Floats, Floats | None]:
    """A colour is three more numbers after a position. Only some objects may have them."""
    positions, colours = np.hsplit(vertices.numbers(3, defaults=(-1, -1, -1)), [3])
    if not colours.size:
        return positions, None
    return positions, np.where(colours == -1, 1, colours / np.float32(255 if colours.max() > 2 else 1))


def _corners(path: Path, found: dict[str, Statements]) -> tuple[Integers, Integers]:
    """The position, uv and normal of every face's corners, counted from 0; and the faces' sizes."""
    faces = found["f"]
    corners, sizes = faces.corners()
    if sizes.min() < 3:
        raise damaged(path, "a face has fewer than three corners", int(faces.lines[sizes.argmin()]))
    lines = np.repeat(faces.lines, sizes)
    for column, keyword in zip(corners.T, ("v", "vt", "vn"), strict=True):
        absent = (column == 0) & (keyword != "v")
        column += np.where(column < 0, found[keyword].before(lines), -1) if column.min() < 0 else -1
        if (wrong := ((column < 0) & ~absent) | (column >= len(found[keyword]))).any():
            raise damaged(
                path, f"a face refers to a '{keyword}' that is not there", int(lines[wrong.argmax()])
            )
    return corners, sizes


def _complete_normals(
    positions: Floats,
    normals: Floats,
    corners: Integers,
    faces: Integers,
    smoothing: tuple[list[str], Integers],
) -> Floats:
    """Add normals for the corners without: shared within a smoothing group, or else within a face."""
    triangle, corner = np.nonzero(corners[..., 2] == ABSENT)
    if not len(triangle):
        return normals
    names, groups = smoothing
    smooth = np.array([name not in ("off", "0") for name in names])[groups]
    firsts, shared = geometry.distinct(
        corners[triangle, corner, 0], np.where(smooth, groups, -1 - faces)[triangle]
    )
    areas = geometry.area_vectors(positions[corners[..., 0]])[triangle]
    sums = np.stack([np.bincount(shared, axis, len(firsts)) for axis in areas.T], axis=1, dtype=float)
    corners[triangle, corner, 2] = len(normals) + shared
    return np.concatenate([normals, geometry.unit(sums)])
