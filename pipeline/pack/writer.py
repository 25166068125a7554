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
from .checks import blob_use, check_records, check_sizes
from .contents import Contents
from .encoding import Encoder
from .errors import PackError
from .needs import derive_needs
from .ranges import arrange
from .records import Blob, Compression, Form

TABLES = ("pages", "cells", "seqs", "defs", "scenes", "anims", "layers", "objects", "placed")


class Writer:
    """Encodes the records at once, so that a mistake in them is refused before any file is made.

    It keeps none of them, so it is quick to pickle. `sources` may be replaced until the pack is written.
    """

    def __init__(self, pack: Contents) -> None:
        self.kinds = {key: kind for key, (kind, _) in pack.sources.items()}
        self.sources = {key: source for key, (_, source) in pack.sources.items()}
        self.encoder = Encoder({name: getattr(pack, name) for name in TABLES}, list(pack.sources))
        check_records(pack)
        self.encoder.add_table("needs", needs := derive_needs(pack))
        self.encoder.keep_only_tables()
        self.uses = [*map(blob_use, pack.pages), *(blob_use(each) for each in pack.layers if each.blob)]
        bits = {scene: 1 << index for index, scene in enumerate(sorted({need.scene for need in needs}))}
        self.scenes_of: dict[str, int] = defaultdict(int)  # that need each blob, as bits
        for need in needs:
            for key in need.blobs:
                self.scenes_of[key] |= bits[need.scene]

    def write(self, path: Path, single: bool, hashed: bool, compression: str) -> list[Path]:
        """As `Pack.write`."""
        if single and hashed:
            raise PackError("a pack cannot be both `single` and `hashed`", remedy="Choose one of them.")
        form = Form.SINGLE if single else Form.HASHED if hashed else Form.SPLIT
        method, name = _method(compression), layout.pack_name(str(path))
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".pack-", dir=path.parent) as scratch:
            blobs, meta = Path(scratch, "blobs"), Path(scratch, "meta")
            with (
                open(blobs, "wb", buffering=BLOCK_SIZE) as file,
                tempfile.TemporaryFile(dir=scratch) as spool,
            ):
                metadata, pack_id = self.write_to(file, spool, form, method)
            if not single:
                meta.write_bytes(metadata)
            # The metadata goes into place last, so it never names blobs that are not there yet.
            written = [blobs.replace(name + layout.blobs_suffix(form, pack_id))]
            if not single:
                written.insert(0, meta.replace(name + layout.META_SUFFIX))
        return written

    def write_to(
        self, file: IO[bytes], spool: IO[bytes], form: Form, compression: Compression
    ) -> tuple[bytearray, int]:
        """Writes the blobs half, or all of a single file. Returns the metadata and the pack's id."""
        single = form == Form.SINGLE
        output = BlobFile(file, self.encoder.size() if single else 0, compression)
        blobs = self._write_blobs(output, BlobFile(spool, 0, compression))
        check_sizes(self.uses, blobs)
        pack_id = output.finish()
        meta = self.encoder.finish(list(blobs.values()), pack_id, output.size, form)
        if single:
            file.seek(0)
            file.write(meta)
        return meta, pack_id

    def _write_blobs(self, output: BlobFile, spool: BlobFile) -> dict[str, Blob]:
        """The scenes' blobs go first, by way of a spool: their order depends on which prove equal."""
        digests = {key: spool.add(self.sources[key]) for key in self.scenes_of}
        users: dict[int, int] = defaultdict(int)
        for key, scenes in self.scenes_of.items():
            users[digests[key]] |= scenes
        for digest in arrange(users):
            output.copy(spool, digest)
        for key in sorted(self.sources.keys() - digests.keys()):
            digests[key] = output.add(self.sources[key])
        return {key: Blob(key, self.kinds[key], *output.places[digest]) for key, digest in digests.items()}


def _method(compression: str) -> Compression:
    if compression not in list(Compression):
        raise PackError(f"there is no compression '{compression}'", remedy=suggest(compression, Compression))
    return Compression(compression)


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
        return Writer(self).write(Path(path), single, hashed, compression)

    def to_bytes(self, *, compression: str = "lz4") -> bytes:
        """The pack as one file, to be a blob of another: see `PackReader.open_blob`."""
        file = io.BytesIO()
        Writer(self).write_to(file, io.BytesIO(), Form.SINGLE, _method(compression))
        return file.getvalue()
