"""JSON, YAML and TOML files as dicts, lists and scalars, with no key given twice."""

import json
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pipeline.errors import AssetError
from pipeline.formats.documents.values import MAX_DEPTH, Spelled
from pipeline.formats.syntax import json_error, parse_toml
from pipeline.formats.text import read_text

__all__ = ["MAX_DEPTH", "SUFFIXES", "Spelled", "read_document", "too_deep"]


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
    from pipeline.formats.documents.yaml_reader import YamlReader

    return YamlReader(path).read(text)


PARSERS: dict[str, Callable[[str, Path], Any]] = {
    ".json": _parse_json,
    ".yaml": _parse_yaml,
    ".yml": _parse_yaml,
    ".toml": parse_toml,
}
SUFFIXES = tuple(PARSERS)


def read_document(path: Path, code_page: str = "") -> Any:
    """The file's value. A YAML number may be `Spelled`, and TOML has dates and times."""
    text = read_text(path, code_page)
    if text.startswith("```"):
        raise AssetError("the data is inside a Markdown code fence", path, 1, "Remove the ``` lines.")
    try:
        document = PARSERS[path.suffix.lower()](text, path)
    except ValueError:  # from int(), which refuses thousands of digits
        raise AssetError("a number has too many digits", path, remedy="Put it in quotes.") from None
    except RecursionError:
        raise too_deep(path) from None
    if document is None:
        raise AssetError("the file holds no data", path, remedy="Add some, or remove the file.")
    return document


def too_deep(path: Path) -> AssetError:
    return AssetError("the data is nested too deeply", path, remedy="Flatten it.")
