"""A font file with only the chosen characters."""

import io

import uharfbuzz as hb

from pipeline.errors import warn

from .characters import warn_of_blanks
from .editing import opened, saved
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
        plan = hb.SubsetPlan(typeface.face, request)
        face = plan.execute()
    except (RuntimeError, MemoryError):
        raise typeface.damaged("its tables cannot be subset") from None

    for tag, (feature, others) in LOST.items():
        if tag in typeface.tables and not others & set(typeface.tables):
            warn(f"a subset leaves out the font's {feature}", typeface.path, remedy="Ship the whole font.")
    font = hb.Font(face)
    glyphs = {c: font.get_nominal_glyph(ord(c)) for c in characters if c not in typeface.selectors}
    warn_of_blanks((c for c, index in glyphs.items() if not index or _is_blank(font, index)), typeface.path)

    data: bytes = face.blob.data
    if "kern" in typeface.tables and "kern" not in _features(typeface.face):
        indices = {str(old): str(new) for old, new in plan.old_to_new_glyph_mapping.items()}
        data = typeface.through_fonttools(_with_old_kerning, data, typeface, indices)
    return typeface.through_fonttools(_as_woff2, data) if table.format == "woff2" else data


def _is_blank(font: hb.Font, index: int) -> bool:
    extents = font.get_glyph_extents(index)
    return not ((extents and extents.width) or font.face.get_glyph_color_layers(index))


def _features(face: hb.Face) -> set[str]:
    scripts = range(len(face.get_table_script_tags("GPOS")))
    return {tag for script in scripts for tag in face.get_language_feature_tags("GPOS", script)}


def _with_old_kerning(data: bytes, typeface: Typeface, indices: dict[str, str]) -> bytes:
    """HarfBuzz drops the `kern` table, which is all the kerning that many older fonts have."""
    kern = opened(typeface.data)["kern"]
    lists = [each for each in kern.kernTables if each.format == 0]
    if len(lists) < len(kern.kernTables):
        warn(
            "a subset leaves out the font's kerning by classes", typeface.path, remedy="Ship the whole font."
        )
    for each in lists:
        pairs = each.kernTable.items()
        each.kernTable = {
            (indices[a], indices[b]): by for (a, b), by in pairs if a in indices and b in indices
        }
    kern.kernTables = [each for each in lists if each.kernTable]
    if not kern.kernTables:
        return data
    font = opened(data)
    font["kern"] = kern
    return saved(font)


def _as_woff2(data: bytes) -> bytes:
    from fontTools.ttLib import woff2

    file = io.BytesIO()
    woff2.compress(io.BytesIO(data), file)
    return file.getvalue()
