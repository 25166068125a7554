"""Tiled's custom properties as the pack's, with the defaults that a project gives its classes."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from pipeline import AssetError
from pipeline.pack import Property, PropertyKind

from .documents import Colour, Integer, Unsigned, checking, rgba, typed
from .draft import Draft, file_property
from .limits import VALUES
from .references import load
from .tiled_files import Classed, TiledProject, TiledProperty

MAX_MEMBERS = 4096  # of a class, with those of the classes in it
TYPE_OF_VALUE = {bool: "bool", int: "int", float: "float", dict: "class", list: "list"}
SCALARS: dict[str, tuple[Any, PropertyKind]] = {
    "int": (Integer, PropertyKind.INT),
    "float": (float, PropertyKind.FLOAT),
    "bool": (bool, PropertyKind.BOOL),
    "object": (Unsigned, PropertyKind.OBJECT),
}


def add_classes(draft: Draft, projects: Iterable[Path]) -> None:
    for path in projects:
        project = typed(load(path), TiledProject, path)
        if project.object_types_file:
            remedy = "Open the project in Tiled 1.9 or newer, which makes classes of them, and save it."
            draft.drop(f"the defaults in '{project.object_types_file}'", path, remedy)
        for each in project.property_types:
            other, known = draft.classes.setdefault(each.name, (path, each))
            if known != each:
                problem = f"this project and {draft.rule.key(other)} differ in the class '{each.name}'"
                raise AssetError(problem, path, remedy="Make them agree, or give each its own pack.")
    for name, (path, each) in draft.classes.items():
        with checking(path):
            flat = (flat for member in each.members for flat in _flattened(draft, path, member.name, member))
            draft.class_defaults[name] = defaults = list(islice(flat, MAX_MEMBERS + 1))
        if len(defaults) > MAX_MEMBERS:
            problem = f"the class '{name}' holds more than {MAX_MEMBERS:,} values"
            raise AssetError(problem, path, remedy="Remove some of its members.")


def properties_of(draft: Draft, path: Path, source: Classed, use: str) -> list[Property]:
    return resolved(draft, path, source.class_name, use, read_properties(draft, path, source.properties))


def resolved(draft: Draft, path: Path, class_name: str, use: str, *levels: list[Property]) -> list[Property]:
    """These levels over the defaults of a class, if it is one for this `use`, such as "layer"."""
    if class_name in draft.classes:
        uses = draft.classes[class_name][1].use_as
        levels = (draft.class_defaults[class_name] if uses is None or use in uses else [], *levels)
    draft.tally.add(VALUES, sum(map(len, levels)), path)
    return overridden(*levels)


def read_properties(draft: Draft, path: Path, properties: Iterable[TiledProperty]) -> list[Property]:
    with checking(path):
        return [flat for each in properties for flat in _flattened(draft, path, each.name, each)]


def overridden(*levels: list[Property]) -> list[Property]:
    """Later ones replace those of the same name: a class member by member, and a list as a whole."""
    merged: dict[str, Property] = {}
    for level in levels:
        lists = tuple(f"{each.name}." for each in level if each.type_name == "list" and each.name in merged)
        merged = {name: each for name, each in merged.items() if not name.startswith(lists)}
        merged |= {each.name: each for each in level}
    return list(merged.values())


def _flattened(draft: Draft, path: Path, name: str, source: TiledProperty) -> Iterator[Property]:
    value = source.value
    kind = source.type or TYPE_OF_VALUE.get(type(value), "string")
    if kind == "list":
        items = typed(value or [], list[TiledProperty], path)
        yield Property(name, PropertyKind.INT, type_name="list", integer=len(items))
        for index, item in enumerate(items):
            yield from _flattened(draft, path, f"{name}.{index}", item)
    elif kind == "class":
        yield Property(name, type_name=source.propertytype)
        for origin, member in _members(draft, path, source):
            draft.tally.add(VALUES, 1, path)
            yield from _flattened(draft, origin, f"{name}.{member.name}", member)
    elif kind in (*SCALARS, "color", "file", "string"):
        try:
            flat = _scalar(draft, path, name, kind, value)
        except AssetError as error:
            problem = f"the property '{name}' is {str(value)[:40]!r}, which is no valid {kind}"
            raise AssetError(problem, path, remedy=error.remedy) from None
        flat.type_name = source.propertytype
        yield flat
    else:
        draft.drop(f"the property '{name}', of the unknown type '{kind}'", path)


def _members(draft: Draft, path: Path, source: TiledProperty) -> Iterator[tuple[Path, TiledProperty]]:
    """The members of a class's value, each with the file that gives it. A map saves only those it sets."""
    untyped = typed(source.value or {}, dict[str, object], path)
    given = {member.name: member for member in source.members}
    given |= {name: TiledProperty(name, value=value) for name, value in untyped.items()}
    if source.propertytype in draft.classes:
        project, known = draft.classes[source.propertytype]
        for default in known.members:
            if (member := given.pop(default.name, None)) is None:
                yield project, default
            else:
                yield path, member if member.type else replace(default, value=member.value)
    elif source.propertytype:
        remedy = "Keep the .tiled-project that defines it in a folder above the map, or add it to `scenes`."
        draft.drop(f"the defaults of the class '{source.propertytype}'", path, remedy)
    yield from ((path, member) for member in given.values())


def _scalar(draft: Draft, path: Path, name: str, kind: str, value: object) -> Property:
    if kind in SCALARS:
        shape, stored_as = SCALARS[kind]
        return Property.of(name, typed(value or 0, shape, path), stored_as)
    if kind == "color":
        return Property.of(name, rgba(typed(value or "", Colour, path)), PropertyKind.COLOUR)
    text = typed(value or "", str, path)
    return file_property(draft, path, name, text) if kind == "file" else Property(name, text=text)
