"""Writes a pack's files."""

import io
import os
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import IO

from pipeline.errors import suggest

from . import layout
from .blob_file import BlobFile
from .blocks import BLOCK_SIZE
from .checks import check_records, check_sizes
from .contents import Contents
from .encoding import Encoder
from .errors import PackError
from .needs import derive_needs
from .ranges import arrange
from .records import Blob, Compression, Form, Need

TABLES = ("pages", "cells", "seqs", "defs", "scenes", "anims", "layers", "objects", "placed")


def _write_blobs(
    pack: Contents, needs: list[Need], output: BlobFile, spool_file: IO[bytes]
) -> dict[str, Blob]:
    """The scenes' blobs go first, by way of a spool: their order depends on which turn out to be equal."""
    bits = {scene: 1 << index for index, scene in enumerate(sorted({need.scene for need in needs}))}
    digests: dict[str, int] = {}
    users: dict[int, int] = defaultdict(int)
    spool = BlobFile(spool_file, 0, output.compression)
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

    def __init__(self, pack: Contents, form: Form, compression: str) -> None:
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


class Pack(Contents):
    """Append records to the lists in any order, put the blobs, then call `write`.

    The writer derives what `keys_near` answers, and lays the blobs out so that a scene's lie together:

    - an instance needs the pages of its definition's cell, sequence and animations, within its bounds;
    - a layer needs its `blob` and the pages of its `cell` and `tiles`, within its `bounds`;
    - a layer that repeats or has parallax needs all that, and what its instances need, everywhere;
    - a scene needs its `blobs` everywhere.
    """

    def write(
        self,
        path: str | os.PathLike[str],
        *,
        single: bool = False,
        hashed: bool = False,
        compression: str = "lz4",
    ) -> list[Path]:
        """Writes `PATH.meta.store` and `PATH.blobs.store`, and returns the files written.

        `single` writes `PATH.store` instead; `hashed` names the blobs `PATH.<16 hex digits>.blobs.store`.
        Refuses a name used twice and a reference to something that the pack lacks.
        """
        if single and hashed:
            raise PackError("a pack cannot be both `single` and `hashed`", remedy="Choose one of them.")
        path = Path(path)
        form = Form.SINGLE if single else Form.HASHED if hashed else Form.SPLIT
        writer, name = Writer(self, form, compression), layout.pack_name(str(path))
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".pack-", dir=path.parent) as scratch:
            blobs, meta = Path(scratch, "blobs"), Path(scratch, "meta")
            with (
                open(blobs, "wb", buffering=BLOCK_SIZE) as file,
                tempfile.TemporaryFile(dir=scratch) as spool,
            ):
                metadata, pack_id = writer.write(file, spool)
            if not single:
                meta.write_bytes(metadata)
            # The metadata goes into place last, so it never names blobs that are not there yet.
            written = [blobs.replace(name + layout.blobs_suffix(form, pack_id))]
            if not single:
                written.insert(0, meta.replace(name + layout.META_SUFFIX))
        return written

    def to_bytes(self, *, compression: str = "lz4") -> bytes:
        """The pack as one file, to be a blob of another: see `PackReader.open_blob`."""
        file = io.BytesIO()
        Writer(self, Form.SINGLE, compression).write(file, io.BytesIO())
        return file.getvalue()
