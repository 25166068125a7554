"""The stages of a program, by the extensions that glslang gives them."""

import re
from pathlib import Path

from pipeline.formats import glsl_file

# These feed each other, in this order. Each of the others is compiled by itself.
PIPELINE = ("vert", "tesc", "tese", "geom", "frag")
# Each stage, and its name in `[shader("...")]`.
ATTRIBUTES = {
    "vert": "vertex",
    "tesc": "hull",
    "tese": "domain",
    "geom": "geometry",
    "frag": "fragment",
    "comp": "compute",
    "task": "amplification",
    "mesh": "mesh",
    "rgen": "raygeneration",
    "rint": "intersection",
    "rahit": "anyhit",
    "rchit": "closesthit",
    "rmiss": "miss",
    "rcall": "callable",
}
ALL_STAGES = tuple(ATTRIBUTES)
# [[embed]] does not take these for shaders: a .cs file may be C#, and a .ps file PostScript.
_EXTENSIONS = glsl_file.OTHER_EXTENSIONS | {"cs": "comp", "ps": "frag", "hs": "tesc", "ds": "tese"}
_EXTENSIONS |= {"tessc": "tesc", "tesse": "tese"}
# What may end a GLSL file's name. `mesh` and `task` are too common as words of a name.
_ENDINGS = _EXTENSIONS | glsl_file.STAGES | {stage: stage for stage in (*PIPELINE, "comp")}


def name_and_stage(path: Path) -> tuple[str, str | None]:
    """`lit.vert`, `lit.vs` and `lit.vert.glsl` are ("lit", "vert"); `lit.glsl` is ("lit", None)."""
    for name in (path, Path(path.stem)):
        extension = name.suffix[1:].lower()
        if (stage := _EXTENSIONS.get(extension, extension)) in ALL_STAGES:
            return name.stem, stage
    return path.stem, None


def name_and_stage_in_words(path: Path) -> tuple[str, str | None]:
    """For a GLSL shader whose stage nothing else tells: `lit_vs.glsl` is ("lit", "vert").

    `lit/vertex.glsl` has its folder's name.
    """
    words = re.fullmatch(rf"(?:(.+?)[-_.]|)({'|'.join(_ENDINGS)})", path.stem, re.IGNORECASE)
    return (words[1] or path.parent.name, _ENDINGS[words[2].lower()]) if words else (path.stem, None)
