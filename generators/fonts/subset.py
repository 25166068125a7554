"""A font file with only the chosen characters."""

import io

import uharfbuzz as hb

from pipeline.errors import warn

from .characters import warn_of_blanks
from .settings import Fonts
from .typeface import Typeface

LICENCE_NAMES = (13, 14)  # most free fonts require that their licence travels with them
# What HarfBuzz cannot subset, with the tables that do the same job where a font has both.
LOST = {
    "SVG ": ("colour glyphs in SVG", {"COLR", "CBDT", "sbix"}),
    "morx": ("ligatures and joining in Apple's format", {"GSUB"}),
    "kerx": ("kerning in Apple's format", {"GPOS"}),
    "Silf": ("layout rules in Graphite", {"GSUB"}),
}


def subset(typeface: Typeface, characters: str, table: Fonts) -> bytes:
    request = hb.SubsetInput()
    request.unicode_set.update({ord(character) for character in characters})
    request.name_id_set.update(set(LICENCE_NAMES))
    request.flags |= hb.SubsetFlags.NOTDEF_OUTLINE
    if typeface.is_varied:
        for tag, value in typeface.axes.items():
            request.pin_axis_location(typeface.face, tag, value)
    try:
        face = hb.subset(typeface.face, request)
    except RuntimeError:
        raise typeface.damaged("its tables cannot be subset") from None

    for tag, (feature, others) in LOST.items():
        if tag in typeface.tables and not others & set(typeface.tables):
            warn(f"a subset leaves out the font's {feature}", typeface.path, remedy="Ship the whole font.")
    font = hb.Font(face)
    glyphs = {c: font.get_nominal_glyph(ord(c)) for c in characters if c not in typeface.selectors}
    warn_of_blanks((c for c, index in glyphs.items() if not index or _is_blank(font, index)), typeface.path)

    data: bytes = face.blob.data
    return typeface.through_fonttools(_as_woff2, data) if table.format == "woff2" else data


def _is_blank(font: hb.Font, index: int) -> bool:
    extents = font.get_glyph_extents(index)
    return not ((extents and extents.width) or font.face.get_glyph_color_layers(index))


def _as_woff2(data: bytes) -> bytes:
    from fontTools.ttLib import woff2

    file = io.BytesIO()
    woff2.compress(io.BytesIO(data), file)
    return file.getvalue()
