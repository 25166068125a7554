"""A Tiled map as a scene."""

import posixpath
from bisect import bisect_right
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
    Placed,
    Point,
    Property,
    RenderOrder,
    Scene,
)

from .documents import SAVE_AGAIN, existing, rgba, typed
from .draft import Draft
from .geometry import enclosing, grid_box, projected, stand, union
from .limits import PLACES
from .tile_data import read_grid
from .tiled_files import TiledLayer, TiledMap, TiledObject, TiledTileset
from .tiled_objects import Instance, Templates, load_tiled, shape_of, warn_of_unknown
from .tiled_properties import properties_of, resolved
from .tilesets import Tile, read_tileset, scale_to

KINDS = {
    "tilelayer": LayerKind.TILES,
    "objectgroup": LayerKind.OBJECTS,
    "imagelayer": LayerKind.IMAGE,
    "group": LayerKind.GROUP,
}


class TiledReader:
    """Reads the maps of one pack, and each of their tilesets and templates once."""

    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        self.templates = Templates(draft)
        self._files: dict[Path, TiledTileset] = {}
        self._tiles: dict[str, dict[int, Tile]] = {}
        self._first_place: dict[str, Point] = {}

    def add_map(self, path: Path, document: dict[str, Any]) -> None:
        warn_of_unknown(self.draft, path, document)
        _Map(self, path, typed(document, TiledMap, path)).add()

    def tiles(self, path: Path, tileset: TiledTileset, place: Point) -> dict[int, Tile]:
        """The tiles of a tileset that the file at `path` holds or names."""
        name = f"{self.draft.rule.key(path)}/{tileset.firstgid}"
        if tileset.source:
            path = existing(path, tileset.source)
            if path not in self._files:
                self._files[path] = typed(load_tiled(self.draft, path, "tileset"), TiledTileset, path)
                if self._files[path].source:
                    raise AssetError("this tileset's file only names another", path, remedy=SAVE_AGAIN)
            name, tileset = self.draft.rule.key(path), self._files[path]
        if tileset.tilerendersize == "grid" and self._first_place.setdefault(name, place) != place:
            name += f"@{place.x}x{place.y}"
        if name not in self._tiles:
            self._tiles[name] = read_tileset(self.draft, self.templates, path, name, tileset, place)
        return self._tiles[name]


