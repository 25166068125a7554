"""Works out which blobs each part of a scene needs, so that no reader has to."""

import functools
import math
from array import array
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain

from .contents import Contents
from .errors import PackError
from .records import Bounds, Cell, Need, Placed

EVERYWHERE = Bounds(-math.inf, -math.inf, math.inf, math.inf)
AREAS_PER_NEED = 128  # near each other, so that a reader can pass them all by with one test


def derive_needs(pack: Contents) -> list[Need]:
    """Expects every reference to have been checked."""
    if not pack.scenes:
        return []
    page_blobs = {page.name: page.blob for page in pack.pages}
    cells, shown = {cell.key: cell for cell in pack.cells}, pack.cells_shown()

    @functools.cache
    def pages_of(definition: str) -> frozenset[str]:
        return frozenset([page_blobs[cells[key].page] for key in shown[definition]])

    @functools.cache
    def extent_of(definition: str) -> Bounds:
        """About its origin, of all that it can show."""
        return _extent([cells[key] for key in sorted(shown[definition])])

    areas: dict[tuple[str, frozenset[str]], set[Bounds]] = defaultdict(set)
    for scene in pack.scenes:
        areas[scene.name, frozenset(scene.blobs)].add(EVERYWHERE)
    moving = set()
    for layer in pack.layers:
        blobs = {layer.blob} if layer.blob else set()
        blobs.update([page_blobs[cells[layer.cell].page]] if layer.cell else [])
        blobs.update(*set(map(pages_of, layer.tiles)))
        if layer.repeat_x or layer.repeat_y or tuple(layer.parallax) != (1, 1):
            moving.add((layer.scene, layer.order))
        x, y, w, h = layer.bounds
        fixed = w and h and (layer.scene, layer.order) not in moving
        areas[layer.scene, frozenset(blobs)].add(Bounds(x, y, x + w, y + h) if fixed else EVERYWHERE)
    for placed in pack.placed:
        fixed = (placed.scene, placed.layer) not in moving
        area = _bounds(placed, extent_of(placed.definition)) if fixed else EVERYWHERE
        areas[placed.scene, pages_of(placed.definition)].add(area)
    return [
        Need(scene, _enclosing(group), group, sorted(needed))
        for scene, needed in sorted(areas, key=lambda found: (found[0], sorted(found[1])))
        if needed
        for group in _neighbours(areas[scene, needed])
    ]


def _extent(cells: list[Cell]) -> Bounds:
    origins = ((cell, *cell.origin) for cell in cells)
    pictures = [Bounds(-x, -y, cell.full_w - x, cell.full_h - y) for cell, x, y in origins]
    return _enclosing(pictures or [Bounds(0, 0, 0, 0)])


def _enclosing(areas: list[Bounds]) -> Bounds:
    left, top, right, bottom = zip(*areas, strict=True)
    return Bounds(min(left), min(top), max(right), max(bottom))


def _bounds(placed: Placed, extent: Bounds) -> Bounds:
    if not math.isfinite(placed.x + placed.y + placed.sx + placed.sy + placed.rotation):
        raise PackError(f"cannot place {placed!r:.300}: a number is not finite")
    xs = [extent.left * placed.sx, extent.right * placed.sx]
    ys = [extent.top * placed.sy, extent.bottom * placed.sy]
    if placed.rotation:
        # Rounding makes right angles exact, and hides the last digits, in which C libraries differ.
        angle = math.radians(placed.rotation)
        cos, sin = round(math.cos(angle), 9), round(math.sin(angle), 9)
        xs, ys = [x * cos - y * sin for x in xs for y in ys], [x * sin + y * cos for x in xs for y in ys]
    return Bounds(placed.x + min(xs), placed.y + min(ys), placed.x + max(xs), placed.y + max(ys))


def _neighbours(found: set[Bounds]) -> Iterator[list[Bounds]]:
    """The areas in compact groups: upright strips, each cut from top to bottom."""
    areas = [EVERYWHERE] if EVERYWHERE in found else _widened(sorted(found))
    strip_size = AREAS_PER_NEED * math.ceil(math.sqrt(len(areas) / AREAS_PER_NEED))
    for first in range(0, len(areas), strip_size):
        strip = sorted(areas[first : first + strip_size], key=lambda area: area.top)
        for start in range(0, len(strip), AREAS_PER_NEED):
            yield strip[start : start + AREAS_PER_NEED]


def _widened(areas: list[Bounds]) -> list[Bounds]:
    """Edges that an f32 cannot hold move outwards, so that exactly the radius still counts."""
    exact = list(chain.from_iterable(areas))
    if (rounded := array("f", exact).tolist()) == exact:
        return areas
    edges = [
        edge if edge == stored else edge + abs(edge) * 2**-23 * (1 if index & 2 else -1)
        for index, (edge, stored) in enumerate(zip(exact, rounded, strict=True))
    ]
    return list(map(Bounds, edges[0::4], edges[1::4], edges[2::4], edges[3::4]))
