"""The cache on this machine: an SQLite file, and beside it the bodies that are too large for a row.

A file for each result would cost a small rule a fifth of its time; rows written in batches cost little.
"""

import contextlib
import io
import os
import re
import sqlite3
import threading
import time
from collections.abc import Iterator
from typing import IO

from pipeline.cache.entries import MAX_VARIANTS, Damaged, Entry, body_of, decode
from pipeline.cache.misses import Misses

SCHEMA = """
    PRAGMA synchronous = OFF;  -- all that is read is checked
    CREATE TABLE IF NOT EXISTS results (
        key TEXT, variant TEXT, used REAL, size INTEGER, file TEXT, entry BLOB, body BLOB,
        UNIQUE (key, variant)
    );
    CREATE INDEX IF NOT EXISTS by_use ON results (used, size);
    CREATE INDEX IF NOT EXISTS files ON results (file, size) WHERE file IS NOT NULL;
"""
LARGEST_ROW = 1 << 16
# `folder` may hold files of the user's too, so only names of this form are ever deleted.
BODY_FILE = r"[0-9a-f]{32}(-[0-9a-f]{32}){2}(\.[0-9a-f]{8})?"
HOUR = 3600
# With any other of SQLite's errors, the file is of no further use.
PASSING_ERRORS = ("BUSY", "LOCKED", "FULL", "READONLY", "CANTOPEN", "IOERR", "PERM", "NOMEM")


