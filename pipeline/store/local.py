"""The store on this machine: an SQLite file, and beside it the blobs that are too large for a row.

A file for each item would cost a small rule a fifth of its time; rows written in batches cost little.
"""

import contextlib
import os
import re
import shutil
import sqlite3
import threading
import time
from collections.abc import Iterator
from typing import Any

from pipeline.files.tree import CHUNK
from pipeline.store.entries import Blob, Damaged, Missing

# An item is a key's traces or a blob. One without data is a file.
SCHEMA = """
    PRAGMA auto_vacuum = FULL;  -- so that the file shrinks as it is trimmed
    PRAGMA journal_mode = WAL;
    CREATE TABLE IF NOT EXISTS items (name TEXT PRIMARY KEY, used REAL, size INTEGER, data BLOB);
    CREATE INDEX IF NOT EXISTS files ON items (size) WHERE data IS NULL;
    PRAGMA user_version = 1;
"""
LARGEST_ROW = 1 << 16
LARGEST_BATCH = 16 << 20
# `folder` may hold files of the user's too, so only names of this form are ever deleted.
BLOB_FILE = r"[0-9a-f]{32}(\.[0-9a-f]{8})?"
HOUR = 3600
# With any other of SQLite's errors, the file is of no further use.
PASSING_ERRORS = ("BUSY", "LOCKED", "FULL", "READONLY", "CANTOPEN", "IOERR", "PERM", "NOMEM")