class _Map:
    def __init__(self, reader: TiledReader, path: Path, source: TiledMap) -> None:
        self.reader, self.draft, self.path, self.source = reader, reader.draft, path, source
        self.name = posixpath.splitext(self.draft.rule.key(path))[0]
        self.draft.claim_scene(self.name, path)
        self.place = Point(source.tilewidth, source.tileheight)
        self.tilesets = {each.firstgid: reader.tiles(path, each, self.place) for each in source.tilesets}
        self.first_gids = sorted(self.tilesets)
        self.layers: list[Layer] = []
        self.instances = 0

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
                self._add_objects(layer, source)
            elif source.image:
                self._show_image(layer, source)

    def _tile(self, gid: int) -> Tile | None:
        index = bisect_right(self.first_gids, gid) - 1
        tile = self.tilesets[self.first_gids[index]].get(gid - self.first_gids[index]) if index >= 0 else None
        if not tile:
            remedy = "Erase those tiles in Tiled, or restore their tileset."
            self.draft.drop("tiles that none of the map's tilesets has", self.path, remedy)
        return tile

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
        found = {gid: tile.definition for gid in gids.tolist() if gid and (tile := self._tile(gid))}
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
            out = max(out, max(0, side - min(self.place)) + max(map(abs, tile.tile_offset)))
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

    def _add_objects(self, layer: Layer, source: TiledLayer) -> None:
        placed: list[Placed] = []
        for each in source.objects:
            instance = self.reader.templates.apply(self.path, each)
            if instance.object.gid:
                picture = self._tile_object(layer, instance)
            else:
                shape = shape_of(self.draft, self.path, instance, layer)
                shape.scene, shape.layer = self.name, layer.order
                self.draft.pack.objects.append(shape)
                sprite = self.draft.chosen_sprite(shape.properties, self.path)
                picture = self._placed(layer, instance.object, sprite, shape.properties) if sprite else None
            if picture:
                picture.depth = instance.object.y if source.draworder == "topdown" else 0
                placed.append(picture)
        for picture in sorted(placed, key=lambda each: each.depth):
            picture.order = self.instances
            self.instances += 1
            self.draft.pack.placed.append(picture)

    def _placed(
        self, layer: Layer, source: TiledObject, definition: Def, properties: list[Property]
    ) -> Placed:
        x, y = projected(layer, source.x, source.y)
        return Placed(
            self.name,
            0,
            definition.name,
            layer.offset.x + x,
            layer.offset.y + y,
            layer=layer.order,
            rotation=source.rotation,
            alpha=source.opacity,
            visible=source.visible,
            id=source.id,
            name=source.name,
            class_name=source.type or source.class_name,
            properties=properties,
        )

    def _tile_object(self, layer: Layer, instance: Instance) -> Placed | None:
        source, gid = instance.object, instance.object.gid & TILE_MASK
        if instance.tileset:
            template, named = instance.tileset
            tile = self.reader.tiles(template, named, self.place).get(gid - named.firstgid)
        else:
            tile = self._tile(gid)
        if not tile:
            self.draft.drop(f"the object {source.id}, whose tile does not exist", self.path)
            return None
        if source.gid & FLIP_DIAGONAL:
            self.draft.drop(f"the diagonal flip of the object {source.id}", self.path, "Rotate it instead.")

        own_class = source.type or source.class_name
        class_name, use = (own_class, "object") if own_class else (tile.definition.class_name, "tile")
        properties = resolved(self.draft, self.path, class_name, use, tile.properties, instance.properties)
        definition = self.draft.chosen_sprite(properties, self.path) or self._sprite_of(tile.definition)
        placed = self._placed(layer, source, definition, properties)
        placed.class_name = class_name

        natural, (size, origin) = self.draft.picture(tile.definition)[0], self.draft.picture(definition)
        box = Point(source.width or natural.x, source.height or natural.y)
        placed.sx, placed.sy = scale_to(size, box, tile.tileset)
        across, down = _anchor(tile.tileset, layer.orientation)
        offset = tile.tileset.tileoffset
        centre = Point(
            box.x * (0.5 - across) + offset.x * placed.sx, box.y * (0.5 - down) + offset.y * placed.sy
        )
        placed.sx *= -1 if source.gid & FLIP_X else 1
        placed.sy *= -1 if source.gid & FLIP_Y else 1
        stand(placed, centre, size, origin)
        return placed

    def _sprite_of(self, tile: Def) -> Def:
        """A still tile that shows a file of `sprites` stands for that sprite, and lends it its shapes."""
        sprite = self.draft.sprite_cells.get(tile.cell)
        if not sprite or tile.seq or (sprite.shapes and sprite.shapes != tile.shapes):
            return tile
        sprite.shapes = tile.shapes
        return sprite


def _anchor(tileset: TiledTileset, orientation: Orientation) -> Point:
    """The point of a tile object that lies at its position, as fractions of its size."""
    name: str = tileset.objectalignment
    if name == "unspecified":
        name = "bottom" if orientation == Orientation.ISOMETRIC else "bottomleft"
    across = 0 if name.endswith("left") else 1 if name.endswith("right") else 0.5
    return Point(across, 0 if name.startswith("top") else 1 if name.startswith("bottom") else 0.5)


def _multiplied(one: int, other: int) -> int:
    return int.from_bytes(round(a * b / 255) for a, b in zip(one.to_bytes(4), other.to_bytes(4), strict=True))
