"""JSON, YAML and TOML files as JSON's kinds of value, with the user's `types` applied."""

import math
import re
from pathlib import Path
from typing import Any

from pipeline import AssetError
from pipeline.errors import warn
from pipeline.formats.documents import MAX_DEPTH, Spelled, read_document, too_deep

from .cells import as_type
from .settings import SCALARS, WHOLE_FILE, Data, say_which

UNWRITABLE = {"c": re.compile("[\0\ud800-\udfff]"), "json": re.compile("[\ud800-\udfff]")}


def typed_document(path: Path, settings: Data) -> tuple[Any, list[str]]:
    """The document, and the name of every field in it."""
    document = read_document(path, settings.encoding)
    kinds: dict[Any, str] = {}  # of the fields seen so far
    doubted: set[str] = set()  # the fields that have had their warning
    trail: list[str | int] = []
    unwritable = UNWRITABLE[settings.to].search

    def conform(value: Any, kind: str) -> Any:
        if isinstance(value, dict | list):
            if len(trail) >= MAX_DEPTH:
                raise too_deep(path)
            trail.append(0)
            copy: Any = {} if isinstance(value, dict) else [None] * len(value)
            for key, item in value.items() if isinstance(value, dict) else enumerate(value):
                trail[-1] = key
                if isinstance(key, str) and key not in kinds:
                    kinds[conform(key, "")] = settings.type_of(key)
                copy[key] = conform(item, kinds.get(key, kind))
            trail.pop()
            return copy
        if type(value) is Spelled:
            value = _unspelled(value, kind, trail, path, doubted)
        if type(value) is int and value.bit_length() > 1024:
            raise ValueError("is too long for a number")
        if hasattr(value, "isoformat"):
            value = value.isoformat()
        if kind in SCALARS and value is not None:
            value = as_type(value, kind)
        if type(value) is str and (found := unwritable(value)):
            raise ValueError(f"holds U+{ord(found[0]):04X}, which {settings.to.upper()} text cannot")
        if type(value) is float and settings.to == "json" and not math.isfinite(value):
            raise ValueError(f"is {value}, which JSON cannot hold")
        return value

    try:
        return conform(document, settings.type_of(WHOLE_FILE)), list(kinds)
    except ValueError as error:
        where = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in trail).lstrip(".")
        where = where.encode(errors="backslashreplace").decode()
        raise AssetError(f"{where or 'the value'} {error}", path, remedy="Correct the value.") from None


def _unspelled(value: Spelled, kind: str, trail: list[str | int], path: Path, doubted: set[str]) -> Any:
    if value.is_code or kind == "string":
        return value.text
    field = next((step for step in reversed(trail) if isinstance(step, str)), WHOLE_FILE)
    if value.is_doubtful and kind not in SCALARS and field not in doubted:
        doubted.add(field)
        warn(f"'{field}': {value.text} becomes the number {value.number}", path, value.line, say_which(field))
    return value.number
