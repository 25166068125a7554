"""The stages of a program, by the extensions that glslang gives them."""

from pathlib import Path

from pipeline.formats import glsl_file

# These feed each other, in this order. Each of the others is compiled by itself.
PIPELINE = ("vert", "tesc", "tese", "geom", "frag")
ALL_STAGES = (*PIPELINE, "comp", "task", "mesh", "rgen", "rint", "rahit", "rchit", "rmiss", "rcall")


def name_and_stage(path: Path) -> tuple[str, str | None]:
    """`lit.vert`, `lit.vs` and `lit.vert.glsl` are ("lit", "vert"); `lit.glsl` is ("lit", None)."""
    for name in (path, Path(path.stem)):
        extension = name.suffix[1:].lower()
        if (stage := glsl_file.OTHER_EXTENSIONS.get(extension, extension)) in ALL_STAGES:
            return name.stem, stage
    return path.stem, None
