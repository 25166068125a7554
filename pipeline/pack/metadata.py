"""The metadata, checked once and then read in place: a record is decoded when it is asked for."""

import bisect
import functools
import math
import struct
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar

import xxhash

from . import layout
from .blocks import BEST_RATIO
from .checks import misfit
from .errors import REBUILD, FetchError, PackError
from .layout import ALIGNMENT, BLOBS_HEADER, CHECKED_FROM, DIRECTORY, HEADER, NONE, TABLES, Type, type_of
from .records import Blob, Compression, Form, Header, PageInfo

Record = TypeVar("Record")
U32 = struct.Struct("<I")


class MoreNeeded(FetchError):
    """The metadata goes on beyond the range that was fetched."""

    def __init__(self, size: int, path: str) -> None:
        super().__init__("the pack is cut short", path, remedy=REBUILD)
        self.size = size


def read_metadata(read: Callable[[int], bytes], path: str, available: float = math.inf) -> "Metadata":
    """Reads the metadata and no more, out of the file's first `available` bytes.

    `read` returns fewer bytes than asked only at the end of the file.
    """
    start = read(HEADER.size)
    if not start or not layout.META_MAGIC.startswith(start[:8]):
        remedy = "Name a pack's .meta.store file, or its one .store file."
        if start.startswith(b"version https://git-lfs"):
            remedy = "It is a Git LFS pointer: run `git lfs pull`."
        raise PackError(
            "this is not a pack" if start else "this is not a pack: it is empty", path, None, remedy
        )
    if len(start) < HEADER.size:
        raise FetchError("the pack is cut short", path, remedy=REBUILD)
    header = Header(*HEADER.unpack(start))
    remedy = "Use the reader of the release of doit-assets that built the pack."
    if header.version != layout.VERSION:
        raise PackError(
            f"the pack has format version {header.version}, not {layout.VERSION}", path, None, remedy
        )
    if header.fingerprint != layout.layout_fingerprint():
        raise PackError("the pack's layout fingerprint is not this reader's", path, remedy=remedy)
    if header.meta_size > available:
        raise MoreNeeded(header.meta_size, path)
    data = start + read(max(0, header.meta_size - HEADER.size))
    if len(data) < header.meta_size:
        raise FetchError("the pack is cut short", path, remedy=REBUILD)
    return Metadata(data, header, path)


