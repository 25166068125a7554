"""Adds Tiled's maps to a pack: what was read of each, with its tiles, images and instances."""

from pathlib import Path

from pipeline.pack import Box, Layer

from .draft import Draft
from .geometry import enclosing, grid_box
from .reading import Reading, drop
from .tiled import ReadMap, read_map
from .tiled_placing import Placing
from .tiled_properties import class_defaults
from .tiled_tiles import MapTiles, TiledTilesets
from .tilesets import Tile


def add_maps(tilesets: TiledTilesets, maps: dict[Path, ReadMap], compression: str) -> None:
    rule, draft, projects = tilesets.rule, tilesets.draft, tilesets.projects
    reading = Reading(rule, projects)
    for name in reading.classes:  # also those that no map uses, whose mistakes would show only later
        class_defaults(reading, name)
    # Tilesets that are files come first, so that a copy in a map takes the file's name.
    for path, read in maps.items():
        for each in read.tilesets:
            if isinstance(each.source, str):
                tilesets.of_file(path, each.source, read.place)

    for path, read in maps.items():
        tiles = MapTiles(tilesets, path, read.tilesets, read.place)
        found = {gid: tiles.get(gid) for gid in sorted(set().union(*read.gids.values()))}
        known = {gid: tile for gid, tile in found.items() if tile}
        if len(known) < len(found):
            remedy = "Erase those tiles in Tiled, or restore their tileset."
            drop("tiles that none of the map's tilesets has", path, remedy)
            missing = sorted(found.keys() - known.keys())
            read = rule.part(read_map, rule, path, read.scene.scene.name, projects, compression, missing)
        draft.load_images(path, read.scene.images)
        placing = Placing(reading, tiles, read.scene.scene.name)
        for layer in read.scene.layers:
            if layer.order in read.gids:
                _fill(layer, [known[gid] for gid in read.gids[layer.order]])
            elif layer.order in read.instances:
                placing.add(layer, read.instances[layer.order])
            elif layer.cell:
                _show_image(draft, layer)
        draft.add_scene(read.scene, path)


def _fill(layer: Layer, tiles: list[Tile]) -> None:
    """Its bounds are the grid, and as far beyond that as its largest tile sticks out when turned."""
    layer.tiles = [tile.definition.name for tile in tiles]
    x, y, w, h = grid_box(layer, Box(layer.first_column, layer.first_row, layer.columns, layer.rows))
    out = 0.0
    for size, offset in {(tile.size, tile.definition.tile_offset) for tile in tiles}:
        side = abs(complex(*size)) if layer.hex_side else max(size)
        out = max(out, max(0, side - min(layer.tile_w, layer.tile_h)) + max(map(abs, offset)))
    out += max(map(abs, layer.skew))
    left, top = x + layer.offset.x, y + layer.offset.y
    layer.bounds = enclosing(left - out, top - out, left + w + out, top + h + out)


def _show_image(draft: Draft, layer: Layer) -> None:
    (x, y), (w, h) = layer.offset, draft.images[layer.cell].size
    layer.cell, layer.bounds = draft.cell(layer.cell), enclosing(x, y, x + w, y + h)
