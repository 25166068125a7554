"""Kerning as a list of pairs, found by having HarfBuzz lay out each pair."""

import unicodedata
from collections import defaultdict

import uharfbuzz as hb

from .font import Font

KERNING_TABLES = {"GPOS", "kern", "kerx"}
SUBSTITUTIONS = {"GSUB", "morx", "mort"}
APART = "\uffff"  # no font has it, so it keeps one pair from the next
UNKERNED_SCRIPTS = {"Hani", "Hang"}  # set on a grid, and too many to try every pair

Pair = tuple[int, int, float]  # two code points, and how much further apart they are set, in ems


def kerning_pairs(source: Font, scripts: dict[str, list[str]]) -> list[Pair]:
    """`scripts` comes from `by_script`."""
    typeface = source.typeface
    if not KERNING_TABLES & set(typeface.tables):
        return []
    # A bitmap font has one glyph a character, so ligatures and alternates must not take their place.
    tables = {tag: data for tag, data in typeface.tables.items() if tag not in SUBSTITUTIONS}
    font = hb.Font(hb.Face.create_for_tables(lambda face, tag, _: tables.get(tag, b""), None))
    font.set_variations(typeface.axes)

    amounts: dict[tuple[str, str], int] = {}
    for script, members in scripts.items():
        alone = {c: _shaped(font, c, script) for c in members}
        simple = [c for c in members if len(alone[c]) == 1]
        offsets = [alone[c][0].x_offset for c in simple]
        for first in simple:
            placed = _shaped(font, first + (APART + first).join(simple) + APART, script)
            if len(placed) != 3 * len(simple):  # it joins or splits, which a bitmap font cannot do
                continue
            advance = alone[first][0].x_advance
            for second, offset, left, right in zip(simple, offsets, placed[::3], placed[1::3], strict=True):
                if amount := left.x_advance - advance + right.x_offset - offset:
                    amounts.setdefault((first, second), amount)
    em = typeface.face.upem
    return [(ord(first), ord(second), amount / em) for (first, second), amount in amounts.items()]


def by_script(characters: str) -> dict[str, list[str]]:
    """The characters that can meet in a line of each script: its own, and digits and punctuation."""
    scripts: dict[str, list[str]] = defaultdict(list, Latn=[])
    common: list[str] = []
    for character in characters:
        buffer = hb.Buffer()
        buffer.add_str(character)
        buffer.guess_segment_properties()
        is_mark = unicodedata.category(character).startswith(("M", "C"))
        if is_mark or buffer.direction != "ltr" or buffer.script in UNKERNED_SCRIPTS:
            continue
        script = "Kana" if buffer.script == "Hira" else buffer.script
        (scripts[script] if script else common).append(character)
    return {script: own + common for script, own in scripts.items()}


def _shaped(font: hb.Font, text: str, script: str) -> list[hb.GlyphPosition]:
    buffer = hb.Buffer()
    buffer.add_str(text)
    buffer.direction, buffer.script, buffer.language = "ltr", script, "und"  # not the machine's locale
    hb.shape(font, buffer)
    positions: list[hb.GlyphPosition] = buffer.glyph_positions
    return positions
