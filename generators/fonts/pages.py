"""One size of a font, packed onto pages."""

from dataclasses import dataclass
from pathlib import Path

from PIL import Image, ImageColor

from pipeline import AssetError, Rule
from pipeline.formats.textures import Encoding
from pipeline.sprites.rectangles import Packing, Place, largest_side, pack_rectangles

from .glyph import Glyph
from .rows import pack_in_rows, suit_rows
from .settings import Fonts
from .shelves import pack_on_shelves

NOWHERE = Place(0, 0, 0, rotated=False)

Placed = tuple[str, tuple[int, int], bytes, tuple[int, int]]  # a glyph's mode, size, pixels and corner


@dataclass(frozen=True)
class Pages:
    size: tuple[int, int]  # the format states one for all
    files: list[bytes]
    places: dict[str, Place]  # by character


def make_pages(rule: Rule, glyphs: dict[str, Glyph], table: Fonts) -> Pages:
    inked = [glyph for glyph in dict.fromkeys(glyphs.values()) if glyph.pixels]  # some characters share one
    packing = _pack(inked, table)
    places = dict(zip(inked, packing.places, strict=True))

    width, height = map(max, zip((1, 1), *packing.pages, strict=True))
    by_page: list[list[Placed]] = [[] for _ in range(max(1, len(packing.pages)))]
    for glyph, place in places.items():
        by_page[place.page].append((glyph.mode, glyph.size, glyph.pixels, (place.x, place.y)))
    files = [rule.part(_page_file, rule, (width, height), each, table.for_drawing()) for each in by_page]
    return Pages((width, height), files, {c: places.get(glyph, NOWHERE) for c, glyph in glyphs.items()})


def _pack(glyphs: list[Glyph], table: Fonts) -> Packing:
    if suit_rows(glyphs, table):
        return pack_in_rows(glyphs, table)
    sizes, powers = [glyph.size for glyph in glyphs], table.power_of_two
    # A few percent more area could double a power of two, or add a page.
    if not powers and (packing := pack_on_shelves(sizes, table.max_size, table.padding)):
        return packing
    return pack_rectangles(sizes, table.max_size, padding=table.padding, power_of_two=powers)


def _page_file(rule: Rule, size: tuple[int, int], places: list[Placed], table: Fonts) -> bytes:
    return Encoding("png").encode(_compose(size, places, table), rule=rule)


def _compose(size: tuple[int, int], places: list[Placed], table: Fonts) -> Image.Image:
    """A GPU blends a glyph's edge with the clear pixels beside it, so those have the edge's colour."""
    plain = Image.new("RGB" if table.msdf else "L", size)
    others = []
    for mode, extent, pixels, corner in places:
        image = Image.frombuffer(mode, extent, pixels)
        if mode == "RGBA":
            others.append((image, corner))
        else:
            plain.paste(image, corner)
    if table.msdf:
        return plain.convert("RGBA")
    page = Image.new("RGBA", size, ImageColor.getrgb(table.outline_colour if table.outline else "white"))
    page.putalpha(plain)
    for image, corner in others:
        page.paste(image, corner)
    if others and not table.outline:
        from pipeline.pictures.bleeding import bleed

        bleed(page, 2)
    return page


def refuse_large(side: int, size: int, table: Fonts, font: Path) -> None:
    if side > largest_side(table.max_size, table.power_of_two):
        problem = f"at size {size} a glyph is {side} pixels across, more than a page"
        raise AssetError(problem, font, remedy="Raise max_size, or choose a smaller size.")