class Metadata:
    def __init__(self, data: bytes, header: Header, path: str) -> None:
        self.data, self.path = data, path
        self.expect(len(data) >= HEADER.size + DIRECTORY.size)
        self.expect(xxhash.xxh32_intdigest(memoryview(data)[CHECKED_FROM:]) == header.checksum)
        self.header = header._replace(form=self.decode(type_of(Form), iter([header.form])))
        directory = DIRECTORY.unpack_from(data, HEADER.size)
        self.offsets = dict(zip(TABLES, directory[0::2], strict=True))
        self.counts: dict[str, int] = dict(zip(TABLES, directory[1::2], strict=True))
        for table, offset in self.offsets.items():
            self.expect(offset % ALIGNMENT == 0)
            self.expect(offset + self.counts[table] * _row(table)[0].size <= len(data))
        self.expect(self.counts["text"] > 0 and data[self.offsets["text"] + self.counts["text"] - 1] == 0)
        self.expect(BLOBS_HEADER.size <= header.blobs_size < 2**52)
        self.blobs = Records[Blob](self, "blobs")
        self.pages = Records[PageInfo](self, "pages")

    def expect(self, condition: bool) -> None:
        if not condition:
            raise self.damaged()

    def damaged(self, problem: str = "") -> PackError:
        message = f"the pack's metadata is damaged{problem and ': '}{problem}"
        return PackError(message, self.path, remedy=REBUILD)

    def verify(self) -> None:
        """Decodes every row, and checks that the tables are sorted as a search expects."""
        for table in layout.NAMED:
            iter(Records[Any](self, table))  # which checks the names first
        for table in layout.OWNED:
            owners = [self.first_field(table, index) for index in range(self.counts[table])]
            self.expect(owners == sorted(owners))
        for table in (*layout.NAMED, *layout.OWNED, *layout.POOLS):
            for index in range(self.counts[table]):
                self.record(table, index)

    def record(self, table: str, index: int) -> Any:
        stored, unpack = _row(table)
        record = self.decode(stored, iter(unpack(self.data, self.offsets[table] + index * stored.size)))
        if isinstance(record, Blob):
            self.expect(record.offset + record.stored_size <= self.header.blobs_size)
            ratio = BEST_RATIO if record.compression == Compression.LZ4 else 1
            self.expect(record.stored_size <= record.size <= record.stored_size * ratio)
        elif table in ("pages", "cells", "seqs", "layers"):
            try:
                problem = misfit(record, self.pages, self.blobs)
            except KeyError:
                problem = "its names are out of order"
            if problem:
                raise self.damaged(problem)
        return record

    def decode(self, stored: Type, values: Iterator[Any]) -> Any:
        kind = stored.kind
        if kind == "record":
            return stored.target(*[self.decode(field.type, values) for field in stored.fields])
        value = next(values)
        if stored.target is None:
            return self.text(value).decode(errors="replace") if kind == "text" else value
        if kind == "enum":
            self.expect(value < len(_members(stored.target)))
            return _members(stored.target)[value]
        if kind == "list":
            end = value + next(values)
            self.expect(end <= self.counts[stored.target])
            return [self.record(stored.target, index) for index in range(value, end)]
        if kind == "ref?" and value == NONE:
            return ""
        self.expect(value < self.counts[stored.target])
        return self.name(stored.target, value).decode(errors="replace")

    def text(self, offset: int) -> bytes:
        self.expect(offset < self.counts["text"])
        start = self.offsets["text"] + offset
        return self.data[start : self.data.index(0, start)]

    def first_field(self, table: str, index: int) -> int:
        """A named record's name, or an owned record's owner: what its table is sorted by."""
        return int(U32.unpack_from(self.data, self.offsets[table] + index * _row(table)[0].size)[0])

    def name(self, table: str, index: int) -> bytes:
        return self.text(self.first_field(table, index))

    def find(self, table: str, name: str) -> int | None:
        wanted = name.encode(errors="surrogatepass")
        index = bisect.bisect_left(range(self.counts[table]), wanted, key=functools.partial(self.name, table))
        return index if index < self.counts[table] and self.name(table, index) == wanted else None

    def owned(self, table: str, owner: int) -> range:
        """The indexes of the records that belong to one scene or definition."""
        rows, key = range(self.counts[table]), functools.partial(self.first_field, table)
        return rows[bisect.bisect_left(rows, owner, key=key) : bisect.bisect_right(rows, owner, key=key)]


@functools.cache
def _row(table: str) -> tuple[Type, Callable[[bytes, int], tuple[Any, ...]]]:
    stored = type_of(TABLES[table])
    return stored, struct.Struct("<" + stored.code).unpack_from


@functools.cache
def _members(enumeration: Any) -> list[Any]:
    return list(enumeration)


class Records(Mapping[str, Record]):
    """A table's records by name, in the order of their names."""

    def __init__(self, metadata: Metadata, table: str) -> None:
        self._metadata: Metadata = metadata
        self._table = table
        self._decoded: dict[str, Record] = {}

    def __getitem__(self, name: str) -> Record:
        if name not in self._decoded:
            index = self._metadata.find(self._table, name)
            if index is None:
                raise KeyError(name)
            self._decoded[name] = self._metadata.record(self._table, index)
        return self._decoded[name]

    def __iter__(self) -> Iterator[str]:
        """Refuses names that a search would miss, so that each one given can be looked up."""
        previous = None
        for index in range(len(self)):
            stored = self._metadata.name(self._table, index)
            name = stored.decode(errors="replace")
            self._metadata.expect(name.encode() == stored and (previous is None or previous < name))
            previous = name
        return (self._metadata.name(self._table, index).decode() for index in range(len(self)))

    def __len__(self) -> int:
        return self._metadata.counts[self._table]
