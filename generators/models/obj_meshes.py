"""An OBJ file's meshes: a node for each object, a primitive for each of its materials."""

import re
from collections import defaultdict
from pathlib import Path

import numpy as np

from pipeline import AssetError
from pipeline.errors import warn
from pipeline.formats import wavefront

from . import geometry
from .geometry import Floats, Integers, Vertices
from .glb import Json, damaged
from .model import Model
from .obj_endings import check_whole
from .statements import Statements, read_statements

ABSENT = -1
SHAPES = {"l": "lines", "p": "points", "curv": "curves", "surf": "free-form surfaces"}


@np.errstate(all="ignore")
def read_meshes(path: Path) -> tuple[Model, dict[str, int], dict[str, int]]:
    """The model without materials; and the lines that name its MTL files and the materials in use."""
    text = wavefront.read_lines(path)
    found = read_statements(path, text)
    if not found["f"]:
        remedy = "Export it again with faces. For points or lines, use PLY or glTF."
        raise AssetError("this model has no faces", path, remedy=remedy)
    _warn_of_others(found[""])

    positions, colours = _positions_and_colours(found["v"], found["#MRGB"])
    uvs, normals = found["vt"].numbers(1, defaults=(0,)), found["vn"].numbers(3)
    # Old exporters write NaN or zeros for the normals and texture coordinates of faces with no area.
    uvs, normals = (np.where(np.isfinite(values), values, np.float32(0)) for values in (uvs, normals))
    geometry.check_numbers(path, positions, colours)
    corners, sizes = _corners(path, found)
    check_whole(path, text, found, corners, sizes)
    triangles, faces = geometry.triangulate(positions[corners[:, 0]], sizes)
    corners, lines = corners[triangles], found["f"].lines[faces]
    normals = _complete_normals(positions, normals, corners, faces, found["s"].in_force(lines, "off"))
    uvs = np.pad(uvs, ((0, 1), (0, 2 - uvs.shape[1])))  # the last row is that of ABSENT

    model = Model(path)
    object_names, objects = (found["o"] or found["g"]).in_force(lines, path.stem)
    material_names, materials = found["usemtl"].in_force(lines, "")
    in_use = np.flatnonzero(np.bincount(materials)).tolist()
    numbers = {material: number for number, material in enumerate(in_use)}
    primitives: dict[str, list[Json]] = defaultdict(list)
    groups = objects * len(material_names) + materials
    order = np.argsort(groups, kind="stable")
    for group in np.split(order, np.flatnonzero(np.diff(groups[order])) + 1):
        used = corners[group].reshape(-1, 3)
        firsts, indices = geometry.distinct(*used.T)
        position, uv, normal = used[firsts].T
        mapped = uvs[uv] if (uv != ABSENT).any() else None
        vertices = Vertices(
            positions[position], normals[normal], mapped, None if colours is None else colours[position]
        )
        primitives[object_names[objects[group[0]]]].append(
            geometry.primitive(model, vertices, indices, numbers[materials[group[0]]])
        )
    for name, parts in primitives.items():
        geometry.add_object(model, name, parts)
    libraries = {name: line for line, rest in found["mtllib"].items() for name in wavefront.libraries(rest)}
    named = {name: line for line, name in found["usemtl"].items()}
    return model, libraries, {material_names[each]: named.get(material_names[each], 0) for each in in_use}


def _warn_of_others(others: Statements) -> None:
    keywords = dict.fromkeys(
        word[:20].decode(errors="replace") for word in re.findall(rb"(?m)^\S+", others.text)
    )
    if names := [f"{SHAPES.get(keyword, 'statements')} '{keyword}'" for keyword in list(keywords)[:10]]:
        remedy = "Delete them, or export the model as glTF."
        warn(f"these are left out: {', '.join(names)}", others.path, int(others.lines[0]), remedy)


def _positions_and_colours(vertices: Statements, painted: Statements) -> tuple[Floats, Floats | None]:
    """A colour is three more numbers after a position, which only some objects may have.

    ZBrush writes colours in comments instead: a mask, red, green and blue for each vertex, in hexadecimal.
    """
    positions, colours = np.hsplit(vertices.numbers(3, defaults=(-1, -1, -1)), [3])
    if painted:
        digits = "".join(painted.rests())
        if len(digits) == 8 * len(positions) and re.fullmatch("[0-9a-fA-F]*", digits):
            levels = np.frombuffer(bytes.fromhex(digits), np.uint8).reshape(-1, 4)
            return positions, levels[:, 1:].astype(np.float32) / np.float32(255)
        warn("the colours in '#MRGB' are not one for each vertex, so they are left out", painted.path)
    if not colours.size:
        return positions, None
    return positions, np.where(colours >= 0, colours / np.float32(255 if np.nanmax(colours) > 2 else 1), 1)


def _corners(path: Path, found: dict[str, Statements]) -> tuple[Integers, Integers]:
    """The position, uv and normal of every face's corners, counted from 0; and the faces' sizes."""
    faces = found["f"]
    corners, sizes = faces.corners()
    if sizes.min() < 3:
        raise damaged(path, "a face has fewer than three corners", int(faces.lines[sizes.argmin()]))
    lines = np.repeat(faces.lines, sizes)
    for column, keyword in zip(corners.T, ("v", "vt", "vn"), strict=True):
        if keyword != "v" and not found[keyword] and column.any():
            column[:] = 0
            if keyword == "vt":
                warn("its faces refer to texture coordinates, but it has none", path, int(faces.lines[0]))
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
    usable = np.append(sum(np.abs(normals).T) > 0, False)  # the last is that of ABSENT
    triangle, corner = np.nonzero(~usable[corners[..., 2]])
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
