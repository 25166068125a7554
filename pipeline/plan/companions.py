"""Pictures that a rule takes, but that a mirrored font, atlas, map or model still needs beside it."""

import posixpath
from pathlib import Path

from pipeline.errors import AssetError
from pipeline.files.names import fold
from pipeline.files.tree import digest
from pipeline.formats.images import IMAGE_SUFFIXES
from pipeline.plan.sources import Sources

PICTURES = (*IMAGE_SUFFIXES, ".hdr", ".exr", ".ktx2", ".aseprite", ".ase")


def companions(root: str, sources: Sources, mirrored: set[str], taken: set[str]) -> dict[str, str]:
    """The keys of such pictures, each with the key of a mirrored file that names it."""
    if not any(name.lower().endswith(PICTURES) for name in taken):
        return {}
    from pipeline.formats import named_files, wavefront

    naming = sorted(key for key in mirrored if key.lower().endswith(named_files.SUFFIXES))
    pictures = {
        fold(key): key
        for key in (sources.keys if naming else ())
        if key not in mirrored and sources.files[key] in taken and key.lower().endswith(PICTURES)
    }
    if not pictures:
        return {}
    code = digest(Path(named_files.__file__).read_bytes() + Path(wavefront.__file__).read_bytes())
    found: dict[str, str] = {}
    for key in naming:
        try:
            path = Path(root, sources.files[key])
            names = sources.remember(named_files.named_files, path, (), lambda: code)
        except AssetError:  # it has just gone, which mirroring will report
            continue
        for name in names:
            if picture := pictures.get(
                fold(posixpath.normpath(posixpath.join(posixpath.dirname(key), name)))
            ):
                found.setdefault(picture, key)
    return found
