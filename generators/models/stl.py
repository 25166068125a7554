"""Reads STL, binary or text."""

import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pipeline.errors import AssetError, warn
from pipeline.formats.text import read_text

from . import geometry
from .geometry import Floats, Vertices
from .glb import damaged
from .model import Model

HEAD = 84
FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("colour", "<u2")])
SOLID = re.compile(r"(?im)^[ \t]*solid\b(.*)")

Solid = tuple[str, Floats, Floats | None]  # a name, triangles, and their colours


@np.errstate(all="ignore")
def read(path: Path) -> Model:
    solids = [solid for solid in _solids(path) if len(solid[1])]
    if not solids:
        raise AssetError("this model has no faces", path, remedy="Export it again.")
    model = Model(path)
    material = geometry.add_plain_material(model)
    for name, triangles, colours in solids:
        positions = triangles.reshape(-1, 3)
        geometry.check_numbers(path, positions)
        # Many programs leave the stored normals at zero, so the winding decides.
        normals = np.repeat(geometry.unit(geometry.area_vectors(triangles)), 3, axis=0)
        bits = (np.concatenate([positions, normals], axis=1) + np.float32(0)).view(np.int64)  # -0 becomes 0
        shades = bits[:, :0] if colours is None else np.repeat(colours * 255, 3, axis=0).astype(np.int64)
        firsts, indices = geometry.distinct(*bits.T, *shades.T)
        vertices = Vertices(
            positions[firsts], normals[firsts], colours=None if colours is None else colours[firsts // 3]
        )
        primitive = geometry.primitive(model, vertices, indices, material)
        geometry.add_object(model, name if name and len(solids) > 1 else path.stem, [primitive])
    return model


def _solids(path: Path) -> list[Solid]:
    data = path.read_bytes()
    count = int.from_bytes(data[HEAD - 4 : HEAD], "little")
    room, spare = divmod(len(data) - HEAD, FACET.itemsize)
    if re.search(rb"(?i)facet|endsolid", data[:4096].replace(b"\0", b"")) and not (count and count <= room):
        return _text_solids(path)  # A binary file may start with "solid" too, so its length tells.
    if count > room or (spare and not count):
        raise damaged(path, "it is cut short, empty or not STL")
    if count and room > count:
        message = f"its header counts {count} faces, so the {room - count} that could follow are left out"
        warn(message, path, remedy="Export it again.")
    facets = np.frombuffer(data, FACET, count or room, HEAD)  # Some programs never fill in the count.
    return [("", facets["corners"], _colours(data[: HEAD - 4], facets["colour"]))]


def _colours(header: bytes, packed: NDArray[np.uint16]) -> Floats | None:
    """Five bits each. Materialise's programs name a default in the header; VisCAM's have it all reversed."""
    levels = ((packed[:, None] >> np.array([0, 5, 10])) & 31).astype(np.float32) / np.float32(31)
    flagged = (packed >> 15 == 1)[:, None]
    if default := re.search(rb"(?s)COLOR=(...)", header):
        plain = np.frombuffer(default[1], np.uint8) / np.float32(255)
        return np.where(flagged | (not packed.any()), plain, levels)
    return np.where(flagged, levels[:, ::-1], np.float32(1)) if flagged.any() else None


def _text_solids(path: Path) -> list[Solid]:
    pieces = ["", *SOLID.split(read_text(path, "latin-1"))]
    solids: list[Solid] = []
    for name, body in zip(pieces[::2], pieces[1::2], strict=True):
        facets, ended, after = body.lower().partition("endsolid")
        corners = re.findall(r"\bvertex\s+(\S+\s+\S+\s+\S+)", facets)
        if (corners and not ended) or "endfacet" in after:
            raise damaged(path, "it is damaged or cut short")
        if len(corners) != 3 * facets.count("endfacet"):
            raise damaged(path, "a facet does not have three corners")
        try:
            numbers = np.array(" ".join(corners).split(), np.float32)
        except ValueError as error:
            raise damaged(path, error) from None
        solids.append((name.strip(), numbers.reshape(-1, 3, 3), None))
    return solids
