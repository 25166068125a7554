"""Whether an OBJ file is whole. The format has no length and no end marker, so there are only signs."""

import re
from pathlib import Path

import numpy as np

from pipeline.errors import AssetError, warn

from .geometry import Integers
from .glb import damaged
from .statements import Statements

NAMES = {"v": "vertices", "vt": "texture coordinates", "vn": "normals"}
STATED_FACES = re.compile(r"(?i)\n#[ \t]*(?:faces[ \t]*:[ \t]*(\d{1,12})|.*?\b(\d{1,12}) faces)[ \t]*\n")
FEW = 4  # A file that is written by hand often has as many to spare.


def check_whole(
    path: Path, text: str, found: dict[str, Statements], corners: Integers, sizes: Integers
) -> None:
    """`text` is from `wavefront.read_lines`, so it ends with one line break more than the file does."""
    last_line = text[text.rfind("\n", 0, -1) + 1 : -1]
    if "\0" * 16 in last_line:
        raise damaged(path, "it is cut short, and filled up with zeros")
    ends_in_a_statement = last_line.startswith(("f", "v"))
    last_face = corners[-sizes[-1] :] >= 0
    if last_line.startswith("f") and (last_face[:-1].all(axis=0) & ~last_face[-1]).any():
        raise damaged(path, "it is cut short in the middle of a face", int(found["f"].lines[-1]))
    sign = _missing_faces(text, len(sizes)) or _unused(found, corners, ends_in_a_statement)
    if not sign and last_line.strip() and text.startswith("\n# Blender"):
        # An editor may have dropped the last line break, so a closed surface is taken as whole.
        is_whole = last_line.startswith("f") and _is_closed(corners[:, 0], sizes)
        sign = "" if is_whole or last_line.startswith("#") else "Blender ends every line"
    if not sign:
        return
    if ends_in_a_statement:
        remedy = "Export or copy it again. If it is whole, add a line break at its end."
        raise AssetError(f"this seems cut short: its last line has no end, and {sign}", path, remedy=remedy)
    warn(f"this may be cut short: {sign}", path, remedy="Export it again, without loose vertices.")


def _missing_faces(text: str, count: int) -> str:
    """MeshLab and others state the number in a comment at the top."""
    stated = STATED_FACES.search(text, 0, 2000)
    expected = int(stated[1] or stated[2]) if stated else 0
    return f"it has {count} of the {expected} faces that its comment states" if count < expected else ""


def _is_closed(positions: Integers, sizes: Integers) -> bool:
    """Whether each edge has an even number of faces, which a missing face or a cut number would spoil."""
    following, ends = np.roll(positions, -1), np.cumsum(sizes)
    following[ends - 1] = positions[ends - sizes]
    edges = np.sort(np.minimum(positions, following) << 32 | np.maximum(positions, following))
    return np.array_equal(edges[::2], edges[1::2])


def _unused(found: dict[str, Statements], corners: Integers, cut_in_a_line: bool) -> str:
    """Faces follow the vertices that they use, so a cut leaves unused ones in the last run of vertices."""
    if found[""]:  # Lines and curves may use them.
        return ""
    faces, vertices = found["f"], found["v"]
    run_starts = faces.lines[: faces.before(vertices.lines[-1:])[0]].max(initial=0)
    for column, (keyword, name) in zip(corners.T, NAMES.items(), strict=True):
        if column.max() < 0:
            continue
        used = np.zeros(len(found[keyword]) + 1, bool)  # The last place is for the corners that have none.
        used[column] = True
        unused = ~used[:-1] & (found[keyword].lines > run_starts)
        # Exporters leave unused normals and texture coordinates here and there, but not at the very end.
        if unused.sum() > (FEW if cut_in_a_line else 0) and (keyword == "v" or unused[-1]):
            return f"no face uses {unused.sum()} of its {name}"
    return ""
