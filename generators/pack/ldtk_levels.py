"""Reads one level of an LDtk project as a scene."""

import struct
from pathlib import Path

import msgspec
from msgspec import Struct

from pipeline import AssetError, Rule
from pipeline.pack import (
    FLIP_X,
    FLIP_Y,
    STAMP,
    Box,
    Layer,
    LayerKind,
    Object,
    Placed,
    Point,
    Property,
    PropertyKind,
    Scene,
)

from .documents import SAVE_AGAIN, checking, rgba, typed
from .geometry import enclosing
from .ldtk_fields import Fields
from .ldtk_files import (
    Definitions,
    Entity,
    EntityDefinition,
    LayerDefinition,
    LayerInstance,
    Level,
    TileRect,
)
from .ldtk_tiles import TileNames, TileUse
from .reading import Reading, ReadScene, drop, sprite_named
from .references import load

FLIPS = (0, FLIP_X, FLIP_Y, FLIP_X | FLIP_Y)


class Context(Struct):
    """What a level needs of its project."""

    key: str
    defs: Definitions
    scene_of: dict[str, str]  # by a level's iid


class Figure(Struct):
    """An entity that shows a tile or a sprite. Its instance is not yet fitted to that picture."""

    placed: Placed
    pivot: Point
    box: Point
    rules: EntityDefinition


class ReadLevel(Struct):
    scene: ReadScene
    tiles: dict[str, TileUse]  # all that it uses, by name
    mentioned: list[str]  # those of them that its fields name
    figures: list[Figure]
    backdrop: Box | None  # the part that it shows of the image that its first layer's `cell` names


def read_level(
    rule: Rule, project: str, context: bytes, name: str, source: Path | bytes, compression: str
) -> ReadLevel:
    """`source` is the level's own file, or the level, encoded."""
    if isinstance(source, bytes):
        level = msgspec.json.decode(source, type=Level)
    elif (level := typed(load(source), Level, source)).external_rel_path:
        raise AssetError("this level's file only names another", source, remedy=SAVE_AGAIN)
    reading, path = Reading(rule, [], compression), Path(project).absolute()
    with checking(path):
        return _Level(reading, path, msgspec.json.decode(context, type=Context), name).read(level)


