"""An LDtk project as scenes, one for each level."""

from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from pipeline import AssetError, Rule
from pipeline.formats.references import existing
from pipeline.pack import Box, Def, DefKind, Placed, Point

from .documents import typed
from .draft import Draft
from .geometry import stand
from .ldtk_files import LdtkProject
from .ldtk_levels import Context, Figure, ReadLevel, read_level
from .ldtk_tiles import TileUse, read_tileset
from .reading import Reading, drop
from .tilesets import ReadTileset, Tiles


class ReadProject(Struct):
    """Its levels are still encoded, so that each can be converted in a part of its own."""

    context: bytes  # a `Context`
    tilesets: dict[int, tuple[str, ReadTileset]]  # by uid, each with its name in the pack
    worlds: list[tuple[str, list[tuple[str, str | bytes]]]]  # a layout; scenes, each a path or a `Level`


def read_project(reading: Reading, path: Path, name: str, document: dict[str, Any]) -> ReadProject:
    if str(version := document.get("jsonVersion")).startswith("0."):
        remedy = "Open it in LDtk 1.0 or newer, and save it."
        raise AssetError(f"this project is in the format of LDtk {version}", path, remedy=remedy)
    source = typed(document, LdtkProject, path)
    worlds, context = source.worlds or [source], Context(reading.rule.key(path), source.defs, {})
    read = ReadProject(b"", {}, [])
    for each in source.defs.tilesets:
        read.tilesets[each.uid] = f"{context.key}/{each.identifier}", read_tileset(reading, path, each)
        each.custom_data, each.enum_tags = [], []  # which no level needs
    for world in worlds:
        folder = f"{name}/{world.identifier}" if len(worlds) > 1 else name
        context.scene_of |= {level.iid: f"{folder}/{level.identifier}" for level in world.levels}
        levels = [
            (f"{folder}/{level.identifier}", level.external_rel_path or msgspec.json.encode(level))
            for level in world.levels
        ]
        read.worlds.append((world.world_layout or "", levels))
    read.context = msgspec.json.encode(context)
    return read


def add_project(rule: Rule, draft: Draft, path: Path, read: ReadProject, compression: str) -> list[Tiles]:
    """Returns its tilesets."""
    tilesets = {uid: Tiles.add(draft, path, *each, Point()) for uid, each in read.tilesets.items()}
    # As a Path the project would count by its bytes, and an edit to one level would convert them all again.
    project = str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
    for layout, levels in read.worlds:
        x = y = 0
        for name, stored in levels:
            source = existing(path, stored) if isinstance(stored, str) else stored
            level = rule.part(read_level, rule, project, read.context, name, source, compression)
            scene = level.scene.scene
            if layout.startswith("Linear"):  # which stores no positions: its levels follow one another
                scene.world = Point(x, y)
                x, y = (x, y + scene.h) if layout == "LinearVertical" else (x + scene.w, y)
            _add_level(draft, path, level, tilesets)
    return list(tilesets.values())


def _add_level(draft: Draft, path: Path, level: ReadLevel, tilesets: dict[int, Tiles]) -> None:
    for name, use in level.tiles.items():
        if name not in draft.defs:
            _define(draft, path, name, tilesets[use.uid], use)
    draft.mentioned[level.scene.scene.name] += level.mentioned
    draft.load_images(path, level.scene.images)
    if level.backdrop:
        layer = level.scene.layers[0]
        draft.check_part(path, layer.cell, level.backdrop)
        layer.cell = draft.cell(layer.cell, level.backdrop)
    draft.pack.placed += filter(None, (_placed(draft, path, figure) for figure in level.figures))
    draft.add_scene(level.scene, path)


def _define(draft: Draft, path: Path, name: str, tiles: Tiles, use: TileUse) -> None:
    if use.number is None or not tiles.get(use.number):
        [image] = tiles.images()
        draft.check_part(path, image, part := Box(*use.part))
        draft.define(Def(name, draft.cell(image, part), kind=DefKind.TILE))


def _placed(draft: Draft, path: Path, figure: Figure) -> Placed | None:
    placed, (across, down) = figure.placed, figure.pivot
    sprite = draft.chosen_sprite(placed.properties, path)
    definition = sprite or draft.defs.get(placed.definition)
    if not definition:
        return None
    placed.definition = definition.name
    size, origin = draft.picture(definition)
    if not sprite:
        _fit(path, figure, size)
    if not (sprite and draft.frames[sprite.cell].pivot):
        centre = Point((0.5 - across) * size.x * placed.sx, (0.5 - down) * size.y * placed.sy)
        stand(placed, centre, size, origin)
    return placed


def _fit(path: Path, figure: Figure, size: Point) -> None:
    placed, mode = figure.placed, figure.rules.tile_render_mode
    sx, sy = figure.box.x / size.x, figure.box.y / size.y
    if mode == "FitInside":
        sx = sy = min(sx, sy)
    elif mode == "FullSizeUncropped" or (mode == "FullSizeCropped" and min(sx, sy) >= 1):
        sx = sy = 1
    elif mode != "Stretch" and (sx, sy) != (1, 1) and not (mode == "Cover" and sx == sy):
        drop(f"the '{mode}' mode of the entity '{placed.class_name}', whose tile it stretches instead", path)
    placed.sx, placed.sy, placed.alpha = sx, sy, figure.rules.tile_opacity
