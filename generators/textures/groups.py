"""Which files make one texture, by the endings of their names."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from .settings import Textures

FACES = ("px", "nx", "py", "ny", "pz", "nz")
FACE_NAMES = (
    FACES,
    ("posx", "negx", "posy", "negy", "posz", "negz"),
    ("pos_x", "neg_x", "pos_y", "neg_y", "pos_z", "neg_z"),
    ("right", "left", "top", "bottom", "front", "back"),
    ("right", "left", "up", "down", "front", "back"),
)
FACE_OF = {name: face for names in FACE_NAMES for name, face in zip(names, FACES, strict=True)}
SEPARATORS = "_-. "


@dataclass
class Group:
    name: str  # the output's key, without its suffix and its extension
    paths: list[Path] = field(default_factory=list)
    roles: list[str] = field(default_factory=list)  # each file's face, number or ending; "" for a whole one


def groups(table: Textures, files: dict[Path, str]) -> list[Group]:
    """`files` gives each path's key. A file that is part of nothing is a group of its own."""
    found: dict[object, Group] = {}
    for path, key in files.items():
        whole = key.removesuffix(path.suffix)
        start, role = _split(table, whole)
        group = found.setdefault(start if role else path, Group(_tidied(start, table) if role else whole))
        group.paths.append(path)
        group.roles.append(role)
    for group in found.values():
        # "waterfront.hdr" is no face, and "noise3.dds" no slice.
        is_container = group.paths[0].suffix.lower() in (".ktx2", ".dds")
        if len(group.paths) == 1 and (table.type == "cube" or (is_container and not table.channels)):
            group.name, group.roles = files[group.paths[0]].removesuffix(group.paths[0].suffix), [""]
    return list(found.values())


def _split(table: Textures, name: str) -> tuple[str, str]:
    """A name without its ending, and the role that the ending gives the file."""
    roles = {ending: ending for ending in table.endings()} or (FACE_OF if table.type == "cube" else {})
    for ending in sorted(roles, key=len, reverse=True):
        if name[-len(ending) :].lower() == ending:
            return name[: -len(ending)], roles[ending]
    if table.type in ("array", "3d") and not table.layers and (number := re.search(r"[0-9]+$", name)):
        return name[: number.start()], str(int(number[0]))
    return name, ""


def _tidied(start: str, table: Textures) -> str:
    """Files that are named by their endings alone take their folder's name."""
    return start.rstrip(SEPARATORS).removesuffix("/") or table.type or "texture"
