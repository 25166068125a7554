"""The elements of a drawing that cannot be drawn, and the limits on its structure."""

import re
from collections.abc import Callable
from pathlib import Path
from urllib.parse import quote, unquote
from xml.etree.ElementTree import Element

from pipeline.errors import AssetError

MAX_DEPTH = 200
MAX_ELEMENTS = 1_000_000  # counting each copy that a <use> makes; resvg's own limit

LeaveOut = Callable[[str], None]
LINKS = ("href", "{http://www.w3.org/1999/xlink}href")
SHAPES = {"path", "rect", "circle", "ellipse", "line", "polyline", "polygon"}

_LACKING = dict.fromkeys(("animate", "animateColor", "animateMotion", "animateTransform", "set"), "animation")
_LACKING |= dict.fromkeys(("meshgradient", "meshGradient", "mesh"), "mesh gradient")
_LACKING |= dict.fromkeys(("solidcolor", "solidColor"), "named paint")
_LACKING |= dict.fromkeys(("video", "canvas", "iframe", "foreignObject"), "embedded content")
_LACKING |= {"hatch": "hatching", "script": "script"}


def name_of(element: Element) -> str:
    return element.tag.removeprefix("{http://www.w3.org/2000/svg}")


def link_of(element: Element) -> str:
    return plain_link(element.get(LINKS[0], element.get(LINKS[1], "")).strip())


def plain_id(name: str) -> str:
    """Without the characters at which resvg ends a link. Editors make ids from the names of layers."""
    return re.sub(r"""[\s()'"%]""", lambda found: quote(found[0]), name)


def plain_link(link: str) -> str:
    return plain_id(unquote(link)) if link.startswith("#") else link


def by_link(root: Element) -> dict[str, Element]:
    """Each element that has an id, by the link that names it. Of two with one id, the first counts."""
    named = [each for each in root.iter() if "id" in each.attrib]
    return {f"#{plain_id(each.attrib['id'])}": each for each in reversed(named)}


def check_elements(path: Path, root: Element, leave_out: LeaveOut) -> None:
    targets = by_link(root)
    counts: dict[Element, int | None] = {}  # of the elements that each one draws; None while it is visited

    def count(element: Element, depth: int) -> int:
        if element in counts:
            if (known := counts[element]) is None:
                problem = f"a <use> refers to '#{element.get('id', '')}', which holds that <use> itself"
                raise AssetError(problem, path, remedy="Delete the clone, or unlink it.")
            return known
        if depth > MAX_DEPTH:
            raise AssetError(f"groups are nested more than {MAX_DEPTH} deep", path, remedy="Ungroup.")
        counts[element] = None
        _check(path, element, leave_out)
        parts, link = list(element), link_of(element)
        if name_of(element) == "use" and link:
            if link in targets:
                parts.append(targets[link])
            else:
                leave_out(f"the <use> of '{link[:80]}', which is not in this file")
        counts[element] = total = 1 + sum([count(part, depth + 1) for part in parts])
        return total

    if count(root, 0) > MAX_ELEMENTS:
        problem = f"the drawing has more than {MAX_ELEMENTS:,} elements, with those that <use> repeats"
        raise AssetError(problem, path, remedy="Simplify it, or export a PNG.")


def _check(path: Path, element: Element, leave_out: LeaveOut) -> None:
    name = name_of(element)
    if name in ("text", "flowRoot", "textArea") and "".join(element.itertext()).strip():
        problem = "the drawing has live text, whose look depends on the fonts of each machine"
        raise AssetError(problem, path, remedy="Convert the text to paths (outlines).")
    # Illustrator keeps its own data in an element that only Illustrator's extension shows.
    if name in _LACKING and "adobe.com" not in element.get("requiredExtensions", ""):
        if len(element) or element.text or link_of(element) or name != "script":
            leave_out(f"its {_LACKING[name]} (<{name}>)")
    elif name == "{http://www.w3.org/1999/xhtml}link" and element.get("rel") == "stylesheet":
        leave_out("a style sheet in another file")
