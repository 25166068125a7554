"""The bytes that a program gets for each kind of file."""

import struct
from pathlib import Path
from typing import NamedTuple

from pipeline import AssetError, Rule
from pipeline.formats import glsl, glsl_file, images
from pipeline.formats.placeholders import refuse_placeholder

from .settings import Treatment

MAX_BYTES = 1 << 30

# A GPU takes the first as it is, and the second has no size in pixels until the program draws it.
_UNDECODED_IMAGES = (".dds", ".svg")
_MODES = {1: "L", 2: "LA", 3: "RGB", 4: "RGBA"}


class Asset(NamedTuple):
    key: str
    data: bytes
    method: str
    path: Path


def is_shader(path: Path) -> bool:
    return path.suffix[1:].lower() in glsl_file.EXTENSIONS


def assets_in(path: Path, treatment: Treatment, source: Path, rule: Rule) -> list[Asset]:
    """One asset, or one for each stage of a shader."""
    if not treatment.raw and is_shader(path):
        folders = glsl.search_folders(source, treatment.include_dirs)
        stages = glsl.preprocess(path, folders, rule.depends_on, source / rule.key(path))
        parts = {stage and f"#{stage}": shader.text().encode() for stage, shader in stages.items()}
    elif not treatment.raw and images.is_image(path) and path.suffix.lower() not in _UNDECODED_IMAGES:
        parts = {"": _pixels(path, treatment)}
    else:
        parts = {"": _bytes(path)}
    return [Asset(rule.key(path) + suffix, data, treatment.method, path) for suffix, data in parts.items()]


def _bytes(path: Path) -> bytes:
    if path.stat().st_size > MAX_BYTES:
        raise AssetError(
            "a file above 1 GB is too large to embed", path, remedy="Ship it loose or in a [[pack]]."
        )
    refuse_placeholder(path, may_be_empty=True)
    return path.read_bytes()


def _pixels(path: Path, treatment: Treatment) -> bytes:
    from pipeline.pictures import pixels

    image = images.read_image(path)
    if treatment.premultiply:
        image = pixels.premultiply(image)
    mode = _MODES[treatment.channels]
    rows = image.convert(mode).tobytes("raw", mode, 0, -1 if treatment.flip else 1)
    return (
        struct.pack("<4I", *image.size, treatment.channels, treatment.flip + 2 * treatment.premultiply) + rows
    )
