"""What goes into a pack: lists of records, and blobs that are not read until they are written."""

import os
from collections.abc import Callable
from pathlib import Path

from .blocks import Stored
from .errors import PackError
from .records import Anim, BlobKind, Cell, Def, Layer, Object, PageInfo, Placed, Scene, Seq

BlobSource = bytes | bytearray | memoryview | os.PathLike[str] | Stored | Callable[[], bytes | Stored]


class Pack:
    """Append records to the lists in any order, put the blobs, then call `write`.

    The writer derives what `keys_near` answers, and lays the blobs out so that a scene's lie together:

    - an instance needs the pages of its definition's cell, sequence and animations, within its bounds;
    - a layer needs its `blob` and the pages of its `cell` and `tiles`, within its `bounds`;
    - a layer that repeats or has parallax needs all that, and what its instances need, everywhere;
    - a scene needs its `blobs` everywhere.
    """

    def __init__(self) -> None:
        self.pages: list[PageInfo] = []
        self.cells: list[Cell] = []
        self.seqs: list[Seq] = []
        self.defs: list[Def] = []
        self.anims: list[Anim] = []
        self.scenes: list[Scene] = []
        self.layers: list[Layer] = []
        self.objects: list[Object] = []
        self.placed: list[Placed] = []
        self.sources: dict[str, tuple[BlobKind, BlobSource]] = {}

    def blob_put(self, key: str, kind: BlobKind, data: BlobSource) -> None:
        """Adds bytes, a file (a `Path`, streamed by `write`), or a function that `write` calls for bytes."""
        if key in self.sources:
            raise PackError(f"two blobs have the key '{key}'", remedy="Rename or leave out one of them.")
        self.sources[key] = (kind, data)

    def cells_shown(self) -> dict[str, set[str]]:
        """The keys of all the cells that each definition can show, in any of its animations."""
        seqs = {seq.name: seq.cells for seq in self.seqs}
        shown = {each.name: {each.cell} if each.cell else set() for each in self.defs}
        for each in self.defs:
            if each.seq:
                shown[each.name].update(seqs[each.seq])
        for anim in self.anims:
            shown[anim.definition].update(seqs[anim.seq])
        return shown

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
        from .writer import write_pack

        return write_pack(self, Path(path), single, hashed, compression)

    def to_bytes(self, *, compression: str = "lz4") -> bytes:
        """The pack as one file, to be a blob of another: see `PackReader.open_blob`."""
        from .writer import pack_bytes

        return pack_bytes(self, compression)
