"""The bytes that a program gets for each kind of file."""

import os
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec
import xxhash

from pipeline import AssetError, Rule
from pipeline.formats import glsl, glsl_file, images

from .settings import Treatment

MAX_BYTES = 1 << 30

# A GPU takes the first as it is, and the second has no size in pixels until the program draws it.
_UNDECODED_IMAGES = (".dds", ".svg")
_MODES = {1: "L", 2: "LA", 3: "RGB", 4: "RGBA"}


class Source(NamedTuple):
    key: str
    path: Path
    treatment: Treatment


class Asset(NamedTuple):
    """All that is known of it but its bytes."""

    key: str
    size: int
    digest: str
    method: str
    origin: str  # the key of its file
    decoded_from: int  # the size of an image's file


def is_shader(path: Path) -> bool:
    return path.suffix[1:].lower() in glsl_file.EXTENSIONS


def read(rule: Rule, sources: list[Source], folder: str) -> Iterator[tuple[Asset, bytes]]:
    """An asset for each source, or for each stage of a shader. `folder` is the project's source folder."""
    for source in sources:
        decoded_from = source.path.stat().st_size if _is_decoded(source) else 0
        for key, data in _data_of(rule, source, folder).items():
            digest = xxhash.xxh3_128_hexdigest(data)
            yield Asset(key, len(data), digest, source.treatment.method, source.key, decoded_from), data


def _data_of(rule: Rule, source: Source, folder: str) -> dict[str, bytes]:
    """By the key of each asset that the source gives."""
    key, path, treatment = source
    if treatment.raw or not is_shader(path):
        return {key: rule.part(_pixels, path, treatment) if _is_decoded(source) else _bytes(path)}
    root = Path(os.path.abspath(folder))
    stages = glsl.preprocess(
        path, glsl.search_folders(root, treatment.include_dirs), rule.depends_on, root / key
    )
    return {key + (stage and f"#{stage}"): shader.text().encode() for stage, shader in stages.items()}


def _is_decoded(source: Source) -> bool:
    path = source.path
    return not source.treatment.raw and images.is_image(path) and path.suffix.lower() not in _UNDECODED_IMAGES


class Piece(msgspec.Struct, dict=True):
    """The sources of one C file, as the argument of a part. They are read once, and only if need be."""

    sources: list[Source]
    folder: str

    def contents(self, rule: Rule) -> dict[Asset, bytes]:
        if not hasattr(self, "_contents"):
            self._contents = dict(read(rule, self.sources, self.folder))
        return self._contents

    def data(self, rule: Rule, asset: Asset) -> bytes:
        if asset not in self.contents(rule):
            raise AssetError(f"{asset.origin} changed while it was being embedded", remedy="Build again.")
        return self._contents[asset]


def described(rule: Rule, piece: Piece) -> list[Asset]:
    """As a part, this spares reading files that have not changed."""
    return list(piece.contents(rule))


def _bytes(path: Path) -> bytes:
    with open(path, "rb", buffering=0) as file:
        if os.fstat(file.fileno()).st_size > MAX_BYTES:
            remedy = "Ship it loose or in a [[pack]]."
            raise AssetError("a file above 1 GB is too large to embed", path, remedy=remedy)
        return file.read()


def _pixels(path: Path, treatment: Treatment) -> bytes:
    from pipeline.pictures import pixels

    image = images.read_image(path, as_data=not treatment.srgb)
    if treatment.premultiply:
        image = pixels.premultiply(image)
    mode = _MODES[treatment.channels]
    rows = image.convert(mode).tobytes("raw", mode, 0, -1 if treatment.flip else 1)
    flags = treatment.flip + 2 * treatment.premultiply
    return struct.pack("<4I", *image.size, treatment.channels, flags) + rows
