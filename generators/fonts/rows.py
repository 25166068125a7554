"""Thousands of glyphs in rows, laid out so that a new one moves few others.

The tightest packing moves half of them, and their pages must then be compressed again. Here a row ends at
whichever of its last few glyphs has the lowest hash. After a new glyph, rows soon end where they did before.
"""

import math
from collections.abc import Iterator

import xxhash

from pipeline.sprites.rectangles import Packing, Place, largest_side

from .glyph import Glyph
from .settings import Fonts

MANY = 1000  # fewer glyphs are quick to pack tightly, and to compress
CHOICES = 3  # glyphs that may end a row
WIDTH_STEP = 128  # so that a page's width seldom changes


def suit_rows(glyphs: list[Glyph], table: Fonts) -> bool:
    """Rows waste about a glyph each, so they must be long."""
    side = largest_side(table.max_size, table.power_of_two)
    return len(glyphs) > MANY and 16 * max(glyph.size[0] + table.padding for glyph in glyphs) <= side


def pack_in_rows(glyphs: list[Glyph], table: Fonts) -> Packing:
    def rounded(length: int) -> int:
        return 1 << (length - 1).bit_length() if table.power_of_two else length

    side, padding = largest_side(table.max_size, table.power_of_two), table.padding
    area = sum((glyph.size[0] + padding) * (glyph.size[1] + padding) for glyph in glyphs)
    width = min(side, rounded(WIDTH_STEP * math.ceil(1.05 * math.sqrt(area) / WIDTH_STEP)))
    places: dict[int, Place] = {}
    heights, y = [0], 0
    for row in _rows(glyphs, width, padding):
        x, height = 0, glyphs[row[0]].size[1]
        if y + height > side:
            heights, y = [*heights, 0], 0
        for index in row:
            places[index] = Place(len(heights) - 1, x, y, rotated=False)
            x += glyphs[index].size[0] + padding
        heights[-1] = y + height
        y += height + padding
    return Packing([(width, rounded(each)) for each in heights], [places[at] for at in range(len(glyphs))])


def _rows(glyphs: list[Glyph], width: int, padding: int) -> Iterator[list[int]]:
    """Indices, the tallest glyphs first."""
    order = sorted(range(len(glyphs)), key=lambda index: -glyphs[index].size[1])
    start = 0
    while start < len(order):
        end, x = start, 0
        while end < len(order) and x + glyphs[order[end]].size[0] <= width:
            end, x = end + 1, x + glyphs[order[end]].size[0] + padding
        if end < len(order):
            ends = range(max(start + 1, end + 1 - CHOICES), end + 1)
            end = min(ends, key=lambda at: xxhash.xxh32_intdigest(glyphs[order[at - 1]].pixels))
        yield order[start:end]
        start = end
