"""Fonts made for a test, and a reader of the descriptions."""

import io
import shlex

from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from fontTools.ttLib import newTable
from fontTools.ttLib.tables._k_e_r_n import KernTable_format_0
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


def pixel_font(features=FEATURES, kern_table=None, shift=0):
    """A pixel font of size 8, whose outlines lie `shift` pixels to the right of its grid."""
    shapes = {".notdef": [], **{f"u{ord(character):X}": boxes for character, boxes in SHAPES.items()}}
    glyphs, metrics = {}, {}
    for name, boxes in shapes.items():
        pen = TTGlyphPen(None)
        for left, bottom, right, top in boxes:
            corners = [(left, bottom), (left, top), (right, top), (right, bottom)]
            for number, (x, y) in enumerate(corners):
                (pen.lineTo if number else pen.moveTo)(((x + shift) * PIXEL, y * PIXEL))
            pen.closePath()
        glyphs[name] = pen.glyph()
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
        char = self.chars[character]
        box = char["x"], char["y"], char["x"] + char["width"], char["y"] + char["height"]
        return self.pages[char["page"]].crop(box).getchannel("A")

    def on_line(self, character, size):
        image = Image.new("L", size)
        image.paste(
            self.glyph(character), (self.chars[character]["xoffset"], self.chars[character]["yoffset"])
        )
        return image
