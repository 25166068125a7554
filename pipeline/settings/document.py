"""assets.toml as typed tables, with errors that point at a line."""

import re
import typing
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import msgspec

from pipeline.errors import AssetError, suggest
from pipeline.formats.syntax import parse_toml
from pipeline.formats.text import read_text

FILE = "assets.toml"
S = TypeVar("S", bound=msgspec.Struct)


class Place(NamedTuple):
    """A table in the file: its name, and which of the tables of that name it is."""

    table: str
    number: int = 0


class Document:
    def __init__(self, root: str) -> None:
        path = Path(root, FILE)
        self.text = read_text(path) if path.exists() else ""
        self.tables = _parse(self.text)

    def array(self, name: str) -> list[Any]:
        """The `[[name]]` tables; a lone `[name]` counts as one."""
        found = self.tables.get(name, [])
        return found if isinstance(found, list) else [found]

    def convert(self, raw: object, kind: type[S], place: Place) -> S:
        if not isinstance(raw, dict):
            raise self.error(place, f"'{place.table}' must be a table", f"Start it with [{place.table}].")
        for key in raw:
            if key not in kind.__struct_encode_fields__:
                remedy = suggest(key, kind.__struct_encode_fields__)
                raise self.error(place, f"[{place.table}] has no key '{key}'", remedy, key)
        try:
            return msgspec.convert(raw, kind)
        except msgspec.ValidationError as error:
            problem, _, path = str(error).partition(" - at `$.")
        except AssetError as error:  # from a table's __post_init__
            raise self.error(place, error.message, error.remedy) from None
        if not path and (missing := re.fullmatch("Object missing required field `(.*)`", problem)):
            raise self.error(place, f"[{place.table}] needs the key '{missing[1]}'", "Add it to this table.")
        key = re.split(r"[.\[`]", path)[0]
        if problem.startswith("Expected `array") and path == f"{key}`":
            return self.convert({**raw, key: [raw[key]]}, kind, place)
        subject = f"[{place.table}] {path.rstrip('`')}".rstrip()
        raise self.error(place, f"{subject}: {problem}", _allowed_values(problem, kind, key), key)

    def error(self, place: Place, message: str, remedy: str = "", key: str | None = None) -> AssetError:
        return AssetError(message, FILE, self._line(place, key), remedy)

    def _line(self, place: Place, key: str | None) -> int | None:
        """tomllib keeps no positions, so look for the header, and then for the key below it."""
        name = re.escape(place.table)
        headers = list(re.finditer(rf"(?m)^[ \t]*\[+ *{name} *\]", self.text))
        headers = headers or list(re.finditer(rf"(?m)^[ \t\[]*{name} *[.=]", self.text))
        if not headers:
            return None
        start = headers[min(place.number, len(headers) - 1)].start()
        if key:
            section = re.split(r"\n[ \t]*\[+[\w .-]+\]", self.text[start:], maxsplit=1)[0]
            entry = re.search(rf"""(?m)^[ \t]*["']?{re.escape(key)}["']? *[.=]""", section)
            start += entry.start() if entry else 0
        return self.text.count("\n", 0, start) + 1


def _parse(text: str) -> dict[str, Any]:
    if not text:
        return {}
    remedy = 'Text goes in straight quotes, and paths use /, as in files = ["ui/*.png"].'
    try:
        return parse_toml(text, Path(FILE), remedy)
    except RecursionError:
        raise AssetError("values are nested too deeply", FILE, remedy="Flatten them.") from None


def _allowed_values(problem: str, kind: type[msgspec.Struct], key: str) -> str:
    def literals(hint: object) -> list[str]:
        if typing.get_origin(hint) is typing.Literal:
            return [str(value) for value in typing.get_args(hint)]
        return [value for part in typing.get_args(hint) for value in literals(part)]

    hints = {field.encode_name: field.type for field in msgspec.structs.fields(kind)}
    if choices := literals(hints.get(key)):
        return suggest(problem.removeprefix("Invalid enum value ").strip("'"), choices)
    return ""
