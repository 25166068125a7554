"""Reads a Tiled tileset, whether it is a file or lies in a map or a template."""

from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from pipeline import AssetError, Rule
from pipeline.pack import Box, Layer, Orientation, Point, Property

from .documents import SAVE_AGAIN, checking, typed
from .reading import Reading, drop
from .tiled_files import TiledTemplate, TiledTile, TiledTileset
from .tiled_objects import Templates, load_tiled, shape_of
from .tiled_properties import properties_of, read_properties, resolved
from .tilesets import Grid, Notes, ReadTileset, Tileset


class NamedTileset(Struct):
    """A tileset as a map or a template has it."""

    first_gid: int
    source: str | ReadTileset  # the path of its own file, or itself


def named_tileset(reading: Reading, path: Path, source: TiledTileset) -> NamedTileset:
    return NamedTileset(source.firstgid, source.source or _read(reading, path, source))


def read_tileset_file(rule: Rule, path: Path, projects: list[Path]) -> ReadTileset:
    with checking(path):
        source = typed(load_tiled(path, "tileset"), TiledTileset, path)
        if source.source:
            raise AssetError("this tileset's file only names another", path, remedy=SAVE_AGAIN)
        return _read(Reading(rule, projects), path, source)


def read_templates_tileset(rule: Rule, path: Path, projects: list[Path]) -> NamedTileset:
    template = typed(load_tiled(path, "template"), TiledTemplate, path)
    assert template.tileset
    return named_tileset(Reading(rule, projects), path, template.tileset)


def _read(reading: Reading, path: Path, source: TiledTileset) -> ReadTileset:
    tileset = Tileset(
        class_name=source.class_name,
        properties=properties_of(reading, path, source, "tileset"),
        offset=Point(float(source.tileoffset.x), float(source.tileoffset.y)),
        alignment=source.objectalignment,
        fits_places=source.tilerendersize == "grid",
        keeps_aspect=source.fillmode != "stretch",
        shapes_from_bottom=source.grid.orientation == "isometric",
    )
    names = []
    if source.image:
        if not (source.tilewidth and source.tileheight):
            raise AssetError(f"the tileset '{source.name}' has no tile size", path, remedy=SAVE_AGAIN)
        names.append(reading.image(path, source.image, source.transparentcolor))
        tileset.grid = Grid(names[0], source.tilewidth, source.tileheight, source.margin, source.spacing)
    templates = Templates(reading)
    for tile in source.tiles:
        if tile.image:
            names.append(reading.image(path, tile.image, tile.transparentcolor))
            tileset.pictures[tile.id] = names[-1], Box(tile.x, tile.y, tile.width, tile.height)
        tileset.notes[tile.id] = _notes(templates, path, source, tile)
    _note_terrain(path, source, tileset)
    images = {name: reading.images[name] for name in names}
    return ReadTileset(
        msgspec.msgpack.encode(tileset), images, source.name, source.columns * bool(source.image)
    )


def _notes(templates: Templates, path: Path, tileset: TiledTileset, tile: TiledTile) -> Notes:
    reading, class_name = templates.reading, tile.type or tile.class_name
    own = read_properties(reading, path, tile.properties)
    notes = Notes(class_name, resolved(reading, path, class_name, "tile", own), own)
    notes.animation = [(frame.tileid, frame.duration) for frame in tile.animation]
    if tile.probability != 1:
        notes.properties.append(Property.of("@probability", tile.probability))
    if tile.objectgroup:
        of_shapes = read_properties(reading, path, tile.objectgroup.properties)
        notes.properties += [replace(each, name=f"@shapes.{each.name}") for each in of_shapes]
        grid = Layer("", "", tile_w=tileset.grid.width, tile_h=tileset.grid.height)
        if tileset.grid.orientation == "isometric":
            grid.orientation, grid.offset = Orientation.ISOMETRIC, Point(grid.tile_w // 2, -grid.tile_h)
        for each in tile.objectgroup.objects:
            instance = templates.apply(path, each)
            if instance.object.gid:
                drop(f"the tile object among the shapes of the tile {tile.id}", path, "Draw a shape instead.")
            else:
                notes.shapes.append(shape_of(reading, path, instance, grid))
    return notes


def _note_terrain(path: Path, source: TiledTileset, tileset: Tileset) -> None:
    for terrain in source.wangsets:
        if any(each.properties or each.class_name for each in (terrain, *terrain.colors)):
            drop(f"the classes and properties of the terrain set '{terrain.name}'", path)
        names = {str(n): colour.name or str(n) for n, colour in enumerate(terrain.colors, 1)} | {"0": ""}
        for tile in terrain.wangtiles:
            colours = tile.wangid.split(",") if isinstance(tile.wangid, str) else map(str, tile.wangid)
            around = ",".join(names.get(colour, colour) for colour in colours)
            tileset.terrain.setdefault(tile.tileid, []).append(
                Property(f"@terrain.{terrain.name}", text=around)
            )
