"""The steps from a table's sprites and maps to a pack's records and pages."""

import posixpath
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from pipeline import AssetError, Rule
from pipeline.errors import warn
from pipeline.pack import Pack, Point, Property
from pipeline.pack.writer import Writer
from pipeline.sprites.batches import map_parts
from pipeline.sprites.loading import load_sprites, read_sprites
from pipeline.sprites.outlines import Outlines, outlines_of
from pipeline.sprites.pages import Layout, Page

from .documents import checking
from .draft import Draft
from .ldtk import ReadProject, add_project, read_project
from .pages import add_pages, stored_page
from .reading import Reading, drop
from .references import SUFFIXES, kind_of, load
from .settings import PackTable
from .spare import add_spare_tiles
from .sprites import add_sprites, boxes_of_files
from .tiled import ReadMap, convert_map
from .tiled_properties import read_properties
from .tiled_scenes import add_maps
from .tiled_tiles import TiledTilesets
from .worlds import WORLD_SUFFIX, files_of, names_beside, places_in, read_world


def with_sprites_and_scenes(
    rule: Rule, table: PackTable, pack: Pack, sprites: dict[str, Path], scenes: dict[str, Path]
) -> Writer:
    """The records are one part, which stays as it is when a plain file is edited or a sprite repainted."""
    read = read_sprites(sprites, table, rule.part)
    outlines, pictures = outlines_of(read, sprites)
    projects = [rule.inputs[index] for index in rule.params["projects"]]
    writer, pages = rule.part(_records, rule, table, pack, outlines, scenes, projects, rule.reads)
    by_file = map_parts(rule.part, boxes_of_files, read).values()
    writer.encoder.set_boxes({name: boxes for file in by_file for name, boxes in file.items()})
    for key, page in pages.items():
        writer.sources[key] = partial(rule.part, stored_page, page.painted(pictures), table.compression)
    return writer


def _records(
    rule: Rule,
    table: PackTable,
    pack: Pack,
    outlines: Outlines,
    scenes: dict[str, Path],
    projects: list[Path],
    worlds_around: list[Path],
) -> tuple[Writer, dict[str, Page]]:
    """With the pages that are yet to be drawn, by the keys of their blobs."""
    draft = Draft(pack, rule.part, table.trim_threshold if table.trim else None)
    add_sprites(draft, load_sprites(outlines, table))

    maps, tilesets, others = {}, [], []
    for key, path in scenes.items():
        name, is_text = posixpath.splitext(key)[0], path.suffix.lower() in SUFFIXES
        read = rule.part(_read_file, rule, path, name, projects, table.compression) if is_text else ""
        if isinstance(read, ReadMap):
            maps[path] = read
        elif isinstance(read, ReadProject):
            tilesets += add_project(rule, draft, path, read, table.compression)
        elif not read:
            others.append(path)
    tiled = TiledTilesets(rule, draft, projects)
    add_maps(tiled, maps, table.compression)
    worlds = [path for path in others if path.suffix.lower() == WORLD_SUFFIX]
    _place_in_worlds(Reading(rule, projects), maps, worlds or worlds_around, whole=bool(worlds))
    for path in others:
        if path not in draft.image_files and path not in projects and path not in worlds:
            drop("this file, which is not a map", path, "Leave it out of `scenes`.")

    layout = Layout(max_size=table.max_size, padding=table.padding, extrude=table.extrude, stable=True)
    tilesets += tiled.by_name.values()
    if table.unused_tiles == "apart":
        add_spare_tiles(draft, tilesets, layout, table.compression)
    elif table.unused_tiles == "together":
        for tiles in tilesets:
            tiles.define_all_but(set())
    pages = add_pages(draft, layout)
    return Writer(pack), pages


def _read_file(
    rule: Rule, path: Path, name: str, projects: list[Path], compression: str
) -> ReadMap | ReadProject | str:
    """A map or a project. Of any other file, its `kind_of`."""
    document = load(path)
    with checking(path):
        kind = kind_of(document)
        if kind == "map":
            return convert_map(Reading(rule, projects, compression), path, name, document, [])
        if kind == "ldtk":
            return read_project(Reading(rule, []), path, name, document)
    if not kind and path.suffix.lower() in (".tmx", ".tmj", ".ldtk"):
        raise AssetError("this is not a Tiled or LDtk map", path, remedy="Save it from its editor.")
    return kind


def _place_in_worlds(reading: Reading, maps: dict[Path, ReadMap], worlds: list[Path], whole: bool) -> None:
    """With `whole`, `scenes` asked for the worlds, so a map of theirs that is missing is a warning."""
    first: dict[Path, Path] = {}
    for world in worlds:
        own = read_properties(reading, world, read_world(world).properties)
        properties = [Property("@world", text=posixpath.splitext(reading.rule.key(world))[0])]
        properties += [replace(each, name=f"@world.{each.name}") for each in own]
        for path, place in files_of(world, places_in(world, names_beside(world, list(maps)))).items():
            if path not in maps:
                if whole and not path.is_file():
                    drop(f"the map '{path.name}', which does not exist", world, "Remove it from the world.")
            elif first.setdefault(path, world) is world:
                scene = maps[path].scene.scene
                scene.world = Point(*place)
                scene.properties += properties
            elif maps[path].scene.scene.world != place:
                problem = f"'{path.name}' lies elsewhere in {first[path].name}, and the pack keeps that place"
                warn(problem, world, remedy="Remove it from one of them, or list only one world in `scenes`.")
