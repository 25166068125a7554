"""A glyph's outline as short straight segments, each with the channels of an MSDF that it is measured in.

Two edges that meet at a corner share just one of red, green and blue. The median of the three distances
then keeps that corner sharp. The method is Viktor Chlumsky's.
"""

import itertools
import math
from collections.abc import Iterator

import pathops

from .typeface import Typeface

COLOURS = (0b011, 0b101, 0b110)  # a bit for each channel
CORNER = math.radians(8)  # the least turn that counts as one
FLATNESS = 0.01  # how far a segment may stray from its curve, in pixels

Curve = list[complex]  # a Bezier curve's two, three or four points
Edge = list[tuple[complex, complex]]  # the segments from one corner to the next
Segment = tuple[complex, complex, int]  # from, to, and its channels


def coloured_segments(typeface: Typeface, index: int, size: int) -> list[Segment]:
    """In pixels, with y going up and the inside on each segment's left. Raises PathOpsError."""
    path = pathops.Path()
    typeface.font.draw_glyph_with_pen(index, path.getPen())
    # Contours overlap in variable fonts and pixel fonts, which would put edges inside the glyph.
    path.simplify(fix_winding=True, keep_starting_points=False, clockwise=False)
    scale = size / typeface.face.upem
    contours = (list(_curves(contour, scale)) for contour in path.contours)
    return _coloured([_edges(curves) for curves in contours if curves])


def _curves(contour: pathops.Path, scale: float) -> Iterator[Curve]:
    start = pen = 0j
    for verb, points in contour:
        curve = [pen, *(complex(*point) * scale for point in points)]
        if verb == pathops.PathVerb.MOVE:
            start = pen = curve[1]
            continue
        if verb == pathops.PathVerb.CLOSE:
            curve.append(start)
        if abs(curve[-1] - pen) > 1e-3:
            yield curve
            pen = curve[-1]


def _edges(curves: list[Curve]) -> list[Edge]:
    """A contour, cut at its corners."""
    corners = [at for at, curve in enumerate(curves) if _is_corner(curves[at - 1], curve)]
    cuts = corners or [0]
    edges = [
        [ends for at in range(first, last) for ends in _flattened(curves[at % len(curves)])]
        for first, last in itertools.pairwise([*cuts, cuts[0] + len(curves)])
    ]
    if len(corners) == 1 and (half := len(edges[0]) // 2):  # a teardrop's one edge would meet itself
        return [edges[0][:half], edges[0][half:]]
    return edges


def _coloured(contours: list[list[Edge]]) -> list[Segment]:
    """Each edge differs from its neighbours. A thin stroke is kept best if its two sides differ as well,
    so the longest edges choose first, each the colour that is furthest away."""
    colours: dict[tuple[int, int], int] = {}
    middles: dict[int, list[complex]] = {colour: [] for colour in COLOURS}
    segments = []
    edges = {(number, at): edge for number, contour in enumerate(contours) for at, edge in enumerate(contour)}
    for number, at in sorted(edges, key=lambda place: -sum(abs(b - a) for a, b in edges[place])):
        edge = edges[number, at]
        middle = (edge[len(edge) // 2][0] + edge[(len(edge) - 1) // 2][1]) / 2
        beside = [colours.get((number, (at + step) % len(contours[number]))) for step in (-1, 1)]
        room = {
            colour: min((abs(other - middle) for other in others), default=math.inf)
            for colour, others in middles.items()
            if colour not in beside
        }
        colour = colours[number, at] = max(room, key=room.__getitem__)
        middles[colour].append(middle)
        segments += [(start, end, colour) for start, end in edge]
    return segments


def _is_corner(before: Curve, after: Curve) -> bool:
    arriving = next(before[-1] - point for point in reversed(before) if point != before[-1])
    leaving = next(point - after[0] for point in after if point != after[0])
    turn = leaving / arriving
    return abs(math.atan2(turn.imag, turn.real)) > CORNER


def _flattened(curve: Curve) -> Edge:
    degree = len(curve) - 1
    bend = max((abs(a - 2 * b + c) for a, b, c in zip(curve, curve[1:], curve[2:], strict=False)), default=0)
    steps = max(1, math.ceil(math.sqrt(degree * (degree - 1) * bend / (8 * FLATNESS))))
    points = [
        sum(math.comb(degree, k) * t**k * (1 - t) ** (degree - k) * point for k, point in enumerate(curve))
        for t in (step / steps for step in range(steps + 1))
    ]
    return [(start, end) for start, end in itertools.pairwise(points) if start != end]
