"""Ogg pages (RFC 3533): checked in a source, and written or made repeatable in an output."""

import struct
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

from pipeline import AssetError

from .loops import add_comments

HEAD = struct.Struct("<4sBBqIIIB")
FIRST, LAST = 2, 4
SERIAL = 1  # libsndfile draws one at random
OTHER_CODECS = {b"\x7fFLAC": "FLAC", b"Speex": "Speex", b"\x80theora": "video", b"fishead": "several streams"}
MIRRORED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


@dataclass(frozen=True)
class Page:
    flags: int
    position: int
    serial: int
    number: int
    lacing: bytes
    body: bytes

    def encode(self) -> bytes:
        head = HEAD.pack(b"OggS", 0, self.flags, self.position, self.serial, self.number, 0, len(self.lacing))
        page = head + self.lacing + self.body
        # Ogg's CRC is zlib's with the bits in the other order, and without its two inversions.
        crc = zlib.crc32(page.translate(MIRRORED), 0xFFFFFFFF) ^ 0xFFFFFFFF
        return page[:22] + crc.to_bytes(4, "big").translate(MIRRORED) + page[26:]


class PageWriter:
    """Packets as pages. Each packet must fit in one page."""

    def __init__(self, file: BinaryIO) -> None:
        self.file = file
        self.number = self.position = 0
        self.lacing, self.body = b"", b""

    def add(self, packet: bytes, position: int) -> None:
        lacing = _lacing(packet)
        if len(self.lacing) + len(lacing) > 255:
            self.end_page()
        self.position, self.lacing, self.body = position, self.lacing + lacing, self.body + packet

    def end_page(self, flags: int = 0) -> None:
        flags |= 0 if self.number else FIRST
        self.file.write(Page(flags, self.position, SERIAL, self.number, self.lacing, self.body).encode())
        self.number, self.lacing, self.body = self.number + 1, b"", b""

    def end_stream(self, position: int) -> None:
        self.position = position
        self.end_page(LAST)


def _lacing(packet: bytes) -> bytes:
    return b"\xff" * (len(packet) // 255) + bytes([len(packet) % 255])


def pages(path: Path) -> Iterator[Page]:
    """The pages of a file that holds one whole, undamaged stream."""
    with path.open("rb") as file:
        page = None
        while len(head := file.read(HEAD.size)) == HEAD.size and head.startswith(b"OggS"):
            _, _, flags, position, serial, number, _, segments = HEAD.unpack(head)
            if page and (flags & FIRST or serial != page.serial):
                raise ValueError("it holds several streams")
            expected = page.number + 1 if page else number
            lacing = file.read(segments)
            page = Page(flags, position, serial, number, lacing, file.read(sum(lacing)))
            if number != expected or page.encode()[: HEAD.size] != head:
                raise ValueError(f"it is damaged or cut short at page {expected}")
            yield page
        if not page or not page.flags & LAST:
            raise ValueError("it is damaged or cut short")


def check(path: Path) -> bool:
    """Refuse damage and other codecs. Returns whether the channels are speakers, as in all but some Opus."""
    reading = pages(path)
    head = next(reading).body
    if other := next((name for start, name in OTHER_CODECS.items() if head.startswith(start)), None):
        remedy = "Convert it to Vorbis, Opus, WAV or a plain FLAC file, or leave it out of `files`."
        raise AssetError(f"this Ogg file holds {other}, which [[audio]] cannot read", path, remedy=remedy)
    for _ in reading:
        pass
    return not head.startswith(b"OpusHead") or head[18:19] in (b"\0", b"\1")


def finish(encoded: Path, output: Path, comments: dict[str, str]) -> None:
    with output.open("wb") as file:
        for page in pages(encoded):
            commented = _with_comments(page, comments) if page.number == 1 else page
            file.write(replace(commented, serial=SERIAL).encode())


def _with_comments(page: Page, comments: dict[str, str]) -> Page:
    """The second page starts with the comment packet, and has room for more."""
    segments = len(page.lacing) - len(page.lacing.lstrip(b"\xff")) + 1
    size = sum(page.lacing[:segments])
    magic = len(b"OpusTags" if page.body.startswith(b"OpusTags") else b"\x03vorbis")
    packet = page.body[:magic] + add_comments(page.body[magic:size], comments)
    return replace(page, lacing=_lacing(packet) + page.lacing[segments:], body=packet + page.body[size:])
