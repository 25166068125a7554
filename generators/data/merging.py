"""`merge = true`: many files as the rows of one table."""

from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from pipeline import AssetError, Rule
from pipeline.formats import sheets
from pipeline.formats.sheets import folded

from .cells import as_rows, typed_columns
from .documents import typed_document
from .settings import Data


@dataclass
class Merged:
    rows: list[dict[str, Any]]
    places: list[str]  # how to name each row in a message
    names: list[str]  # of the fields, at any depth


def merged(rule: Rule, settings: Data) -> Merged:
    files = [rule.part(_read, path, settings) for path in rule.inputs]
    names = list(dict.fromkeys(chain.from_iterable(names for _, names in files)))
    result = Merged([], [], names)
    for path, (content, _) in zip(rule.inputs, files, strict=True):
        if isinstance(content, dict):
            own_name = path.parent.name if path.name in rule.params["shared_names"] else path.stem
            result.rows.append(_with_id(content, own_name, settings))
            result.places.append(rule.key(path))
        else:
            result.rows += content
            result.places += [f"entry {index + 1} of {rule.key(path)}" for index in range(len(content))]
    _spell_ids_alike(result.rows, settings)
    return result


def _read(path: Path, settings: Data) -> tuple[Any, list[str]]:
    """A file's row or its list of rows, and the names of its fields."""
    if path.suffix.lower() in sheets.SUFFIXES:
        columns = typed_columns(sheets.read_sheet(path, settings.layout()), settings)
        # A column that is empty here may hold numbers in another file.
        filled = {
            name: [None] * len(cells) if set(cells) == {""} else cells for name, cells in columns.items()
        }
        return as_rows(filled), list(columns)
    document, names = typed_document(path, settings)
    if not all(isinstance(row, dict) for row in (document if isinstance(document, list) else [document])):
        message = "to be merged, a file must hold an object, a list of objects or a table"
        raise AssetError(message, path, remedy="Give its values names, or leave it out of `files`.")
    return document, names


def _id_field(row: dict[str, Any], settings: Data) -> str | None:
    wanted = folded(settings.id or "id")
    return next((name for name in row if folded(name) == wanted), None)


def _with_id(row: dict[str, Any], stem: str, settings: Data) -> dict[str, Any]:
    field = _id_field(row, settings) or settings.id or "id"
    if settings.id == "" or row.get(field) not in (None, ""):
        return row
    return {field: stem} | row | {field: stem}  # in front, and in place of an empty one


def _spell_ids_alike(rows: list[dict[str, Any]], settings: Data) -> None:
    """`ID` in one file and `id` in the next are one column."""
    first = ""
    for index, row in enumerate(rows):
        if (field := _id_field(row, settings)) and field != (first := first or field):
            rows[index] = {first if name == field else name: value for name, value in row.items()}
