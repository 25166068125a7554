"""The chunks of WAV and AIFF files: speakers, loops, markers, and a cut that libsndfile passes over."""

import itertools
import os
import struct
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import BinaryIO, Literal

from .loops import BACKWARD, FORWARD, PING_PONG, Loop
from .notes import MIDDLE_C, Marker, Notes
from .speakers import in_mask

UNKNOWN_SIZES = (0x7FFFF000, 0x7FFFFFFF, 0xFFFFFFFF)  # left by programs that write to a pipe, and by RF64
MAX_CHUNKS = 10_000
MAX_METADATA = 1 << 20
EXTENSIBLE = b"\xfe\xff"
AMBISONIC = bytes.fromhex("2107d3118644c8c1ca000000")  # how the GUID of B-format ends
# Core Audio's layouts of speakers, by the upper half of their tags.
BITMAP = 1
APPLE_LAYOUTS = {
    **dict.fromkeys(range(101, 104), "L R"),
    **dict.fromkeys((108, 132), "L R BL BR"),
    106: "L R",
    109: "L R BL BR C",
    113: "L R C",
    114: "C L R",
    115: "L R C BC",
    116: "C L R BC",
    117: "L R C BL BR",
    118: "L R BL BR C",
    119: "L C R BL BR",
    120: "C L R BL BR",
    121: "L R C LFE BL BR",
    122: "L R BL BR C LFE",
    123: "L C R BL BR LFE",
    124: "C L R BL BR LFE",
    125: "L R C LFE SL SR BC",
    126: "L R C LFE BL BR LC RC",
    128: "L R C LFE SL SR BL BR",
    131: "L R BC",
    133: "L R LFE",
    134: "L R LFE BC",
    135: "L R LFE BL BR",
    136: "L R C LFE",
    137: "L R C LFE BC",
    138: "L R BL BR LFE",
}

Order = Literal["big", "little"]


def read_notes(path: Path) -> Notes:
    chunks = _read_chunks(path)
    return _aiff_notes(chunks) if b"COMM" in chunks else _wav_notes(chunks)


