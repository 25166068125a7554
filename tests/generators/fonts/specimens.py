"""Fonts made for a test, and a reader of the descriptions."""

import io
import shlex
import struct
from pathlib import Path

import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from fontTools.ttLib import TTFont, newTable
from fontTools.ttLib.tables._c_m_a_p import CmapSubtable
from fontTools.ttLib.tables._k_e_r_n import KernTable_format_0
from fontTools.ttLib.tables.S_V_G_ import SVGDocument
from fontTools.ttLib.tables.sbixGlyph import Glyph as SbixGlyph
from fontTools.ttLib.tables.sbixStrike import Strike
from PIL import Image

PIXEL = 100  # of 800 to the em
# Rectangles as left, bottom, right, top. Those of the cross overlap.
SHAPES = {
    " ": [],
    "L": [(0, 0, 1, 5), (1, 0, 4, 1)],
    "T": [(0, 4, 5, 5), (2, 0, 3, 4)],
    "+": [(0, 2, 5, 3), (2, 0, 3, 5)],
    "j": [(1, -2, 2, 3)],
    "é": [(0, 0, 3, 3), (1, 4, 2, 5)],
    "Г": [(0, 0, 1, 4), (0, 4, 4, 5)],
    "д": [(0, 0, 4, 2)],
    "\U0001004c": [(0, 0, 5, 5)],  # its low 16 bits are those of L
}
ADVANCE, ASCENT, DESCENT = 6, 6, 2
FEATURES = """
languagesystem latn dflt; languagesystem cyrl dflt;
feature liga { sub u4C u54 by u2B; } liga;
feature kern { script latn; pos u4C u54 -200; pos u2B u20 100; script cyrl; pos u413 u434 -100; } kern;
"""


def outline(boxes, shift=0):
    pen = TTGlyphPen(None)
    for left, bottom, right, top in boxes:
        corners = [(left, bottom), (left, top), (right, top), (right, bottom)]
        for number, (x, y) in enumerate(corners):
            (pen.lineTo if number else pen.moveTo)(((x + shift) * PIXEL, y * PIXEL))
        pen.closePath()
    return pen.glyph()


def pixel_font(features=FEATURES, kern_table=None, shift=0):
    """A pixel font of size 8, whose outlines lie `shift` pixels to the right of its grid."""
    shapes = {".notdef": [], **{f"u{ord(character):X}": boxes for character, boxes in SHAPES.items()}}
    glyphs, metrics = {}, {}
    for name, boxes in shapes.items():
        glyphs[name] = outline(boxes, shift)
        metrics[name] = ADVANCE * PIXEL, round((min((box[0] for box in boxes), default=0) + shift) * PIXEL)

    builder = FontBuilder(8 * PIXEL)
    builder.setupGlyphOrder(list(shapes))
    builder.setupCharacterMap({ord(character): f"u{ord(character):X}" for character in SHAPES})
    builder.setupGlyf(glyphs)
    builder.setupHorizontalMetrics(metrics)
    builder.setupHorizontalHeader(ascent=ASCENT * PIXEL, descent=-DESCENT * PIXEL)
    builder.setupNameTable({"familyName": "Specimen", "styleName": "Regular", "licenseDescription": "Free"})
    builder.setupOS2()
    builder.setupPost()
    if kern_table:
        pairs = KernTable_format_0()
        pairs.coverage, pairs.kernTable = 1, kern_table
        builder.font["kern"] = table = newTable("kern")
        table.version, table.kernTables = 0, [pairs]
    else:
        builder.addOpenTypeFeatures(features)
    file = io.BytesIO()
    builder.save(file)
    return file.getvalue()


def expected_line(placed, zoom, size):
    """The shapes of characters at their pen positions, on a line whose top is 0."""
    image = Image.new("L", size)
    for character, pen in placed:
        for left, bottom, right, top in SHAPES[character]:
            image.paste(
                255, [side * zoom for side in (pen + left, ASCENT - top, pen + right, ASCENT - bottom)]
            )
    return image


