"""Reads Wavefront OBJ. Its meshes are kept between builds, so editing a material does not parse them."""

import struct
from dataclasses import dataclass
from pathlib import Path

from pipeline import Rule

from . import materials, mtl
from .glb import Bytes, Json
from .maps import Maps
from .model import FLOAT, VERTICES, Model
from .references import Roots, locate
from .texture_uses import texture_slots


@dataclass(frozen=True)
class Meshes:
    document: Json
    buffers: list[Bytes | None]
    libraries: dict[str, int]  # the line that names each MTL file
    materials: dict[str, int]  # and each material, in the order in which the primitives number them


def read(rule: Rule, roots: Roots) -> Model:
    path = rule.inputs[0]
    meshes = rule.part(_parse, path)
    model = Model(path, meshes.document, meshes.buffers)
    known: dict[str, mtl.Material] = {}
    for name, line in meshes.libraries.items():
        known |= mtl.read_library(locate(name, path, roots, line), roots)
    maps = Maps(rule, model)
    for name, line in meshes.materials.items():
        if meshes.libraries and name not in known and name not in ("", "(null)", "None", "default"):
            rule.warn(f"the material '{name}' is in no MTL file, so it is plain grey", path, line)
        materials.add_material(maps, known.get(name) or mtl.Material(name or "default", path, roots))
    _complete_texture_coordinates(model)
    return model


def _parse(path: Path) -> Meshes:
    from .obj_meshes import read_meshes  # It loads numpy, which takes longer than editing a material.

    model, libraries, used = read_meshes(path)
    return Meshes(model.document, model.buffers, libraries, used)


def _complete_texture_coordinates(model: Model) -> None:
    """glTF demands them wherever the material has a texture."""
    for primitive in model.primitives():
        attributes, material = primitive["attributes"], model.document["materials"][primitive["material"]]
        if "TEXCOORD_0" not in attributes and any(texture_slots(material)):
            count = model.document["accessors"][attributes["POSITION"]]["count"]
            view = model.add_view(struct.pack("<2f", 0, 1) * count, target=VERTICES)
            accessor = {"bufferView": view, "componentType": FLOAT, "count": count, "type": "VEC2"}
            attributes["TEXCOORD_0"] = model.add("accessors", accessor)
