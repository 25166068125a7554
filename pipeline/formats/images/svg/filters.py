"""Filters, rewritten where resvg would draw them otherwise than a browser."""

from xml.etree.ElementTree import Element

from .elements import LeaveOut, name_of
from .values import NUMBER

_REGION = ("x", "y", "width", "height")
_LUMINANCE = (0.213, 0.715, 0.072)
# resvg filters in the picture's own pixels, so this moves them by exactly one, up and to the left.
_ONE_PIXEL_BACK = {"order": "3", "kernelMatrix": "1 0 0 0 0 0 0 0 0"}


def mend_filter(steps: Element, leave_out: LeaveOut) -> None:
    mended, has_regions = [], False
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
        mended += _evenly(step) if name_of(step) == "feMorphology" else [step]
    steps[:] = mended


def _evenly(step: Element) -> list[Element]:
    """resvg spreads one pixel less up and to the left. Design tools write a shadow's spread in this way."""
    space = step.tag.removesuffix("feMorphology")
    if max(_numbers(step, "radius"), default=0) <= 0:
        return [Element(f"{space}feOffset", step.attrib)]  # which changes nothing
    shared = {name: value for name, value in step.items() if name not in ("in", "radius")}
    step.attrib.pop("result", None)
    one_more = Element(step.tag, shared, radius="0.0001")
    return [step, one_more, Element(f"{space}feConvolveMatrix", shared | _ONE_PIXEL_BACK)]


def _saturating(amount: float) -> str:
    """The matrix for it, since resvg takes no amount above 1."""
    rows = (
        [share * (1 - amount) + amount * (row == column) for column, share in enumerate(_LUMINANCE)]
        for row in range(3)
    )
    return " ".join(f"{red} {green} {blue} 0 0" for red, green, blue in rows) + " 0 0 0 1 0"


def _numbers(step: Element, name: str) -> list[float]:
    return [float(number) for number in NUMBER.findall(step.get(name, ""))]
