"""A font file, checked and opened."""

import io
import struct
import sys
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

import uharfbuzz as hb

from pipeline import AssetError
from pipeline.errors import suggest
from pipeline.formats.placeholders import refuse_placeholder

from .cmaps import is_plain, with_unicode_cmap

SIGNATURES = (b"\0\1\0\0", b"OTTO", b"true", b"ttcf")
WEB_SIGNATURES = (b"wOFF", b"wOF2")
OUTLINE_TABLES = {"glyf", "CFF ", "CFF2"}
PICTURE_TABLES = {"CBDT", "sbix", "SVG "}
MAX_TABLES = 100  # OpenType defines about fifty


class Typeface:
    def __init__(self, path: Path, axes: dict[str, float], is_fallback: bool) -> None:
        refuse_placeholder(path)
        self.path = path
        self.data = path.read_bytes()
        if self.data.startswith(WEB_SIGNATURES):
            self.data = self.through_fonttools(_unpacked, self.data)
        if not self.data.startswith(SIGNATURES):
            remedy = "Use the font's .ttf, .otf, .woff or .woff2 file."
            raise AssetError("this is not a TrueType or OpenType font", path, remedy=remedy)
        try:
            self.tables = _tables(self.data)
            if not (OUTLINE_TABLES | PICTURE_TABLES) & set(self.tables):
                remedy = "Use one that is not made of black and white bitmaps."
                raise AssetError("the font has no outlines", path, remedy=remedy)
            if "cmap" in self.tables and not is_plain(self.tables["cmap"]):
                self.data = self.through_fonttools(with_unicode_cmap, self.data, path)
                self.tables = _tables(self.data)
            self.face = hb.Face(self.data)
            self.axes = self._position(axes, is_fallback)
        except struct.error:
            raise self.damaged("it is cut short") from None
        except UnicodeDecodeError:
            raise self.damaged("the name of a table or an axis is not text") from None
        self.is_varied = bool(self.axes.keys() & axes.keys())
        self.has_outlines = bool(OUTLINE_TABLES & set(self.tables))
        self.has_colour = bool({"COLR", *PICTURE_TABLES} & set(self.tables))
        self.font = hb.Font(self.face)
        self.font.set_variations(self.axes)
        self.selectors = "".join(map(chr, self.face.variation_selectors))

    @cached_property
    def characters(self) -> str:
        codes = [code for code in self.face.unicodes if code <= sys.maxunicode]
        indices, count = map(self.font.get_nominal_glyph, codes), self.face.glyph_count
        # Some font editors map a character to one glyph past the last.
        return "".join([chr(code) for code, at in zip(codes, indices, strict=True) if at and at < count])

    def glyph(self, character: str) -> int:
        """The index of the glyph for one of `characters`."""
        return int(self.font.get_nominal_glyph(ord(character)))

    def advance(self, index: int, size: int) -> int:
        return round(float(self.font.get_glyph_h_advance(index)) * size / int(self.face.upem))

    def damaged(self, detail: object) -> AssetError:
        return AssetError(f"the font is damaged: {detail}", self.path, remedy="Export or check it out again.")

    def through_fonttools(self, convert: Callable[..., bytes], *arguments: object) -> bytes:
        try:
            return convert(*arguments)
        except (AssetError, ImportError):
            raise
        except Exception as error:  # fontTools raises every type there is on a damaged table
            raise self.damaged(repr(error)) from None

    def _position(self, axes: dict[str, float], is_fallback: bool) -> dict[str, float]:
        """A value for every axis, in the font's order. A fallback comes as near to `axes` as it can."""
        known = {axis.tag: axis for axis in self.face.axis_infos}
        if is_fallback:
            return {
                tag: min(max(axes.get(tag, axis.default_value), axis.min_value), axis.max_value)
                for tag, axis in known.items()
            }
        for tag, value in axes.items():
            if tag not in known:
                remedy = suggest(tag, known) if known else "It is not a variable font, so remove `axes`."
                raise AssetError(f"the font has no axis '{tag}'", self.path, remedy=remedy)
            if not known[tag].min_value <= value <= known[tag].max_value:
                remedy = f"Choose from {known[tag].min_value:g} to {known[tag].max_value:g}."
                raise AssetError(f"{tag} = {value:g} is outside the font's range", self.path, remedy=remedy)
        return {tag: axes.get(tag, axis.default_value) for tag, axis in known.items()}


def _unpacked(web_font: bytes) -> bytes:
    from fontTools.ttLib import woff2

    file = io.BytesIO()
    woff2.decompress(io.BytesIO(web_font), file)  # it reads the first WOFF too
    return file.getvalue()


def _tables(data: bytes) -> dict[str, bytes]:
    """FreeType and HarfBuzz quietly skip a table that ends past the file, and with it glyphs or kerning."""
    start = struct.unpack_from(">I", data, 12)[0] if data.startswith(b"ttcf") else 0
    (count,) = struct.unpack_from(">H", data, start + 4)
    tables = {}
    for index in range(min(count, MAX_TABLES)):
        tag, offset, length = struct.unpack_from(">4s4x2I", data, start + 12 + 16 * index)
        (tables[tag.decode("ascii")],) = struct.unpack_from(f"{length}s", data, offset)
    return tables
