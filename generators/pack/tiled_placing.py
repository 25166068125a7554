"""The objects of a Tiled map that show a tile or a sprite, as instances."""

from pipeline.formats.references import beside
from pipeline.pack import (
    FLIP_DIAGONAL,
    FLIP_X,
    FLIP_Y,
    TILE_MASK,
    Def,
    Layer,
    Orientation,
    Placed,
    Point,
    Property,
)

from .geometry import projected, stand
from .reading import Reading, drop
from .tiled import Instances
from .tiled_files import TiledObject
from .tiled_objects import Instance
from .tiled_properties import resolved
from .tiled_tiles import MapTiles
from .tilesets import Tileset, scale_to


class Placing:
    def __init__(self, reading: Reading, tiles: MapTiles, scene: str) -> None:
        self.reading, self.tiles, self.name = reading, tiles, scene
        self.draft, self.path = tiles.tilesets.draft, tiles.path
        self.instances = 0

    def add(self, layer: Layer, instances: Instances) -> None:
        placed: list[Placed] = []
        for instance in instances.each:
            if instance.object.gid:
                picture = self._tile_object(layer, instance)
            else:
                sprite = self.draft.chosen_sprite(instance.properties, self.path)
                picture = (
                    self._placed(layer, instance.object, sprite, instance.properties) if sprite else None
                )
            if picture:
                picture.depth = instance.object.y if instances.top_down else 0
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
        if instance.template:
            first, tiles = self.tiles.tilesets.of_template(
                beside(self.path, instance.template), self.tiles.place
            )
            tile = tiles.get(gid - first)
        else:
            tile = self.tiles.get(gid)
        if not tile:
            drop(f"the object {source.id}, whose tile does not exist", self.path)
            return None
        if source.gid & FLIP_DIAGONAL:
            drop(f"the diagonal flip of the object {source.id}", self.path, "Rotate it instead.")

        own_class = source.type or source.class_name
        class_name, use = (own_class, "object") if own_class else (tile.definition.class_name, "tile")
        properties = resolved(self.reading, self.path, class_name, use, tile.properties, instance.properties)
        definition = self.draft.chosen_sprite(properties, self.path) or self._sprite_of(tile.definition)
        placed = self._placed(layer, source, definition, properties)
        placed.class_name = class_name

        natural, (size, origin) = self.draft.picture(tile.definition)[0], self.draft.picture(definition)
        box = Point(source.width or natural.x, source.height or natural.y)
        placed.sx, placed.sy = scale_to(size, box, tile.tileset)
        across, down = _anchor(tile.tileset, layer.orientation)
        offset = tile.tileset.offset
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


def _anchor(tileset: Tileset, orientation: Orientation) -> Point:
    """The point of a tile object that lies at its position, as fractions of its size."""
    name = tileset.alignment
    if name == "unspecified":
        name = "bottom" if orientation == Orientation.ISOMETRIC else "bottomleft"
    across = 0 if name.endswith("left") else 1 if name.endswith("right") else 0.5
    return Point(across, 0 if name.startswith("top") else 1 if name.startswith("bottom") else 0.5)
