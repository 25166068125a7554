"""A Tiled map as a scene."""

import posixpath
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace

from pipeline import AssetError
from pipeline.pack import (
    FLIP_DIAGONAL,
    FLIP_X,
    FLIP_Y,
    TILE_MASK,
    TURN_120,
    WHITE,
    Axis,
    Box,
    Def,
    Layer,
    LayerKind,
    Orientation,
    Parity,
    Point,
    RenderOrder,
    Scene,
)

from .documents import SAVE_AGAIN, rgba, typed
from .geometry import enclosing, grid_box, union
from .limits import PLACES
from .tiled_files import TiledLayer, TiledMap
from .tiled_grids import read_grid
from .tiled_objects import warn_of_unknown
from .tiled_placing import Placing
from .tiled_properties import properties_of
from .tiled_tiles import MapTiles, TiledParts

KINDS = {
    "tilelayer": LayerKind.TILES,
    "objectgroup": LayerKind.OBJECTS,
    "imagelayer": LayerKind.IMAGE,
    "group": LayerKind.GROUP,
}


def add_map(parts: TiledParts, path: Path, document: dict[str, Any]) -> None:
    warn_of_unknown(parts.draft, path, document)
    _Map(parts, path, typed(document, TiledMap, path)).add()


class _Map:
    def __init__(self, parts: TiledParts, path: Path, source: TiledMap) -> None:
        self.draft, self.path, self.source = parts.draft, path, source
        self.name = posixpath.splitext(self.draft.rule.key(path))[0]
        self.draft.claim_scene(self.name, path)
        self.tiles = MapTiles(parts, path, source)
        self.placing = Placing(self.tiles, self.name)
        self.layers: list[Layer] = []

    def add(self) -> None:
        source, orientation = self.source, Orientation(self.source.orientation)
        # The map is the outermost group: all layers inherit its grid.
        root = Layer(
            self.name,
            "",
            order=-1,
            orientation=orientation,
            render_order=RenderOrder(source.renderorder),
            stagger_axis=Axis(source.staggeraxis),
            stagger_index=Parity(source.staggerindex),
            tile_w=source.tilewidth,
            tile_h=source.tileheight,
        )
        if orientation == Orientation.ISOMETRIC:
            root.offset = Point(source.height * source.tilewidth // 2, 0)
        elif orientation == Orientation.HEXAGONAL:
            root.hex_side = source.hexsidelength
        elif orientation == Orientation.OBLIQUE:
            root.skew = Point(source.skewx, source.skewy)
        if orientation not in (Orientation.ORTHOGONAL, Orientation.OBLIQUE):
            root.render_order = RenderOrder.RIGHT_DOWN  # Tiled ignores it there
        self.root = root
        self._add_layers(source.layers, root)

        places = Box(0, 0, source.width, source.height)
        if source.infinite and (grids := [layer for layer in self.layers if layer.blob]):
            places = union(
                [Box(each.first_column, each.first_row, each.columns, each.rows) for each in grids]
            )
        x, y, w, h = grid_box(root, places)
        scene = Scene(
            self.name,
            w,
            h,
            origin=Point(x + root.offset.x, y),
            background=rgba(source.backgroundcolor),
            parallax_origin=Point(source.parallaxoriginx, source.parallaxoriginy),
            class_name=source.class_name,
            properties=properties_of(self.draft, self.path, source, "map"),
        )
        self.draft.add_scene(scene, self.layers, self.path)

    def _add_layers(self, sources: list[TiledLayer], group: Layer) -> None:
        for source in sources:
            layer = replace(
                group,
                name=source.name,
                order=len(self.layers),
                parent=group.order,
                id=source.id,
                class_name=source.class_name,
                kind=KINDS[source.type],
                visible=group.visible and source.visible,
                offset=Point(group.offset.x + source.offsetx, group.offset.y + source.offsety),
                parallax=Point(group.parallax.x * source.parallaxx, group.parallax.y * source.parallaxy),
                opacity=group.opacity * source.opacity,
                tint=_multiplied(group.tint, rgba(source.tintcolor, WHITE)),
                blend="" if source.mode == "normal" else source.mode,
                properties=properties_of(self.draft, self.path, source, "layer"),
            )
            self.layers.append(layer)
            if layer.kind == LayerKind.GROUP:
                self._add_layers(source.layers, layer)
            elif layer.kind == LayerKind.TILES:
                self._fill_grid(layer, source)
            elif layer.kind == LayerKind.OBJECTS:
                self.placing.add_objects(layer, source)
            elif source.image:
                self._show_image(layer, source)

    def _fill_grid(self, layer: Layer, source: TiledLayer) -> None:
        try:
            places, grid = read_grid(source, self.source.infinite)
        except ValueError as error:
            problem = f"the layer '{layer.name}' cannot be read: {error}"
            raise AssetError(problem, self.path, remedy=SAVE_AGAIN) from None
        self.draft.tally.add(PLACES, grid.size, self.path)
        if not grid.size:
            return
        gids = np.unique(grid & TILE_MASK)
        found = {gid: tile.definition for gid in gids.tolist() if gid and (tile := self.tiles.get(gid))}
        numbers = {gid: number for number, gid in enumerate(found, 1)}
        renumbered = np.array([numbers.get(gid, 0) for gid in gids.tolist()], "<u4")
        flags = (
            FLIP_X | FLIP_Y | FLIP_DIAGONAL | (TURN_120 if layer.orientation == Orientation.HEXAGONAL else 0)
        )
        for row in np.array_split(grid, 1 + grid.size // 65536):  # in place, and within the CPU's cache
            tiles = renumbered[np.searchsorted(gids, row & TILE_MASK)]
            row[:] = (tiles | row & flags) * (tiles != 0)

        layer.first_column, layer.first_row, layer.columns, layer.rows = places
        layer.tiles = [definition.name for definition in found.values()]
        layer.bounds = self._reach(layer, places, list(found.values()))
        self.draft.put_layer(layer, grid.tobytes())

    def _reach(self, layer: Layer, places: Box, tiles: list[Def]) -> Box:
        """The grid, and as far beyond it as its largest tile sticks out when turned."""
        x, y, w, h = grid_box(layer, places)
        out = 0.0
        for tile in tiles:
            size = tile.tile_size if tile.tile_size.x else self.draft.picture(tile)[0]
            side = abs(complex(*size)) if layer.hex_side else max(size)
            out = max(out, max(0, side - min(self.tiles.place)) + max(map(abs, tile.tile_offset)))
        out += max(map(abs, layer.skew))
        left, top = x + layer.offset.x, y + layer.offset.y
        return enclosing(left - out, top - out, left + w + out, top + h + out)

    def _show_image(self, layer: Layer, source: TiledLayer) -> None:
        image = self.draft.image(self.path, source.image, source.transparentcolor)
        layer.cell = self.draft.cell(self.path, image)
        layer.repeat_x, layer.repeat_y = source.repeatx, source.repeaty
        # An image lies in the scene, not on the grid, whose origin the offset includes.
        layer.offset = x, y = Point(layer.offset.x - self.root.offset.x + source.x, layer.offset.y + source.y)
        w, h = self.draft.size(image)
        layer.bounds = enclosing(x, y, x + w, y + h)


def _multiplied(one: int, other: int) -> int:
    return int.from_bytes(round(a * b / 255) for a, b in zip(one.to_bytes(4), other.to_bytes(4), strict=True))
