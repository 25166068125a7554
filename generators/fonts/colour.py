"""Colour glyphs of each kind: layers and gradients (COLR), pictures (CBDT and sbix), and SVG."""

import math

import uharfbuzz as hb
from PIL import Image

from pipeline import AssetError
from pipeline.formats.images import decode_image

from .glyph import Glyph
from .typeface import Typeface


def colour_glyph(typeface: Typeface, index: int, size: int, longest: int) -> Glyph | None:
    """None for a plain glyph. What a font leaves to the text's own colour is white, for the game to tint."""
    face = typeface.face
    if face.glyph_has_color_paint(index) or face.get_glyph_color_layers(index):
        return _painted(typeface, index, size, longest)
    if picture := typeface.font.get_glyph_color_png(index).data:  # the largest that the font has
        return _scaled(typeface, index, size, longest, picture)
    if document := face.get_glyph_color_svg(index).data:
        from .svg_glyphs import svg_glyph

        return svg_glyph(typeface, index, size, document)
    return None


def _box(typeface: Typeface, index: int, size: int, longest: int) -> tuple[float, float, float, float]:
    """Left, top, right and bottom in pixels, with y going up."""
    scale = size / typeface.face.upem
    left, top, width, height = (each * scale for each in typeface.font.get_glyph_extents(index) or [0] * 4)
    if max(width, -height) > longest:
        remedy = "Raise max_size, or choose a smaller size."
        raise AssetError("a colour glyph is larger than a page", typeface.path, remedy=remedy)
    return left, top, left + width, top + height


def _painted(typeface: Typeface, index: int, size: int, longest: int) -> Glyph | None:
    layers = [layer.glyph for layer in typeface.face.get_glyph_color_layers(index)]
    boxes = [_box(typeface, each, size, longest) for each in [index, *layers]]
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    left, top = math.floor(min(lefts)), math.ceil(max(tops))
    width, height = math.ceil(max(rights)) - left, top - math.floor(min(bottoms))
    if width < 1 or height < 1:
        return None
    painter, scale = hb.RasterPaint(), size / typeface.face.upem
    painter.foreground = hb.Color(255, 255, 255, 255)
    painter.transform = (scale, 0, 0, scale, 0, 0)
    painter.extents = hb.RasterExtents(left, top - height, width, height, 0)
    painter.paint_glyph(typeface.font, index)
    if not (drawn := painter.render()):
        return None
    # HarfBuzz gives premultiplied rows, from the bottom up.
    image = Image.frombytes("RGBA", (width, height), drawn.buffer, "raw", "BGRa", drawn.extents.stride, -1)
    return Glyph.of_ink(image, left, top, typeface.advance(index, size))


def _scaled(typeface: Typeface, index: int, size: int, longest: int, picture: bytes) -> Glyph:
    left, top, right, bottom = map(round, _box(typeface, index, size, longest))
    image = decode_image(picture, typeface.path, embedded=True)
    image = image.resize((max(1, right - left), max(1, top - bottom)), Image.Resampling.HAMMING)
    return Glyph.of_ink(image, left, top, typeface.advance(index, size))