def _wav_notes(chunks: dict[bytes, bytes]) -> Notes:
    notes = Notes()
    form = chunks.get(b"fmt ", b"")
    if form.startswith(EXTENSIBLE):
        mask = int.from_bytes(form[20:24], "little")
        notes.speakers = [] if form[28:40] == AMBISONIC else in_mask(mask) or None
    if sampler := chunks.get(b"smpl"):
        notes.pitch = struct.unpack_from("<2I", sampler, 12)
        (count,) = struct.unpack_from("<I", sampler, 28)
        records = (struct.unpack_from("<6I", sampler, 36 + 24 * index) for index in range(count))
        notes.loops = [
            Loop(start, last + 1, direction if direction <= BACKWARD else FORWARD, plays)
            for _, direction, start, last, _, plays in records
            if last > start  # editors write 0 to 0 for "no loop"
        ]
    texts = BytesIO(chunks.get(b"adtl", b""))
    about = {(name, texts.read(4)): texts.read(max(0, size - 4)) for name, size in _walk(texts, "little")}
    cues = chunks.get(b"cue ", b"")
    for index in range(min(int.from_bytes(cues[:4], "little"), (len(cues) - 4) // 24)):
        cue, position = struct.unpack_from("<4s16xI", cues, 4 + 24 * index)
        length = int.from_bytes(about.get((b"ltxt", cue), b"")[:4], "little")
        notes.markers.append(Marker(position, length, about.get((b"labl", cue), b"").rstrip(b"\0")))
    return notes


def _aiff_notes(chunks: dict[bytes, bytes]) -> Notes:
    notes = Notes()
    if b"CHAN" in chunks:
        tag, _, mask = struct.unpack_from(">HHI", chunks[b"CHAN"])
        notes.speakers = in_mask(mask) if tag == BITMAP else APPLE_LAYOUTS.get(tag, "").split()
    markers = _aiff_markers(chunks.get(b"MARK", b""))
    notes.markers = list(markers.values())
    if b"INST" in chunks:
        key, cents = struct.unpack_from(">2b", chunks[b"INST"])
        key, cents = divmod(100 * key - cents, 100)  # AIFF says how to correct it, and WAV how far off it is
        notes.pitch = (key, cents * 2**32 // 100) if key > 0 else notes.pitch
        for at in (8, 14):  # the sustain loop and the release loop
            mode, start, end = struct.unpack_from(">3H", chunks[b"INST"], at)
            if mode and start in markers and end in markers:
                direction = PING_PONG if mode == 2 else FORWARD
                notes.loops.append(Loop(markers[start].position, markers[end].position, direction))
    return notes


def _aiff_markers(chunk: bytes) -> dict[int, Marker]:
    markers, at = {}, 2
    for _ in range(int.from_bytes(chunk[:2], "big")):
        number, position, length = struct.unpack_from(">HIB", chunk, at)
        markers[number] = Marker(position, 0, chunk[at + 7 : at + 7 + length])
        at += 6 + (length + 2) // 2 * 2
    return markers


def add_notes(path: Path, notes: Notes, mask: int, rate: int) -> None:
    """To a WAV of libsndfile's, which is in the extensible form if there is a mask."""
    chunks = b""
    if notes.loops or notes.pitch != MIDDLE_C:
        sampler = struct.pack("<9I", 0, 0, round(1e9 / rate), *notes.pitch, 0, 0, len(notes.loops), 0)
        for index, loop in enumerate(notes.loops):
            sampler += struct.pack("<6I", index, loop.direction, loop.start, loop.end - 1, 0, loop.plays)
        chunks += _chunk(b"smpl", sampler)
    if notes.markers:
        cues, texts = [struct.pack("<I", len(notes.markers))], [b"adtl"]
        for cue, marker in enumerate(notes.markers, len(notes.loops) + 1):  # after the loops' numbers
            cues.append(struct.pack("<2I4s8xI", cue, marker.position, b"data", marker.position))
            if marker.label:
                texts.append(_chunk(b"labl", struct.pack("<I", cue) + marker.label + b"\0"))
            if marker.length:
                texts.append(_chunk(b"ltxt", struct.pack("<2I4s8x", cue, marker.length, b"rgn ")))
        chunks += _chunk(b"cue ", b"".join(cues)) + _chunk(b"LIST", b"".join(texts))
    with path.open("r+b") as file:
        file.write(bytes(file.seek(0, os.SEEK_END) % 2) + chunks)
        size = file.tell() - 8
        file.seek(4)
        file.write(struct.pack("<I", size))
        if mask:
            file.seek(40)  # in `fmt `, which comes first
            file.write(struct.pack("<I", mask))


def _chunk(name: bytes, content: bytes) -> bytes:
    return name + struct.pack("<I", len(content)) + content + bytes(len(content) % 2)


def _read_chunks(path: Path) -> dict[bytes, bytes]:
    """Those that describe the sound. A LIST goes by its kind."""
    chunks = {}
    length = path.stat().st_size
    with path.open("rb") as file:
        order: Order = "big" if file.read(12)[:4] in (b"FORM", b"RIFX") else "little"
        for name, size in _walk(file, order):
            if name in (b"data", b"SSND") and file.tell() + size > length + 1 and size not in UNKNOWN_SIZES:
                raise ValueError("it is cut short")
            if name == b"LIST":
                name, size = file.read(4), max(0, size - 4)
            if name in (b"fmt ", b"smpl", b"cue ", b"adtl", b"COMM", b"CHAN", b"INST", b"MARK"):
                chunks[name] = file.read(min(size, MAX_METADATA))
    return chunks


def _walk(file: BinaryIO, order: Order) -> Iterator[tuple[bytes, int]]:
    """Each chunk's name and size, with the file at its content."""
    for head in itertools.islice(iter(lambda: file.read(8), b""), MAX_CHUNKS):
        size, start = int.from_bytes(head[4:], order), file.tell()
        yield head[:4], size
        file.seek(start + size + size % 2)
