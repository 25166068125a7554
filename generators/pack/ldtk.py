"""An LDtk project as scenes, one for each level."""

import posixpath
import struct
from itertools import count
from pathlib import Path
from typing import Any

from pipeline import AssetError
from pipeline.formats.references import existing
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

from .documents import SAVE_AGAIN, rgba, typed
from .draft import Draft
from .geometry import enclosing, stand
from .ldtk_fields import Fields
from .ldtk_files import (
    Entity,
    EntityDefinition,
    LayerDefinition,
    LayerInstance,
    LdtkProject,
    Level,
    TileRect,
)
from .ldtk_tiles import Tilesets
from .references import load

FLIPS = (0, FLIP_X, FLIP_Y, FLIP_X | FLIP_Y)


def add_project(draft: Draft, path: Path, document: dict[str, Any]) -> None:
    if str(version := document.get("jsonVersion")).startswith("0."):
        remedy = "Open it in LDtk 1.0 or newer, and save it."
        raise AssetError(f"this project is in the format of LDtk {version}", path, remedy=remedy)
    source = typed(document, LdtkProject, path)
    worlds, prefix = source.worlds or [source], posixpath.splitext(draft.rule.key(path))[0]
    project = _Project(draft, path, source)
    for world in worlds:
        folder = f"{prefix}/{world.identifier}" if len(worlds) > 1 else prefix
        project.scene_of |= {level.iid: f"{folder}/{level.identifier}" for level in world.levels}
    for world in worlds:
        x = y = 0
        for level in world.levels:
            name = project.scene_of[level.iid]
            if level.external_rel_path:
                file = existing(path, level.external_rel_path)
                level = typed(load(file), Level, file)
                if level.external_rel_path:
                    raise AssetError("this level's file only names another", file, remedy=SAVE_AGAIN)
            # A linear world stores no positions: its levels follow one another.
            linear = (world.world_layout or "").startswith("Linear")
            _Level(project, name).add(level, Point(x, y) if linear else Point(level.world_x, level.world_y))
            x, y = (x, y + level.px_hei) if world.world_layout == "LinearVertical" else (x + level.px_wid, y)


class _Project:
    def __init__(self, draft: Draft, path: Path, source: LdtkProject) -> None:
        self.draft, self.path = draft, path
        self.tilesets = Tilesets(draft, path, source.defs.tilesets)
        self.layers = {layer.uid: layer for layer in source.defs.layers}
        self.entities = {entity.uid: entity for entity in source.defs.entities}
        self.scene_of: dict[str, str] = {}  # by a level's iid


