"""Reads Wavefront OBJ: a node for each object, a primitive for each of its materials."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipeline import AssetError, Rule

from . import geometry, mtl, wavefront
from .geometry import Floats, Integers, Vertices
from .glb import Json, damaged
from .model import Model
from .references import Roots, locate

ABSENT = -1


@dataclass
class Statements:
    """All those of one keyword. They are parsed together, which is far quicker than line by line."""

    lines: list[int] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)

    def before(self, lines: Integers) -> Integers:
        """How many there are above each of these lines."""
        return np.searchsorted(self.lines, lines)

    def in_force(self, lines: Integers, default: str) -> tuple[list[str], Integers]:
        """The distinct texts, and which of them is the last above each of these lines."""
        numbers: dict[str, int] = {}
        found = np.array([numbers.setdefault(text or default, len(numbers)) for text in ["", *self.texts]])
        return list(numbers), found[self.before(lines)]


def read(rule: Rule, roots: Roots) -> Model:
    path = rule.inputs[0]
    found: dict[str, Statements] = defaultdict(Statements)
    for line, keyword, rests in wavefront.runs(path):
        found[keyword].lines += range(line, line + len(rests))
        found[keyword].texts += map(str.strip, rests)
    if not found["f"].lines:
        raise damaged(path, "it has no faces")
    if left_out := sorted(found.keys() & {"l", "p", "curv", "surf"}):
        message = "lines, points and curves are left out"
        rule.warn(message, path, found[left_out[0]].lines[0], "Delete them, or export the model as glTF.")

    positions, uvs, normals = (
        _floats(path, found["v"], 3),
        _floats(path, found["vt"], 2),
        _floats(path, found["vn"], 3),
    )
    colours = _colours(path, found["v"])
    geometry.refuse_infinite(path, positions, uvs, normals, colours)
    corners, sizes = _corners(path, found)
    triangles, faces = geometry.triangulate(positions[corners[:, 0]], sizes)
    corners, lines = corners[triangles], np.array(found["f"].lines)[faces]
    normals = _complete_normals(positions, normals, corners, faces, found["s"].in_force(lines, "off"))
    uvs = np.concatenate([uvs, np.zeros((1, 2), np.float32)])  # the row of ABSENT

    model = Model(path)
    object_names, objects = (found["o"] if found["o"].lines else found["g"]).in_force(lines, path.stem)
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
    for line, text in zip(found["mtllib"].lines, found["mtllib"].texts, strict=True):
        for name in wavefront.libraries(text):
            known |= mtl.read_library(locate(name, model.path, roots, line), roots)
    added = {}
    for name in names:
        if known and name not in (*known, "", "(null)", "None"):
            line = found["usemtl"].lines[found["usemtl"].texts.index(name)]
            rule.warn(f"the material '{name}' is in no MTL file, so it is plain grey", model.path, line)
        material = known.get(name, mtl.Material(name or "default"))
        added[name] = mtl.add_material(rule, model, material), bool(material.maps)
    return added


def _floats(path: Path, statements: Statements, width: int) -> Floats:
    if not statements.texts:
        return np.zeros((0, width), np.float32)
    texts = statements.texts
    if width == 2 and len(texts[0].split()) == 1:  # v is optional
        texts = [f"{text} 0" for text in texts]
    return _parse(path, texts, statements.lines, f"{width} numbers", dtype=np.float32, usecols=range(width))


def _colours(path: Path, vertices: Statements) -> Floats | None:
    """Three more numbers after a position. Only some objects may have them."""
    joined = " ".join(vertices.texts)
    if joined.count(" ") + joined.count("\t") < 3 * len(vertices.texts):
        return None
    rows = [text.partition("#")[0].split()[3:6] for text in vertices.texts]
    if all(len(row) < 3 for row in rows):
        return None
    texts = [" ".join(row) if len(row) == 3 else "1 1 1" for row in rows]
    colours = _parse(path, texts, vertices.lines, "a colour", dtype=np.float32)
    return colours / np.float32(255) if colours.max() > 2 else colours


def _corners(path: Path, found: dict[str, Statements]) -> tuple[Integers, Integers]:
    """The position, uv and normal of every face's corners, counted from 0; and the faces' sizes."""
    faces = found["f"]
    texts = [text.partition("#")[0] if "#" in text else text for text in faces.texts]
    sizes = np.fromiter(map(len, map(str.split, texts)), np.int64)
    if sizes.min() < 3:
        raise damaged(path, "a face has fewer than three corners", faces.lines[sizes.argmin()])
    lines = np.repeat(faces.lines, sizes)
    joined = " ".join(texts)
    if joined.count("/") != 2 * len(lines) or "//" in joined:  # 0 stands for a missing part
        joined = "/0/0 ".join([*joined.split(), ""]).replace("//", "/0/").replace("//", "/0/")
    texts = joined.split()
    corners = _parse(
        path, texts, lines, "corners such as 1/2/3", dtype=np.int64, delimiter="/", usecols=range(3)
    )
    for column, keyword in zip(corners.T, ("v", "vt", "vn"), strict=True):
        absent = (column == 0) & (keyword != "v")
        column += np.where(column < 0, found[keyword].before(lines), -1) if column.min() < 0 else -1
        if (wrong := ((column < 0) & ~absent) | (column >= len(found[keyword].lines))).any():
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


def _parse(
    path: Path, texts: list[str], lines: list[int] | Integers, expected: str, **how: Any
) -> NDArray[Any]:
    def attempt(start: int, end: int) -> NDArray[Any] | None:
        try:
            rows = np.loadtxt(texts[start:end], ndmin=2, **how)
        except ValueError:
            return None
        return rows if len(rows) == end - start else None

    start, end = 0, len(texts)
    if (rows := attempt(start, end)) is not None:
        return rows
    while end - start > 1:
        middle = (start + end) // 2
        start, end = (start, middle) if attempt(start, middle) is None else (middle, end)
    remedy = "Export the model again; numbers need a decimal point, not a comma."
    raise AssetError(f"expected {expected}", path, int(lines[start]), remedy)