class Fnt:
    def __init__(self, path):
        self.lines = {}
        for tag, *fields in map(shlex.split, path.read_text("utf-8").splitlines()):
            pairs = (field.split("=") for field in fields)
            values = {name: int(value) if value.lstrip("-").isdigit() else value for name, value in pairs}
            self.lines.setdefault(tag, []).append(values)
        (self.common,) = self.lines["common"]
        self.chars = {chr(char["id"]): char for char in self.lines["char"]}
        self.kerning = {
            chr(k["first"]) + chr(k["second"]): k["amount"] for k in self.lines.get("kerning", [])
        }
        self.pages = [Image.open(path.parent / page["file"]) for page in self.lines["page"]]

    def glyph(self, character):
        return self.picture(character).getchannel("A")

    def picture(self, character):
        char = self.chars[character]
        box = char["x"], char["y"], char["x"] + char["width"], char["y"] + char["height"]
        return self.pages[char["page"]].crop(box)

    def on_line(self, character, size):
        image = Image.new("L", size)
        image.paste(
            self.glyph(character), (self.chars[character]["xoffset"], self.chars[character]["yoffset"])
        )
        return image


def changed(font, change):
    """A font's bytes after `change(TTFont)`."""
    opened, file = TTFont(io.BytesIO(font)), io.BytesIO()
    change(opened)
    opened.save(file)
    return file.getvalue()


def with_cmaps(*maps):
    """The pixel font with other maps, each a format, a platform, an encoding, and characters by code."""

    def change(font):
        font["cmap"].tables = []
        for format, platform, encoding, characters in maps:
            table = CmapSubtable.newSubtable(format)
            table.platformID, table.platEncID, table.language = platform, encoding, 0
            table.cmap = {code: f"u{ord(character):X}" for code, character in characters.items()}
            if format == 10:  # fontTools cannot write it
                first, order = min(table.cmap), font.getGlyphOrder()
                glyphs = [
                    order.index(table.cmap.get(code, ".notdef")) for code in range(first, max(table.cmap) + 1)
                ]
                table.data = struct.pack(
                    f">2H4I{len(glyphs)}H", 10, 0, 20 + 2 * len(glyphs), 0, first, len(glyphs), *glyphs
                )
            font["cmap"].tables.append(table)

    return changed(pixel_font(), change)


def colour_font(kind):
    """The pixel font, whose "+" has no outline and is a red square of 5 pixels with a blue left column."""
    picture, file = Image.new("RGBA", (40, 40), "red"), io.BytesIO()
    picture.paste("blue", (0, 0, 8, 40))
    picture.save(file, "PNG")
    shapes = '<path d="M0 0V-500H500V0Z" fill="red"/><path d="M0 0V-500H100V0Z" fill="blue"/>'

    def change(font):
        font["glyf"]["u2B"] = TTGlyphPen(None).glyph()
        for name, right in ("u1004C", 5), ("u6A", 1):
            font["glyf"][name], font["hmtx"][name] = outline([(0, 0, right, 5)]), (ADVANCE * PIXEL, 0)
        builder, layers = FontBuilder(font=font), [("u1004C", 0), ("u6A", 1)]
        if kind == "layers":
            builder.setupCOLR({"u2B": layers})
        elif kind == "paints":
            paints = [{"Format": 10, "Glyph": name, "Paint": (2, colour)} for name, colour in layers]
            builder.setupCOLR({"u2B": (1, paints)}, version=1)
        elif kind == "sbix":
            strike = Strike(ppem=64)
            strike.glyphs["u2B"] = SbixGlyph(glyphName="u2B", graphicType="png ", imageData=file.getvalue())
            font["sbix"] = newTable("sbix")
            font["sbix"].strikes = {64: strike}
        else:
            index = font.getGlyphID("u2B")
            groups = f'<g id="glyph{index}">{shapes}</g><circle id="glyph{index + 1}" r="900"/>'
            font["SVG "] = newTable("SVG ")
            document = f'<svg xmlns="http://www.w3.org/2000/svg">{groups}</svg>'
            font["SVG "].docList = [SVGDocument(document, index, index + 1, compressed=True)]
        builder.setupCPAL([[(1, 0, 0, 1), (0, 0, 1, 1)]])

    return changed(pixel_font(), change)


def system_font(name):
    """One of Debian's fonts; skips the test without it."""
    found = sorted(Path("/usr/share/fonts").rglob(name))
    if not found:
        pytest.skip(f"the font {name} is not installed")
    return found[0].read_bytes()