class _Level:
    def __init__(self, project: _Project, name: str) -> None:
        self.project, self.draft, self.path, self.name = project, project.draft, project.path, name
        self.layers: list[Layer] = []
        self.ids = count(1)
        self.fields = Fields(self.draft, self.path, name, project.tilesets, project.scene_of)
        self.draft.claim_scene(name, self.path)

    def add(self, level: Level, world: Point) -> None:
        properties = list(self.fields.properties(level.field_instances))
        properties.append(Property.of("@depth", level.world_depth))
        for index, neighbour in enumerate(level.neighbours):
            other = self.project.scene_of.get(neighbour.level_iid, "")
            properties.append(Property(f"@neighbours.{index}", text=other))
            properties.append(Property(f"@neighbours.{index}.dir", text=neighbour.dir))
        scene = Scene(
            self.name,
            level.px_wid,
            level.px_hei,
            world=world,
            background=rgba(level.background),
            uid=level.iid,
            properties=properties,
        )
        self._add_backdrop(level)
        for source in reversed(level.layer_instances or []):  # LDtk lists the top one first
            rules = self.project.layers.get(source.layer_def_uid) or LayerDefinition(uid=0)
            if source.type == "IntGrid":
                self._add_integers(source, rules)
            if source.type == "Entities":
                layer = self._layer(source, rules, LayerKind.OBJECTS)
                for entity in source.entity_instances:
                    self._add_entity(layer, entity)
            elif source.type != "IntGrid" or source.tileset_uid is not None:
                self._add_stamps(source, rules)
        self.draft.add_scene(scene, self.layers, self.path)

    def _add_backdrop(self, level: Level) -> None:
        if not (level.bg_rel_path and level.backdrop):
            return
        (x, y), scale = level.backdrop.top_left_px, Point(*level.backdrop.scale)
        left, top, w, h = level.backdrop.crop_rect
        part = enclosing(left, top, left + w, top + h)
        x, y = x + (part.x - left) * scale.x, y + (part.y - top) * scale.y
        cell = self.draft.cell(self.path, self.draft.image(self.path, level.bg_rel_path), part)
        layer = Layer(self.name, "@background", len(self.layers), kind=LayerKind.IMAGE, cell=cell)
        layer.offset, layer.scale = Point(x, y), scale
        layer.bounds = enclosing(x, y, x + part.w * scale.x, y + part.h * scale.y)
        if level.bg_pos == "Repeat":
            layer.repeat_x = layer.repeat_y = True
        self.layers.append(layer)

    def _layer(self, source: LayerInstance, rules: LayerDefinition, kind: LayerKind) -> Layer:
        if rules.parallax_scaling and rules.parallax_factor_x:
            remedy = "Turn off 'scaling' beside its parallax in LDtk, to see what the game will draw."
            self.draft.drop(f"the parallax scaling of the layer '{source.identifier}'", self.path, remedy)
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
        self.draft.put_layer(layer, struct.pack(f"<{len(values)}i", *values))

    def _add_stamps(self, source: LayerInstance, rules: LayerDefinition) -> None:
        layer = self._layer(source, rules, LayerKind.STAMPS)
        tiles, uid = source.grid_tiles + source.auto_layer_tiles, source.tileset_uid or 0
        tileset = self.project.tilesets.by_uid.get(uid)
        size = tileset.tile_grid_size if tileset else source.grid_size
        numbers = {}
        for x, y in sorted({tile.src for tile in tiles}):
            if definition := self.project.tilesets.definition(
                TileRect(tileset_uid=uid, x=x, y=y, w=size, h=size)
            ):
                layer.tiles.append(definition.name)
                numbers[x, y] = len(layer.tiles)
        if not numbers:
            return
        # A tile of another size than the grid's is held at the layer's pivot, which a flip mirrors.
        spare, px, py = source.grid_size - size, rules.tile_pivot_x, rules.tile_pivot_y
        shifts = [(round(spare * abs((f & 1) - px)), round(spare * abs((f >> 1) - py))) for f in range(4)]
        xs = [tile.px[0] + shifts[tile.f][0] for tile in tiles]
        ys = [tile.px[1] + shifts[tile.f][1] for tile in tiles]
        values = (numbers[tile.src] | FLIPS[tile.f] for tile in tiles)
        self.draft.put_layer(layer, b"".join(map(STAMP.pack, xs, ys, values, (tile.a for tile in tiles))))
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
            next(self.ids),
            class_name=entity.identifier,
            uid=entity.iid,
            x=x - across * box.x,
            y=y - down * box.y,
            w=box.x,
            h=box.y,
            properties=properties,
        )
        self.draft.pack.objects.append(shape)

        sprite = self.draft.chosen_sprite(properties, self.path)
        definition = sprite or (entity.tile and self.project.tilesets.definition(entity.tile))
        if not definition:
            return
        placed = Placed(
            self.name,
            shape.id,
            definition.name,
            x,
            y,
            layer=layer.order,
            id=shape.id,
            class_name=entity.identifier,
            properties=properties,
        )
        size, origin = self.draft.picture(definition)
        if not sprite:
            self._fit(placed, entity, size)
        if not (sprite and self.draft.frames[sprite.cell].pivot):
            stand(
                placed,
                Point((0.5 - across) * size.x * placed.sx, (0.5 - down) * size.y * placed.sy),
                size,
                origin,
            )
        self.draft.pack.placed.append(placed)

    def _fit(self, placed: Placed, entity: Entity, size: Point) -> None:
        rules = self.project.entities.get(entity.def_uid) or EntityDefinition(uid=0)
        mode, sx, sy = rules.tile_render_mode, entity.width / size.x, entity.height / size.y
        if mode == "FitInside":
            sx = sy = min(sx, sy)
        elif mode == "FullSizeUncropped" or (mode == "FullSizeCropped" and min(sx, sy) >= 1):
            sx = sy = 1
        elif mode != "Stretch" and (sx, sy) != (1, 1) and not (mode == "Cover" and sx == sy):
            what = f"the '{mode}' mode of the entity '{entity.identifier}', whose tile it stretches instead"
            self.draft.drop(what, self.path)
        placed.sx, placed.sy, placed.alpha = sx, sy, rules.tile_opacity
