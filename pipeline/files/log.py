"""A dictionary on disk that survives a kill at any moment.

The file is a title line, then one line for each batch of changes: an XXH3-64 checksum in hex, a space,
and a JSON object in which `null` deletes a key. A damaged line is skipped, so damage loses entries but
never invents one.
"""

import contextlib
import os
import threading
from collections.abc import Mapping
from typing import IO, Any, Generic, TypeVar

import msgspec
import xxhash

from pipeline.system.files import insist

V = TypeVar("V")
CHECKSUM = 16


class Log(Generic[V]):
    def __init__(self, path: str, value_type: Any, title: str) -> None:
        self.path = path
        self.entries: dict[str, V] = {}
        self._title = title.encode()
        self._written = 0
        self._readable = False
        self._file: IO[bytes] | None = None
        self._lock = threading.Lock()
        with contextlib.suppress(OSError), open(path, "rb") as file:
            if file.readline().rstrip(b"\n") == self._title:
                self._readable = True
                decoder = msgspec.json.Decoder(dict[str, value_type | None])
                for line in file:
                    body = memoryview(line)[CHECKSUM + 1 : len(line) - line.endswith(b"\n")]
                    if xxhash.xxh3_64_hexdigest(body).encode() == line[:CHECKSUM]:
                        self._apply(decoder.decode(body))

    def update(self, changes: Mapping[str, V | None]) -> None:
        if not changes:
            return
        line = _line(changes)
        with self._lock:
            if not self._readable:
                self._rewrite()
            self._file = file = self._file or open(self.path, "ab", buffering=0)  # noqa: SIM115
            while line:
                line = line[file.write(line) :]
            self._apply(changes)

    def offer(self, changes: Mapping[str, V | None]) -> None:
        """`update` for records whose loss costs only time: a full disk is no reason to stop."""
        try:
            self.update(changes)
        except (OSError, UnicodeEncodeError):  # the latter from a name that is not Unicode
            self._apply(changes)

    def compact(self) -> None:
        """Call this at the end of a build."""
        with self._lock:
            if self._file:
                self._file.close()
                self._file = None
        with contextlib.suppress(OSError, UnicodeEncodeError):
            if not self.entries:
                self._readable = False
                os.remove(self.path)
            elif self._written > len(self.entries) * 3 // 2 + 4:
                self._rewrite()

    def _apply(self, changes: Mapping[str, Any]) -> None:
        self._written += len(changes)
        self.entries.update(changes)
        if None in changes.values():
            for key in [key for key, value in changes.items() if value is None]:
                del self.entries[key]

    def _rewrite(self) -> None:
        os.makedirs(os.path.dirname(self.path), exist_ok=True)
        with open(f"{self.path}.new", "wb") as file:
            file.write(self._title + _line(self.entries))
        insist(os.replace, f"{self.path}.new", self.path)
        self._written = len(self.entries)
        self._readable = True


def _line(changes: Mapping[str, object]) -> bytes:
    # The line break comes first, which cuts a line that a kill left unfinished off from this one.
    body = msgspec.json.encode(changes)
    return b"\n%s %s" % (xxhash.xxh3_64_hexdigest(body).encode(), body)
