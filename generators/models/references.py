"""The files that a model refers to: buffers, textures and material libraries."""

import re
from contextlib import suppress
from pathlib import Path, PureWindowsPath

from pipeline import AssetError, Project
from pipeline.formats.references import beside, existing

from . import glb, ply_header, wavefront

Roots = tuple[Path, Path]


def roots_of(root: Path, model: Path, key: str) -> Roots:
    """Where references may lead: the project, and the source or built folder, which may lie outside it."""
    return root, model.parents[key.count("/")]


def locate(name: str, referrer: Path, roots: Roots, line: int | None = None) -> Path:
    """The file that `referrer` means by `name`."""
    if PureWindowsPath(name).anchor or re.match(r"\w+://", name):
        remedy = "Copy the file into the project, and export with relative paths."
        raise AssetError(f"this refers to '{name}', which is not a relative path", referrer, line, remedy)
    if not any(map(beside(referrer, name).is_relative_to, roots)):
        remedy = "Copy the file into the project, and export the model again."
        raise AssetError(f"this refers to '{name}', which is outside the project", referrer, line, remedy)
    return existing(referrer, name, line)


def referenced_files(project: Project, path: Path) -> list[Path]:
    """Those that can be found. The rule reports the others, and a model that cannot be read."""
    found = []
    with suppress(AssetError, MemoryError):
        for name in project.remember(names_in, path) if path.suffix.lower() in READERS else []:
            with suppress(AssetError):
                found.append(locate(name, path, (project.root, project.source)))
    if path.suffix.lower() == ".obj":
        libraries = [library for library in found if library.suffix.lower() == ".mtl"]
        found += [texture for library in libraries for texture in referenced_files(project, library)]
    return [part for part in dict.fromkeys(found) if part != path]


def names_in(path: Path) -> list[str]:
    return READERS[path.suffix.lower()](path)


READERS = {
    ".gltf": glb.file_names,
    ".glb": glb.file_names,
    ".obj": wavefront.library_names,
    ".mtl": wavefront.texture_names,
    ".ply": ply_header.texture_names,
}
