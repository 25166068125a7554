"""One character as the table wants it: plain, in colour, outlined or as a distance field."""

from functools import cached_property

import msgspec

from .font import Font
from .glyph import Glyph
from .pages import refuse_large
from .rasteriser import Rasteriser
from .settings import Fonts

SDF_DETAIL = 300  # pixels to the em, about, in the rendering that distances are measured on


class Pen(msgspec.Struct, dict=True):
    """A font and how to draw it, as the argument of parts. They share one start of FreeType."""

    font: Font
    table: Fonts

    @cached_property
    def rasteriser(self) -> Rasteriser:
        return Rasteriser(self.font.typeface, self.table)


def draw_glyphs(indices: list[int], pen: Pen, size: int) -> list[Glyph]:
    draw = _distance_field if pen.table.field_type else _bitmap
    glyphs = [draw(pen, index, size) for index in indices]
    refuse_large(max(max(glyph.size) for glyph in glyphs), size, pen.table, pen.font.path)
    return glyphs


def _bitmap(pen: Pen, index: int, size: int) -> Glyph:
    table = pen.table
    glyph = _in_colour(pen, index, size) if table.colour else None
    glyph = glyph or _plain(pen, index, size)
    if table.outline and glyph.pixels:
        from .outlining import outlined

        return outlined(glyph, table.outline, table.outline_colour, pen.rasteriser.smooth)
    return glyph


def _distance_field(pen: Pen, index: int, size: int) -> Glyph:
    from .distances import distance_field

    table, typeface = pen.table, pen.font.typeface
    glyph = None
    if table.msdf:
        from .msdf import multi_channel_field

        glyph = multi_channel_field(typeface, index, size, table)
    if not glyph:
        zoom = min(15, max(3, SDF_DETAIL // size)) | 1
        glyph = distance_field(_plain(pen, index, size, zoom), zoom, table.spread)
    return glyph._replace(has_colour=bool(table.colour and _in_colour(pen, index, size)))


def _plain(pen: Pen, index: int, size: int, zoom: int = 1) -> Glyph:
    """A colour glyph that has no plain form gives its silhouette."""
    glyph = pen.rasteriser.draw(index, size, zoom)
    if not glyph.pixels and (painted := _in_colour(pen, index, size, zoom)):
        return Glyph.of(painted.coverage(), painted.left, painted.top, glyph.advance)
    return glyph


def _in_colour(pen: Pen, index: int, size: int, zoom: int = 1) -> Glyph | None:
    if not pen.font.typeface.has_colour:
        return None
    from .colour import colour_glyph

    glyph = colour_glyph(pen.font.typeface, index, size * zoom, pen.table.max_size * zoom)
    return glyph._replace(has_colour=True) if glyph and glyph.pixels else None
