"""A Tiled tileset as definitions, one for each tile."""

from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from pipeline import AssetError
from pipeline.pack import Box, Def, DefKind, Layer, Object, Orientation, Point, Property, Seq

from .documents import SAVE_AGAIN
from .draft import Draft
from .limits import TILES
from .tiled_files import TiledTile, TiledTileset
from .tiled_objects import Templates, shape_of
from .tiled_properties import properties_of, read_properties, resolved


class Tile(NamedTuple):
    definition: Def
    tileset: TiledTileset
    properties: list[Property]  # its own, which a tile object inherits


def read_tileset(
    draft: Draft, templates: Templates, path: Path, name: str, tileset: TiledTileset, place: Point
) -> dict[int, Tile]:
    """The tiles by id. `place` is the size of a place in the map's grid."""
    cells = _cut(draft, path, tileset) if tileset.image else {}
    for tile in tileset.tiles:
        if tile.image:
            image = draft.image(path, tile.image, tile.transparentcolor)
            w, h = draft.size(image)
            cells[tile.id] = draft.cell(path, image, Box(tile.x, tile.y, tile.width or w, tile.height or h))

    definitions, own = {}, {}
    for number, cell in cells.items():
        definitions[number] = definition = draft.define(Def(f"{name}#{number}", cell, kind=DefKind.TILE))
        _fit_to_grid(definition, draft.picture(definition)[0], tileset, place)
    for tile in tileset.tiles:
        if tile.id not in definitions:
            draft.drop(f"the tile {tile.id} of '{tileset.name}', which has no picture", path)
            continue
        definition = definitions[tile.id]
        definition.class_name = tile.type or tile.class_name
        own[tile.id] = read_properties(draft, path, tile.properties)
        definition.properties = resolved(draft, path, definition.class_name, "tile", own[tile.id])
        if tile.probability != 1:
            definition.properties.append(Property.of("@probability", tile.probability))
        if tile.objectgroup:
            notes = read_properties(draft, path, tile.objectgroup.properties)
            definition.properties += [replace(each, name=f"@shapes.{each.name}") for each in notes]
            definition.shapes = _shapes(templates, path, tileset, tile, draft.picture(definition)[0])
        if tile.animation:
            _animate(draft, path, definition, tile, cells)
    _note_terrain(draft, path, tileset, definitions)
    if tileset.properties or tileset.class_name:
        properties = properties_of(draft, path, tileset, "tileset")
        draft.define(Def(f"{name}#", kind=DefKind.TILE, class_name=tileset.class_name, properties=properties))
    return {
        number: Tile(definition, tileset, own.get(number, [])) for number, definition in definitions.items()
    }


def _cut(draft: Draft, path: Path, tileset: TiledTileset) -> dict[int, str]:
    """As in Tiled, the image as it is now decides the columns, whatever the file remembers of it."""
    w, h = tileset.tilewidth, tileset.tileheight
    if not (w and h):
        raise AssetError(f"the tileset '{tileset.name}' has no tile size", path, remedy=SAVE_AGAIN)
    image = draft.image(path, tileset.image, tileset.transparentcolor)
    width, height = draft.size(image)
    xs = range(tileset.margin, width - w + 1, w + tileset.spacing)
    ys = range(tileset.margin, height - h + 1, h + tileset.spacing)
    if tileset.columns not in (0, len(xs)):
        problem = f"'{tileset.name}' was saved with {tileset.columns} columns, but {image} now has {len(xs)}"
        raise AssetError(problem, path, remedy="Open its maps in Tiled, let it adjust the tiles, and save.")
    draft.tally.add(TILES, len(xs) * len(ys), path)
    return dict(enumerate(draft.cell(path, image, Box(x, y, w, h)) for y in ys for x in xs))


def scale_to(size: Point, box: Point, tileset: TiledTileset) -> Point:
    sx, sy = box.x / size.x, box.y / size.y
    return Point(sx, sy) if tileset.fillmode == "stretch" else Point(min(sx, sy), min(sx, sy))


def _fit_to_grid(definition: Def, size: Point, tileset: TiledTileset, place: Point) -> None:
    x, y = tileset.tileoffset.x, tileset.tileoffset.y
    if tileset.tilerendersize == "grid":
        sx, sy = scale_to(size, place, tileset)
        definition.tile_size = w, h = Point(size.x * sx, size.y * sy)
        x, y = x * sx + (place.x - w) / 2, y * sy - (place.y - h) / 2
    definition.tile_offset = Point(x, y)


def _shapes(
    templates: Templates, path: Path, tileset: TiledTileset, tile: TiledTile, size: Point
) -> list[Object]:
    grid = Layer("", "", tile_w=tileset.grid.width, tile_h=tileset.grid.height)
    if tileset.grid.orientation == "isometric":
        grid.orientation, grid.offset = Orientation.ISOMETRIC, Point(grid.tile_w // 2, size.y - grid.tile_h)
    objects = tile.objectgroup.objects if tile.objectgroup else []
    return [shape_of(templates.draft, path, templates.apply(path, each), grid) for each in objects]


def _animate(draft: Draft, path: Path, definition: Def, tile: TiledTile, cells: dict[int, str]) -> None:
    if missing := [frame.tileid for frame in tile.animation if frame.tileid not in cells]:
        problem = f"the animation of the tile {tile.id} shows the tile {missing[0]}, which does not exist"
        raise AssetError(problem, path, remedy="Remove that frame in Tiled's animation editor.")
    shown = [cells[frame.tileid] for frame in tile.animation]
    if any(draft.frames[cell].size != draft.frames[definition.cell].size for cell in shown):
        draft.drop(f"the stretching of the tile {tile.id}'s frames", path, "Give them all the tile's size.")
    definition.seq = definition.name
    draft.pack.seqs.append(Seq(definition.seq, shown, durations=[frame.duration for frame in tile.animation]))


def _note_terrain(draft: Draft, path: Path, tileset: TiledTileset, definitions: dict[int, Def]) -> None:
    for terrain in tileset.wangsets:
        if any(each.properties or each.class_name for each in (terrain, *terrain.colors)):
            draft.drop(f"the classes and properties of the terrain set '{terrain.name}'", path)
        names = {str(n): colour.name or str(n) for n, colour in enumerate(terrain.colors, 1)} | {"0": ""}
        for tile in terrain.wangtiles:
            colours = tile.wangid.split(",") if isinstance(tile.wangid, str) else map(str, tile.wangid)
            if tile.tileid in definitions:
                around = ",".join(names.get(colour, colour) for colour in colours)
                definitions[tile.tileid].properties.append(Property(f"@terrain.{terrain.name}", text=around))
