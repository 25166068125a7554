"""A bitmap font's files. Glyphs are drawn in small parts, so that a new character costs few others."""

from freetype import FT_Exception

from pipeline import AssetError, Rule
from pipeline.errors import warn
from pipeline.sprites.batches import map_parts

from .bmfont import Line, describe, page_name
from .characters import listed, warn_of_blanks
from .drawing import Pen, draw_glyphs
from .font import Font
from .glyph import Glyph
from .kerning import Pair, by_script, kerning_pairs
from .pages import make_pages
from .settings import Fonts

MAX_SIDE = 16384  # of a square that would hold all of one size's characters


def bitmap_files(
    rule: Rule, shares: list[tuple[Font, str]], names: list[str], table: Fonts
) -> dict[str, bytes]:
    """By file name. `shares` has each font's characters, and `names` a name for each size."""
    count, largest = sum(len(characters) for _, characters in shares), table.each_size[-1]
    if count * largest**2 > MAX_SIDE**2:
        problem = f"{count} characters at size {largest} need more than {MAX_SIDE}x{MAX_SIDE} pixels"
        raise AssetError(
            problem, shares[0][0].path, remedy="Choose fewer characters, or sdf at a smaller size."
        )

    pens = [(Pen(font, table.for_drawing()), characters) for font, characters in shares]
    kerning: list[Pair] = []
    for font, characters in shares:
        if table.kerning and characters:
            kerning += rule.part(kerning_pairs, font, by_script(characters))
    kerning.sort()

    files: dict[str, bytes] = {}
    for size, name in zip(table.each_size, names, strict=True):
        glyphs: dict[str, Glyph] = {}
        for pen, characters in pens:
            glyphs |= _draw(rule, pen, characters, size)
        glyphs = dict(sorted(glyphs.items()))
        pages = make_pages(rule, glyphs, table)
        files |= {page_name(name, number): content for number, content in enumerate(pages.files)}
        first = pens[0][0].rasteriser
        description = describe(
            name, Line(size, *first.line(size), first.smooth), glyphs, pages, kerning, table
        )
        for each in table.each_format:
            files[f"{name}.{each}"] = description.as_xml() if each == "xml" else description.as_text()
    return files


def _draw(rule: Rule, pen: Pen, characters: str, size: int) -> dict[str, Glyph]:
    if pen.font.is_fallback and not characters:
        return {}
    typeface = pen.font.typeface
    try:
        grid = pen.rasteriser.grid
        glyphs = map_parts(rule.part, draw_glyphs, {c: typeface.glyph(c) for c in characters}, pen, size)
    except FT_Exception as error:
        raise typeface.damaged(str(error).removeprefix("FT_Exception:").strip(" ()")) from None

    if grid and size % grid:
        problem = f"this pixel font is drawn at size {grid}, so at {size} its strokes are uneven"
        warn(
            problem,
            typeface.path,
            remedy=f"Choose sizes such as {grid} and {2 * grid}, or set antialias = true.",
        )
    warn_of_blanks((character for character, glyph in glyphs.items() if not glyph.pixels), typeface.path)
    if pen.table.field_type and (coloured := [c for c, glyph in glyphs.items() if glyph.has_colour]):
        remedy = "Make a plain bitmap font of them, or set colour = false."
        warn(f"a distance field has no colour for {listed(coloured)}", typeface.path, remedy=remedy)
    return glyphs
