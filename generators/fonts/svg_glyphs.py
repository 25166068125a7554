"""Glyphs that a font holds as SVG. One document may hold thousands, each under the id `glyphINDEX`."""

import functools
import gzip
import io
import math
import re
import zlib
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from pipeline import AssetError
from pipeline.formats.images import decode_image

from .glyph import Glyph
from .typeface import Typeface

SVG = "http://www.w3.org/2000/svg"
MAX_BYTES = 1 << 26
REFERENCE = re.compile(r"#([^\s)'\"]+)")


def svg_glyph(typeface: Typeface, index: int, size: int, document: bytes) -> Glyph:
    """The font states no bounds, so the glyph is drawn with an em of room all round."""
    em, advance = typeface.face.upem, typeface.advance(index, size)
    ems = 2 + max(1, math.ceil(advance / size))
    frame = {"width": str(ems * size), "height": str(3 * size), "color": "white"}
    canvas = Element(f"{{{SVG}}}svg", frame, viewBox=f"{-em} {-2 * em} {ems * em} {3 * em}")
    try:
        canvas.append(_only(f"glyph{index}", document, em))
        ElementTree.register_namespace("", SVG)
        image = decode_image(ElementTree.tostring(canvas), typeface.path.with_suffix(".svg"))
    except (OSError, EOFError, zlib.error, ElementTree.ParseError) as error:
        raise typeface.damaged(f"the SVG of glyph {index}: {error}") from None
    except AssetError as error:
        raise AssetError(f"the SVG of glyph {index}: {error.message}", typeface.path) from None
    return Glyph.of_ink(image, -size, 2 * size, advance)


def _only(name: str, document: bytes, em: int) -> Element:
    """A document with one glyph and what that refers to."""
    root, by_id, styles = _parsed(document)
    shown = Element(root.tag, root.attrib, width=str(em), height=str(em), overflow="visible")
    if root.get("id") == name:
        shown.extend(root)
        return shown
    needed = [*styles, Element(f"{{{SVG}}}use", href=f"#{name}")]
    shown.extend(needed)
    hidden = ElementTree.SubElement(shown, f"{{{SVG}}}defs")
    seen = set(needed)
    for element in needed:  # which grows
        words = " ".join(word for each in element.iter() for word in [*each.attrib.values(), each.text or ""])
        for found in map(by_id.get, REFERENCE.findall(words)):
            if found is not None and found not in seen:
                seen.update(found.iter())
                needed.append(found)
                hidden.append(found)
    return shown


@functools.lru_cache(maxsize=2)
def _parsed(document: bytes) -> tuple[Element, dict[str | None, Element], list[Element]]:
    """The root, its elements by id, and its style sheets."""
    if document.startswith(b"\x1f\x8b"):
        document = gzip.GzipFile(fileobj=io.BytesIO(document)).read(MAX_BYTES)
    root = ElementTree.fromstring(document)
    return root, {each.get("id"): each for each in root.iter()}, list(root.iter(f"{{{SVG}}}style"))
