"""SVG drawings, rendered by resvg to the same pixels on every machine."""

import re
from pathlib import Path
from urllib.parse import unquote, unquote_to_bytes
from xml.etree import ElementTree

from pipeline.errors import AssetError

_SVG = "{http://www.w3.org/2000/svg}"
_LINKS = ("href", "{http://www.w3.org/1999/xlink}href")
_DPI = 96
_PIXELS_PER = {"": 1, "px": 1, "em": 16, "ex": 8, "pt": _DPI / 72, "pc": _DPI / 6, "in": _DPI}
_PIXELS_PER |= {"mm": _DPI / 25.4, "cm": _DPI / 2.54}
_MAX_DEPTH = 200


class Drawing:
    def __init__(self, path: Path, data: bytes) -> None:
        self.path = path
        try:
            self.root = ElementTree.fromstring(data)
        except ElementTree.ParseError as error:
            remedy = "Export it again as plain SVG."
            raise AssetError(f"this is not valid SVG: {error}", path, error.position[0], remedy) from None
        if self.root.tag not in ("svg", f"{_SVG}svg"):
            raise AssetError("this is XML, but not SVG", path, remedy="Export it again as plain SVG.")
        self._visit(self.root, 0)

    def size(self, longer_side: int | None) -> tuple[int, int]:
        """The size in pixels: the drawing's own, or its shape scaled to `longer_side`."""
        width, height = self._length("width"), self._length("height")
        box = [float(number) for number in self.root.get("viewBox", "").replace(",", " ").split()]
        if not (width and height):
            if len(box) != 4 or min(box[2:]) <= 0:
                remedy = "Give its <svg> element a viewBox, or a width and a height."
                raise AssetError("the drawing has no size", self.path, remedy=remedy)
            zoom = width / box[2] or height / box[3] or 1
            width, height = box[2] * zoom, box[3] * zoom
        if len(box) != 4:
            self.root.set("viewBox", f"0 0 {width} {height}")
        scale = longer_side / max(width, height) if longer_side else 1
        return max(1, round(width * scale)), max(1, round(height * scale))

    def to_png(self, size: tuple[int, int]) -> bytes:
        import resvg_py

        self.root.set("width", str(size[0]))
        self.root.set("height", str(size[1]))
        text = ElementTree.tostring(self.root, encoding="unicode")
        return resvg_py.svg_to_bytes(svg_string=text, dpi=_DPI, skip_system_fonts=True)

    def _length(self, name: str) -> float:
        """In pixels, or 0 for one that is absent or relative."""
        match = re.fullmatch(r"\+?([\d.]+(?:[eE][-+]?\d+)?)([a-z]*)", self.root.get(name, "").strip())
        return float(match[1]) * _PIXELS_PER.get(match[2], 0) if match else 0

    def _visit(self, element: ElementTree.Element, depth: int) -> None:
        if depth > _MAX_DEPTH:
            raise AssetError(f"groups are nested more than {_MAX_DEPTH} deep", self.path, remedy="Ungroup.")
        name = element.tag.removeprefix(_SVG)
        if name in ("text", "flowRoot") and "".join(element.itertext()).strip():
            problem = "the drawing has live text, whose look depends on the fonts of each machine"
            raise AssetError(problem, self.path, remedy="Convert the text to paths (outlines).")
        if name in ("image", "feImage"):
            for attribute in _LINKS:
                if (link := element.get(attribute)) and not link.startswith(("data:image/svg", "#")):
                    element.set(attribute, self._inline(link))
        for child in element:
            self._visit(child, depth + 1)

    def _inline(self, link: str) -> str:
        """Read a picture here, where the pipeline sees it; resvg would also skip a bad one."""
        import base64
        import io

        from pipeline.formats.images import decode_image, is_vector, read_image

        if link.startswith("data:"):
            kind, _, text = link.partition(",")
            data = unquote_to_bytes(text)
            data = base64.b64decode(data + b"==") if kind.endswith("base64") else data
            try:
                picture = decode_image(data, self.path, embedded=True)
            except AssetError as error:
                problem = f"in a picture that the drawing embeds: {error.message}"
                raise AssetError(problem, self.path, remedy=error.remedy) from None
        else:
            linked = self.path.parent / unquote(link)
            if is_vector(linked) or not linked.is_file():
                problem = f"the drawing links to '{link}', which is not a bitmap file"
                raise AssetError(problem, self.path, remedy="Correct the link, or embed the picture.")
            picture = read_image(linked)
        png = io.BytesIO()
        picture.save(png, "PNG", compress_level=1)
        return f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
