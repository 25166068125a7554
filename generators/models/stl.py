"""Reads STL, binary or text."""

import re
from pathlib import Path

import numpy as np

from pipeline.formats.text import read_text

from . import geometry
from .geometry import Floats, Vertices
from .glb import damaged
from .model import Model

HEAD = 84
FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])


def read(path: Path) -> Model:
    triangles = _triangles(path)
    if not len(triangles):
        raise damaged(path, "it has no faces")
    geometry.refuse_infinite(path, triangles)
    # Many programs leave the stored normals at zero, so the winding decides.
    normals = np.repeat(geometry.unit(geometry.area_vectors(triangles)), 3, axis=0)
    positions = triangles.reshape(-1, 3)
    bits = (np.concatenate([positions, normals], axis=1) + np.float32(0)).view(np.int64)  # -0 becomes 0
    firsts, indices = geometry.distinct(*bits.T)
    model = Model(path)
    vertices, material = Vertices(positions[firsts], normals[firsts]), geometry.add_plain_material(model)
    geometry.add_object(model, path.stem, [geometry.primitive(model, vertices, indices, material)])
    return model


def _triangles(path: Path) -> Floats:
    data = path.read_bytes()
    count = int.from_bytes(data[HEAD - 4 : HEAD], "little")
    # A binary file may start with "solid" too, so its length tells.
    if count and len(data) >= HEAD + count * FACET.itemsize and data[HEAD - 1] < ord("\t"):
        return np.frombuffer(data, FACET, count, HEAD)["corners"]
    if b"facet" not in data[:4096].replace(b"\0", b"").lower():
        raise damaged(path, "it is cut short, empty or not STL")
    text = read_text(path).lower()
    corners = re.findall(r"\bvertex\s+(\S+\s+\S+\s+\S+)", text)
    if len(corners) != 3 * text.count("endfacet") or text.rfind("endsolid") < text.rfind("endfacet"):
        raise damaged(path, "it is damaged or cut short")
    try:
        return np.array(" ".join(corners).split(), np.float32).reshape(-1, 3, 3)
    except ValueError as error:
        raise damaged(path, error) from None
