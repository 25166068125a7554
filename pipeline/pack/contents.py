"""What goes into a pack: lists of records, and blobs that are not read until they are written."""

import os
from collections.abc import Callable

from .blocks import Stored
from .errors import PackError
from .flat import FlatObjects
from .records import Anim, BlobKind, Cell, Def, Layer, Object, PageInfo, Placed, Scene, Seq

BlobSource = bytes | bytearray | memoryview | os.PathLike[str] | Stored | Callable[[], bytes | Stored]


class Contents:
    def __init__(self) -> None:
        self.pages: list[PageInfo] = []
        self.cells: list[Cell] = []
        self.seqs: list[Seq] = []
        self.defs: list[Def] = []
        self.anims: list[Anim] = []
        self.scenes: list[Scene] = []
        self.layers: list[Layer] = []
        self.objects: list[Object | FlatObjects] = []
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
