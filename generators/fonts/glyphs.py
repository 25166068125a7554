"""Drawing glyphs with FreeType."""

import ctypes
import io
import itertools
import math
from collections import Counter
from dataclasses import dataclass

import freetype
from PIL import Image

from pipeline import AssetError
from pipeline.sprites.rectangles import largest_side

from .settings import Fonts
from .typeface import Typeface

SDF_DETAIL = 300  # pixels to the em, about, in the rendering that distances are measured on


@dataclass(frozen=True)
class Glyph:
    image: Image.Image | None  # coverage or distance; None for a blank
    left: int  # from the pen
    top: int  # above the baseline
    advance: int


class Rasteriser:
    def __init__(self, typeface: Typeface, table: Fonts) -> None:
        self.typeface, self.table = typeface, table
        self.face = freetype.Face(io.BytesIO(typeface.data))
        if table.axes:
            self.face.set_var_design_coords(list(typeface.axes.values()))
        self.grid = None if table.antialias or table.sdf else self._pixel_grid()
        self.smooth = table.sdf or not (self.grid or table.antialias is False)

    def line(self, size: int) -> tuple[int, int]:
        """The distance from one line to the next, and from a line's top to its baseline."""
        scale = size / self.face.units_per_EM
        return round(self.face.height * scale), round(self.face.ascender * scale)

    def draw(self, index: int, size: int) -> Glyph:
        if self.table.sdf:
            return self._distance_field(index, size)
        if self.grid:
            return self._render(index, size, freetype.FT_LOAD_NO_HINTING, sharp=True)
        if not self.smooth:
            return self._render(index, size, freetype.FT_LOAD_TARGET_MONO, sharp=True)
        return self._render(index, size, freetype.FT_LOAD_TARGET_LIGHT)

    def _render(self, index: int, size: int, hinting: int, sharp: bool = False, zoom: int = 1) -> Glyph:
        self.face.set_pixel_sizes(0, size * zoom)
        self.face.load_glyph(index, hinting | freetype.FT_LOAD_NO_BITMAP)
        slot = self.face.glyph
        box = slot.outline.get_cbox()
        self.refuse_large(size, max(box.xMax - box.xMin, box.yMax - box.yMin) // 64 // zoom)
        if self.grid:  # some pixel fonts sit a fraction of a pixel off the pen
            shift = (ctypes.c_long(round(edge / 64) * 64 - edge) for edge in (box.xMin, box.yMin))
            freetype.FT_Outline_Translate(ctypes.byref(slot.outline._FT_Outline), *shift)
        slot.render(freetype.FT_RENDER_MODE_MONO if sharp else freetype.FT_RENDER_MODE_NORMAL)

        bitmap, advance = slot.bitmap, round(slot.advance.x / 64 / zoom)
        pixels = ctypes.string_at(bitmap._FT_Bitmap.buffer, bitmap.pitch * bitmap.rows)  # `buffer` is slow
        if not pixels.strip(b"\0"):
            return Glyph(None, 0, 0, advance)
        mode = "1" if sharp else "L"
        image = Image.frombytes(mode, (bitmap.width, bitmap.rows), pixels, "raw", mode, bitmap.pitch)
        ink = image.getbbox() or (0, 0, *image.size)
        return Glyph(
            image.crop(ink).convert("L"), slot.bitmap_left + ink[0], slot.bitmap_top - ink[1], advance
        )

    def _distance_field(self, index: int, size: int) -> Glyph:
        from .distances import distance_field

        zoom, spread = min(15, max(3, SDF_DETAIL // size)) | 1, self.table.spread
        large = self._render(index, size, freetype.FT_LOAD_NO_HINTING, zoom=zoom)
        if large.image is None:
            return large
        left, right = large.left // zoom - spread, math.ceil((large.left + large.image.width) / zoom) + spread
        top, bottom = math.ceil(large.top / zoom) + spread, (large.top - large.image.height) // zoom - spread
        x, y = left * zoom - large.left, large.top - top * zoom
        framed = large.image.crop((x, y, x + (right - left) * zoom, y + (top - bottom) * zoom))
        return Glyph(distance_field(framed, zoom, spread), left, top, large.advance)

    def refuse_large(self, size: int, side: int) -> None:
        if side > largest_side(self.table.max_size, self.table.power_of_two):
            problem = f"at size {size} a glyph is {side} pixels across, more than a page"
            raise AssetError(problem, self.typeface.path, remedy="Raise max_size, or choose a smaller size.")

    def _pixel_grid(self) -> int | None:
        """A pixel font's pixels to the em. Its edges are level or upright, and whole pixels long."""
        lengths: Counter[int] = Counter()
        slanted = 0
        for index in map(self.typeface.glyph, self.typeface.characters[:96]):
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
