"""Content hashes, remembered for as long as a file's signature stays the same."""

import os
import stat
import time

import xxhash

from pipeline.records.stamp import MISSING, identity

# A file's signature and the hash of its content; the hash is empty if there is no file.
Sighting = tuple[int, str]
ABSENT: Sighting = (MISSING, "")

FOLDER = "/"  # ends the hash of anything that is not a file

CHUNK = 1 << 20
BINARY = getattr(os, "O_BINARY", 0)
SECOND = 10**9


def digest(data: bytes) -> str:
    return xxhash.xxh3_128_hexdigest(data)


def _is_recent(status: os.stat_result, now: int) -> bool:
    """Whether a further write could still get the same time stamps, since file clocks tick slowly."""
    for moment in (status.st_mtime_ns, status.st_ctime_ns):
        tick = SECOND // 50 if moment % SECOND else 2 * SECOND  # whole seconds: FAT or HFS+
        if -tick < now - moment < tick:
            return True
    return False


class Hashes:
    def __init__(self, known: dict[str, Sighting] | None = None) -> None:
        self.known = {} if known is None else known
        self.learnt: dict[str, Sighting] = {}
        # The signature of everything looked at, for the stamp.
        self.seen: dict[str, int] = {}
        # Whether something changed, or could have changed unseen, while we looked.
        self.restless = False

    def of(self, name: str) -> str:
        return self.look(name)[1]

    def look(self, name: str) -> Sighting:
        """A folder's content is the names in it."""
        try:
            status = os.stat(name)
            mark = hash(identity(status))
            if self.seen.setdefault(name, mark) != mark:
                self.restless = True
            known = self.known.get(name)
            if known is not None and known[0] == mark:
                return known
            if stat.S_ISREG(status.st_mode):
                return self.read(name)
            now = time.time_ns()
            names = sorted(os.listdir(name)) if stat.S_ISDIR(status.st_mode) else []
            return self._learn(name, status, now, digest(os.fsencode("/".join(names))) + FOLDER)
        except (FileNotFoundError, NotADirectoryError):
            self._see(name, MISSING)
            return ABSENT

    def read(self, name: str, copy_to: int | None = None) -> Sighting:
        """Hash a file, copying the same bytes to a descriptor if one is given."""
        now = time.time_ns()
        status = os.stat(name)  # not fstat, whose ctime means something else on Windows
        descriptor = os.open(name, os.O_RDONLY | BINARY)
        try:
            content = xxhash.xxh3_128()
            while chunk := os.read(descriptor, min(CHUNK, status.st_size + 4096)):
                content.update(chunk)
                while copy_to is not None and chunk:
                    chunk = chunk[os.write(copy_to, chunk) :]
        finally:
            os.close(descriptor)
        return self._learn(name, status, now, content.hexdigest())

    def watch(self, name: str, ours: bool = False) -> None:
        """Put a file or folder in the stamp without reading it. Call this before looking inside.

        `ours` says that we may have changed it ourselves during this build.
        """
        if ours:
            self.seen.pop(name, None)
        try:
            status = os.stat(name)
        except OSError:
            self._see(name, MISSING)
            return
        self._see(name, hash(identity(status)))
        if _is_recent(status, time.time_ns()):
            if ours:
                self.wrote(name)
            else:
                self.restless = True

    def wrote(self, name: str, content: str = "") -> None:
        """Take note of a file that we have just put in place."""
        # An mtime from the fine clock is one that no later write, on the coarse clock, will repeat.
        now = time.time_ns()
        try:
            os.utime(name, ns=(now, now))
            status = os.stat(name)
        except OSError:
            self.restless = True
            return
        self.seen[name] = mark = hash(identity(status))
        if now - status.st_mtime_ns >= 1000:  # this disk keeps no such fine times
            self.restless = True
        elif content:
            self.known[name] = self.learnt[name] = (mark, content)

    def _see(self, name: str, mark: int) -> None:
        if self.seen.setdefault(name, mark) != mark:
            self.restless = True

    def _learn(self, name: str, status: os.stat_result, now: int, content: str) -> Sighting:
        sighting = (hash(identity(status)), content)
        self._see(name, sighting[0])
        if _is_recent(status, now):
            self.restless = True
        else:
            self.known[name] = self.learnt[name] = sighting
        return sighting
