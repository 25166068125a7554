"""Tiled's `.world` files, which say where maps lie among each other. Planning uses this."""

import os
import re
from pathlib import Path

from msgspec import Struct

from pipeline import AssetError
from pipeline.formats.references import beside

from .documents import SAVE_AGAIN, Whole, document_text, parse_json, typed
from .tiled_files import TiledProperty

WORLD_SUFFIX = ".world"


class Listed(Struct, rename="camel"):
    file_name: str
    x: Whole = 0
    y: Whole = 0


class Pattern(Struct, rename="camel"):
    """For the maps beside the world whose names hold two numbers."""

    regexp: str
    multiplier_x: Whole = 1
    multiplier_y: Whole = 1
    offset_x: Whole = 0
    offset_y: Whole = 0


class World(Struct):
    maps: list[Listed] = []
    patterns: list[Pattern] = []
    properties: list[TiledProperty] = []


def read_world(path: Path) -> World:
    world = typed(parse_json(document_text(path), path), World, path)
    for pattern in world.patterns:
        try:
            groups = re.compile(pattern.regexp).groups
        except re.error as error:
            problem = f"the pattern {pattern.regexp!r} cannot be read: {error.msg}"
            raise AssetError(problem, path, remedy="Correct it, or list the maps one by one.") from None
        if groups != 2:
            problem = f"the pattern {pattern.regexp!r} has {groups} groups"
            raise AssetError(problem, path, remedy="Give it two in brackets: a map's x and its y.")
    return world


def places_in(path: Path, names: list[str]) -> dict[str, tuple[int, int]]:
    """The position of each map, by its path from the world. `names` are those of the files beside it."""
    world, places = read_world(path), dict[str, tuple[int, int]]()
    for each in world.maps:
        places.setdefault(each.file_name, (each.x, each.y))
    for pattern in world.patterns:
        for name in names:
            if name not in places and (match := re.search(pattern.regexp, name)):
                if not all(re.fullmatch(r"[-+]?[0-9]{1,9}", number or "") for number in match.groups()):
                    problem = f"the pattern {pattern.regexp!r} does not find two numbers in '{name}'"
                    raise AssetError(problem, path, remedy=SAVE_AGAIN)
                x, y = map(int, match.groups())
                places[name] = (
                    x * pattern.multiplier_x + pattern.offset_x,
                    y * pattern.multiplier_y + pattern.offset_y,
                )
    return places


def names_beside(world: Path, maps: list[Path]) -> list[str]:
    folder = os.path.dirname(world)
    return [name for parent, name in map(os.path.split, maps) if parent == folder]


def files_of(world: Path, places: dict[str, tuple[int, int]]) -> dict[Path, tuple[int, int]]:
    return {beside(world, reference): place for reference, place in reversed(places.items())}
