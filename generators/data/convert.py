"""From a file of any format to the bytes of its outputs."""

from collections.abc import Collection
from functools import partial
from itertools import repeat
from pathlib import Path

import msgspec

from pipeline import AssetError, Rule
from pipeline.errors import suggest
from pipeline.formats import documents, sheets
from pipeline.formats.placeholders import refuse_placeholder
from pipeline.formats.sheets import folded

from .c_tables import CTables
from .cells import typed_columns
from .documents import typed_document
from .settings import WHOLE_FILE, Data
from .shapes import Record, Shaper


def convert(rule: Rule, path: Path, settings: Data) -> list[bytes]:
    suffix = path.suffix.lower()
    if suffix not in sheets.SUFFIXES and suffix not in documents.SUFFIXES:
        known = ", ".join([*sheets.SUFFIXES, *documents.SUFFIXES])
        raise AssetError(f"[[data]] reads only {known}", path, remedy="Narrow its `files`.")
    refuse_placeholder(path)
    shaper = Shaper(settings, path, partial(rule.warn, path=path))
    tables = CTables(rule.params.get("name", ""), rule.key(path), rule.outputs[0].name, settings, path)

    if suffix in sheets.SUFFIXES:
        sheet = sheets.read_sheet(path, settings.layout())
        _check_names(rule, settings, sheet.columns)
        columns = typed_columns(sheet, settings)
        if settings.to == "json":
            rows = map(dict, map(zip, repeat(list(columns)), zip(*columns.values(), strict=True)))
            return [msgspec.json.encode(list(rows)) + b"\n"]
        fields = {name: shaper.field(values, name, name) for name, values in columns.items()}
        return tables.of_rows(Record(len(sheet.rows), fields), sheet.place)

    document, names = typed_document(path, settings)
    _check_names(rule, settings, names)
    if settings.to == "json":
        return [msgspec.json.encode(document) + b"\n"]
    return tables.of_document(shaper.field([document], WHOLE_FILE, ""))


def _check_names(rule: Rule, settings: Data, names: Collection[str]) -> None:
    """A mistyped name in `types` would do nothing. Of several files, each may have only some names."""
    unknown = sorted(settings.types.keys() - {WHOLE_FILE, *map(folded, names)})
    if unknown and names and rule.params["alone"]:
        message = f"`types` names '{unknown[0]}', which this file does not have"
        raise AssetError(message, rule.inputs[0], remedy=suggest(unknown[0], list(names)[:100]))
