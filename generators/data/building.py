"""From files of any format to the bytes of their outputs."""

import os
from collections.abc import Collection
from pathlib import Path

import msgspec

from pipeline import AssetError, Rule
from pipeline.errors import suggest
from pipeline.formats import documents, sheets
from pipeline.formats.placeholders import refuse_placeholder
from pipeline.formats.sheets import folded

from .c_tables import CTables
from .cells import as_rows, typed_columns
from .documents import typed_document
from .merging import merged
from .settings import WHOLE_FILE, Data
from .shapes import Record, Shaper

SUFFIXES = (*sheets.SUFFIXES, *documents.SUFFIXES)


def convert(rule: Rule, settings: Data) -> list[bytes]:
    for path in rule.inputs:
        if path.suffix.lower() not in SUFFIXES:
            raise AssetError(f"[[data]] reads only {', '.join(SUFFIXES)}", path, remedy="Narrow its `files`.")
        refuse_placeholder(path)
    if settings.merge:
        return _of_merged(rule, settings)
    path = rule.inputs[0]
    return (_of_sheet if path.suffix.lower() in sheets.SUFFIXES else _of_document)(rule, path, settings)


def _of_sheet(rule: Rule, path: Path, settings: Data) -> list[bytes]:
    sheet = sheets.read_sheet(path, settings.layout())
    _check_names(rule, path, settings, sheet.columns)
    columns = typed_columns(sheet, settings)
    if settings.to == "json":
        return _json(as_rows(columns))
    shaper = Shaper(settings, path)
    fields = {name: shaper.field(values, name, name) for name, values in columns.items()}
    return _tables(rule, path, settings).of_rows(Record(len(sheet.rows), fields), sheet.place)


def _of_document(rule: Rule, path: Path, settings: Data) -> list[bytes]:
    document, names = typed_document(path, settings)
    _check_names(rule, path, settings, names)
    if settings.to == "json":
        return _json(document)
    return _tables(rule, path, settings).of_document(Shaper(settings, path).field([document], WHOLE_FILE, ""))


def _of_merged(rule: Rule, settings: Data) -> list[bytes]:
    # What is wrong with the table as a whole is reported at the folder that its files share.
    place = Path(os.path.commonpath(rule.inputs) if rule.inputs else "assets.toml")
    table = merged(rule, settings)
    _check_names(rule, place, settings, table.names)
    if settings.to == "json":
        return _json(table.rows)
    rows = Shaper(settings, place).rows(table.rows)
    return _tables(rule, place, settings).of_rows(rows, lambda index: (table.places[index], None))


def _json(value: object) -> list[bytes]:
    return [msgspec.json.encode(value) + b"\n"]


def _tables(rule: Rule, path: Path, settings: Data) -> CTables:
    origin = "" if settings.merge else rule.key(path)
    return CTables(rule.params["name"], origin, rule.outputs[0].name, settings, path)


def _check_names(rule: Rule, path: Path, settings: Data, names: Collection[str]) -> None:
    """A mistyped name in `types` would do nothing. Of several files, each may have only some names."""
    if not (settings.types and names and rule.params["alone"]):
        return
    known = {WHOLE_FILE, *map(folded, names), *[folded(settings.id or "id")] * settings.merge}
    if unknown := sorted(settings.types.keys() - known):
        lacking = "none of the files has" if settings.merge else "this file does not have"
        message = f"`types` names '{unknown[0]}', which {lacking}"
        raise AssetError(message, path, remedy=suggest(unknown[0], list(names)[:100]))
