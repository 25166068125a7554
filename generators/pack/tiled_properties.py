"""Tiled's custom properties as the pack's."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from pipeline import AssetError
from pipeline.pack import Property, PropertyKind

from .documents import Colour, Integer, Unsigned, checking, rgba, typed
from .draft import Draft, file_property
from .tiled_files import TiledProperty

TYPE_OF_VALUE = {bool: "bool", int: "int", float: "float", dict: "class", list: "list"}
SCALARS: dict[str, tuple[Any, PropertyKind]] = {
    "int": (Integer, PropertyKind.INT),
    "float": (float, PropertyKind.FLOAT),
    "bool": (bool, PropertyKind.BOOL),
    "object": (Unsigned, PropertyKind.OBJECT),
}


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
        untyped = typed(value or {}, dict[str, object], path)
        for member in source.members + [TiledProperty(key, value=each) for key, each in untyped.items()]:
            yield from _flattened(draft, path, f"{name}.{member.name}", member)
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


def _scalar(draft: Draft, path: Path, name: str, kind: str, value: object) -> Property:
    if kind in SCALARS:
        shape, stored_as = SCALARS[kind]
        return Property.of(name, typed(value or 0, shape, path), stored_as)
    if kind == "color":
        return Property.of(name, rgba(typed(value or "", Colour, path)), PropertyKind.COLOUR)
    text = typed(value or "", str, path)
    return file_property(draft, path, name, text) if kind == "file" else Property(name, text=text)
