"""Filters, rewritten where resvg would draw them otherwise than a browser."""

from xml.etree.ElementTree import Element

from .elements import LeaveOut, name_of
from .values import NUMBER

_REGION = ("x", "y", "width", "height")
# resvg filters in the picture's own pixels, so this moves them by exactly one, up and to the left.
_ONE_PIXEL_BACK = {"order": "3", "kernelMatrix": "1 0 0 0 0 0 0 0 0"}


def mend_filter(steps: Element, leave_out: LeaveOut) -> None:
    mended = []
    for step in steps:
        if steps.get("primitiveUnits") == "objectBoundingBox" and 0 < len(step.attrib.keys() & _REGION) < 4:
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


def _numbers(step: Element, name: str) -> list[float]:
    return [float(number) for number in NUMBER.findall(step.get(name, ""))]
