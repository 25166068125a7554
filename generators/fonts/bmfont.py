"""A bitmap font's description in AngelCode's BMFont format, as text or as XML."""

from typing import NamedTuple
from xml.etree import ElementTree

from .pages import Pages
from .settings import Fonts

Fields = dict[str, int | str]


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
        return "".join(" ".join([tag, *map(_field, fields.items())]) + "\n" for tag, fields in lines).encode()

    def as_xml(self) -> bytes:
        def add(parent: ElementTree.Element, tag: str, fields: Fields) -> ElementTree.Element:
            return ElementTree.SubElement(parent, tag, {name: str(value) for name, value in fields.items()})

        font = ElementTree.Element("font")
        add(font, "info", self.info)
        add(font, "common", self.common)
        if self.distance_field:
            add(font, "distanceField", self.distance_field)
        for tag, members in ("page", self.pages), ("char", self.chars), ("kerning", self.kernings):
            group = add(font, f"{tag}s", {} if tag == "page" else {"count": len(members)})
            for fields in members:
                add(group, tag, fields)
        ElementTree.indent(font)
        return (
            b'<?xml version="1.0" encoding="UTF-8"?>\n'
            + ElementTree.tostring(font, "unicode").encode()
            + b"\n"
        )


def _field(field: tuple[str, int | str]) -> str:
    name, value = field
    return f'{name}="{value}"' if name in ("face", "charset", "file", "letter") else f"{name}={value}"


def page_name(name: str, number: int) -> str:
    return f"{name}_{number}.png"


def describe(name: str, pages: Pages, kerning: dict[tuple[str, str], float], table: Fonts) -> Description:
    border = table.spread if table.sdf else 0
    # PixiJS reads a value that starts like a number as one, and many pixel fonts have such names.
    numeric = name.lstrip("+-. ")[:1].isdigit()
    info: Fields = {"face": "_" * numeric + name, "size": pages.size, "bold": 0, "italic": 0, "charset": ""}
    info |= {"unicode": 1, "stretchH": 100, "smooth": int(pages.smooth), "aa": 1}
    info |= {"padding": ",".join([str(border)] * 4), "spacing": f"{table.padding},{table.padding}"}

    width, height = pages.images[0].size
    common: Fields = {"lineHeight": pages.line_height, "base": pages.base, "scaleW": width, "scaleH": height}
    common |= {"pages": len(pages.images), "packed": 0}
    common |= {"alphaChnl": 0, "redChnl": 4, "greenChnl": 4, "blueChnl": 4}  # 0: the glyph; 4: white

    amounts = ((pair, round(ems * pages.size)) for pair, ems in sorted(kerning.items()))
    return Description(
        info,
        common,
        [{"id": n, "file": "./" * numeric + page_name(name, n)} for n in range(len(pages.images))],
        [_char(character, pages) for character in pages.glyphs],
        [{"first": ord(a), "second": ord(b), "amount": amount} for (a, b), amount in amounts if amount],
        {"fieldType": "sdf", "distanceRange": 2 * table.spread} if table.sdf else {},
    )


def _char(character: str, pages: Pages) -> Fields:
    glyph, place = pages.glyphs[character]
    width, height = glyph.image.size if glyph.image else (0, 0)
    fields: Fields = {"id": ord(character), "x": place.x, "y": place.y, "width": width, "height": height}
    fields |= {"xoffset": glyph.left, "yoffset": pages.base - glyph.top, "xadvance": glyph.advance}
    fields |= {"page": place.page, "chnl": 15}
    if ord(character) > 0xFFFF:  # PixiJS cuts an id to 16 bits
        fields["letter"] = character
    return fields
