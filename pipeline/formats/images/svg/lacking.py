"""The styles that a browser draws and resvg does not, and that have no plainer form."""

import re
from collections.abc import Iterator, Mapping
from xml.etree.ElementTree import Element

from .elements import name_of
from .values import NUMBER, TRANSFORMS, transform_steps

Properties = dict[str, str]

_PROPERTIES = {"animation", "animation-name", "backdrop-filter", "background-image", "offset-path", "zoom"}
_PROPERTIES |= {"clip", "mask-mode", "mask-composite", "perspective", "box-shadow", "outline", "border"}
_PROPERTIES |= {"border-radius", "all"}
_NEUTRAL = {"none", "auto", "normal", "initial", "unset", "inherit", "0", "0px", "1", "match-source", "add"}
_EX = re.compile(r"(?<![\w#-])-?[\d.]+ex\b")
_INTERPOLATED = ("mask", "linearGradient", "radialGradient")
_STROKE = ["stroke", "stroke-dasharray", "marker-start", "marker-mid", "marker-end"]
# Filters with a direction. resvg applies them along the picture's axes, and not the element's.
_DIRECTED = {"feDropShadow", "feTile", "feImage", "feTurbulence", "feDiffuseLighting", "feSpecularLighting"}


def link_in(value: str) -> str:
    found = re.fullmatch(r"url\((#[^)]*)\)", value)
    return found[1] if found else ""


def pass_down(element: Element, properties: Properties, inherited: Properties) -> Properties:
    """`inherited`, with what `find` must know about the element and its descendants."""
    added = {name: properties[name] for name in _STROKE if properties.get(name, "inherit") != "inherit"}
    if transform := _transform(element, properties):
        added["turned"] = inherited.get("turned") or "yes" * _turns(transform)
    return inherited | added if added else inherited


def find(
    element: Element, properties: Properties, inherited: Properties, targets: Mapping[str, Element]
) -> Iterator[str]:
    names = [name for name in properties if name in _PROPERTIES and properties[name] not in _NEUTRAL]
    if inherited.get("stroke", "none") != "none" and properties.get("vector-effect", "none") != "none":
        names.append("vector-effect")
    if properties.get("transform-box", "view-box") != "view-box" and _transform(element, properties):
        names.append("transform-box")
    if properties.get("color-interpolation") == "linearRGB" and name_of(element) in _INTERPOLATED:
        names.append("color-interpolation")
    for name in names:
        yield f"`{name}: {properties[name][:80]}`"
    if "pathLength" in element.attrib and inherited.get("stroke-dasharray", "none") != "none":
        yield "the scale that `pathLength` gives its dashes"
    if name_of(element) == "symbol" and _transform(element, properties):
        yield "the transform of a <symbol>"
    if name_of(element) != "svg" and any(_EX.search(value) for value in properties.values() if "ex" in value):
        yield "the font that gives `ex` its size, so that is half an `em`"
    if _flattens(element.get("gradientTransform") or element.get("patternTransform")):
        yield "the transform of a gradient or a pattern that leaves it no area"
    if name_of(element) in ("path", "polygon") and any(name.startswith("marker") for name in inherited):
        outline = "z" if name_of(element) == "polygon" else properties.get("d") or element.get("d", "")
        yield from _in_markers(outline, inherited, targets)
    if effect := properties.get("filter", ""):
        yield from _in_filter(effect, bool(inherited.get("turned")), targets)


def _in_markers(outline: str, inherited: Properties, targets: Mapping[str, Element]) -> Iterator[str]:
    links = {place: link_in(inherited.get(f"marker-{place}", "")) for place in ("start", "mid", "end")}
    markers = {place: targets[link] for place, link in links.items() if link in targets}
    if "mid" in markers and re.search(r"a|z\s*\S", outline, re.IGNORECASE):
        yield "the exact places of `marker-mid` on arcs and between closed parts of a path"
    ends = [markers[place] for place in ("start", "end") if place in markers]
    if any("auto" in each.get("orient", "") for each in ends) and outline.rstrip().endswith(("z", "Z")):
        yield "the exact direction of a marker where a path closes"


def _in_filter(effect: str, turned: bool, targets: Mapping[str, Element]) -> Iterator[str]:
    steps = list(targets.get(link_in(effect), ()))
    if "drop-shadow(" in effect or "blur(" in effect:
        yield f"whatever `filter: {effect[:80]}` spreads beyond half of its element's size"
    if effect.count("url(") > 1:
        yield f"the separate regions of `filter: {effect[:80]}`"
    if turned and ("drop-shadow" in effect or any(map(_is_directed, steps))):
        yield "turning a filter with its rotated or mirrored element"


def _transform(element: Element, properties: Properties) -> str:
    return "".join(properties.get(name, "") for name in TRANSFORMS) or element.get("transform", "")


def _flattens(transform: str | None) -> bool:
    return transform is not None and any(
        (name == "scale" and 0 in n) or (name == "matrix" and len(n) == 6 and n[0] * n[3] == n[1] * n[2])
        for name, n in transform_steps(transform)
    )


def _turns(transform: str) -> bool:
    for name, numbers in transform_steps(transform):
        if name == "matrix" and (any(numbers[1:3]) or min(numbers[:4]) < 0):
            return True
        if (name == "scale" and min(numbers) < 0) or (name in ("rotate", "skewX", "skewY") and numbers[0]):
            return True
    return False


def _is_directed(step: Element) -> bool:
    if name_of(step) == "feOffset":
        return any(map(float, NUMBER.findall(f"{step.get('dx')} {step.get('dy')}")))
    sizes = NUMBER.findall(step.get("stdDeviation", step.get("radius", "")))  # across, and down
    has_region = "width" in step.attrib or "height" in step.attrib
    return name_of(step) in _DIRECTED or has_region or len(set(map(float, sizes))) > 1
