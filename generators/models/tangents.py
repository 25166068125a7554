"""Gives tangents to the meshes that have a normal map and lack them. All else in the model stays."""

from collections import Counter

import numpy as np

from pipeline.errors import warn

from . import accessors, geometry
from .geometry import Integers
from .glb import Json, damaged
from .model import FAN, STRIP, TRIANGLES, Model
from .tangent_space import corner_tangents
from .texture_uses import texture_slots

DRACO = "KHR_draco_mesh_compression"


def add_tangents(model: Model) -> bool:
    """Returns whether any mesh changed."""
    wanting = [(each, name) for each in model.primitives() if (name := _mapped_by(model, each))]
    users = Counter(index for each in model.primitives() for index in _accessors_of(each))
    for primitive, coordinates in wanting:
        try:
            if DRACO in primitive.get("extensions", {}) or any(
                accessors.is_compressed(model, index) for index in _accessors_of(primitive)
            ):
                warn("a compressed mesh cannot get tangents", model.path, remedy="Export it uncompressed.")
            elif len(triangles := _triangles(model, primitive)):
                _add(model, primitive, coordinates, triangles, users)
        except (LookupError, TypeError, ValueError) as error:
            raise damaged(model.path, f"a mesh's data does not fit together ({error})") from None
    return bool(wanting)


def _mapped_by(model: Model, primitive: Json) -> str | None:
    """The texture coordinates of its normal map, if it needs tangents."""
    attributes = primitive["attributes"]
    if "material" not in primitive or "TANGENT" in attributes or "POSITION" not in attributes:
        return None
    for slot, info in texture_slots(model.document["materials"][primitive["material"]]):
        transform = info.get("extensions", {}).get("KHR_texture_transform", {})
        name = f"TEXCOORD_{transform.get('texCoord', info.get('texCoord', 0))}"
        if "normal" in slot.lower() and name in attributes:
            return name
    return None


def _accessors_of(primitive: Json) -> list[int]:
    holders = (primitive["attributes"], *primitive.get("targets", []))
    indices = [primitive["indices"]] if "indices" in primitive else []
    return [index for holder in holders for index in holder.values()] + indices


def _triangles(model: Model, primitive: Json) -> Integers:
    if "indices" in primitive:
        corners = accessors.read(model, primitive["indices"])[:, 0].astype(np.int64)
    else:
        corners = np.arange(model.document["accessors"][primitive["attributes"]["POSITION"]]["count"])
    mode = primitive.get("mode", TRIANGLES)
    if mode == STRIP:
        return geometry.from_strips(corners)
    if mode == FAN:
        return np.stack([np.full_like(corners[2:], corners[0]), corners[1:-1], corners[2:]], axis=1)
    return corners[: len(corners) // 3 * 3 if mode == TRIANGLES else 0].reshape(-1, 3)


def _add(model: Model, primitive: Json, coordinates: str, triangles: Integers, users: Counter[int]) -> None:
    attributes, corners = primitive["attributes"], triangles.ravel()
    positions, uvs = (accessors.read_floats(model, attributes[name]) for name in ("POSITION", coordinates))
    if "NORMAL" in attributes:
        made = {}
        tangents = corner_tangents(
            positions, accessors.read_floats(model, attributes["NORMAL"]), uvs, triangles
        )
    else:  # Loaders would make flat normals, and ignore tangents that come without any.
        made = {"NORMAL": geometry.unit(geometry.area_vectors(positions[triangles])).repeat(3, axis=0)}
        apart = np.arange(len(corners)).reshape(-1, 3)
        tangents = corner_tangents(positions[corners], made["NORMAL"].astype(float), uvs[corners], apart)
    made["TANGENT"] = tangents

    # A vertex whose corners disagree, as on a mirror's seam, becomes several.
    firsts, indices = geometry.distinct(corners, *np.hstack(list(made.values())).view(np.int32).T)
    rows = corners[firsts]
    if len(rows) == len(positions) and np.bincount(rows).max() == 1:
        firsts = firsts[np.argsort(rows)]
    else:
        for holder in (attributes, *primitive.get("targets", [])):
            for name, index in holder.items():
                new = accessors.add(
                    model, accessors.read(model, index)[rows], model.document["accessors"][index]
                )
                holder[name] = _in_place_of(model, index, new, users)
        new = accessors.add(model, indices)
        primitive["indices"] = _in_place_of(model, primitive.get("indices"), new, users)
        primitive.pop("mode", None)
    attributes |= {name: accessors.add(model, values[firsts]) for name, values in made.items()}


def _in_place_of(model: Model, old: int | None, new: int, users: Counter[int]) -> int:
    """The accessor that was just added takes the old one's place, unless something else still uses that."""
    if old is None:
        return new
    users[old] -= 1
    if users[old]:
        return new
    model.document["accessors"][old] = model.document["accessors"].pop()
    return old
