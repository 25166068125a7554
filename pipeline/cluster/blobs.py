"""The files that a worker has been sent, by hash. They last as long as the worker, within a size limit."""

import contextlib
import os
import threading
from collections import Counter
from collections.abc import Callable, Iterator

from pipeline.cluster.messages import File, next_file
from pipeline.store.entries import Blob, Missing


class Blobs:
    def __init__(self, folder: str, limit: int) -> None:
        os.makedirs(folder, exist_ok=True)
        self._folder = folder
        self._limit = limit
        self._sizes: dict[str, int] = {}  # least recently used first
        self._total = 0
        self._users: Counter[str] = Counter()
        self._arriving: set[str] = set()
        self._changed = threading.Condition()

    @contextlib.contextmanager
    def holding(self, files: list[File], fetch: Callable[[list[File]], Iterator[bytes]]) -> Iterator[None]:
        """Have these files for the context. Of the rules that want one at the same time, one fetches it."""
        wanted = {file.content: file for file in files}
        with self._changed:
            self._users.update(wanted.keys())
        try:
            while claimed := self._claim(wanted):
                self._receive(claimed, fetch)
            yield
        finally:
            with self._changed:
                self._users -= Counter(wanted.keys())
                self._trim()

    def copy(self, file: File, path: str) -> None:
        try:
            with open(path, "wb") as copy:
                copy.writelines(Blob(file.content, file.size, self._path(file.content)).chunks())
        except Missing:
            with self._changed:
                self._remove(file.content)
            raise OSError("its disk has lost or changed a file that it was sent") from None

    def _claim(self, wanted: dict[str, File]) -> list[File]:
        """Those that nobody is fetching. It is empty only once all are here."""
        with self._changed:
            while absent := [file for content, file in wanted.items() if content not in self._sizes]:
                if claimed := [file for file in absent if file.content not in self._arriving]:
                    self._arriving.update(file.content for file in claimed)
                    return claimed
                self._changed.wait()
            for content in wanted:
                self._sizes[content] = self._sizes.pop(content)
            return []

    def _receive(self, files: list[File], fetch: Callable[[list[File]], Iterator[bytes]]) -> None:
        left = files[::-1]
        try:
            chunks = fetch(files)
            while left:
                content, size, _ = left[-1]
                with open(self._path(content), "wb") as blob:
                    blob.writelines(next_file(chunks, content, size))
                with self._changed:
                    self._arriving.remove(left.pop().content)
                    self._sizes[content] = size
                    self._total += size
        finally:
            with self._changed:
                for file in left:
                    self._arriving.remove(file.content)
                    self._remove(file.content)
                self._changed.notify_all()

    def _trim(self) -> None:
        for content in list(self._sizes) if self._total > self._limit else ():
            if self._total > self._limit and content not in self._users:
                self._remove(content)

    def _remove(self, content: str) -> None:
        self._total -= self._sizes.pop(content, 0)
        with contextlib.suppress(FileNotFoundError):
            os.remove(self._path(content))

    def _path(self, content: str) -> str:
        return os.path.join(self._folder, content)
