"""Where things lie in a scene: the places of a grid, shapes on a slanted map, and pictures in boxes."""

import math

from pipeline.pack import Axis, Box, Layer, Object, Orientation, Parity, Placed, Point, Shape

CURVE_POINTS = 32


def turned(point: Point, degrees: float) -> Point:
    if not degrees:
        return point
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return Point(point.x * cos - point.y * sin, point.x * sin + point.y * cos)


def stand(placed: Placed, centre: Point, size: Point, origin: Point) -> None:
    """Move an instance from its x, y so that its picture's centre is at `centre`, before it is turned."""
    x = centre.x + placed.sx * (origin.x - size.x / 2)
    y = centre.y + placed.sy * (origin.y - size.y / 2)
    shift = turned(Point(x, y), placed.rotation)
    placed.x += shift.x
    placed.y += shift.y


def enclosing(left: float, top: float, right: float, bottom: float) -> Box:
    x, y = math.floor(left), math.floor(top)
    return Box(x, y, math.ceil(right) - x, math.ceil(bottom) - y)


def union(boxes: list[Box]) -> Box:
    right, bottom = max(box.x + box.w for box in boxes), max(box.y + box.h for box in boxes)
    return enclosing(min(box.x for box in boxes), min(box.y for box in boxes), right, bottom)


def grid_box(grid: Layer, places: Box) -> Box:
    """The pixels that a range of a grid's places covers, from the layer's offset."""
    column, row, columns, rows = places
    w, h = grid.tile_w, grid.tile_h
    if grid.orientation == Orientation.ISOMETRIC:
        side = columns + rows
        return Box((column - row - rows) * w // 2, (column + row) * h // 2, side * w // 2, side * h // 2)
    if grid.orientation in (Orientation.STAGGERED, Orientation.HEXAGONAL):
        if grid.stagger_axis == Axis.X:
            x, y, width, height = _staggered(grid, w, h, column, row, columns, rows)
        else:
            y, x, height, width = _staggered(grid, h, w, row, column, rows, columns)
        return Box(x, y, width, height)
    if not any(grid.skew):
        return Box(column * w, row * h, columns * w, rows * h)
    corners = [(c, r) for c in (column, column + columns) for r in (row, row + rows)]
    xs = [c * w + r * grid.skew.x for c, r in corners]
    ys = [r * h + c * grid.skew.y for c, r in corners]
    return enclosing(min(xs), min(ys), max(xs), max(ys))


def _staggered(grid: Layer, thick: int, long: int, line: int, place: int, lines: int, places: int) -> Box:
    """`grid_box` for lines of places that run down, and of which every other one is shifted by a half."""
    slope, half = (thick - grid.hex_side) // 2, long // 2
    step = slope + grid.hex_side
    lone_and_shifted = lines == 1 and line % 2 == (grid.stagger_index == Parity.ODD)
    top = (2 * place + lone_and_shifted) * half
    return Box(line * step, top, max(0, lines * step + slope), (2 * places + (lines > 1)) * half)


def projected(grid: Layer, x: float, y: float) -> Point:
    """Where a point that Tiled measures along a grid's own axes lies, from the layer's offset."""
    if grid.orientation == Orientation.ISOMETRIC:
        return Point((x - y) * grid.tile_w / grid.tile_h / 2, (x + y) / 2)
    return Point(x + y * grid.skew.x / grid.tile_h, y + x * grid.skew.y / grid.tile_w)


def project_outline(grid: Layer, shape: Object) -> None:
    """On a slanted grid a rectangle is no longer one, so shapes with an area become polygons."""
    if grid.orientation != Orientation.ISOMETRIC and grid.skew == (0, 0):
        return
    if shape.shape in (Shape.RECTANGLE, Shape.ELLIPSE, Shape.CAPSULE) and (shape.w or shape.h):
        shape.points = _outline(shape)
        shape.shape, shape.w, shape.h = Shape.POLYGON, 0, 0
    shape.points = [projected(grid, *point) for point in shape.points]


def _outline(shape: Object) -> list[Point]:
    w, h = shape.w, shape.h
    if shape.shape == Shape.RECTANGLE:
        return [Point(0, 0), Point(w, 0), Point(w, h), Point(0, h)]
    rx, ry = (w / 2, h / 2) if shape.shape == Shape.ELLIPSE else (min(w, h) / 2,) * 2
    around = (turned(Point(1, 0), (step + 0.5) * 360 / CURVE_POINTS) for step in range(CURVE_POINTS))
    return [Point((w - rx if x > 0 else rx) + rx * x, (h - ry if y > 0 else ry) + ry * y) for x, y in around]
