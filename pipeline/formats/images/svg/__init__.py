"""SVG drawings, rendered by resvg to the same pixels on every machine.

resvg skips what it does not know, or paints it black. So it is given a plain copy of the drawing, and what
cannot be put plainly is named in a warning.
"""

import base64
import re
from pathlib import Path
from urllib.parse import unquote, unquote_to_bytes
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from PIL import Image

from pipeline.errors import AssetError, warn
from pipeline.formats.references import beside
from pipeline.formats.text import refuse_conflict

from .. import bitmaps
from ..files import explaining, read_bytes, too_large
from .circles import refuse_circles
from .elements import check_elements, link_of, name_of
from .filters import mend_filters
from .layers import cuts_groups
from .sampling import fit_to_pixels, png_link
from .styles import with_plain_styles
from .values import NUMBER

MAX_DRAWN_SIDE = 8192  # resvg ends the process when it runs out of memory

_DPI = 96
_PIXELS_PER = {"": 1, "px": 1, "em": 16, "ex": 8, "pt": _DPI / 72, "pc": _DPI / 6, "in": _DPI}
_PIXELS_PER |= {"mm": _DPI / 25.4, "cm": _DPI / 2.54}
_EXPORT = "Export it again as plain SVG, in UTF-8."


class Drawing:
    def __init__(self, path: Path, data: bytes) -> None:
        self.path = path
        root = self._parse(data)
        if b"<?xml-stylesheet" in data:
            self._leave_out("a style sheet in another file")
        check_elements(path, root, self._leave_out)
        self.root = with_plain_styles(root, self._leave_out)
        refuse_circles(path, self.root)
        mend_filters(self.root, self._leave_out)
        for element in self.root.iter():
            if name_of(element) in ("image", "feImage") and link_of(element)[:1] not in ("", "#"):
                element.set("href", self._inline(link_of(element)))

    def draw(self, longer_side: int | None) -> Image.Image:
        """At the drawing's own size, or with its shape scaled to `longer_side`."""
        width, height = self._size()
        scale = longer_side / max(width, height) if longer_side else 1
        size = max(1, round(width * scale)), max(1, round(height * scale))
        if size[0] * size[1] > MAX_DRAWN_SIDE**2:
            raise too_large(self.path, f"the drawing, at {size[0]}x{size[1]},", MAX_DRAWN_SIDE)
        sized = Element(self.root.tag, self.root.attrib, width=str(size[0]), height=str(size[1]))
        sized.extend(self.root)
        if not self._view_box():
            sized.set("viewBox", f"0 0 {width} {height}")
        box = self._view_box() or [width, height]
        if abs(box[0] / box[1] * height / width - 1) < 0.001:
            sized.set("preserveAspectRatio", "none")  # or the rounded size would leave see-through edges
        background = colour if (colour := sized.attrib.pop("background-color", "")).startswith("#") else None
        if cuts_groups(sized, self._render):
            remedy = "Delete the artwork that lies far outside the page, or export a PNG."
            warn(
                "a group is cut off, since those around it reach far outside the page",
                self.path,
                remedy=remedy,
            )
        return self._render(fit_to_pixels(sized), background)

    def _render(self, root: Element, background: str | None = None) -> Image.Image:
        import resvg_py

        text = ElementTree.tostring(root, encoding="unicode")
        try:
            png = resvg_py.svg_to_bytes(
                text, background=background, languages=["en"], dpi=_DPI, skip_system_fonts=True
            )
        except ValueError as error:
            raise AssetError(f"resvg cannot draw this: {error}", self.path, remedy=_EXPORT) from None
        return bitmaps.to_image(self.path, png, as_data=True)

    def _parse(self, data: bytes) -> Element:
        if data.startswith(b"\x1f\x8b"):
            raise AssetError("a compressed SVG (SVGZ) is not supported", self.path, remedy=_EXPORT)
        refuse_conflict(data.decode("latin-1"), self.path)  # a style sheet would swallow the markers
        try:
            root = ElementTree.fromstring(data)
        except ElementTree.ParseError as error:
            raise AssetError(
                f"this is not valid SVG: {error}", self.path, error.position[0], _EXPORT
            ) from None
        except (ValueError, LookupError):
            raise AssetError("the drawing's text encoding is not supported", self.path, 1, _EXPORT) from None
        if name_of(root) != "svg":
            raise AssetError("this is XML, but not SVG", self.path, remedy=_EXPORT)
        return root

    def _leave_out(self, what: str) -> None:
        remedy = "Replace it with plain shapes, colours and attributes, or export a PNG."
        warn(f"the drawing is made without {what}", self.path, remedy=remedy)

    def _size(self) -> tuple[float, float]:
        width, height = self._length("width"), self._length("height")
        if width and height:
            return width, height
        if not (box := self._view_box()):
            remedy = "Give its <svg> element a viewBox, or a width and a height."
            raise AssetError("the drawing has no size", self.path, remedy=remedy)
        zoom = width / box[0] or height / box[1] or 1
        return box[0] * zoom, box[1] * zoom

    def _view_box(self) -> list[float]:
        """Its width and height, or nothing."""
        numbers = NUMBER.findall(self.root.get("viewBox", ""))
        size = [float(number) for number in numbers[2:]]
        return size if len(size) == 2 and min(size) > 0 else []

    def _length(self, name: str) -> float:
        """In pixels, or 0 for one that is absent or relative."""
        match = re.fullmatch(r"\+?([\d.]+(?:[eE][-+]?\d+)?)([a-z]*)", self.root.get(name, "").strip())
        return float(match[1]) * _PIXELS_PER.get(match[2], 0) if match else 0

    def _inline(self, link: str) -> str:
        """Read a picture here, where the pipeline sees it; resvg would also skip a bad one."""
        if not link.startswith("data:"):
            linked = beside(self.path, unquote(link))
            if linked.suffix.lower() == ".svg" or not linked.is_file():
                problem = f"the drawing links to '{link}', which is not a bitmap file"
                raise AssetError(problem, self.path, remedy="Correct the link, or embed the picture.")
            with explaining(linked):
                return png_link(bitmaps.to_image(linked, read_bytes(linked), as_data=False))
        kind, _, text = link.partition(",")
        try:
            with explaining(self.path):
                data = unquote_to_bytes(text)
                data = base64.b64decode(data + b"==") if kind.endswith("base64") else data
                if kind.startswith("data:image/svg"):
                    plain = ElementTree.tostring(Drawing(self.path, data).root)
                    return f"data:image/svg+xml;base64,{base64.b64encode(plain).decode()}"
                return png_link(bitmaps.to_image(self.path, data, as_data=False))
        except AssetError as error:
            problem = f"in a picture that the drawing embeds: {error.message}"
            raise AssetError(problem, self.path, remedy=error.remedy) from None
