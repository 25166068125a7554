"""One size of a font, drawn and packed."""

from dataclasses import dataclass

from PIL import Image

from pipeline import AssetError
from pipeline.formats.images import MAX_PIXELS, MAX_SIDE
from pipeline.sprites.rectangles import Place, pack_rectangles

from .glyphs import Glyph, Rasteriser

NOWHERE = Place(0, 0, 0, rotated=False)


@dataclass(frozen=True)
class Pages:
    size: int
    line_height: int
    base: int  # from a line's top to its baseline
    smooth: bool
    images: list[Image.Image]
    glyphs: dict[str, tuple[Glyph, Place]]


def make_pages(rasteriser: Rasteriser, characters: str, size: int) -> Pages:
    table, typeface = rasteriser.table, rasteriser.typeface
    indices = {character: typeface.glyph(character) for character in characters}  # some share a glyph
    if len(characters) * size * size > MAX_PIXELS:
        problem = f"{len(characters)} characters at size {size} need more than {MAX_SIDE}x{MAX_SIDE} pixels"
        raise AssetError(problem, typeface.path, remedy="Choose fewer characters, or sdf at a smaller size.")
    glyphs = {index: rasteriser.draw(index, size) for index in dict.fromkeys(indices.values())}
    inked = {index: glyph.image for index, glyph in glyphs.items() if glyph.image}

    sizes = [image.size for image in inked.values()]
    rasteriser.refuse_large(size, max(map(max, sizes), default=0))
    packing = pack_rectangles(sizes, table.max_size, padding=table.padding, power_of_two=table.power_of_two)
    places = dict(zip(inked, packing.places, strict=True))

    # The format states one size for all pages.
    width, height = map(max, zip((1, 1), *packing.pages, strict=True))
    alphas = [Image.new("L", (width, height)) for _ in range(max(1, len(packing.pages)))]
    for index, place in places.items():
        alphas[place.page].paste(inked[index], (place.x, place.y))
    white = Image.new("L", (width, height), 255)
    return Pages(
        size,
        *rasteriser.line(size),
        smooth=rasteriser.smooth,
        images=[Image.merge("RGBA", [white, white, white, alpha]) for alpha in alphas],
        glyphs={c: (glyphs[index], places.get(index, NOWHERE)) for c, index in indices.items()},
    )
