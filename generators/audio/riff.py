"""The chunks of WAV and AIFF files: their loops, and a cut that libsndfile would pass over."""

import itertools
import os
import struct
from pathlib import Path
from typing import Literal

from .loops import BACKWARD, FORWARD, PING_PONG, Loop

UNKNOWN_SIZES = (0x7FFFF000, 0x7FFFFFFF, 0xFFFFFFFF)  # left by programs that write to a pipe, and by RF64
MAX_CHUNKS = 10_000
MAX_METADATA = 1 << 20


def read_loops(path: Path) -> list[Loop]:
    chunks = _read_chunks(path)
    if sampler := chunks.get(b"smpl"):
        (count,) = struct.unpack_from("<I", sampler, 28)
        records = (struct.unpack_from("<4I", sampler, 36 + 24 * index) for index in range(count))
        return [
            Loop(start, last + 1, direction if direction <= BACKWARD else FORWARD)
            for _, direction, start, last in records
            if last > start  # editors write 0 to 0 for "no loop"
        ]
    if b"INST" in chunks and b"MARK" in chunks:
        mode, start, end = struct.unpack_from(">3H", chunks[b"INST"], 8)
        markers = _markers(chunks[b"MARK"])
        if mode and start in markers and end in markers:
            return [Loop(markers[start], markers[end], PING_PONG if mode == 2 else FORWARD)]
    return []


def append_loops(path: Path, loops: list[Loop], rate: int) -> None:
    middle_c = 60
    sampler = struct.pack("<9I", 0, 0, round(1e9 / rate), middle_c, 0, 0, 0, len(loops), 0)
    for index, loop in enumerate(loops):
        sampler += struct.pack("<6I", index, loop.direction, loop.start, loop.end - 1, 0, 0)
    with path.open("r+b") as file:
        file.write(bytes(file.seek(0, os.SEEK_END) % 2) + b"smpl" + struct.pack("<I", len(sampler)) + sampler)
        size = file.tell() - 8
        file.seek(4)
        file.write(struct.pack("<I", size))


def _read_chunks(path: Path) -> dict[bytes, bytes]:
    chunks = {}
    length = path.stat().st_size
    with path.open("rb") as file:
        order: Literal["big", "little"] = "big" if file.read(12)[:4] in (b"FORM", b"RIFX") else "little"
        for head in itertools.islice(iter(lambda: file.read(8), b""), MAX_CHUNKS):
            name, size, start = head[:4], int.from_bytes(head[4:], order), file.tell()
            if name in (b"data", b"SSND") and start + size > length + 1 and size not in UNKNOWN_SIZES:
                raise ValueError("it is cut short")
            if name in (b"smpl", b"INST", b"MARK"):
                chunks[name] = file.read(min(size, MAX_METADATA))
            file.seek(start + size + size % 2)
    return chunks


def _markers(chunk: bytes) -> dict[int, int]:
    """The positions of an AIFF's markers, by their ids."""
    markers, at = {}, 2
    for _ in range(int.from_bytes(chunk[:2], "big")):
        marker, markers[marker], name_length = struct.unpack_from(">HIB", chunk, at)
        at += 6 + (name_length + 2) // 2 * 2
    return markers
