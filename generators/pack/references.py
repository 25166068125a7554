"""Which editor's file is which, and the other files that it refers to. Planning uses this."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .documents import checking, document_text, parse_json, typed

SUFFIXES = frozenset({".tmx", ".tmj", ".tsx", ".tsj", ".tx", ".tj", ".xml", ".json", ".ldtk", ".ldtkl"})
PROJECT_SUFFIX = ".tiled-project"
PATH_KEYS = frozenset({"image", "source", "template", "relPath", "bgRelPath", "externalRelPath"})
# Tiles, users' own values, and the program source that LDtk takes an enumeration from.
HOLD_NO_ASSETS = frozenset(
    {"data", "properties", "layerInstances", "fieldInstances", "enums", "externalEnums"}
)


def load(path: Path) -> dict[str, Any]:
    """A Tiled or LDtk file in its JSON form. Its content decides how it is read, not its extension."""
    with checking(path):
        text = document_text(path)
        if text.lstrip().startswith("<"):
            from .tiled_xml import parse_tmx

            return parse_tmx(text, path)
        return parse_json(text, path)


def kind_of(document: dict[str, Any]) -> str:
    """`map` or `ldtk`; `part` for a tileset, a template or a level, which a map brings in; or else ""."""
    if "defs" in document and "levels" in document:
        return "ldtk"
    if document.get("type") == "map" or ("orientation" in document and "layers" in document):
        return "map"
    if document.get("type") in ("tileset", "template") or "tilewidth" in document or "pxWid" in document:
        return "part"
    return ""


def direct_references(path: Path) -> list[str]:
    document = load(path)
    with checking(path):
        return sorted(set(_paths(document))) if kind_of(document) else []


def listed_folders(project: Path) -> list[str]:
    """The folders that a Tiled project shows maps from."""
    return typed(load(project).get("folders", []), list[str], project)


def _paths(node: object) -> Iterator[str]:
    if isinstance(node, dict):
        for key, value in node.items():
            if key in PATH_KEYS and isinstance(value, str):
                if value and not value.startswith("data:"):
                    yield value
            elif key not in HOLD_NO_ASSETS:
                yield from _paths(value)
    elif isinstance(node, list):
        for item in node:
            if isinstance(item, dict):
                yield from _paths(item)
