"""A reader that knows nothing but docs/pack-format.md, and none of our code, opens the frozen pack."""

import re
import struct

import lz4.block
import xxhash

from tests.game import REPOSITORY
from tests.pipeline.pack import samples
from tests.pipeline.pack.readers import HERE, plain

DESCRIPTOR = re.search(r"(?s)```text\n(.*?)```", (REPOSITORY / "docs/pack-format.md").read_text("utf-8"))[1]
TABLES = dict(re.findall(r"(\w+):(\S+)", DESCRIPTOR.splitlines()[0]))
ENUMS = {name: members.split() for name, members in re.findall(r"enum (\w+): (.*)", DESCRIPTOR)}
RECORDS = {
    name: (int(size), rest) for name, size, rest in re.findall(r"record (\w+) (\d+): (.*)", DESCRIPTOR)
}
NUMBERS = dict(zip(["u32", "i32", "f32", "u64", "i64", "f64", "hash", "bool"], "IifQqdQ?", strict=True))
FILE = (HERE / "frozen" / "version-1-single.store").read_bytes()
DIRECTORY = dict(zip(TABLES, struct.iter_unpack("<II", FILE[48 : 48 + 8 * len(TABLES)]), strict=True))


def position(table, number):
    return DIRECTORY[table][0] + number * RECORDS.get(TABLES[table], [4])[0]


def rows(table, first=0, count=None):
    numbers = range(first, first + (DIRECTORY[table][1] if count is None else count))
    return [value(TABLES[table], position(table, number)) for number in numbers]


def value(kind, at):
    if kind in NUMBERS:
        return struct.unpack_from("<" + NUMBERS[kind], FILE, at)[0]
    if kind in ENUMS:
        return ENUMS[kind][FILE[at]]
    if kind in RECORDS:
        fields = re.findall(r"(\w+):(\S+)@(\d+)", RECORDS[kind][1])
        return {name: value(inner, at + int(offset)) for name, inner, offset in fields}
    number, table = value("u32", at), kind.partition("(")[2][:-1]
    if kind == "text":
        return FILE[DIRECTORY["text"][0] + number :].partition(b"\0")[0].decode()
    if kind.startswith("list"):
        return rows(table, number, value("u32", at + 4))
    return "" if number == 0xFFFFFFFF else value("text", position(table, number))


def decoded(blob, half):
    stored, data = half[blob["offset"] :][: blob["stored_size"]], b""
    assert xxhash.xxh32_intdigest(stored) == blob["checksum"]
    while blob["compression"] == "lz4" and stored:
        as_it_is, length = divmod(int.from_bytes(stored[:4], "little"), 2**31)
        block, stored = stored[4 : 4 + length], stored[4 + length :]
        data += block if as_it_is else lz4.block.decompress(block, 1_048_576)
    return data + stored


def test_the_page_is_enough_to_read_every_record_and_blob():
    header, written = value("Header", 0), samples.everything()
    meta, half = FILE[: header["meta_size"]], FILE[header["meta_size"] :]
    assert (meta[:8], header["version"], header["form"]) == (b"DOITPACK", 1, "single")
    assert header["fingerprint"] == xxhash.xxh3_64_intdigest(DESCRIPTOR.encode())
    assert header["checksum"] == xxhash.xxh32_intdigest(meta[16:])
    assert (half[:16], len(half)) == (b"DOITBLOB" + struct.pack("<Q", header["id"]), header["blobs_size"])
    for table in ("pages", "cells", "seqs", "defs", "scenes", "anims", "layers", "objects", "placed"):
        expected = plain(getattr(written, table))
        assert rows(table) == sorted(expected, key=lambda row: next(iter(row.values())))
    assert {blob["key"]: (blob["kind"], decoded(blob, half)) for blob in rows("blobs")} == written.sources
