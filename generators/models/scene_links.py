"""The files that a .blend, FBX or Collada file names, found without starting Blender.

Planning needs them, to keep them from being shipped loose. Blender itself tells the rule what it really
read, so a name that is missed here is still a dependency.
"""

import mmap
import os
import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from typing import Any
from urllib.parse import unquote

from pipeline.formats.images import IMAGE_SUFFIXES
from pipeline.formats.placeholders import refuse_placeholder

SUFFIXES = (".blend", ".fbx", ".dae")
LINKED = (*IMAGE_SUFFIXES, ".blend")
BLEND_PATH = re.compile(rb"(?<=\0)(?:/|[A-Za-z]:\\)[^\0]{4,1023}")
FBX_PATH = re.compile(rb'RelativeFilename(?:S(?s:.{2})\0\0|: *")([^\0"]{1,1023}?\.\w{3,4})(?![\w./\\ -])')
COLLADA_PATH = re.compile(rb"<init_from>\s*(?:<ref>)?(?:file://)?([^<]{1,1023})<")


def linked_names(path: Path) -> list[str]:
    refuse_placeholder(path)
    if path.suffix.lower() == ".blend":
        return _in_blend(path)
    is_fbx = path.suffix.lower() == ".fbx"
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        names = [
            name.decode(errors="replace") for name in (FBX_PATH if is_fbx else COLLADA_PATH).findall(data)
        ]
    if is_fbx:  # Where a path leads nowhere, Blender looks beside the model.
        names += [PureWindowsPath(name).name for name in names]
    else:
        import html

        names = [unquote(html.unescape(name.strip())) for name in names]
    return [name for name in names if name.lower().endswith(LINKED)]


def _in_blend(path: Path) -> list[str]:
    import gzip

    from pipeline.formats.zstandard import zstd

    with path.open("rb") as file:
        opener: Any = {b"\x1f\x8b": gzip.open, b"\x28\xb5": zstd.open}.get(file.read(2), open)
    names = []
    with suppress(OSError, EOFError, struct.error, zstd.ZstdError), opener(path, "rb") as file:
        for block in _images_and_libraries(file):
            found = (name.decode(errors="replace") for name in BLEND_PATH.findall(block))
            names += [name.removeprefix("//") for name in found if name.lower().endswith(LINKED)][:1]
    return names


def _images_and_libraries(file: Any) -> Iterator[bytes]:
    """A .blend file is a row of blocks, each with a code and a length in its head."""
    start = file.read(12)
    if start.startswith(b"BLENDER17"):  # from Blender 5.0 on
        file.read(5)
        head = struct.Struct("<4s12xQ8x")
    else:
        head = struct.Struct("<4sI12x" if start[7:8] == b"_" else "<4sI16x")
    while start.startswith(b"BLENDER"):
        code, size = head.unpack(file.read(head.size))
        if code == b"ENDB" or size >> 40:
            return
        if code in (b"IM\0\0", b"LI\0\0"):
            yield file.read(size)
        else:
            file.seek(size, os.SEEK_CUR)