class LocalCache:
    def __init__(self, folder: str, limit: int) -> None:
        self.label = f"the cache in {folder}"
        self._folder = folder
        self._index = f"{folder}/results-1.sqlite"
        self._bodies = f"{folder}/bodies-1"
        self._limit = limit
        self._lock = threading.RLock()
        self._connection: sqlite3.Connection | None = None
        self._new: list[tuple[object, ...]] = []
        self._used: list[tuple[float, str, str]] = []
        self._misses = Misses(self._rules_of)

    def entries(self, key: str) -> Iterator[Entry]:
        if self._misses.is_certain(key):
            return
        query = "SELECT rowid, CAST(entry AS BLOB) FROM results WHERE key = ? ORDER BY used DESC LIMIT ?"
        with self._database() as database:
            rows = database.execute(query, (key, MAX_VARIANTS)).fetchall()
        if not rows:
            self._misses.add(key)
        for row, line in rows:
            try:
                yield decode(line or b"", key)
            except Damaged:
                with self._database() as database:
                    self._remove(database, [row])
                raise

    def open(self, entry: Entry) -> IO[bytes] | None:
        """None if another build has just trimmed it away."""
        query = "SELECT CAST(body AS BLOB) FROM results WHERE key = ? AND variant = ?"
        with self._database() as database:
            row = database.execute(query, (entry.key, entry.variant)).fetchone()
            self._used.append((time.time(), entry.key, entry.variant))
        if row and row[0] is not None:
            return io.BytesIO(row[0])
        try:
            return open(f"{self._bodies}/{_file_of(entry)}", "rb", buffering=0)
        except FileNotFoundError:
            return None

    def put(self, entry: Entry, files: list[str]) -> None:
        """It counts once `flush` is called."""
        line, size = entry.encode(), entry.size
        if size <= LARGEST_ROW:
            file, body = None, b"".join(body_of(entry, files))
        else:
            file, body = self._write_body(entry, files), None
        with self._lock:
            self._new.append((entry.key, entry.variant, time.time(), size + len(line), file, line, body))

    def flush(self) -> None:
        with self._lock:
            new, used, self._new, self._used = self._new, self._used, [], []
            if new or used:
                with self._database() as database, database:
                    database.executemany("UPDATE results SET used = ? WHERE key = ? AND variant = ?", used)
                    database.executemany("INSERT OR REPLACE INTO results VALUES (?, ?, ?, ?, ?, ?, ?)", new)
                self.trim(self._limit)

    def close(self) -> None:
        with self._lock:
            if self._connection:
                self._connection.close()
                self._connection = None

    def usage(self) -> tuple[int, int]:
        """How many results there are, and their bytes on disk."""
        if not os.path.exists(self._index):
            return 0, 0
        with self._database() as database:
            count = database.execute("SELECT count(*) FROM results").fetchone()[0]
            return count, self._size(database) if count else 0

    def trim(self, limit: int) -> None:
        """Remove the least recently used results until the rest take at most `limit` bytes."""
        with self._database() as database:
            if self._size(database) <= limit:
                return
            while (excess := self._size(database) - limit) > 0:
                if not self._remove(database, _oldest(database, excess)):
                    break
            # What killed builds left. A younger file may be one that another build is about to enter.
            known = {file for (file,) in database.execute("SELECT file FROM results WHERE file IS NOT NULL")}
            for file in self._body_files() - known:
                with contextlib.suppress(OSError):
                    if os.path.getmtime(f"{self._bodies}/{file}") < time.time() - HOUR:
                        os.remove(f"{self._bodies}/{file}")

    def clear(self) -> None:
        with self._lock:
            self.close()
            bodies = [f"{self._bodies}/{file}" for file in self._body_files()]
            for path in (self._index, f"{self._index}-journal", *bodies):
                with contextlib.suppress(FileNotFoundError):
                    os.remove(path)

    @contextlib.contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        with self._lock:
            try:
                yield self._connection or self._connect()
            except OSError:
                raise
            except Exception as error:  # not only SQLite's: a garbled row may hold any type
                if any(word in getattr(error, "sqlite_errorname", "") for word in PASSING_ERRORS):
                    raise OSError(str(error)) from None
                self.clear()
                raise Damaged from None

    def _connect(self) -> sqlite3.Connection:
        is_new = not (os.path.exists(self._index) and os.path.getsize(self._index))
        os.makedirs(self._folder, exist_ok=True)
        self._connection = sqlite3.connect(self._index, check_same_thread=False)
        # With auto_vacuum the file shrinks as it is trimmed.
        self._connection.executescript(("PRAGMA auto_vacuum = FULL;" if is_new else "") + SCHEMA)
        return self._connection

    def _rules_of(self, generator: str) -> set[str]:
        with self._database() as database:
            rows = database.execute("SELECT key FROM results WHERE key GLOB ?", [f"{generator}/*"])
            return {key.partition("/")[2] for (key,) in rows}

    def _size(self, database: sqlite3.Connection) -> int:
        pages = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        files = "SELECT total(size) FROM results WHERE file IS NOT NULL"
        return sum(int(database.execute(query).fetchone()[0]) for query in (pages, files))

    def _remove(self, database: sqlite3.Connection, rows: list[int]) -> int:
        with database:
            for row in rows:
                for (file,) in database.execute("SELECT file FROM results WHERE rowid = ?", [row]).fetchall():
                    if file and re.fullmatch(BODY_FILE, file):
                        with contextlib.suppress(OSError):
                            os.remove(f"{self._bodies}/{file}")
            return database.executemany("DELETE FROM results WHERE rowid = ?", zip(rows)).rowcount

    def _write_body(self, entry: Entry, files: list[str]) -> str:
        os.makedirs(self._bodies, exist_ok=True)
        path = f"{self._bodies}/{_file_of(entry)}"
        partial = f"{path}.{os.urandom(4).hex()}"
        try:
            with open(partial, "wb") as file:
                file.writelines(body_of(entry, files))
            os.replace(partial, path)
        finally:
            with contextlib.suppress(FileNotFoundError):
                os.remove(partial)
        return _file_of(entry)

    def _body_files(self) -> set[str]:
        names = os.listdir(self._bodies) if os.path.isdir(self._bodies) else []
        return {name for name in names if re.fullmatch(BODY_FILE, name)}


def _file_of(entry: Entry) -> str:
    return f"{entry.key.replace('/', '-')}-{entry.variant}"


def _oldest(database: sqlite3.Connection, size: int) -> list[int]:
    """The least recently used rows that together hold so many bytes."""
    oldest = []
    with contextlib.closing(database.execute("SELECT rowid, size FROM results ORDER BY used")) as rows:
        for row, row_size in rows:
            oldest.append(row)
            if (size := size - row_size) <= 0:
                break
    return oldest
