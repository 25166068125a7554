"""The tags that describe one page of a TIFF file."""

from collections.abc import Mapping
from enum import IntEnum
from typing import Any, NamedTuple


class Tag(IntEnum):
    SUBFILE = 254
    WIDTH = 256
    HEIGHT = 257
    BITS = 258
    CODING = 259
    COLOURS = 262
    FILL_ORDER = 266
    STRIP_STARTS = 273
    ORIENTATION = 274
    CHANNELS = 277
    STRIP_ROWS = 278
    STRIP_SIZES = 279
    DENSITY_ACROSS = 282
    DENSITY_DOWN = 283
    PLANAR = 284
    PREDICTOR = 317
    PALETTE = 320
    TILE_WIDTH = 322
    TILE_HEIGHT = 323
    TILE_STARTS = 324
    TILE_SIZES = 325
    INK_SET = 332
    EXTRAS = 338
    NUMBERS = 339
    DEPTH = 32997
    PROFILE = 34675


class Page(NamedTuple):
    tags: Mapping[int, Any]

    def all(self, tag: Tag, *default: int) -> tuple[int, ...]:
        value = self.tags.get(tag, default)
        return value if isinstance(value, tuple) else (value,)

    def one(self, tag: Tag, *default: int) -> int:
        if not (values := self.all(tag, *default)):
            raise ValueError(f"it lacks tag {tag.value}")
        return values[0]
