"""Turns the record definitions into offsets, a descriptor and a fingerprint."""

import functools
import struct
from enum import StrEnum
from typing import Any, NamedTuple, get_args, get_origin

import xxhash

from . import records

VERSION = 1
META_MAGIC = b"DOITPACK"
BLOBS_MAGIC = b"DOITBLOB"
BLOBS_HEADER = struct.Struct("<8sQ")  # the magic and the id
CHECKED_FROM = 16  # the metadata's checksum covers all that follows it
ALIGNMENT = 16  # of each table, of the metadata's size, and of each blob that is stored as it is
NONE = 0xFFFFFFFF  # a reference to nothing

META_SUFFIX = ".meta.store"
SINGLE_SUFFIX = ".store"

# Each table and what it holds, in the order of the file.
NAMED: dict[str, Any] = {
    "blobs": records.Blob,
    "pages": records.PageInfo,
    "cells": records.Cell,
    "seqs": records.Seq,
    "defs": records.Def,
    "scenes": records.Scene,
}
OWNED: dict[str, Any] = {
    "anims": records.Anim,
    "layers": records.Layer,
    "objects": records.Object,
    "placed": records.Placed,
    "needs": records.Need,
}
# A field that is a list is a span of the pool for its type.
POOLS: dict[str, Any] = {
    "properties": records.Property,
    "shapes": records.Object,
    "boxes": records.Box,
    "points": records.Point,
    "areas": records.Bounds,
    "durations": records.U32,
    "blob_refs": records.BlobKey,
    "cell_refs": records.CellKey,
    "def_refs": records.DefName,
}
TABLES: dict[str, Any] = NAMED | OWNED | POOLS | {"text": records.U8}

NUMBERS = {"u8": "B", "u32": "I", "i32": "i", "u64": "Q", "i64": "q", "hash": "Q", "f32": "f", "f64": "d"}


class Type(NamedTuple):
    """How a value is stored."""

    kind: str  # one of NUMBERS, or "bool", "enum", "text", "ref", "ref?", "list" or "record"
    code: str  # for the struct module, padding included
    size: int
    alignment: int
    target: Any = None  # the table of a reference or a list; the class of an enum or a record
    fields: tuple["Field", ...] = ()

    def __str__(self) -> str:
        if self.kind in ("enum", "record"):
            return str(self.target.__name__)
        return f"{self.kind}({self.target})" if self.target else self.kind


class Field(NamedTuple):
    name: str
    offset: int
    type: Type


def aligned(size: int, alignment: int = ALIGNMENT) -> int:
    return size + -size % alignment


@functools.cache
def type_of(annotation: Any) -> Type:
    if annotation in (str, str | int):
        return Type("text", "I", 4, 4)
    if annotation is bool:
        return Type("bool", "?", 1, 1)
    if get_origin(annotation) is list:
        pool = next(name for name, item in POOLS.items() if item == get_args(annotation)[0])
        return Type("list", "II", 8, 4, pool)
    if get_origin(annotation):
        mark = get_args(annotation)[1]
        if mark in NUMBERS:
            size = struct.calcsize("<" + NUMBERS[mark])
            return Type(mark, NUMBERS[mark], size, size)
        return Type("ref?" if mark.endswith("?") else "ref", "I", 4, 4, mark.strip("->?"))
    if issubclass(annotation, StrEnum):
        return Type("enum", "B", 1, 1, annotation)
    return _record_type(annotation)


def _record_type(record: type) -> Type:
    """Fields in their order, each aligned to its own size, as a C compiler places them."""
    fields, code, end = [], "", 0
    for name, annotation in record.__annotations__.items():
        stored = type_of(annotation)
        fields.append(Field(name, aligned(end, stored.alignment), stored))
        code += "x" * (fields[-1].offset - end) + stored.code
        end = fields[-1].offset + stored.size
    alignment = max(field.type.alignment for field in fields)
    size = aligned(end, alignment)
    return Type("record", code + "x" * (size - end), size, alignment, record, tuple(fields))


HEADER = struct.Struct("<" + type_of(records.Header).code)
STAMP = struct.Struct("<" + type_of(records.Stamp).code)
DIRECTORY = struct.Struct("<" + "II" * len(TABLES))


def named_types() -> list[Type]:
    """Every enumeration and record of the format, each after those that it contains."""
    found: dict[Type, None] = {}

    def visit(stored: Type) -> None:
        for field in stored.fields:
            visit(field.type)
        if stored.kind in ("enum", "record"):
            found[stored] = None

    for annotation in (records.Header, *TABLES.values(), records.Stamp):
        visit(type_of(annotation))
    return sorted(found, key=lambda stored: stored.kind)


@functools.cache
def layout_descriptor() -> str:
    """The layout as text: each table, enumeration and record, with sizes and offsets."""
    lines = ["tables: " + " ".join(f"{name}:{type_of(item)}" for name, item in TABLES.items())]
    for stored in named_types():
        if stored.kind == "enum":
            lines.append(f"enum {stored}: " + " ".join(stored.target))
        else:
            fields = " ".join(f"{field.name}:{field.type}@{field.offset}" for field in stored.fields)
            lines.append(f"record {stored} {stored.size}: {fields}")
    return "\n".join(lines) + "\n"


def layout_fingerprint() -> int:
    """XXH3-64 of the descriptor. Every pack carries it, and a reader refuses any but its own."""
    return xxhash.xxh3_64_intdigest(layout_descriptor().encode())


def blobs_suffix(form: records.Form, pack_id: int) -> str:
    """What follows the pack's name in the name of the file that holds its blobs."""
    if form == records.Form.SINGLE:
        return SINGLE_SUFFIX
    return f".{pack_id:016x}.blobs.store" if form == records.Form.HASHED else ".blobs.store"


def pack_name(path: str) -> str:
    """A path without the ending of a pack's first file."""
    return path.removesuffix(META_SUFFIX if path.endswith(META_SUFFIX) else SINGLE_SUFFIX)
