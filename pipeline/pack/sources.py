"""Where a pack's bytes come from, and the sources that are a folder on disk and bytes in memory."""

import io
import os
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import IO

from . import layout
from .blocks import BLOCK_SIZE
from .errors import REBUILD, REOPEN, FetchError, PackError
from .metadata import Metadata, read_metadata
from .records import Form

MISMATCH = "the halves of the pack come from different builds"


class Stream:
    """Bytes of a file, in order, from `position` up to `end`."""

    def __init__(self, source: "Source", read: Callable[[int], bytes], position: int, end: float) -> None:
        self.source, self._read, self.position, self.end = source, read, position, end

    def read_up_to(self, size: int) -> bytes:
        """In pieces, so that a damaged size costs no memory."""
        pieces = []
        while size and (piece := self._read(min(size, BLOCK_SIZE))):
            pieces.append(piece)
            size -= len(piece)
            self.position += len(piece)
            self.source.bytes_read += len(piece)
        return b"".join(pieces)

    def read(self, size: int) -> bytes:
        data = self.read_up_to(size)
        if len(data) < size:
            raise FetchError("the pack is cut short", self.source.blobs_path, remedy=REBUILD)
        return data

    def skip_to(self, position: int) -> None:
        while self.position < position:
            self.read(min(BLOCK_SIZE, position - self.position))


class Source(ABC):
    remote = False
    attempts = 1  # how often a failing read is tried

    def __init__(self) -> None:
        self.requests = self.bytes_read = 0
        self.blobs_path = ""
        self.base = self.size = 0  # where the blobs half starts and ends in its file
        self.mark = b""  # what the blobs half of this build starts with

    def open(self, path: str) -> Metadata:
        """Reads the metadata, given the pack's name or its first file."""
        name = layout.pack_name(path)
        for candidate in [path] if name != path else [name + layout.META_SUFFIX, name + layout.SINGLE_SUFFIX]:
            if metadata := self.read_metadata(candidate):
                header = metadata.header
                self.blobs_path = name + layout.blobs_suffix(header.form, header.id)
                if header.form == Form.SINGLE:
                    self.blobs_path, self.base = candidate, header.meta_size
                self.size = self.base + header.blobs_size
                self.mark = layout.BLOBS_HEADER.pack(layout.BLOBS_MAGIC, header.id)
                return metadata
        raise PackError("there is no such pack", path, remedy="Check the name, and that it has been built.")

    def pause(self, failures: int, error: FetchError) -> None:
        """Waits before another attempt, or raises `error` if there have been enough in a row."""
        if failures >= self.attempts:
            raise error
        time.sleep(0.2 * (failures - 1))

    @abstractmethod
    def read_metadata(self, path: str) -> Metadata | None:
        """None if there is no such file."""

    @abstractmethod
    def read_range(self, start: int, end: int, again: bool) -> AbstractContextManager[Stream]:
        """One round trip to the blobs' file. The stream may hold more than was asked for."""

    @abstractmethod
    def close(self) -> None: ...


class Disk(Source):
    """Keeps the blobs' file open, so a pack that is rebuilt meanwhile still reads as the one opened."""

    file: IO[bytes]

    def open(self, path: str) -> Metadata:
        try:
            metadata = super().open(path)
            self.file = self.open_file(self.blobs_path)
        except OSError as error:
            raise PackError(
                f"cannot read the pack: {error.strerror}", error.filename, None, REBUILD
            ) from None
        size = self.file.seek(0, os.SEEK_END)
        self.file.seek(self.base)
        if not self.mark.startswith(self.file.read(len(self.mark))):
            self.close()
            raise PackError(MISMATCH, self.blobs_path, remedy=REOPEN)
        if size < self.size:
            self.close()
            raise PackError("the pack is cut short", self.blobs_path, remedy=REBUILD)
        return metadata

    def has_file(self, path: str) -> bool:
        return os.path.isfile(path)

    def open_file(self, path: str) -> IO[bytes]:
        return open(path, "rb")

    def read_metadata(self, path: str) -> Metadata | None:
        if not self.has_file(path):
            return None
        self.requests += 1
        with self.open_file(path) as file:
            return read_metadata(Stream(self, file.read, 0, 0).read_up_to, path)

    @contextmanager
    def read_range(self, start: int, end: int, again: bool) -> Iterator[Stream]:
        self.requests += 1
        self.file.seek(start)
        yield Stream(self, self.file.read, start, end)

    def close(self) -> None:
        self.file.close()


class Memory(Disk):
    """A pack of one file that is already in memory, under whatever name."""

    def __init__(self, data: bytes) -> None:
        super().__init__()
        self.data = data

    def has_file(self, path: str) -> bool:
        return True

    def open_file(self, path: str) -> IO[bytes]:
        return io.BytesIO(self.data)
