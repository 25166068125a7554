"""Columns as a C header and source: structs, const arrays, an enum of ids and a function that finds them."""

import math
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

from pipeline import AssetError
from pipeline.errors import suggest
from pipeline.formats import c_source
from pipeline.formats.c_source import Names, identifier
from pipeline.formats.sheets import folded

from .lookup import Place, lookup
from .settings import INTEGERS, Data
from .shapes import Column, Lists, Record, Scalars

C_TYPES = {kind: f"{kind}_t " for kind in INTEGERS} | {
    "int": "int ",
    "float": "float ",
    "double": "double ",
    "bool": "bool ",
    "string": "const char *",
}
INCLUDES = ("<stdbool.h>", "<stddef.h>", "<stdint.h>")
TRUTHS = {True: "true", False: "false", None: "false"}


@dataclass
class Member:
    type: str  # ends in a space or a star, so that the name can follow
    name: str
    source: str  # what the user calls it
    literals: list[str]  # one for each row


class CTables:
    def __init__(self, name: str, key: str, header: str, settings: Data, path: Path) -> None:
        self.name = name
        self.key = key
        self.header = header
        self.settings = settings
        self.path = path
        self.declarations: list[str] = []
        self.definitions: list[str] = []
        self.source_includes: set[str] = set()
        self.taken: set[str] = set()

    def of_document(self, column: Column) -> list[bytes]:
        if isinstance(column, Lists):
            return self.of_rows(column.items, lambda index: (f"entry {index + 1}", None), column.key)
        whole = self._single(column, self.name, "type")
        self.declarations.append(f"extern {_constant(whole.type)}{self.name};")
        self.definitions.append(f"{_constant(whole.type)}{self.name} = {whole.literals[0]};")
        return self._files()

    def of_rows(self, rows: Column, place: Place, key: str = "") -> list[bytes]:
        row = self._single(rows, self.name, "row")
        array, count = f"{_constant(row.type)}{self.name}[]", f"const size_t {self.name}_count"
        self.declarations.append(f"extern {array};\nextern {count};")
        self.definitions += [
            _array(array, row.literals or [_blank_row(rows)]),
            f"{count} = {len(row.literals)};",
        ]
        if ids := self._ids(rows, key):
            header, source = lookup(self.name, row.type, C_TYPES[ids[1].type], *ids, place, self.path)
            self.declarations += header
            self.definitions += source
            self.source_includes.add("<string.h>")
        return self._files()

    def _ids(self, rows: Column, key: str) -> tuple[str, Scalars] | None:
        """The name and the values of the column that names the rows."""
        wanted = self.settings.id if self.settings.id is not None else key or "id"
        fields = rows.fields if isinstance(rows, Record) and not rows.present else {}
        for name, column in fields.items():
            named = wanted and folded(name) == folded(wanted)
            if named and isinstance(column, Scalars) and column.type in ("string", *INTEGERS):
                return name, column
        if self.settings.id and (fields or not self.settings.merge):
            message = f"`id` names '{wanted}', but there is no such column of text or whole numbers"
            raise AssetError(message, self.path, remedy=suggest(wanted, fields))
        return None

    def _files(self) -> list[bytes]:
        guard = f"data/{self.name}.h"
        header = c_source.header_file(guard, "\n\n".join(self.declarations), INCLUDES, self.key)
        includes, body = sorted(self.source_includes), self.definitions
        if self.header.isascii():
            includes.insert(0, self.header)
        else:  # MSVC would read the name in the computer's code page, and not find the file
            body = [header.partition("\n")[2].strip(), *body]
        source = c_source.source_file("\n\n".join(body), includes, self.key)
        return [header.encode(), source.encode()]

    def _unique(self, name: str) -> str:
        """Types and pools are named by their path, and `a.b_c` must not collide with `a_b.c`."""
        while name in self.taken:
            name += "_"
        self.taken.add(name)
        return name

    def _single(self, column: Column, scope: str, suffix: str) -> Member:
        """A column as one C value for each row, which takes a struct if it needs a count or a flag."""
        members = self._members(column, "items" if isinstance(column, Lists) else "value", scope, suffix)
        if len(members) == 1:
            return members[0]
        return self._struct(members, len(members[0].literals), "", f"{scope}_slot")

    def _members(self, column: Column, field: str, scope: str, suffix: str = "type") -> list[Member]:
        name, source = identifier(field), f"'{field}'"
        if isinstance(column, Lists):
            return self._list(column, field, scope)
        if isinstance(column, Record):
            inner = [
                member
                for key, child in column.fields.items()
                for member in self._members(child, key, identifier(scope, key))
            ]
            value = self._struct(inner, column.length, field, f"{scope}_{suffix}")
        else:
            value = Member(C_TYPES[column.type], name, source, self._literals(column))
        if column.present is None:
            return [value]
        flags = list(map(TRUTHS.__getitem__, column.present))
        return [value, Member("bool ", identifier("has", field), f"the flag of {source}", flags)]

    def _list(self, column: Lists, field: str, scope: str) -> list[Member]:
        """All the lists at one place share an array, and each is a pointer into it and a count."""
        item = self._single(column.items, scope + "_item" * isinstance(column.items, Lists), "row")
        pool = self._unique(f"{scope}_pool")
        if item.literals:
            self.definitions.append(_array(f"static {_constant(item.type)}{pool}[]", item.literals))
        starts = accumulate(column.counts, initial=0)
        pointers = [
            f"{pool} + {n}" if count else "NULL" for count, n in zip(column.counts, starts, strict=False)
        ]
        counts = list(map(str, column.counts))
        return [
            Member(f"{_constant(item.type)}*", identifier(field), f"'{field}'", pointers),
            Member("size_t ", identifier(field, "count"), f"the count of '{field}'", counts),
        ]

    def _struct(self, members: list[Member], length: int, field: str, name: str) -> Member:
        members = members or [Member("char ", "unused", "", ["0"] * length)]  # C has no empty structs
        names = Names('Rename one of them, or give the object that holds them the type "map" in `types`.')
        for member in members:
            names.claim(member.name, member.source, self.path)
        name = self._unique(name)
        body = "".join(f"    {member.type}{member.name};\n" for member in members)
        self.declarations.append(f"typedef struct {name} {{\n{body}}} {name};")
        rows = map(", ".join, zip(*(member.literals for member in members), strict=True))
        return Member(f"{name} ", identifier(field), f"'{field}'", [f"{{{row}}}" for row in rows])

    def _literals(self, column: Scalars) -> list[str]:
        values = column.values
        if column.type == "bool":
            return list(map(TRUTHS.__getitem__, values))
        if column.type == "string":
            if None not in values:
                return c_source.string_literals(values)
            texts = c_source.string_literals([value or "" for value in values])
            return ["NULL" if value is None else text for value, text in zip(values, texts, strict=True)]
        if column.present:
            values = [0 if value is None else value for value in values]
        if column.type in INTEGERS:
            small = min(values, default=0) > -(2**31) and max(values, default=0) < 2**31
            return c_source.number_literals(values) if small else list(map(c_source.integer_literal, values))
        if all(map(math.isfinite, values)) and column.type == "double":
            return c_source.number_literals(values)
        return [c_source.float_literal(value, single=column.type == "float") for value in values]


def _blank_row(rows: Column) -> str:
    """C has no empty arrays. An empty table's columns are scalars, since only a header can give it any."""
    if not isinstance(rows, Record):
        return "0"
    members = sum(1 + (getattr(column, "present", None) is not None) for column in rows.fields.values())
    return "{" + ", ".join("0" * max(members, 1)) + "}"


def _constant(c_type: str) -> str:
    return f"{c_type}const " if c_type.endswith("*") else f"const {c_type}"


def _array(declaration: str, literals: list[str]) -> str:
    return f"{declaration} = {{\n    " + ",\n    ".join(literals) + ",\n};"
