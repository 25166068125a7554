"""Reads a Tiled map as a scene."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from pipeline import AssetError, Rule
from pipeline.pack import (
    FLIP_DIAGONAL,
    FLIP_X,
    FLIP_Y,
    TILE_MASK,
    TURN_120,
    WHITE,
    Axis,
    Box,
    Layer,
    LayerKind,
    Object,
    Orientation,
    Parity,
    Point,
    RenderOrder,
    Scene,
)

from .documents import SAVE_AGAIN, rgba, typed
from .geometry import grid_box, union
from .limits import PLACES
from .reading import Reading, ReadScene, sprite_named
from .references import load
from .tiled_files import TiledLayer, TiledMap
from .tiled_grids import read_grid
from .tiled_objects import Instance, Templates, shape_of, warn_of_unknown
from .tiled_properties import properties_of
from .tiled_tilesets import NamedTileset, named_tileset

KINDS = {
    "tilelayer": LayerKind.TILES,
    "objectgroup": LayerKind.OBJECTS,
    "imagelayer": LayerKind.IMAGE,
    "group": LayerKind.GROUP,
}


class Instances(NamedTuple):
    """The objects of one layer that show a tile or a sprite."""

    each: list[Instance]
    top_down: bool


class ReadMap(Struct):
    """An image layer's `cell` is still the name of its image."""

    scene: ReadScene
    place: Point  # the size of one place in its grid
    tilesets: list[NamedTileset]
    gids: dict[int, list[int]]  # by a layer's order: the numbers that its `tiles` have in the map
    instances: dict[int, Instances]  # by a layer's order


def read_map(
    rule: Rule, path: Path, name: str, projects: list[Path], compression: str, missing: list[int]
) -> ReadMap:
    return convert_map(Reading(rule, projects, compression), path, name, load(path), missing)


def convert_map(
    reading: Reading, path: Path, name: str, document: dict[str, Any], missing: list[int]
) -> ReadMap:
    """The tiles with the numbers in `missing` are erased."""
    warn_of_unknown(path, document)
    return _Map(reading, path, name, typed(document, TiledMap, path), missing).read()


class _Map:
    def __init__(self, reading: Reading, path: Path, name: str, source: TiledMap, missing: list[int]) -> None:
        self.reading, self.path, self.name, self.source = reading, path, name, source
        self.erased = {0, *missing}
        self.templates = Templates(reading)
        self.layers: list[Layer] = []
        self.objects: list[Object] = []
        self.gids: dict[int, list[int]] = {}
        self.instances: dict[int, Instances] = {}

    def read(self) -> ReadMap:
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
            properties=properties_of(self.reading, self.path, source, "map"),
        )
        tilesets = [named_tileset(self.reading, self.path, each) for each in source.tilesets]
        read = self.reading.finished(scene, self.layers, self.objects)
        return ReadMap(read, Point(source.tilewidth, source.tileheight), tilesets, self.gids, self.instances)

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
                properties=properties_of(self.reading, self.path, source, "layer"),
            )
            self.layers.append(layer)
            if layer.kind == LayerKind.GROUP:
                self._add_layers(source.layers, layer)
            elif layer.kind == LayerKind.TILES:
                self._fill_grid(layer, source)
            elif layer.kind == LayerKind.OBJECTS:
                self._add_objects(layer, source)
            elif source.image:
                self._show_image(layer, source)

    def _fill_grid(self, layer: Layer, source: TiledLayer) -> None:
        try:
            places, grid = read_grid(source, self.source.infinite)
        except ValueError as error:
            problem = f"the layer '{layer.name}' cannot be read: {error}"
            raise AssetError(problem, self.path, remedy=SAVE_AGAIN) from None
        self.reading.tally.add(PLACES, grid.size, self.path)
        if not grid.size:
            return
        gids = np.sort(grid & TILE_MASK, axis=None)  # np.unique would import all of numpy.ma
        gids = gids[np.append(True, gids[1:] != gids[:-1])]
        self.gids[layer.order] = found = [gid for gid in gids.tolist() if gid not in self.erased]
        numbers = {gid: number for number, gid in enumerate(found, 1)}
        renumbered = np.array([numbers.get(gid, 0) for gid in gids.tolist()], "<u4")
        flags = (
            FLIP_X | FLIP_Y | FLIP_DIAGONAL | (TURN_120 if layer.orientation == Orientation.HEXAGONAL else 0)
        )
        for row in np.array_split(grid, 1 + grid.size // 65536):  # in place, and within the CPU's cache
            tiles = renumbered[np.searchsorted(gids, row & TILE_MASK)]
            row[:] = (tiles | row & flags) * (tiles != 0)

        layer.first_column, layer.first_row, layer.columns, layer.rows = places
        self.reading.put_layer(layer, grid.tobytes())

    def _add_objects(self, layer: Layer, source: TiledLayer) -> None:
        shown = []
        for each in source.objects:
            instance = self.templates.apply(self.path, each)
            if instance.object.gid:
                shown.append(instance)
                continue
            shape = shape_of(self.reading, self.path, instance, layer)
            shape.scene, shape.layer = self.name, layer.order
            self.objects.append(shape)
            if sprite_named(shape.properties):
                shown.append(Instance(instance.object, shape.properties))
        if shown:
            self.instances[layer.order] = Instances(shown, source.draworder == "topdown")

    def _show_image(self, layer: Layer, source: TiledLayer) -> None:
        layer.cell = self.reading.image(self.path, source.image, source.transparentcolor)
        layer.repeat_x, layer.repeat_y = source.repeatx, source.repeaty
        # An image lies in the scene, not on the grid, whose origin the offset includes.
        layer.offset = Point(layer.offset.x - self.root.offset.x + source.x, layer.offset.y + source.y)


def _multiplied(one: int, other: int) -> int:
    return int.from_bytes(round(a * b / 255) for a, b in zip(one.to_bytes(4), other.to_bytes(4), strict=True))
