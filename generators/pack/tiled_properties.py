"""Tiled's custom properties as the pack's, with the defaults that a project gives its classes."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from pipeline import AssetError
from pipeline.pack import Property, PropertyKind

from .documents import Colour, Integer, Unsigned, checking, rgba, typed
from .limits import VALUES
from .reading import Reading, drop
from .tiled_files import Classed, TiledProperty

MAX_MEMBERS = 4096  # of a class, with those of the classes in it
TYPE_OF_VALUE = {bool: "bool", int: "int", float: "float", dict: "class", list: "list"}
SCALARS: dict[str, tuple[Any, PropertyKind]] = {
    "int": (Integer, PropertyKind.INT),
    "float": (float, PropertyKind.FLOAT),
    "bool": (bool, PropertyKind.BOOL),
    "object": (Unsigned, PropertyKind.OBJECT),
}


def class_defaults(reading: Reading, name: str) -> list[Property]:
    if name not in reading.class_defaults:
        path, known = reading.classes[name]
        with checking(path):
            flat = (flat for each in known.members for flat in _flattened(reading, path, each.name, each))
            defaults = list(islice(flat, MAX_MEMBERS + 1))
        if len(defaults) > MAX_MEMBERS:
            problem = f"the class '{name}' holds more than {MAX_MEMBERS:,} values"
            raise AssetError(problem, path, remedy="Remove some of its members.")
        reading.class_defaults[name] = defaults
    return reading.class_defaults[name]


def properties_of(reading: Reading, path: Path, source: Classed, use: str) -> list[Property]:
    return resolved(reading, path, source.class_name, use, read_properties(reading, path, source.properties))


def resolved(
    reading: Reading, path: Path, class_name: str, use: str, *levels: list[Property]
) -> list[Property]:
    """These levels over the defaults of a class, if it is one for this `use`, such as "layer"."""
    if class_name and class_name in reading.classes:
        uses = reading.classes[class_name][1].use_as
        levels = (class_defaults(reading, class_name) if uses is None or use in uses else [], *levels)
    reading.tally.add(VALUES, sum(map(len, levels)), path)
    return overridden(*levels)


def read_properties(reading: Reading, path: Path, properties: Iterable[TiledProperty]) -> list[Property]:
    with checking(path):
        return [flat for each in properties for flat in _flattened(reading, path, each.name, each)]


def overridden(*levels: list[Property]) -> list[Property]:
    """Later ones replace those of the same name: a class member by member, and a list as a whole."""
    merged: dict[str, Property] = {}
    for level in levels:
        lists = tuple(f"{each.name}." for each in level if each.type_name == "list" and each.name in merged)
        merged = {name: each for name, each in merged.items() if not name.startswith(lists)}
        merged |= {each.name: each for each in level}
    return list(merged.values())


def _flattened(reading: Reading, path: Path, name: str, source: TiledProperty) -> Iterator[Property]:
    value = source.value
    kind = source.type or TYPE_OF_VALUE.get(type(value), "string")
    if kind == "list":
        items = typed(value or [], list[TiledProperty], path)
        yield Property(name, PropertyKind.INT, type_name="list", integer=len(items))
        for index, item in enumerate(items):
            yield from _flattened(reading, path, f"{name}.{index}", item)
    elif kind == "class":
        yield Property(name, type_name=source.propertytype)
        for origin, member in _members(reading, path, source):
            reading.tally.add(VALUES, 1, path)
            yield from _flattened(reading, origin, f"{name}.{member.name}", member)
    elif kind in (*SCALARS, "color", "file", "string"):
        try:
            flat = _scalar(reading, path, name, kind, value)
        except AssetError as error:
            problem = f"the property '{name}' is {str(value)[:40]!r}, which is no valid {kind}"
            raise AssetError(problem, path, remedy=error.remedy) from None
        flat.type_name = source.propertytype
        yield flat
    else:
        drop(f"the property '{name}', of the unknown type '{kind}'", path)


def _members(reading: Reading, path: Path, source: TiledProperty) -> Iterator[tuple[Path, TiledProperty]]:
    """The members of a class's value, each with the file that gives it. A map saves only those it sets."""
    untyped = typed(source.value or {}, dict[str, object], path)
    given = {member.name: member for member in source.members}
    given |= {name: TiledProperty(name, value=value) for name, value in untyped.items()}
    if source.propertytype in reading.classes:
        project, known = reading.classes[source.propertytype]
        for default in known.members:
            if (member := given.pop(default.name, None)) is None:
                yield project, default
            else:
                yield path, member if member.type else replace(default, value=member.value)
    elif source.propertytype:
        remedy = "Keep the .tiled-project that defines it in a folder above the map, or add it to `scenes`."
        drop(f"the defaults of the class '{source.propertytype}'", path, remedy)
    yield from ((path, member) for member in given.values())


def _scalar(reading: Reading, path: Path, name: str, kind: str, value: object) -> Property:
    if kind in SCALARS:
        shape, stored_as = SCALARS[kind]
        return Property.of(name, typed(value or 0, shape, path), stored_as)
    if kind == "color":
        return Property.of(name, rgba(typed(value or "", Colour, path)), PropertyKind.COLOUR)
    text = typed(value or "", str, path)
    return reading.file_property(path, name, text) if kind == "file" else Property(name, text=text)
