"""Telling images apart by their first bytes, with no image library."""

import re
from pathlib import Path

from .glb import Bytes

PICTURES = {"png": rb"\x89PNG", "jpeg": rb"\xff\xd8", "webp": rb"RIFF....WEBP"}
# Formats that are embedded as they are: how each starts, and the extension that allows it.
OPAQUE = {"ktx2": rb"\xabKTX 20", "vnd-ms.dds": rb"DDS ", "avif": rb"....ftypavi"}
EXTENSIONS = {"ktx2": "KHR_texture_basisu", "avif": "EXT_texture_avif"}


# A PNG, JPEG or WebP goes by its bytes, so that it is checked once however many models have a copy. Other
# formats go by their file, which an SVG needs to find what it refers to.
Source = Path | bytes


def kind_of(data: Bytes, kinds: dict[str, bytes]) -> str | None:
    return next((kind for kind, start in kinds.items() if re.match(start, data, re.DOTALL)), None)


def content_of(source: Source) -> Source:
    if isinstance(source, Path) and kind_of(data := source.read_bytes(), PICTURES):
        return data
    return source
