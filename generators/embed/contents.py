"""The bytes that a program gets for each kind of file."""

import struct
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from pipeline import AssetError, Rule
from pipeline.formats import glsl, glsl_file, images

from .settings import Treatment

MAX_BYTES = 1 << 30
MUCH_LARGER = 2
NEGLIGIBLE = 2_000_000  # bytes

# A GPU takes the first as it is, and the second has no size in pixels until the program draws it.
_UNDECODED_IMAGES = (".dds", ".svg")
_MODES = {1: "L", 2: "LA", 3: "RGB", 4: "RGBA"}


class Asset(NamedTuple):
    key: str
    data: bytes
    method: str
    path: Path


@dataclass
class Growth:
    """How much decoding adds to the images."""

    before: int = 0
    after: int = 0
    largest: tuple[int, Path] = (0, Path())

    def add(self, path: Path, size: int) -> None:
        self.before += path.stat().st_size
        self.after += size
        self.largest = max(self.largest, (size, path))

    def warn(self, rule: Rule, name: str) -> None:
        if self.after > max(MUCH_LARGER * self.before, self.before + NEGLIGIBLE):
            sizes = f"from {self.before / 1e6:,.2f} MB to {self.after / 1e6:,.1f} MB"
            message = f"as pixels, the images of '{name}' grow {sizes}; this is the largest"
            remedy = (
                "As C strings they are up to four times larger again, and slow to compile.\n"
                "Set `raw = true` and decode them in the game. Or set `warn_larger = false`."
            )
            rule.warn(message, self.largest[1], remedy=remedy)


def is_shader(path: Path) -> bool:
    return path.suffix[1:].lower() in glsl_file.EXTENSIONS


def assets_in(path: Path, treatment: Treatment, source: Path, rule: Rule, growth: Growth) -> list[Asset]:
    """One asset, or one for each stage of a shader."""
    if not treatment.raw and is_shader(path):
        folders = glsl.search_folders(source, treatment.include_dirs)
        stages = glsl.preprocess(path, folders, rule.depends_on, source / rule.key(path))
        parts = {stage and f"#{stage}": shader.text().encode() for stage, shader in stages.items()}
    elif not treatment.raw and images.is_image(path) and path.suffix.lower() not in _UNDECODED_IMAGES:
        parts = {"": rule.part(_pixels, path, treatment)}
        growth.add(path, len(parts[""]))
    else:
        parts = {"": _bytes(path)}
    return [Asset(rule.key(path) + suffix, data, treatment.method, path) for suffix, data in parts.items()]


def _bytes(path: Path) -> bytes:
    if path.stat().st_size > MAX_BYTES:
        raise AssetError(
            "a file above 1 GB is too large to embed", path, remedy="Ship it loose or in a [[pack]]."
        )
    return path.read_bytes()


def _pixels(path: Path, treatment: Treatment) -> bytes:
    from pipeline.pictures import pixels

    image = images.read_image(path, as_data=not treatment.srgb)
    if treatment.premultiply:
        image = pixels.premultiply(image)
    mode = _MODES[treatment.channels]
    rows = image.convert(mode).tobytes("raw", mode, 0, -1 if treatment.flip else 1)
    flags = treatment.flip + 2 * treatment.premultiply
    return struct.pack("<4I", *image.size, treatment.channels, flags) + rows
