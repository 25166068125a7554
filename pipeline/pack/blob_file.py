"""The blobs half of a pack as it is written: streamed one block at a time, with equal blobs stored once."""

import io
import os
import struct
from typing import IO, NamedTuple

import xxhash

from . import blocks, layout
from .blocks import BLOCK_SIZE, Stored
from .contents import BlobSource
from .records import Compression


class Place(NamedTuple):
    """The fields of a Blob that depend on its bytes alone."""

    compression: Compression
    offset: int
    stored_size: int
    size: int
    hash: int
    checksum: int


class BlobFile:
    """Appends blobs to a file whose blobs half begins at `base`, storing equal ones once."""

    def __init__(self, file: IO[bytes], base: int, compression: Compression) -> None:
        self.file, self.base, self.compression = file, base, compression
        self.size = layout.BLOBS_HEADER.size
        self.places: dict[int, Place] = {}  # by a 128-bit hash of the content
        file.seek(base + self.size)

    def add(self, source: BlobSource) -> int:
        """Stores a blob, and returns its key in `places`."""
        content = source() if callable(source) else source
        if isinstance(content, Stored):
            return self.add_stored(content)
        with open(content, "rb") if isinstance(content, os.PathLike) else io.BytesIO(content) as file:
            first = file.read(BLOCK_SIZE)
            if len(first) < BLOCK_SIZE:
                return self.add_stored(blocks.store(first, self.compression))
            return self.add_large(file)

    def add_stored(self, stored: Stored) -> int:
        digest, size, compression, data = stored
        if digest not in self.places:
            offset, checksum = self.pad(compression), xxhash.xxh32_intdigest(data)
            self.file.write(data)
            self.keep(digest, Place(compression, offset, len(data), size, digest % 2**64, checksum))
        return digest

    def add_large(self, file: IO[bytes]) -> int:
        """Writes as it reads, and backs up if that turns out to be a duplicate, or not to shrink."""
        file.seek(0)
        # Music and film do not compress at all, and reading them twice is cheaper than writing them twice.
        shrinks = (len(blocks.compress(b)) < len(b) for b in iter(lambda: file.read(BLOCK_SIZE), b""))
        promising = self.compression == Compression.LZ4 and any(shrinks)
        digest, place = self.stream(file, Compression.LZ4 if promising else Compression.NONE)
        if digest not in self.places:
            if place.compression == Compression.LZ4 and place.stored_size >= place.size:
                digest, place = self.stream(file, Compression.NONE)
            self.keep(digest, place)
        self.file.seek(self.base + self.size)
        return digest

    def stream(self, file: IO[bytes], compression: Compression) -> tuple[int, Place]:
        file.seek(0)
        self.file.seek(self.base + self.size)
        offset = self.pad(compression)
        content, checksum = xxhash.xxh3_128(), xxhash.xxh32()
        size = stored_size = 0
        while block := file.read(BLOCK_SIZE):
            stored = blocks.compress(block) if compression == Compression.LZ4 else block
            content.update(block)
            checksum.update(stored)
            size += len(block)
            stored_size += self.file.write(stored)
        digest = content.intdigest()
        return digest, Place(compression, offset, stored_size, size, digest % 2**64, checksum.intdigest())

    def keep(self, digest: int, place: Place) -> None:
        self.places[digest] = place
        self.size = place.offset + place.stored_size

    def copy(self, origin: "BlobFile", digest: int) -> None:
        place = origin.places[digest]
        offset = self.pad(place.compression)
        origin.file.seek(origin.base + place.offset)
        for start in range(0, place.stored_size, BLOCK_SIZE):
            self.file.write(origin.file.read(min(BLOCK_SIZE, place.stored_size - start)))
        self.keep(digest, place._replace(offset=offset))

    def pad(self, compression: Compression) -> int:
        """Aligns a blob that a game can use where it lies, and returns its offset."""
        offset = layout.aligned(self.size) if compression == Compression.NONE else self.size
        self.file.write(bytes(offset - self.size))
        return offset

    def finish(self) -> int:
        """Writes the header, and returns the id. It depends on this half alone, which so stays cached."""
        summary = (struct.pack("<QQI", p.offset, p.hash, p.checksum) for p in self.places.values())
        pack_id = xxhash.xxh3_64_intdigest(b"".join(summary))
        self.file.truncate(self.base + self.size)
        self.file.seek(self.base)
        self.file.write(layout.BLOBS_HEADER.pack(layout.BLOBS_MAGIC, pack_id))
        return pack_id
