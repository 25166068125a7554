"""Writes a pack's files, streaming the blobs one block at a time."""

import io
import os
import struct
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import IO, NamedTuple

import xxhash

from pipeline.errors import suggest

from . import blocks, layout
from .blocks import BLOCK_SIZE, Stored
from .checks import check_records, check_sizes
from .contents import BlobSource, Pack
from .encoding import Encoder
from .errors import PackError
from .needs import derive_needs
from .ranges import arrange
from .records import Blob, Compression, Form, Need

TABLES = ("pages", "cells", "seqs", "defs", "scenes", "anims", "layers", "objects", "placed")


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


def _write_blobs(pack: Pack, needs: list[Need], output: BlobFile, spare_file: IO[bytes]) -> dict[str, Blob]:
    """The scenes' blobs go first, by way of a spool: their order depends on which turn out to be equal."""
    bits = {scene: 1 << index for index, scene in enumerate(sorted({need.scene for need in needs}))}
    digests: dict[str, int] = {}
    users: dict[int, int] = defaultdict(int)
    spool = BlobFile(spare_file, 0, output.compression)
    for need in needs:
        for key in need.blobs:
            if key not in digests:
                digests[key] = spool.add(pack.sources[key][1])
            users[digests[key]] |= bits[need.scene]
    for digest in arrange(users):
        output.copy(spool, digest)
    for key in sorted(pack.sources.keys() - digests.keys()):
        digests[key] = output.add(pack.sources[key][1])
    return {key: Blob(key, pack.sources[key][0], *output.places[digest]) for key, digest in digests.items()}


class Writer:
    """Refuses a mistake in the records at once, before any file is made."""

    def __init__(self, pack: Pack, form: Form, compression: str) -> None:
        if compression not in list(Compression):
            remedy = suggest(compression, Compression)
            raise PackError(f"there is no compression '{compression}'", remedy=remedy)
        self.pack, self.form, self.compression = pack, form, Compression(compression)
        self.encoder = Encoder({name: getattr(pack, name) for name in TABLES}, list(pack.sources))
        check_records(pack)
        self.needs = derive_needs(pack)
        self.encoder.add_table("needs", self.needs)

    def write(self, file: IO[bytes], spool: IO[bytes]) -> tuple[bytearray, int]:
        """Writes the blobs half, or all of a single file. Returns the metadata and the pack's id."""
        single = self.form == Form.SINGLE
        output = BlobFile(file, self.encoder.size() if single else 0, self.compression)
        blobs = _write_blobs(self.pack, self.needs, output, spool)
        check_sizes(self.pack, blobs)
        pack_id = output.finish()
        meta = self.encoder.finish(list(blobs.values()), pack_id, output.size, self.form)
        if single:
            file.seek(0)
            file.write(meta)
        return meta, pack_id


def pack_bytes(pack: Pack, compression: str) -> bytes:
    file = io.BytesIO()
    Writer(pack, Form.SINGLE, compression).write(file, io.BytesIO())
    return file.getvalue()


def write_pack(pack: Pack, path: Path, single: bool, hashed: bool, compression: str) -> list[Path]:
    if single and hashed:
        raise PackError("a pack cannot be both `single` and `hashed`", remedy="Choose one of them.")
    form = Form.SINGLE if single else Form.HASHED if hashed else Form.SPLIT
    writer, name = Writer(pack, form, compression), layout.pack_name(str(path))
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".pack-", dir=path.parent) as scratch:
        blobs, meta = Path(scratch, "blobs"), Path(scratch, "meta")
        with open(blobs, "wb", buffering=BLOCK_SIZE) as file, tempfile.TemporaryFile(dir=scratch) as spool:
            metadata, pack_id = writer.write(file, spool)
        if not single:
            meta.write_bytes(metadata)
        # The metadata goes into place last, so it never names blobs that are not there yet.
        written = [blobs.replace(name + layout.blobs_suffix(form, pack_id))]
        if not single:
            written.insert(0, meta.replace(name + layout.META_SUFFIX))
    return written
