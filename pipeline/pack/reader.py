"""Reads a pack by key, from disk or a static web server."""

import functools
import itertools
import os
import struct
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Self

from . import blocks
from .errors import REBUILD, REOPEN, FetchError, PackError
from .layout import SINGLE_SUFFIX
from .metadata import Records
from .ranges import range_ends
from .records import (
    TILE_MASK,
    Anim,
    Blob,
    Bounds,
    Cell,
    Def,
    Layer,
    LayerKind,
    Need,
    Object,
    Placed,
    Scene,
    Seq,
    SeqMode,
)
from .sources import Disk, Memory, Source, Stream

# Receives the keys that share some bytes, and those bytes in pieces.
Receiver = Callable[[list[str], Iterator[bytes]], object]


def open_pack(path: str | os.PathLike[str], timeout: float = 10) -> "PackReader":
    """Reads the metadata of `game`, `game.meta.store` or `game.store`, which may be an http(s) URL.

    `timeout` is how many seconds a server may stay silent.
    """
    path = os.fspath(path)
    if not path.lower().startswith(("http://", "https://")):
        return PackReader(Disk(), path)
    from .web import Web

    return PackReader(Web(timeout), path)


class PackReader:
    """An open pack. It is not safe to share between threads."""

    def __init__(self, source: Source, path: str) -> None:
        self._source = source
        self._metadata = source.open(path)
        self._resident: dict[str, bytes] = {}
        self._needs: Callable[[str], list[Need]] = functools.cache(functools.partial(self._of_scene, "needs"))
        self.header = self._metadata.header
        self.blobs = self._metadata.blobs
        self.pages = self._metadata.pages
        self.cells = Records[Cell](self._metadata, "cells")
        self.seqs = Records[Seq](self._metadata, "seqs")
        self.defs = Records[Def](self._metadata, "defs")
        self.scenes = Records[Scene](self._metadata, "scenes")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._resident.clear()
        self._source.close()

    @property
    def requests(self) -> int:
        """The round trips so far, the metadata's included."""
        return self._source.requests

    @property
    def bytes_read(self) -> int:
        return self._source.bytes_read

    def layers(self, scene: str) -> list[Layer]:
        return self._of_scene("layers", scene)

    def objects(self, scene: str) -> list[Object]:
        return self._of_scene("objects", scene)

    def placed(self, scene: str) -> list[Placed]:
        """Sorted by layer, then by order."""
        return self._of_scene("placed", scene)

    def anims(self, definition: str) -> list[Anim]:
        index = self._metadata.find("defs", definition)
        return [] if index is None else self._owned("anims", index)

    def anim_of(self, definition: str, action: str, facing: str | int = "") -> str:
        """The name of the sequence, or "" if the definition has no such animation."""
        wanted = (action, str(facing))
        return next((anim.seq for anim in self.anims(definition) if (anim.action, anim.facing) == wanted), "")

    def cell_at(self, seq: str, milliseconds: float) -> str:
        """The key of the cell that a sequence shows this long after its start; "" for no such sequence."""
        found = self.seqs.get(seq)
        if found is None:
            return ""
        steps = list(range(len(found.cells)))
        if found.mode == SeqMode.PING_PONG:
            steps += steps[-2:0:-1]
        timed = bool(found.durations)
        ends = list(itertools.accumulate(found.durations[step] if timed else 1 for step in steps))
        time = milliseconds if timed else milliseconds * found.fps / 1000
        tick = int(min(time, 2**53)) if time > 0 else 0
        if found.mode != SeqMode.ONCE and ends[-1]:
            tick %= ends[-1]
        return found.cells[
            next((step for step, end in zip(steps, ends, strict=True) if tick < end), steps[-1])
        ]

    def keys_near(self, scene: str, x: float, y: float, radius: float) -> list[str]:
        """The blobs of all that lies within `radius` of a point, sorted. A negative radius is everywhere."""

        def near(area: Bounds) -> bool:
            dx, dy = max(area.left - x, 0, x - area.right), max(area.top - y, 0, y - area.bottom)
            return radius < 0 or dx * dx + dy * dy <= radius * radius

        needs = (need for need in self._needs(scene) if near(need.bounds) and any(map(near, need.areas)))
        return sorted({key for need in needs for key in need.blobs})

    def prefetch(self, keys: Iterable[str]) -> int:
        """Makes these blobs resident, and returns the round trips that it paid."""

        def keep(sharing: list[str], pieces: Iterator[bytes]) -> None:
            self._resident.update(dict.fromkeys(sharing, b"".join(pieces)))

        before = self.requests
        self._read((key for key in keys if key not in self._resident), keep)
        return self.requests - before

    def blob(self, key: str) -> bytes:
        """A blob's bytes. From disk it is read if need be; from a server it must have been prefetched."""
        if key not in self._resident:
            if self._source.remote and self._blob(key).size:
                remedy = "Call prefetch() for it first: blob() never waits for a server."
                raise PackError(f"the blob '{key}' is not resident", self._metadata.path, remedy=remedy)
            self.prefetch([key])
        return self._resident[key]

    def open_blob(self, key: str) -> "PackReader":
        """Opens the pack that a blob holds, such as a tileset's spare tiles. It is read as by `blob`."""
        return PackReader(Memory(self.blob(key)), key + SINGLE_SUFFIX)

    def resident(self, key: str) -> bool:
        return key in self._resident

    def release(self, keys: Iterable[str]) -> None:
        """Frees these blobs' memory."""
        for key in keys:
            self._resident.pop(key, None)

    def stream(self, keys: Iterable[str], receive: Receiver) -> None:
        """Hands blobs to `receive` in pieces, in the order of the file, and keeps none.

        A blob is checked whole before its first piece is handed over. A large one waits in a temporary file.
        """
        from tempfile import SpooledTemporaryFile

        def hold_back(sharing: list[str], pieces: Iterator[bytes]) -> None:
            with SpooledTemporaryFile(4 * blocks.BLOCK_SIZE) as held:
                for piece in pieces:  # writelines() would hold them all in memory first
                    held.write(piece)
                held.seek(0)
                receive(sharing, iter(lambda: held.read(blocks.BLOCK_SIZE), b""))

        self._read(keys, hold_back)

    def verify(self) -> None:
        """Checks every record and blob, and that each tile of a layer is one of that layer's."""
        self._metadata.verify()
        tiled = defaultdict(list)
        for layer in itertools.chain.from_iterable(map(self.layers, self.scenes)):
            if layer.kind in (LayerKind.TILES, LayerKind.STAMPS):
                tiled[layer.blob].append(layer)

        def check(sharing: list[str], pieces: Iterator[bytes]) -> None:
            layers = [layer for key in sharing for layer in tiled.get(key, ())]
            stray = False
            for piece in pieces:  # to the end, so that damage is reported as damage
                stray |= any(_highest_tile(layer, piece) > len(layer.tiles) for layer in layers)
            if stray:
                problem = f"the blob '{sharing[0]}' has a tile that its layer lacks"
                raise PackError(problem, self._source.blobs_path, remedy=REBUILD)

        self._read(self.blobs, check)

    def _read(self, keys: Iterable[str], receive: Receiver) -> None:
        """The pieces are sound only once all have been taken. A retry calls `receive` for the same keys."""
        sharing: dict[tuple[int, ...], list[str]] = defaultdict(list)
        for key in dict.fromkeys(keys):
            blob = self._blob(key)
            if blob.size:
                sharing[blob.offset, blob.stored_size, blob.size, blob.checksum].append(key)
            else:
                receive([key], iter([]))
        groups = [sharing[place] for place in sorted(sharing)]
        blobs = [self.blobs[group[0]] for group in groups]
        source, ends = self._source, range_ends(blobs)
        done = failures = 0
        while done < len(blobs):
            first = done
            try:
                start, end = source.base + blobs[done].offset, source.base + ends[done]
                with source.read_range(start, end, again=failures > 0) as stream:
                    while done == first or (done < len(blobs) and self._holds(stream, blobs[done])):
                        receive(groups[done], self._pieces(stream, blobs[done]))
                        done, failures = done + 1, 0
            except FetchError as error:
                failures += 1
                source.pause(failures, error)

    def _holds(self, stream: Stream, blob: Blob) -> bool:
        return stream.position <= self._source.base + blob.offset <= stream.end - blob.stored_size

    def _pieces(self, stream: Stream, blob: Blob) -> Iterator[bytes]:
        stream.skip_to(self._source.base + blob.offset)
        try:
            yield from blocks.decode(blob, stream.read)
        except ValueError:
            problem, remedy = f"the blob '{blob.key}' is damaged", REBUILD
            if self._source.remote:
                problem, remedy = f"{problem}, or the pack was replaced", REOPEN
            raise FetchError(problem, self._source.blobs_path, remedy=remedy) from None

    def _blob(self, key: str) -> Blob:
        if key not in self.blobs:
            remedy = "`doit-assets pack list` shows its keys."
            raise PackError(f"the pack has no blob '{key}'", self._metadata.path, remedy=remedy)
        return self.blobs[key]

    def _of_scene(self, table: str, scene: str) -> list[Any]:
        index = self._metadata.find("scenes", scene)
        if index is None:
            remedy = "`doit-assets pack list --scenes` shows its scenes."
            raise PackError(f"the pack has no scene '{scene}'", self._metadata.path, remedy=remedy)
        return self._owned(table, index)

    def _owned(self, table: str, owner: int) -> list[Any]:
        return [self._metadata.record(table, index) for index in self._metadata.owned(table, owner)]


def _highest_tile(layer: Layer, piece: bytes) -> int:
    words = struct.unpack_from(f"<{len(piece) // 4}I", piece)
    tiles = set(words[2::4] if layer.kind == LayerKind.STAMPS else words)
    return max((tile & TILE_MASK for tile in tiles), default=0)
