"""Filters, rewritten where resvg would draw them otherwise than a browser."""

import math
from xml.etree.ElementTree import Element

from .elements import LeaveOut, link_of, name_of
from .values import NUMBER, URL

_REGION = ("x", "y", "width", "height")
_LUMINANCE = (0.213, 0.715, 0.072)
# resvg filters in the picture's own pixels, so this moves them by exactly one, up and to the left.
_ONE_PIXEL_BACK = {"order": "3", "kernelMatrix": "1 0 0 0 0 0 0 0 0"}
# Inkscape draws these. Before 1.0 it wrote a layer's blend mode with the background.
_LACKING_INPUTS = {"FillPaint", "StrokePaint", "BackgroundImage", "BackgroundAlpha"}


def mend_filters(root: Element, leave_out: LeaveOut) -> None:
    """Only those in use: editors leave many others behind."""
    if filters := [each for each in root.iter() if name_of(each) == "filter"]:
        used = {link for each in root.iter() for link in URL.findall(each.get("filter", ""))}
        used |= set(map(link_of, filters))
        for steps in filters:
            if f"#{steps.get('id')}" in used:
                _mend(steps, leave_out)


def _mend(steps: Element, leave_out: LeaveOut) -> None:
    mended: list[Element] = []
    has_regions = False
    is_relative = steps.get("primitiveUnits") == "objectBoundingBox"
    for step in steps:
        has_regions |= not step.attrib.keys().isdisjoint(_REGION)
        if name_of(step) == "feOffset" and has_regions:
            leave_out("cutting <feOffset> to the region of a filter's step")
        if step.get("type") == "saturate" and len(amounts := _numbers(step, "values")) == 1:
            step.attrib |= {"type": "matrix", "values": _saturating(amounts[0])}
        if is_relative and any(name_of(light) in ("fePointLight", "feSpotLight") for light in step):
            leave_out("the place of a light that is given in shares of its element's size")
        if step.get("stitchTiles") == "stitch":
            leave_out("the exact pattern of an <feTurbulence> with stitched tiles")
        if is_relative and 0 < len(step.attrib.keys() & _REGION) < 4:
            leave_out("the exact region of a filter's step that lacks some of x, y, width and height")
        if name_of(step) == "feConvolveMatrix" and _numbers(step, "divisor") == [0]:
            del step.attrib["divisor"]
        if any(_numbers(step, "bias")):
            leave_out("the exact `bias` of an <feConvolveMatrix>")
        if is_relative and name_of(step) == "feDisplacementMap":
            leave_out("the scale of an <feDisplacementMap> that is given in shares of its element's size")
        for source in {each.get(name) for each in step.iter() for name in ("in", "in2")} & _LACKING_INPUTS:
            leave_out(f"the filter input {source}")
        if step.get("operator") == "lighter":
            step.attrib |= {"operator": "arithmetic", "k1": "0", "k2": "1", "k3": "1", "k4": "0"}
        if rewrite := _REWRITES.get(name_of(step)):
            # The steps that replace it must name the one before it.
            before = [each for each in mended if name_of(each).startswith("fe")][-1:]
            last = before[0].attrib.setdefault("result", f"step {len(mended)}") if before else "SourceGraphic"
            step.attrib = {"in": last, "in2": last} | step.attrib
        mended += rewrite(step) if rewrite else [step]
    steps[:] = mended


def _like(step: Element, name: str, attributes: dict[str, str]) -> Element:
    """A step of another kind, with the same settings and no result."""
    kept = {key: value for key, value in step.items() if key != "result"}
    return Element(step.tag.removesuffix(name_of(step)) + name, kept | attributes)


def _shadow(step: Element) -> list[Element]:
    """resvg's own shadow is too pale in sRGB."""
    step.attrib = {"dx": "2", "dy": "2", "stdDeviation": "2"} | step.attrib
    result = {"result": step.attrib["result"]} if "result" in step.attrib else {}
    return [
        _like(step, "feGaussianBlur", {"result": "the shadow"}),
        _like(step, "feOffset", {"in": "the shadow", "result": "the shadow"}),
        _like(step, "feFlood", {"result": "its colour"}),
        _like(
            step,
            "feComposite",
            {"in": "its colour", "in2": "the shadow", "operator": "in", "result": "the shadow"},
        ),
        _like(step, "feComposite", {"in2": "the shadow"} | result),
    ]


def _displacement(step: Element) -> list[Element]:
    """resvg squares the scale, and multiplies the map's colours by its alpha. So it gets an opaque map."""
    scale = [*_numbers(step, "scale"), 0][0]
    sign, rows = -1 if scale < 0 else 1, ""
    for axis in "xy":
        channel = step.get(f"{axis}ChannelSelector", "A")
        rows += " ".join(str(sign * (each == channel)) for each in "RGBA") + f" {int(scale < 0)} "
    matrix = {"in": step.attrib["in2"], "values": rows + "0 0 0 0 0 0 0 0 0 1", "result": "the map"}
    step.attrib |= {"in2": "the map", "xChannelSelector": "R", "yChannelSelector": "G"}
    step.set("scale", str(math.sqrt(abs(scale))))
    return [_like(step, "feColorMatrix", matrix), step]


def _evenly(step: Element) -> list[Element]:
    """resvg spreads one pixel less up and to the left. Design tools write a shadow's spread in this way."""
    space = step.tag.removesuffix("feMorphology")
    if max(_numbers(step, "radius"), default=0) <= 0:
        return [Element(f"{space}feOffset", step.attrib)]  # which changes nothing
    shared = {name: value for name, value in step.items() if name not in ("in", "radius")}
    step.attrib.pop("result", None)
    one_more = Element(step.tag, shared, radius="0.0001")
    return [step, one_more, Element(f"{space}feConvolveMatrix", shared | _ONE_PIXEL_BACK)]


_REWRITES = {"feDropShadow": _shadow, "feDisplacementMap": _displacement, "feMorphology": _evenly}


def _saturating(amount: float) -> str:
    """The matrix for it, since resvg takes no amount above 1."""
    rows = (
        [share * (1 - amount) + amount * (row == column) for column, share in enumerate(_LUMINANCE)]
        for row in range(3)
    )
    return " ".join(f"{red} {green} {blue} 0 0" for red, green, blue in rows) + " 0 0 0 1 0"


def _numbers(step: Element, name: str) -> list[float]:
    return [float(number) for number in NUMBER.findall(step.get(name, ""))]
