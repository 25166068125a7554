"""A bitmap font's description in AngelCode's BMFont format, as text or as XML."""

import functools
import html
import math
from typing import NamedTuple

from pipeline.sprites.rectangles import Place

from .glyph import Glyph
from .kerning import Pair
from .pages import Pages
from .settings import Fonts

Fields = dict[str, int | str]

GLYPH, GLYPH_AND_OUTLINE, WHITE = 0, 2, 4  # what a channel holds
QUOTED = {"face", "charset", "file", "letter"}


class Line(NamedTuple):
    size: int
    height: int
    base: int  # from a line's top to its baseline
    smooth: bool


class Description(NamedTuple):
    info: Fields
    common: Fields
    pages: list[Fields]
    chars: list[Fields]
    kernings: list[Fields]
    distance_field: Fields  # empty for plain bitmaps

    def as_text(self) -> bytes:
        """Fields are in BMFont's own order and `distanceField` is last, for readers that use `sscanf`."""
        lines = [("info", self.info), ("common", self.common), *(("page", page) for page in self.pages)]
        lines += [("chars", {"count": len(self.chars)}), *(("char", char) for char in self.chars)]
        lines += [("kernings", {"count": len(self.kernings)}), *(("kerning", pair) for pair in self.kernings)]
        if self.distance_field:
            lines.append(("distanceField", self.distance_field))
        return "".join([_as_line(tag, fields) for tag, fields in lines]).encode()

    def as_xml(self) -> bytes:
        single = {"info": self.info, "common": self.common, "distanceField": self.distance_field}
        lines = ['<?xml version="1.0" encoding="UTF-8"?>', "<font>"]
        lines += [f"  {_as_element(tag, fields)}" for tag, fields in single.items() if fields]
        for tag, members in ("page", self.pages), ("char", self.chars), ("kerning", self.kernings):
            lines.append("  <pages>" if tag == "page" else f'  <{tag}s count="{len(members)}">')
            lines += [f"    {_as_element(tag, fields)}" for fields in members]
            lines.append(f"  </{tag}s>")
        return "\n".join([*lines, "</font>\n"]).encode()


def _as_line(tag: str, fields: Fields) -> str:
    return _line_format(tag, *fields) % tuple(fields.values())


@functools.cache
def _line_format(tag: str, *names: str) -> str:
    """Thousands of lines have the same fields."""
    words = [f'{name}="%s"' if name in QUOTED else f"{name}=%s" for name in names]
    return f"{tag} {' '.join(words)}\n"


def _as_element(tag: str, fields: Fields) -> str:
    words = [
        f'{name}="{html.escape(str(each)) if name in QUOTED else each}"' for name, each in fields.items()
    ]
    return f"<{tag} {' '.join(words)} />"


def page_name(name: str, number: int) -> str:
    return f"{name}_{number}.png"


def describe(
    name: str,
    line: Line,
    glyphs: dict[str, Glyph],
    pages: Pages,
    kerning: list[Pair],
    table: Fonts,
) -> Description:
    border = table.spread if table.field_type else 0
    # PixiJS reads a value that starts like a number as one, and many pixel fonts have such names.
    numeric = name.lstrip("+-. ")[:1].isdigit()
    info: Fields = {"face": "_" * numeric + name, "size": line.size, "bold": 0, "italic": 0, "charset": ""}
    info |= {"unicode": 1, "stretchH": 100, "smooth": int(line.smooth), "aa": 1}
    info |= {"padding": ",".join([str(border)] * 4), "spacing": f"{table.padding},{table.padding}"}
    if table.outline:
        info["outline"] = math.ceil(table.outline)

    width, height = pages.size
    common: Fields = {"lineHeight": line.height, "base": line.base, "scaleW": width, "scaleH": height}
    common |= {"pages": len(pages.files), "packed": 0}
    common["alphaChnl"] = WHITE if table.msdf else GLYPH_AND_OUTLINE if table.outline else GLYPH
    is_white = all(glyph.mode == "L" for glyph in glyphs.values())
    common |= dict.fromkeys(["redChnl", "greenChnl", "blueChnl"], WHITE if is_white else GLYPH)

    return Description(
        info,
        common,
        [{"id": n, "file": "./" * numeric + page_name(name, n)} for n in range(len(pages.files))],
        [_char(character, glyph, pages.places[character], line) for character, glyph in glyphs.items()],
        [{"first": a, "second": b, "amount": n} for a, b, ems in kerning if (n := round(ems * line.size))],
        {"fieldType": table.field_type, "distanceRange": 2 * table.spread} if table.field_type else {},
    )


def _char(character: str, glyph: Glyph, place: Place, line: Line) -> Fields:
    width, height = glyph.size
    fields: Fields = {"id": ord(character), "x": place.x, "y": place.y, "width": width, "height": height}
    fields |= {"xoffset": glyph.left, "yoffset": line.base - glyph.top, "xadvance": glyph.advance}
    fields |= {"page": place.page, "chnl": 15}
    if ord(character) > 0xFFFF:  # PixiJS cuts an id to 16 bits
        fields["letter"] = character
    return fields