class LocalStore:
    def __init__(self, folder: str, limit: int, patience: float = 0) -> None:
        """An item's use is noted only if the last that was noted is `patience` seconds old."""
        self.label = f"the cache in {folder}"
        self._folder = folder
        self._index = f"{folder}/store-2.sqlite"
        self._blobs = f"{folder}/blobs-2"
        self._limit = limit
        self._patience = patience
        self._lock = threading.RLock()
        self._connection: sqlite3.Connection | None = None
        self._new: dict[str, tuple[str, float, int, bytes | None]] = {}
        self._new_bytes = 0
        self._missed: set[str] = set()
        self._used: list[tuple[float, str]] = []

    def traces(self, key: str, to_add_one: bool = False) -> bytes:
        if to_add_one and key in self._missed and key not in self._new:
            return b""
        if (text := self._item(key)) is None:
            self._missed.add(key)
        return text or b""

    def blob(self, content: str, size: int) -> Iterator[bytes]:
        if (data := self._item(content)) is not None:
            yield data
            return
        if not re.fullmatch(BLOB_FILE, content):
            raise Damaged
        try:
            with open(f"{self._blobs}/{content}", "rb", buffering=0) as file:
                yield from iter(lambda: file.read(CHUNK), b"")
        except FileNotFoundError:
            raise Missing from None

    def put(self, key: str, traces: bytes, blobs: list[Blob]) -> None:
        """Other processes see it once `flush` is called."""
        if sum(blob.size for blob in blobs if blob.size > LARGEST_ROW) > self._limit:
            return
        now = time.time()
        rows = [(blob.content, now, blob.size, self._data_of(blob)) for blob in blobs]
        with self._lock:
            self._new.update({row[0]: row for row in (*rows, (key, now, len(traces), traces))})
            self._new_bytes += len(traces) + sum(blob.size for blob in blobs)
            if self._new_bytes > LARGEST_BATCH:
                self.flush()

    def discard(self, name: str) -> None:
        self._remove([name])

    def flush(self) -> None:
        with self._lock:
            new, used, self._new, self._used, self._new_bytes = self._new, self._used, {}, [], 0
            if new or used:
                with self._database() as database, database:
                    database.executemany("UPDATE items SET used = ? WHERE name = ?", used)
                    database.executemany("INSERT OR REPLACE INTO items VALUES (?, ?, ?, ?)", new.values())
            self._missed -= new.keys()
            if new:
                # The build itself needs the disk more, so we leave free at least as much as we take.
                self.trim(min(self._limit, (self._size() + shutil.disk_usage(self._folder).free) // 2))

    def close(self) -> None:
        with self._lock:
            if self._connection:
                self._connection.close()
                self._connection = None

    def usage(self) -> tuple[int, int]:
        """How many rules' results there are, and the bytes on disk."""
        if not os.path.exists(self._index):
            return 0, 0
        items, results = self._ask(
            "SELECT count(*), total(name GLOB '*/*' AND name NOT GLOB 'part/*') FROM items"
        )[0]
        return int(results), self._size() if items else 0

    def trim(self, limit: int) -> None:
        """Remove the least recently used items until the rest take at most `limit` bytes."""
        if (size := self._size()) <= limit:
            return
        items = self._ask("SELECT name, used, size FROM items ORDER BY used DESC")
        # Room for more, so that a full store is not trimmed at every build.
        while items and size > limit:
            names, last_use, excess = [], 0.0, size - limit + limit // 20
            while items and (excess > 0 or items[-1][1] == last_use):  # a trace goes with its blobs
                name, last_use, item_size = items.pop()
                names.append(name)
                excess -= item_size
            self._remove(names)
            size = self._size()
        # What killed builds left. A younger file may be one that another build is about to enter.
        for file in self._blob_files() - {name for name, _, _ in items}:
            with contextlib.suppress(OSError):
                if os.path.getmtime(f"{self._blobs}/{file}") < time.time() - HOUR:
                    os.remove(f"{self._blobs}/{file}")

    def clear(self) -> bool:
        """Returns whether there was anything."""
        with self._lock:
            was_there = os.path.exists(self._index)
            self.close()
            self._new, self._used = {}, []
            blobs = [f"{self._blobs}/{file}" for file in self._blob_files()]
            for path in (self._index, f"{self._index}-wal", f"{self._index}-shm", *blobs):
                with contextlib.suppress(FileNotFoundError):
                    os.remove(path)
            return was_there

    def _item(self, name: str) -> bytes | None:
        if row := self._new.get(name):
            return row[3]
        for used, data in self._ask("SELECT used, CAST(data AS BLOB) FROM items WHERE name = ?", name):
            if not isinstance(used, float) or time.time() >= used + self._patience:
                self._used.append((time.time(), name))
            return data  # type: ignore[no-any-return]
        return None

    def _data_of(self, blob: Blob) -> bytes | None:
        """Equal bytes have one name, and so are kept once."""
        if blob.size <= LARGEST_ROW:
            return b"".join(blob.chunks())
        path = f"{self._blobs}/{blob.content}"
        if not (os.path.exists(path) and os.path.getsize(path) == blob.size):
            os.makedirs(self._blobs, exist_ok=True)
            if shutil.disk_usage(self._blobs).free < 2 * blob.size:
                raise Missing
            try:
                with open(partial := f"{path}.{os.urandom(4).hex()}", "wb") as file:
                    file.writelines(blob.chunks())
                os.replace(partial, path)
            finally:
                with contextlib.suppress(FileNotFoundError):
                    os.remove(partial)
        return None

    def _ask(self, query: str, *values: object) -> list[Any]:
        with self._database() as database:
            return database.execute(query, values).fetchall()

    @contextlib.contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        with self._lock:
            try:
                yield self._connection or self._connect()
            except sqlite3.Error as error:
                if any(word in getattr(error, "sqlite_errorname", "") for word in PASSING_ERRORS):
                    raise OSError(str(error)) from None
                self.clear()
                raise Damaged from None

    def _connect(self) -> sqlite3.Connection:
        os.makedirs(self._folder, exist_ok=True)
        self._connection = database = sqlite3.connect(self._index, check_same_thread=False)
        database.execute("PRAGMA synchronous = OFF")  # all that is read is checked
        for pause in (0.01, 0.05, 0.2, 1):
            if database.execute("PRAGMA user_version").fetchone()[0]:
                break
            try:
                database.executescript(SCHEMA)
            except (
                sqlite3.OperationalError
            ):  # SQLite does not wait for another process that is doing the same
                time.sleep(pause)
        return database

    def _size(self) -> int:
        pages = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        return sum(
            int(self._ask(query)[0][0])
            for query in (pages, "SELECT total(size) FROM items WHERE data IS NULL")
        )

    def _remove(self, names: list[str]) -> None:
        for name in self._blob_files().intersection(names):
            with contextlib.suppress(OSError):
                os.remove(f"{self._blobs}/{name}")
        with self._database() as database, database:
            database.executemany("DELETE FROM items WHERE name = ?", zip(names))

    def _blob_files(self) -> set[str]:
        names = os.listdir(self._blobs) if os.path.isdir(self._blobs) else []
        return {name for name in names if re.fullmatch(BLOB_FILE, name)}
