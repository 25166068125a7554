"""Changing one table of a font with fontTools, and copying the others as they are."""

import io
from typing import Any


def opened(data: bytes) -> Any:
    """A TTFont. Its glyphs are named by their indices, as finding their own names is slow."""
    from fontTools.ttLib import TTFont

    font = TTFont(io.BytesIO(data), fontNumber=0, recalcBBoxes=False, recalcTimestamp=False)
    font.setGlyphOrder([str(index) for index in range(font["maxp"].numGlyphs)])
    return font


def saved(font: Any) -> bytes:
    file = io.BytesIO()
    font.save(file)
    return file.getvalue()
