"""One size of a font, packed onto pages."""

from dataclasses import dataclass
from pathlib import Path

from PIL import Image, ImageColor

from pipeline import AssetError
from pipeline.sprites.rectangles import Place, largest_side, pack_rectangles

from .glyph import Glyph
from .settings import Fonts

NOWHERE = Place(0, 0, 0, rotated=False)


@dataclass(frozen=True)
class Pages:
    images: list[Image.Image]
    places: dict[str, Place]  # by character


def make_pages(glyphs: dict[str, Glyph], table: Fonts) -> Pages:
    inked = [glyph for glyph in dict.fromkeys(glyphs.values()) if glyph.pixels]  # some characters share one
    sizes = [glyph.size for glyph in inked]
    packing = pack_rectangles(sizes, table.max_size, padding=table.padding, power_of_two=table.power_of_two)
    places = dict(zip(inked, packing.places, strict=True))

    # The format states one size for all pages.
    width, height = map(max, zip((1, 1), *packing.pages, strict=True))
    by_page: list[dict[Glyph, Place]] = [{} for _ in range(max(1, len(packing.pages)))]
    for glyph, place in places.items():
        by_page[place.page][glyph] = place
    images = [_compose((width, height), each, table) for each in by_page]
    return Pages(images, {character: places.get(glyph, NOWHERE) for character, glyph in glyphs.items()})


def _compose(size: tuple[int, int], places: dict[Glyph, Place], table: Fonts) -> Image.Image:
    """A GPU blends a glyph's edge with the clear pixels beside it, so those have the edge's colour."""
    plain = Image.new("RGB" if table.msdf else "L", size)
    others = {}
    for glyph, place in places.items():
        if glyph.mode == "RGBA":
            others[glyph] = place
        else:
            plain.paste(glyph.image(), (place.x, place.y))
    if table.msdf:
        return plain.convert("RGBA")
    page = Image.new("RGBA", size, ImageColor.getrgb(table.outline_colour if table.outline else "white"))
    page.putalpha(plain)
    for glyph, place in others.items():
        page.paste(glyph.image(), (place.x, place.y))
    if others and not table.outline:
        from pipeline.pictures.bleeding import bleed

        bleed(page, 2)
    return page


def refuse_large(side: int, size: int, table: Fonts, font: Path) -> None:
    if side > largest_side(table.max_size, table.power_of_two):
        problem = f"at size {size} a glyph is {side} pixels across, more than a page"
        raise AssetError(problem, font, remedy="Raise max_size, or choose a smaller size.")
