"""The one type that all the values at a place in the data share, held by column so that writing is quick."""

import reprlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, compress
from pathlib import Path
from types import NoneType
from typing import Any

from pipeline import AssetError
from pipeline.errors import warn
from pipeline.formats.sheets import folded

from .settings import INTEGERS, SCALARS, WHOLE_FILE, Data

KINDS = {bool: "boolean", int: "number", float: "number", str: "text", list: "list", dict: "object"}
MAX_NAME = 1000
MAX_TUPLE = 16
MAX_VALUES = 10_000_000


@dataclass
class Scalars:
    type: str  # one of SCALARS
    values: Sequence[Any]
    present: list[bool] | None = None  # only where a value may be missing


@dataclass
class Record:
    length: int
    fields: dict[str, "Column"]
    present: list[bool] | None = None


@dataclass
class Lists:
    counts: list[int]
    items: "Column"  # of all the lists, end to end
    key: str = ""  # for a map, the field that holds each entry's key


Column = Scalars | Record | Lists


@dataclass
class Shaper:
    settings: Data
    path: Path
    size: int = 0

    def field(self, values: Sequence[Any], name: str, where: str) -> Column:
        return self._column(values, self.settings.type_of(name), where, self.settings.is_optional(name))

    def rows(self, rows: list[dict[str, Any]]) -> Column:
        """The rows of a merged table, which are structs however their fields look."""
        return self._objects(rows, self.settings.type_of(WHOLE_FILE) or "object", "", None)

    def _column(self, values: Sequence[Any], declared: str, where: str, optional: bool = False) -> Column:
        self.size += len(values)
        if self.size > MAX_VALUES:
            message = f"as C structs, the data has more than {MAX_VALUES:,} values, counting the gaps"
            raise AssetError(
                message, self.path, remedy='Split the file, or give sparse objects the type "map".'
            )
        types = set(map(type, values))
        present = [value is not None for value in values] if optional or NoneType in types else None
        types.discard(NoneType)
        kinds = {KINDS[kind] for kind in types}
        if len(kinds) > 1 or (declared == "any" and kinds != {"list"}):
            return self._mixed(values, declared, where, sorted(kinds))
        if kinds == {"list"}:
            return self._lists([value or [] for value in values], declared, where, present)
        if kinds == {"object"}:
            return self._objects([value or {} for value in values], declared, where, present)
        kind = declared if declared in SCALARS else self._scalar_type(values, types, where)
        return Scalars(kind, values, None if kind == "string" else present)

    def _scalar_type(self, values: Sequence[Any], types: set[type], where: str) -> str:
        if int not in types:
            return "bool" if bool in types else "double" if float in types else "string"
        whole = [value for value in values if type(value) is int]
        low, high = min(whole), max(whole)
        ranges = {"double": range(-(2**53), 2**53 + 1)}
        if float not in types:
            ranges = {kind: INTEGERS[kind] for kind in ("int32", "int64", "uint64")}
        for kind, allowed in ranges.items():
            if low in allowed and high in allowed:
                return kind
        message = f"no C type holds both {max(low, high, key=abs)} and the rest of '{where}' exactly"
        raise AssetError(message, self.path, remedy='Give it the type "double" or "string" in `types`.')

    def _mixed(self, values: Sequence[Any], declared: str, where: str, kinds: list[str]) -> Record:
        """A member for each kind of value, of which each row fills one."""
        if declared != "any":
            counts = Counter(KINDS[type(value)] for value in values if value is not None)
            rarest = next(value for value in values if KINDS.get(type(value)) == counts.most_common()[-1][0])
            warn(
                f"'{where}' mixes {' and '.join(kinds)} values, so it is a struct with a member for each",
                self.path,
                remedy=f"Correct the odd ones, such as {reprlib.repr(rarest)}.\n"
                'Or give it a type in `types`: "any" keeps the struct.',
            )
        fields = {}
        for kind in kinds:
            chosen = [value if KINDS.get(type(value)) == kind else None for value in values]
            inner = "" if declared == "any" and kind != "list" else declared
            fields[kind] = self._column(chosen, inner, where, optional=True)
        return Record(len(values), fields)

    def _lists(self, lists: list[list[Any]], declared: str, where: str, present: list[bool] | None) -> Column:
        items = list(chain.from_iterable(lists))
        lengths = set(map(len, compress(lists, present) if present else lists))
        if not declared and len(lengths) == 1 and (length := lengths.pop()) <= MAX_TUPLE:
            # Lists like ["poison", 5], where each position has its own kind, are structs.
            kinds = [_kinds(items[position::length]) for position in range(length)]
            if len(_kinds(items)) > 1 and all(len(kind) <= 1 for kind in kinds):
                columns = zip(*(value or [None] * length for value in lists), strict=True)
                fields = {str(n): self._column(at, "", f"{where}[{n}]") for n, at in enumerate(columns)}
                return Record(len(lists), fields, present)
        return Lists(list(map(len, lists)), self._column(items, declared, f"{where}[]"))

    def _objects(
        self, objects: list[dict[str, Any]], declared: str, where: str, present: list[bool] | None
    ) -> Column:
        if len(where) > MAX_NAME:  # it would be repeated in the name of every type inside
            message = f"the names that lead to '{where[:60]}...' are more than {MAX_NAME:,} characters long"
            raise AssetError(message, self.path, remedy='Shorten them, or give their object the type "map".')
        names = list(dict.fromkeys(chain.from_iterable(objects)))
        sparse = _is_sparse(objects, names)
        if sparse or declared == "map" or (declared != "object" and _is_map(objects, names)):
            return self._map(objects, where)
        fields = {
            name: self.field([value.get(name) for value in objects], name, f"{where}.{name}".lstrip("."))
            for name in names
        }
        return Record(len(objects), fields, present)

    def _map(self, objects: list[dict[str, Any]], where: str) -> Lists:
        keys = Scalars("string", list(chain.from_iterable(objects)))
        values = [value for members in objects for value in members.values()]
        entries = self._column(values, "object", f"{where}.*".lstrip("."))
        fields = entries.fields if isinstance(entries, Record) and not entries.present else {"value": entries}
        key = "key" if "id" in map(folded, fields) else "id"
        while key in fields:
            key += "_"
        return Lists(list(map(len, objects)), Record(len(values), {key: keys, **fields}), key)


def _kinds(values: list[Any]) -> set[str]:
    return {KINDS[kind] for kind in set(map(type, values)) - {NoneType}}


def _is_sparse(objects: list[dict[str, Any]], names: list[str]) -> bool:
    """Whether a struct with every name would be huge and almost all gaps."""
    return len(names) * len(objects) > max(1_000_000, 20 * (len(objects) + sum(map(len, objects))))


def _is_map(objects: list[dict[str, Any]], names: list[str]) -> bool:
    """Whether the keys name things, as in {"orc": {"hp": 9}, "rat": {"hp": 2}}, and not fields."""
    if names and all(name.removeprefix("-").isdecimal() for name in names):
        return True
    filled = [members for members in objects if members]
    if len(filled) > 1 and all(len(members) == len(names) for members in filled):
        return False
    entries = [value for members in filled for value in members.values()]
    if len(names) < 2 or not all(type(entry) is dict for entry in entries):
        return False
    # Things of one kind share fields; the sections of a settings file hardly do.
    fields = {name: set(entry) for members in filled for name, entry in members.items()}
    return sum(map(len, fields.values())) >= 1.5 * len(set().union(*fields.values()))
