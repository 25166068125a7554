"""Where the parts of a drawing land in the picture."""

import math
from collections import defaultdict
from xml.etree.ElementTree import Element

import numpy as np
from numpy.typing import NDArray

from .elements import SHAPES, by_link, link_of, name_of
from .values import NUMBER, URL, pixels, transform_steps

Matrix = NDArray[np.float64]  # from an element's units to pixels; NaN where it is not known

_NOT_IN_PLACE = {"defs", "symbol", "pattern", "mask", "clipPath", "marker", "filter"}
_BOX = "objectBoundingBox"


def find_places(root: Element) -> dict[Element, list[Matrix]]:
    """A matrix for each use of each image, filter and pattern. That of a pattern is for a tile of 1x1."""
    targets = by_link(root)
    places: dict[Element, list[Matrix]] = defaultdict(list)

    def visit(element: Element, matrix: Matrix, fill: str, masks: tuple[Element, ...], user: Element) -> None:
        name, fill = name_of(element), element.get("fill", fill)
        if element.get("display") == "none":
            return
        matrix = _transformed(matrix, element.get("transform", ""))
        if name == "use":
            matrix = matrix @ _matrix(1, 0, 0, 1, pixels(element.get("x", "")), pixels(element.get("y", "")))
        if name == "image":
            places[element].append(matrix)
        for effect in linked(element.get("filter", "")):
            places[effect].append(matrix)
        for mask in linked(element.get("mask", "")):
            if name_of(mask) == "mask" and mask not in masks:
                unit = _box(element) if mask.get("maskContentUnits") == _BOX else np.identity(3)
                enter(mask, matrix @ unit, "", (*masks, mask))
        if name in ("svg", "symbol"):
            given = element.attrib | (user.attrib if name_of(user) == "use" else {})
            corner = _matrix(1, 0, 0, 1, pixels(element.get("x", "")), pixels(element.get("y", "")))
            matrix = matrix @ corner @ _view(element.attrib, *size_of(given))
        if name == "use" and link_of(element) in targets:
            visit(targets[link_of(element)], matrix, fill, masks, element)
        elif name in SHAPES:
            for pattern in linked(fill):
                if name_of(pattern) == "pattern":
                    tile(pattern, element, matrix, masks)
        else:
            enter(element, matrix, fill, masks)

    def enter(parent: Element, matrix: Matrix, fill: str, masks: tuple[Element, ...]) -> None:
        for child in parent:
            if name_of(child) not in _NOT_IN_PLACE:
                visit(child, matrix, fill, masks, parent)

    def tile(pattern: Element, shape: Element, matrix: Matrix, masks: tuple[Element, ...]) -> None:
        given, content = whole_pattern(pattern, targets)
        matrix = _transformed(matrix, given["patternTransform"])
        size = np.diag([*size_of(given), 1])
        size = size if given.get("patternUnits") == "userSpaceOnUse" else size @ _box(shape)
        places[pattern].append(matrix @ size)
        if "viewBox" in given:
            matrix = matrix @ _view(given, size[0, 0], size[1, 1])
        elif given.get("patternContentUnits") == _BOX:
            matrix = matrix @ _box(shape)
        enter(content, matrix, "", masks)

    def linked(value: str) -> list[Element]:
        return [targets[link] for link in URL.findall(value) if link in targets]

    with np.errstate(all="ignore"):
        visit(root, np.identity(3), "", (), root)
    return places


def whole_pattern(pattern: Element, targets: dict[str, Element]) -> tuple[dict[str, str], Element]:
    """Its attributes and what holds its shapes, which may come from the patterns that it links to."""
    given, content = {"patternTransform": "scale(1)"}, pattern
    chain = [pattern]
    while link_of(chain[-1]) in targets and name_of(base := targets[link_of(chain[-1])]) == "pattern":
        chain.append(base)
    for each in reversed(chain):
        given, content = given | each.attrib, each if len(each) else content
    return given, content


def size_of(given: dict[str, str]) -> tuple[float, float]:
    return pixels(given.get("width", "")) or math.nan, pixels(given.get("height", "")) or math.nan


def zoom_of(matrix: Matrix) -> tuple[float, float]:
    return math.hypot(*matrix[:2, 0]), math.hypot(*matrix[:2, 1])


def _matrix(a: float, b: float, c: float, d: float, e: float = 0, f: float = 0) -> Matrix:
    return np.array([[a, c, e], [b, d, f], [0, 0, 1]], float)


def _box(shape: Element) -> Matrix:
    """The scale of its bounding box, where its attributes give that."""
    radii = (2 * pixels(shape.get("r", shape.get(name, ""))) or math.nan for name in ("rx", "ry"))
    width, height = radii if name_of(shape) in ("circle", "ellipse") else size_of(shape.attrib)
    return _matrix(width, 0, 0, height)


def _view(given: dict[str, str], width: float, height: float) -> Matrix:
    box = [float(number) for number in NUMBER.findall(given.get("viewBox", ""))]
    if len(box) != 4 or min(box[2:]) <= 0:
        return np.identity(3)
    fit = given.get("preserveAspectRatio", "")
    across, down = width / box[2], height / box[3]
    if "none" not in fit:
        across = down = (max if "slice" in fit else min)(across, down)
    x, y = (0 if f"{axis}Min" in fit else 1 if f"{axis}Max" in fit else 0.5 for axis in "xY")
    left, top = x * (width - box[2] * across), y * (height - box[3] * down)
    return _matrix(across, 0, 0, down, left - box[0] * across, top - box[1] * down)


def _transformed(matrix: Matrix, transform: str) -> Matrix:
    for name, numbers in transform_steps(transform):
        first, second, third, *_ = *numbers, 0, 0
        if name == "matrix" and len(numbers) == 6:
            matrix = matrix @ _matrix(*numbers)
        elif name == "translate":
            matrix = matrix @ _matrix(1, 0, 0, 1, first, second)
        elif name == "scale":
            matrix = matrix @ _matrix(first, 0, 0, numbers[-1])
        elif name == "rotate":
            cos, sin = np.cos(np.radians(first)), np.sin(np.radians(first))
            matrix = (
                matrix @ _matrix(cos, sin, -sin, cos, second, third) @ _matrix(1, 0, 0, 1, -second, -third)
            )
        else:
            matrix = matrix * math.nan
    return matrix
