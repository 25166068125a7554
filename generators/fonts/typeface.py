"""A font file, checked and opened."""

import struct
import sys
from pathlib import Path

import uharfbuzz as hb

from pipeline import AssetError
from pipeline.errors import suggest
from pipeline.formats.placeholders import refuse_placeholder

SIGNATURES = (b"\0\1\0\0", b"OTTO", b"true", b"ttcf")
OUTLINE_TABLES = {"glyf", "CFF ", "CFF2"}
MAX_TABLES = 100  # OpenType defines about fifty


class Typeface:
    def __init__(self, path: Path, axes: dict[str, float]) -> None:
        refuse_placeholder(path)
        self.path = path
        self.data = path.read_bytes()
        if not self.data.startswith(SIGNATURES):
            remedy = "Use the font's .ttf or .otf file; WOFF is only written, not read."
            raise AssetError("this is not a TrueType or OpenType font", path, remedy=remedy)
        self.face = hb.Face(self.data)
        try:
            self.tables = _tables(self.data)
            self.axes = self._position(axes)
        except struct.error:
            raise self.damaged("it is cut short") from None
        except UnicodeDecodeError:
            raise self.damaged("the name of a table or an axis is not text") from None
        if not OUTLINE_TABLES & set(self.tables):
            raise AssetError("the font has no outlines", path, remedy="Use one that is not made of bitmaps.")
        self.characters = [chr(code) for code in sorted(self.face.unicodes) if code <= sys.maxunicode]
        self._font = hb.Font(self.face)

    def glyph(self, character: str) -> int:
        """The index of the character's glyph, or 0 if the font has none."""
        index = self._font.get_nominal_glyph(ord(character)) or 0
        return index if index < self.face.glyph_count else 0  # some font editors write one too many

    def damaged(self, detail: object) -> AssetError:
        return AssetError(f"the font is damaged: {detail}", self.path, remedy="Export or check it out again.")

    def _position(self, axes: dict[str, float]) -> dict[str, float]:
        """A value for every axis, in the font's order."""
        known = {axis.tag: axis for axis in self.face.axis_infos}
        for tag, value in axes.items():
            if tag not in known:
                remedy = suggest(tag, known) if known else "It is not a variable font, so remove `axes`."
                raise AssetError(f"the font has no axis '{tag}'", self.path, remedy=remedy)
            if not known[tag].min_value <= value <= known[tag].max_value:
                remedy = f"Choose from {known[tag].min_value:g} to {known[tag].max_value:g}."
                raise AssetError(f"{tag} = {value:g} is outside the font's range", self.path, remedy=remedy)
        return {tag: axes.get(tag, axis.default_value) for tag, axis in known.items()}


def _tables(data: bytes) -> dict[str, bytes]:
    """FreeType and HarfBuzz quietly skip a table that ends past the file, and with it glyphs or kerning."""
    start = struct.unpack_from(">I", data, 12)[0] if data.startswith(b"ttcf") else 0
    (count,) = struct.unpack_from(">H", data, start + 4)
    tables = {}
    for index in range(min(count, MAX_TABLES)):
        tag, offset, length = struct.unpack_from(">4s4x2I", data, start + 12 + 16 * index)
        (tables[tag.decode("ascii")],) = struct.unpack_from(f"{length}s", data, offset)
    return tables
