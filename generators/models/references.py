"""The files that a model refers to: buffers, textures, material libraries and linked scenes."""

import re
from contextlib import suppress
from pathlib import Path, PureWindowsPath

from pipeline import AssetError, Project
from pipeline.formats import wavefront
from pipeline.formats.references import beside, existing
from pipeline.graphs import reachable

from . import glb, ply_header, scene_links

Roots = tuple[Path, Path]
# A GLB holds 4 GB. The plain formats take about ten times their size in memory.
MAX_BYTES = dict.fromkeys((".gltf", ".glb", ".blend"), 4 << 30)
MAX_BYTES |= dict.fromkeys((".obj", ".mtl", ".stl", ".ply", ".fbx", ".dae"), 1 << 30)


def roots_of(root: Path, model: Path, key: str) -> Roots:
    """Where references may lead: the project, and the source or built folder, which may lie outside it."""
    return root, model.parents[key.count("/")]


def locate(name: str, referrer: Path, roots: Roots, line: int | None = None) -> Path:
    """The file that `referrer` means by `name`."""
    is_absolute = PureWindowsPath(name).anchor or re.match(r"\w+://", name)
    if is_absolute and referrer.suffix.lower() not in scene_links.SUFFIXES:
        remedy = "Copy the file into the project, and export with relative paths."
        raise AssetError(f"this refers to '{name}', which is not a relative path", referrer, line, remedy)
    refuse_outside(name, beside(referrer, name), referrer, roots, line)
    return existing(referrer, name, line)


def refuse_outside(name: str, place: Path, referrer: Path, roots: Roots, line: int | None = None) -> None:
    if not any(map(place.is_relative_to, roots)):
        remedy = "Copy the file into the project, and refer to it by a relative path."
        raise AssetError(f"this refers to '{name}', which is outside the project", referrer, line, remedy)


def refuse_huge(path: Path) -> None:
    if path.stat().st_size > (limit := MAX_BYTES[path.suffix.lower()]):
        message = f"this is larger than the limit of {limit >> 30} GB for a {path.suffix} file"
        raise AssetError(message, path, remedy="Split it, or simplify it.")


def referenced_files(project: Project, path: Path) -> list[Path]:
    """Those that can be found. The rule reports the others, and a model that cannot be read."""

    def named_by(referrer: Path) -> list[Path]:
        found = []
        if referrer.suffix.lower() in (READERS if referrer == path else (".mtl", ".blend")):
            with suppress(AssetError, MemoryError):
                for name in project.remember(names_in, referrer):
                    with suppress(AssetError):
                        found.append(locate(name, referrer, (project.root, project.source)))
        return found

    return sorted(reachable([path], named_by) - {path})


def names_in(path: Path) -> list[str]:
    refuse_huge(path)
    return READERS[path.suffix.lower()](path)


READERS = {
    ".gltf": glb.file_names,
    ".glb": glb.file_names,
    ".obj": wavefront.library_names,
    ".mtl": wavefront.texture_names,
    ".ply": ply_header.texture_names,
    **dict.fromkeys(scene_links.SUFFIXES, scene_links.linked_names),
}
