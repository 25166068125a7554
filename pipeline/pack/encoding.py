"""Records to the bytes of the metadata: first flat, then with texts, references and lists linked."""

import re
import struct
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import accumulate, compress, filterfalse, groupby
from operator import attrgetter
from typing import Any

import xxhash

from pipeline.errors import suggest

from . import layout
from .errors import PackError
from .flat import Flat, FlatObjects, flatten, joined, links_of
from .layout import ALIGNMENT, CHECKED_FROM, DIRECTORY, HEADER, NAMED, NONE, POOLS, TABLES, Field, type_of
from .records import Blob, Box, Cell, Form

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
        pieces: list[Flat] = []
        for is_flat, group in groupby(rows, lambda row: isinstance(row, FlatObjects)):
            run = list(group)
            pieces += [each.rows for each in run] if is_flat else [flatten(name, run)]
        self.data[name] += self.link(name, joined(name, pieces), rows)

    def link(self, table: str, flat: Flat, rows: Sequence[Any] = ()) -> bytes:
        """The finished rows. `rows` are the records, for a message."""
        data, step = bytearray(flat[0]), type_of(TABLES[table]).size // 4
        words = memoryview(data).cast("I")
        for field, column in zip(links_of(table), flat[1], strict=True):
            try:
                columns = self.places_of(field, column)
            except KeyError as error:
                if not rows:
                    raise
                raise self.lacking(rows, field, error.args[0]) from None
            for word, numbers in enumerate(columns, field.offset // 4):
                words[word::step] = memoryview(struct.pack(f"<{len(numbers)}I", *numbers)).cast("I")
        return bytes(data)

    def places_of(self, field: Field, column: Any) -> list[Sequence[int]]:
        """One column of numbers for each word of the field."""
        kind, target = field.type.kind, field.type.target
        if kind == "list":
            return self.spans_of(target, *column)
        if kind == "text":
            self.add_texts(column)
        numbers = self.texts if kind == "text" else self.indexes[target]
        if kind == "ref?":
            return [[numbers[value] if value else NONE for value in column]]
        return [list(map(numbers.__getitem__, column))]

    def add_texts(self, values: Iterable[str]) -> None:
        new = [value for value in dict.fromkeys(values) if value not in self.texts]
        if not _is_storable("".join(new)):
            value = next(filterfalse(_is_storable, new))
            raise PackError(f"cannot store the text {value!r:.200}: it has a NUL or is not Unicode")
        encoded = [f"{value}\0".encode() for value in new]
        offsets = accumulate(map(len, encoded), initial=len(self.data["text"]))
        self.texts.update(zip(new, offsets, strict=False))
        self.data["text"] += b"".join(encoded)

    def spans_of(self, pool: str, counts: list[int], items: Flat) -> list[Sequence[int]]:
        """Each list's first row in the pool, and its length. Equal lists share their rows."""
        data, known, size = self.data[pool], self.spans[pool], type_of(TABLES[pool]).size
        encoded, firsts, end = self.link(pool, items), [0] * len(counts), 0
        for index in compress(range(len(counts)), counts):  # most are empty
            rows = encoded[end : (end := end + counts[index] * size)]
            if rows not in known:
                known[rows] = len(data) // size
                data += rows
            firsts[index] = known[rows]
        return [firsts, counts]

    def lacking(self, rows: Sequence[Any], field: Field, name: str) -> PackError:
        table, holds = field.type.target, [getattr(row, field.name, ()) for row in rows]
        if field.type.kind == "list":
            [reference] = (each for each in links_of(table) if each.type.kind.startswith("ref"))
            table = reference.type.target
            holds = [[getattr(item, reference.name, item) for item in items] for items in holds]
        else:
            holds = [[each] for each in holds]
        row = next(row for row, names in zip(rows, holds, strict=True) if name in names)
        known = self.indexes[table]
        return PackError(
            f"the pack's {table} lack '{name}', the `{field.name}` of {row!r:.200}",
            remedy=suggest(str(name), known) if 0 < len(known) <= 20 else "Add it, or correct the name.",
        )

    def keep_only_tables(self) -> None:
        """Forget all that neither `set_boxes` nor `finish` needs."""
        self.texts = {key: self.texts[key] for key in self.indexes["blobs"]}
        self.indexes = {table: self.indexes[table] for table in ("blobs", "cells")}
        self.spans = {"boxes": {}}

    def set_boxes(self, boxes: Mapping[str, bytes]) -> None:
        """Give cells that have no `boxes` these rows of that pool, by their keys."""
        [offset] = (field.offset for field in links_of("cells") if field.name == "boxes")
        box_size, size = type_of(Box).size, type_of(Cell).size
        counts = [len(rows) // box_size for rows in boxes.values()]
        spans = self.spans_of("boxes", counts, (b"".join(boxes.values()), []))
        for key, *span in zip(boxes, *spans, strict=True):
            struct.pack_into("<II", self.data["cells"], self.indexes["cells"][key] * size + offset, *span)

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
