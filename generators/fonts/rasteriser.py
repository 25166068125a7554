"""Drawing a font's plain glyphs with FreeType."""

import ctypes
import io
import itertools
from collections import Counter

import freetype
from PIL import Image

from .glyph import Glyph
from .pages import refuse_large
from .settings import Fonts
from .typeface import Typeface


class Rasteriser:
    def __init__(self, typeface: Typeface, table: Fonts) -> None:
        self.typeface, self.table = typeface, table
        # FreeType ignores the outlines of a font that has Apple's pictures too, so that table is renamed.
        data = typeface.data.replace(b"sbix", b"sbiz", 1) if "sbix" in typeface.tables else typeface.data
        self.face = freetype.Face(io.BytesIO(data))
        if typeface.is_varied:
            self.face.set_var_design_coords(list(typeface.axes.values()))
        may_be_pixels = typeface.has_outlines and not (table.antialias or table.field_type)
        self.grid = self._pixel_grid() if may_be_pixels else None
        self.smooth = bool(table.field_type) or not (self.grid or table.antialias is False)
        if table.field_type or self.grid:
            self._hinting = freetype.FT_LOAD_NO_HINTING
        else:
            self._hinting = freetype.FT_LOAD_TARGET_LIGHT if self.smooth else freetype.FT_LOAD_TARGET_MONO
        self._pixels = 0  # to the em, as FreeType has it now

    def line(self, size: int) -> tuple[int, int]:
        """The distance from one line to the next, and from a line's top to its baseline."""
        height, ascent = self.face.height, self.face.ascender
        if not self.face.is_scalable:  # FreeType then gives neither
            extents = self.typeface.font.get_font_extents("ltr")
            height, ascent = extents.ascender - extents.descender + extents.line_gap, extents.ascender
        scale = size / self.typeface.face.upem
        return round(height * scale), round(ascent * scale)

    def draw(self, index: int, size: int, zoom: int = 1) -> Glyph:
        """The pixels are `zoom` times as large. The advance is not."""
        if not self.face.is_scalable:
            return Glyph(self.typeface.advance(index, size))
        if self._pixels != size * zoom:
            self._pixels = size * zoom
            self.face.set_pixel_sizes(0, self._pixels)
        self.face.load_glyph(index, self._hinting | freetype.FT_LOAD_NO_BITMAP)
        slot = self.face.glyph
        box = slot.outline.get_cbox()
        side = max(box.xMax - box.xMin, box.yMax - box.yMin) // 64 // zoom
        refuse_large(side, size, self.table, self.typeface.path)
        if self.grid:  # some pixel fonts sit a fraction of a pixel off the pen
            shift = (ctypes.c_long(round(edge / 64) * 64 - edge) for edge in (box.xMin, box.yMin))
            freetype.FT_Outline_Translate(ctypes.byref(slot.outline._FT_Outline), *shift)
        slot.render(freetype.FT_RENDER_MODE_NORMAL if self.smooth else freetype.FT_RENDER_MODE_MONO)

        raw = slot._FT_GlyphSlot.contents  # freetype-py's own properties take longer than the drawing
        bitmap, advance = raw.bitmap, round(raw.advance.x / 64 / zoom)
        width, pixels = bitmap.width, ctypes.string_at(bitmap.buffer, bitmap.pitch * bitmap.rows)
        if not pixels:
            return Glyph(advance)
        margins = pixels[:width], pixels[-width:], pixels[::width], pixels[width - 1 :: width]
        if self.smooth and bitmap.pitch == width and all(map(any, margins)):  # as most are
            return Glyph(advance, raw.bitmap_left, raw.bitmap_top, (width, bitmap.rows), "L", pixels)
        mode = "L" if self.smooth else "1"
        image = Image.frombytes(mode, (width, bitmap.rows), pixels, "raw", mode, bitmap.pitch)
        return Glyph.of_ink(image.convert("L"), raw.bitmap_left, raw.bitmap_top, advance)

    def _pixel_grid(self) -> int | None:
        """A pixel font's pixels to the em. Its edges are level or upright, and whole pixels long."""
        lengths: Counter[int] = Counter()
        slanted = 0
        for code in itertools.islice(self.typeface.face.unicodes, 96):
            if slanted > 100 + lengths.total():  # plainly not, and FreeType's outlines are slow to read
                return None
            index = self.typeface.font.get_nominal_glyph(code)
            if not index or index >= self.face.num_glyphs:
                continue
            self.face.load_glyph(index, freetype.FT_LOAD_NO_SCALE)
            outline = self.face.glyph.outline
            points, start = outline.points, 0
            for end in outline.contours:
                for (x, y), (next_x, next_y) in itertools.pairwise(points[start : end + 1]):
                    if x != next_x and y != next_y:
                        slanted += 1
                    else:
                        lengths[abs(next_x - x + next_y - y)] += 1
                start = end + 1
        enough = 0.95 * (lengths.total() + slanted)
        if lengths.total() <= enough:
            return None
        for grid in range(4, 65):
            pixels = {length * grid / self.face.units_per_EM: count for length, count in lengths.items()}
            if sum(count for length, count in pixels.items() if abs(length - round(length)) < 0.05) > enough:
                return grid
        return None
