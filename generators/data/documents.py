"""JSON, YAML and TOML files as JSON's kinds of value, with the user's `types` applied."""

import json
import math
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pipeline import AssetError
from pipeline.formats.syntax import json_error, parse_toml
from pipeline.formats.text import read_text

from .cells import as_type
from .settings import SCALARS, WHOLE_FILE, Data

MAX_DEPTH = 64
UNWRITABLE = {"c": re.compile("[\0\ud800-\udfff]"), "json": re.compile("[\ud800-\udfff]")}


@dataclass
class Spelled:
    """A YAML number that would print differently, like 007 or 1.10. As text, it stays as it was written."""

    number: int | float
    text: str
    is_code: bool = False


def _parse_json(text: str, path: Path) -> Any:
    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(members := dict(pairs)) < len(pairs):
            key = Counter(key for key, _ in pairs).most_common(1)[0][0]
            raise AssetError(f"an object has the key '{key}' twice", path, remedy="Remove one of them.")
        return members

    try:
        return json.loads(text, object_pairs_hook=unique)
    except json.JSONDecodeError as error:
        raise json_error(error, path) from None


def _parse_yaml(text: str, path: Path) -> Any:
    from .yaml_reader import YamlReader

    return YamlReader(path).read(text)


PARSERS: dict[str, Callable[[str, Path], Any]] = {
    ".json": _parse_json,
    ".yaml": _parse_yaml,
    ".yml": _parse_yaml,
    ".toml": parse_toml,
}


def read_document(path: Path, settings: Data) -> tuple[Any, list[str]]:
    """The document, and the name of every field in it."""
    text = read_text(path, settings.encoding)
    if text.startswith("```"):
        raise AssetError("the data is inside a Markdown code fence", path, 1, "Remove the ``` lines.")
    try:
        document = PARSERS[path.suffix.lower()](text, path)
    except ValueError:  # from int(), which refuses thousands of digits
        raise AssetError("a number has too many digits", path, remedy="Put it in quotes.") from None
    if document is None:
        raise AssetError("the file holds no data", path, remedy="Add some, or remove the file.")

    kinds: dict[Any, str] = {}  # of the fields seen so far
    trail: list[str | int] = []
    unwritable = UNWRITABLE[settings.to].search

    def conform(value: Any, kind: str) -> Any:
        if isinstance(value, dict | list):
            if len(trail) >= MAX_DEPTH:
                raise RecursionError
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
            value = value.text if value.is_code or kind == "string" else value.number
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
