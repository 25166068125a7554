"""Records to the bytes of the metadata. It works a column at a time, which keeps the loops out of Python."""

import re
import struct
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import accumulate, chain, compress, filterfalse
from operator import attrgetter
from typing import Any

import xxhash

from pipeline.errors import suggest

from . import layout
from .errors import PackError
from .layout import ALIGNMENT, CHECKED_FROM, DIRECTORY, HEADER, NAMED, NONE, POOLS, TABLES, Type, type_of
from .records import Blob, Form

# What sorts the records of one owner. Objects and needs keep the order in which they were added.
ORDER: dict[str, Callable[[Any], Any]] = {
    "anims": lambda anim: (anim.action, str(anim.facing)),
    "layers": attrgetter("order"),
    "placed": attrgetter("layer", "order"),
}


def first_field(table: str) -> "attrgetter[str]":
    """Gives the name of a named record, or the owner of an owned one."""
    return attrgetter(type_of(TABLES[table]).fields[0].name)


class Encoder:
    """Encodes all but the blobs' own table at once, so that a mistake is refused before any blob is read."""

    def __init__(self, tables: Mapping[str, Sequence[Any]], keys: Sequence[str]) -> None:
        self.data = {name: bytearray() for name in TABLES}
        self.texts: dict[str, int] = {}
        self.spans: dict[str, dict[bytes, int]] = {pool: {} for pool in POOLS}
        self.indexes = {"blobs": {key: index for index, key in enumerate(sorted(keys))}}
        self.add_texts(["", *self.indexes["blobs"]])
        for name in filter(tables.__contains__, NAMED):
            self.indexes[name] = _index(name, sorted(map(first_field(name), tables[name])))
        for name, rows in tables.items():
            self.add_table(name, rows)

    def add_table(self, name: str, rows: Sequence[Any]) -> None:
        # Python's order of strings is the order of their UTF-8 bytes, by which readers search.
        rows = sorted(sorted(rows, key=ORDER[name]) if name in ORDER else rows, key=first_field(name))
        self.data[name] += self.encode(type_of(TABLES[name]), rows)

    def encode(self, stored: Type, rows: Sequence[Any]) -> bytes:
        try:
            return (
                b"".join(map(struct.Struct("<" + stored.code).pack, *self.columns(stored, rows)))
                if rows
                else b""
            )
        except (struct.error, OverflowError, ValueError, TypeError) as error:
            for row in rows if len(rows) > 1 else ():
                self.encode(stored, [row])  # to name the one at fault
            raise PackError(f"cannot store {rows[0]!r:.300}: {error}") from None

    def columns(self, stored: Type, values: Sequence[Any]) -> list[Sequence[Any]]:
        """One column of numbers for each code in `stored.code`."""
        if stored.kind == "record":
            if issubclass(stored.target, tuple):
                fields = list(zip(*values, strict=True))
            else:
                fields = [tuple(map(attrgetter(field.name), values)) for field in stored.fields]
            columns = []
            for field, column in zip(stored.fields, fields, strict=True):
                try:
                    columns += self.columns(field.type, column)
                except KeyError as error:
                    raise self.lacking(values, field.name, field.type, error.args[0]) from None
            return columns
        if stored.kind == "list":
            return self.spans_of(stored.target, values)
        numbers: Mapping[Any, int]
        if stored.kind == "text":
            values = list(map(str, values))
            self.add_texts(values)
            numbers = self.texts
        elif stored.kind == "enum":
            numbers = {value: list(stored.target).index(stored.target(value)) for value in set(values)}
        elif stored.kind in ("ref", "ref?"):
            numbers = self.indexes[stored.target]
            if stored.kind == "ref?":
                return [[numbers[value] if value else NONE for value in values]]
        else:
            return [values]
        return [list(map(numbers.__getitem__, values))]

    def add_texts(self, values: Iterable[str]) -> None:
        new = [value for value in dict.fromkeys(values) if value not in self.texts]
        if not _is_storable("".join(new)):
            value = next(filterfalse(_is_storable, new))
            raise PackError(f"cannot store the text {value!r:.200}: it has a NUL or is not Unicode")
        encoded = [f"{value}\0".encode() for value in new]
        offsets = accumulate(map(len, encoded), initial=len(self.data["text"]))
        self.texts.update(zip(new, offsets, strict=False))
        self.data["text"] += b"".join(encoded)

    def spans_of(self, pool: str, lists: Sequence[Sequence[Any]]) -> list[Sequence[int]]:
        """Each list's first row in the pool, and its length. Equal lists share their rows."""
        stored, data, known = type_of(TABLES[pool]), self.data[pool], self.spans[pool]
        encoded = self.encode(stored, list(chain.from_iterable(lists)))
        counts, firsts, end, size = list(map(len, lists)), [0] * len(lists), 0, stored.size
        for index in compress(range(len(lists)), counts):  # most are empty
            rows = encoded[end : (end := end + counts[index] * size)]
            if rows not in known:
                known[rows] = len(data) // size
                data += rows
            firsts[index] = known[rows]
        return [firsts, counts]

    def lacking(self, rows: Sequence[Any], field: str, stored: Type, name: str) -> PackError:
        listed = stored.kind == "list"
        table = type_of(TABLES[stored.target]).target if listed else stored.target
        row = next(r for r in rows if name in (getattr(r, field) if listed else [getattr(r, field)]))
        known = self.indexes[table]
        return PackError(
            f"the pack's {table} lack '{name}', the `{field}` of {row!r:.200}",
            remedy=suggest(str(name), known) if 0 < len(known) <= 20 else "Add it, or correct the name.",
        )

    def size(self) -> int:
        """The size that the metadata will have."""
        sizes = {name: len(data) for name, data in self.data.items()}
        sizes["blobs"] = len(self.indexes["blobs"]) * type_of(Blob).size
        size = sum(map(layout.aligned, [HEADER.size + DIRECTORY.size, *sizes.values()]))
        if size > NONE:
            raise PackError("the metadata would pass 4 GB", remedy="Split the content into several packs.")
        return size

    def finish(self, blobs: Sequence[Blob], pack_id: int, blobs_size: int, form: Form) -> bytearray:
        self.add_table("blobs", blobs)
        meta = bytearray(layout.aligned(HEADER.size + DIRECTORY.size))
        directory = []
        for name, data in self.data.items():
            directory += [len(meta), len(data) // type_of(TABLES[name]).size]
            meta += data + bytes(-len(data) % ALIGNMENT)
        DIRECTORY.pack_into(meta, HEADER.size, *directory)
        start = (int.from_bytes(layout.META_MAGIC, "little"), layout.VERSION)
        rest = (layout.layout_fingerprint(), pack_id, blobs_size, len(meta), list(Form).index(form))
        HEADER.pack_into(meta, 0, *start, 0, *rest)
        HEADER.pack_into(meta, 0, *start, xxhash.xxh32_intdigest(meta[CHECKED_FROM:]), *rest)
        return meta


def _index(table: str, names: list[str]) -> dict[str, int]:
    index = {name: position for position, name in enumerate(names)}
    if "" in index:
        raise PackError(f"one of the pack's {table} has an empty name")
    if len(index) < len(names):
        twice = next(name for position, name in enumerate(names) if index[name] != position)
        raise PackError(f"two of the pack's {table} are named '{twice}'", remedy="Rename one of them.")
    return index


def _is_storable(text: str) -> bool:
    return "\0" not in text and (text.isascii() or not re.search("[\ud800-\udfff]", text))