class _Level:
    def __init__(self, reading: Reading, path: Path, context: Context, name: str) -> None:
        self.reading, self.path, self.context, self.name = reading, path, context, name
        self.tiles = TileNames(path, context.key, context.defs.tilesets)
        self.fields = Fields(reading, path, self.tiles, context.scene_of, [])
        self.entities = {entity.uid: entity for entity in context.defs.entities}
        self.layers: list[Layer] = []
        self.objects: list[Object] = []
        self.figures: list[Figure] = []

    def read(self, level: Level) -> ReadLevel:
        properties = list(self.fields.properties(level.field_instances))
        properties.append(Property.of("@depth", level.world_depth))
        for index, neighbour in enumerate(level.neighbours):
            other = self.context.scene_of.get(neighbour.level_iid, "")
            properties.append(Property(f"@neighbours.{index}", text=other))
            properties.append(Property(f"@neighbours.{index}.dir", text=neighbour.dir))
        scene = Scene(
            self.name,
            level.px_wid,
            level.px_hei,
            world=Point(level.world_x, level.world_y),
            background=rgba(level.background),
            uid=level.iid,
            properties=properties,
        )
        backdrop = self._add_backdrop(level)
        layers = {layer.uid: layer for layer in self.context.defs.layers}
        for source in reversed(level.layer_instances or []):  # LDtk lists the top one first
            rules = layers.get(source.layer_def_uid) or LayerDefinition(uid=0)
            if source.type == "IntGrid":
                self._add_integers(source, rules)
            if source.type == "Entities":
                layer = self._layer(source, rules, LayerKind.OBJECTS)
                for entity in source.entity_instances:
                    self._add_entity(layer, entity)
            elif source.type not in ("IntGrid", "Tiles", "AutoLayer"):
                drop(f"the layer '{source.identifier}', of the unknown type '{source.type}'", self.path)
            elif source.type != "IntGrid" or source.tileset_uid is not None:
                self._add_stamps(source, rules)
        read = self.reading.finished(scene, self.layers, self.objects)
        return ReadLevel(read, self.tiles.used, self.fields.mentioned, self.figures, backdrop)

    def _add_backdrop(self, level: Level) -> Box | None:
        if not (level.bg_rel_path and level.backdrop):
            return None
        (x, y), scale = level.backdrop.top_left_px, Point(*level.backdrop.scale)
        left, top, w, h = level.backdrop.crop_rect
        part = enclosing(left, top, left + w, top + h)
        x, y = x + (part.x - left) * scale.x, y + (part.y - top) * scale.y
        cell = self.reading.image(self.path, level.bg_rel_path, all_frames=True)
        layer = Layer(self.name, "@background", len(self.layers), kind=LayerKind.IMAGE, cell=cell)
        layer.offset, layer.scale = Point(x, y), scale
        layer.bounds = enclosing(x, y, x + part.w * scale.x, y + part.h * scale.y)
        if level.bg_pos == "Repeat":
            layer.repeat_x = layer.repeat_y = True
        self.layers.append(layer)
        return part

    def _layer(self, source: LayerInstance, rules: LayerDefinition, kind: LayerKind) -> Layer:
        if rules.parallax_scaling and rules.parallax_factor_x:
            remedy = "Turn off 'scaling' beside its parallax in LDtk, to see what the game will draw."
            drop(f"the parallax scaling of the layer '{source.identifier}'", self.path, remedy)
        size = source.grid_size
        layer = Layer(
            self.name,
            source.identifier,
            len(self.layers),
            id=source.layer_def_uid,
            kind=kind,
            visible=source.visible,
            offset=Point(source.offset_x, source.offset_y),
            opacity=source.opacity,
            parallax=Point(1 - rules.parallax_factor_x, 1 - rules.parallax_factor_y),
            tile_w=size,
            tile_h=size,
            columns=source.columns,
            rows=source.rows,
            properties=[Property("@iid", text=source.iid)],
        )
        self.layers.append(layer)
        return layer

    def _add_integers(self, source: LayerInstance, rules: LayerDefinition) -> None:
        values = source.int_grid_csv
        if len(values) != source.columns * source.rows:
            problem = f"the layer '{source.identifier}' of '{self.name}' has {len(values)} values"
            raise AssetError(f"{problem}, not {source.columns}x{source.rows}", self.path, remedy=SAVE_AGAIN)
        layer = self._layer(source, rules, LayerKind.INTEGERS)
        layer.bounds = Box(
            source.offset_x, source.offset_y, layer.columns * layer.tile_w, layer.rows * layer.tile_h
        )
        groups = {group.uid: group.identifier or str(group.uid) for group in rules.int_grid_values_groups}
        for each in rules.int_grid_values:
            name = f"@values.{each.value}"
            layer.properties.append(Property(name, text=each.identifier or ""))
            layer.properties.append(Property.of(f"{name}.color", rgba(each.color), PropertyKind.COLOUR))
            if each.group_uid in groups:
                layer.properties.append(Property(f"{name}.group", text=groups[each.group_uid]))
        self.reading.put_layer(layer, struct.pack(f"<{len(values)}i", *values))

    def _add_stamps(self, source: LayerInstance, rules: LayerDefinition) -> None:
        layer = self._layer(source, rules, LayerKind.STAMPS)
        tiles, uid = source.grid_tiles + source.auto_layer_tiles, source.tileset_uid or 0
        tileset = self.tiles.by_uid.get(uid)
        size = tileset.tile_grid_size if tileset else source.grid_size
        numbers = {}
        for x, y in sorted({tile.src for tile in tiles}):
            if name := self.tiles.of(TileRect(tileset_uid=uid, x=x, y=y, w=size, h=size)):
                layer.tiles.append(name)
                numbers[x, y] = len(layer.tiles)
        if not numbers:
            return
        # A tile of another size than the grid's is held at the layer's pivot, which a flip mirrors.
        spare, px, py = source.grid_size - size, rules.tile_pivot_x, rules.tile_pivot_y
        shifts = [(round(spare * abs((f & 1) - px)), round(spare * abs((f >> 1) - py))) for f in range(4)]
        xs = [tile.px[0] + shifts[tile.f][0] for tile in tiles]
        ys = [tile.px[1] + shifts[tile.f][1] for tile in tiles]
        values = (numbers[tile.src] | FLIPS[tile.f] for tile in tiles)
        self.reading.put_layer(layer, b"".join(map(STAMP.pack, xs, ys, values, (tile.a for tile in tiles))))
        left, top = layer.offset
        layer.bounds = enclosing(left + min(xs), top + min(ys), left + max(xs) + size, top + max(ys) + size)

    def _add_entity(self, layer: Layer, entity: Entity) -> None:
        (across, down), box = entity.pivot, Point(entity.width, entity.height)
        x, y = layer.offset.x + entity.px[0], layer.offset.y + entity.px[1]
        properties = list(self.fields.properties(entity.field_instances))
        properties += [Property.of("@pivot.x", across), Property.of("@pivot.y", down)]
        properties += [Property(f"@tags.{index}", text=tag) for index, tag in enumerate(entity.tags)]
        shape = Object(
            self.name,
            layer.order,
            len(self.objects) + 1,
            class_name=entity.identifier,
            uid=entity.iid,
            x=x - across * box.x,
            y=y - down * box.y,
            w=box.x,
            h=box.y,
            properties=properties,
        )
        self.objects.append(shape)

        tile = self.tiles.of(entity.tile) if entity.tile else ""
        if tile or sprite_named(properties):
            placed = Placed(self.name, shape.id, tile, x, y, layer=layer.order, id=shape.id)
            placed.class_name, placed.properties = entity.identifier, properties
            rules = self.entities.get(entity.def_uid) or EntityDefinition(uid=0)
            self.figures.append(Figure(placed, Point(across, down), box, rules))
