"""The files below and beside a root, with their hashes. Each is looked at once, until it is forgotten."""

import os
import time
from collections.abc import Iterable
from stat import S_ISDIR, S_ISREG

import msgspec
import xxhash

from pipeline.formats.placeholders import LFS_START
from pipeline.system.files import BINARY, MISSING, identity, paths_below, signature, stat

# A file's signature and the hash of its content; the hash is empty if there is no file.
Sighting = tuple[int, str]
ABSENT: Sighting = (MISSING, "")

# These end the hash of anything that is not a file, and of a file that only stands for an asset.
FOLDER, LFS_POINTER = "/", "*"

CHUNK = 1 << 20
SECOND = 10**9


def digest(data: bytes) -> str:
    return xxhash.xxh3_128_hexdigest(data)


def hash_of(*values: object) -> str:
    return digest(msgspec.json.encode(values))


def _is_recent(status: os.stat_result, now: int) -> bool:
    """Whether a further write could still get the same time stamps, since file clocks tick slowly."""
    for moment in (status.st_mtime_ns, status.st_ctime_ns):
        tick = SECOND // 50 if moment % SECOND else 2 * SECOND  # whole seconds: FAT or HFS+
        if -tick < now - moment < tick:
            return True
    return False


class Tree:
    def __init__(self, root: str) -> None:
        self.path = paths_below(root)
        # Hashes hold for as long as a file's signature does. `learnt` are those that are not saved yet.
        self.known: dict[str, Sighting] = {}
        self.learnt: dict[str, Sighting] = {}
        # The signature of everything looked at. Saved, this is the stamp.
        self.seen: dict[str, int] = {}
        # What changed while we looked, or is so new that it could change again and keep its signature.
        self.unsure: set[str] = set()
        self.hard_linked: set[str] = set()
        self._folders: set[str] = set()
        self._current: dict[str, Sighting] = {}

    def hash(self, name: str) -> str:
        return (self._current.get(name) or self.look(name))[1]

    def get(self, name: str) -> Sighting:
        return self._current.get(name) or self.look(name)

    def look(self, name: str) -> Sighting:
        """`get`, from the disk. A folder's content is the names in it."""
        try:
            status = stat(self.path(name))
            sighting = self.known.get(name)
            if sighting is not None and sighting[0] == hash(identity(status)):
                if status.st_nlink > 1 and S_ISREG(status.st_mode):
                    self.hard_linked.add(name)
            elif S_ISREG(status.st_mode):
                return self.read(name)
            else:
                now = time.time_ns()
                entries = os.scandir(self.path(name)) if S_ISDIR(status.st_mode) else ()
                listing = "\0".join(sorted(entry.name + FOLDER * entry.is_dir() for entry in entries))
                sighting = self._learn(name, status, now, digest(os.fsencode(listing)) + FOLDER)
        except (FileNotFoundError, NotADirectoryError):
            sighting = ABSENT
        if self.seen.setdefault(name, sighting[0]) != sighting[0]:
            self.unsure.add(name)
        self._current[name] = sighting
        return sighting

    def read(self, name: str, copy_to: int | None = None) -> Sighting:
        """Hash a file, copying the same bytes to a descriptor if one is given."""
        now, path = time.time_ns(), self.path(name)
        status = stat(path)
        descriptor = os.open(path, os.O_RDONLY | BINARY)
        try:
            content, size = xxhash.xxh3_128(), min(CHUNK, status.st_size + 4096)
            chunk = os.read(descriptor, size)
            ending = LFS_POINTER if len(chunk) < 1024 and chunk.startswith(LFS_START) else ""
            while chunk:
                content.update(chunk)
                while copy_to is not None and chunk:
                    chunk = chunk[os.write(copy_to, chunk) :]
                chunk = os.read(descriptor, size)
        finally:
            os.close(descriptor)
        if status.st_nlink > 1:
            self.hard_linked.add(name)
        sighting = self._current[name] = self._learn(name, status, now, content.hexdigest() + ending)
        self._see(name, sighting[0])
        return sighting

    def watch(self, name: str, ours: bool = False) -> None:
        """Note a file or folder without reading it. Call this before looking inside.

        `ours` says that we may have changed it ourselves during this build.
        """
        if ours:
            self.forget([name])
        try:
            status = stat(self.path(name))
        except OSError:
            self._see(name, MISSING)
            return
        self._see(name, hash(identity(status)))
        if S_ISDIR(status.st_mode):
            self._folders.add(name)
        if _is_recent(status, time.time_ns()):
            if ours:
                self.wrote(name)
            else:
                self.unsure.add(name)

    def wrote(self, name: str, content: str = "") -> None:
        """Take note of a file that we have just put in place."""
        # An mtime from the fine clock is one that no later write, on the coarse clock, will repeat.
        # On Windows, Python before 3.13 has only the coarse one, so step off its tick.
        now, path = time.time_ns() - 100, self.path(name)
        self.unsure.discard(name)
        try:
            os.utime(path, ns=(now, now))
            status = stat(path)
        except OSError:
            self._current.pop(name, None)
            self.unsure.add(name)
            return
        self.seen[name] = mark = hash(identity(status))
        if content:
            self._current[name] = (mark, content)
        if now - status.st_mtime_ns >= 1000:  # this disk keeps no such fine times
            self.unsure.add(name)
        elif content:
            self.known[name] = self.learnt[name] = (mark, content)

    def has_changed(self, name: str) -> bool:
        """Since it was first seen. What was never seen counts as missing then."""
        if signature(self.path(name)) != self.seen.get(name, MISSING):
            return True
        before = self._current.get(name)
        return name in self.unsure and (before is None or before != self.look(name))

    def is_hashed(self, name: str) -> bool:
        return name in self._current

    def is_or_was_folder(self, name: str) -> bool:
        was = name in self._folders or self._current.get(name, ABSENT)[1].endswith(FOLDER)
        return was or os.path.isdir(self.path(name))

    def forget(self, names: Iterable[str]) -> None:
        for name in list(names):
            self._current.pop(name, None)
            self.seen.pop(name, None)
            self.unsure.discard(name)
            self._folders.discard(name)

    def _see(self, name: str, mark: int) -> None:
        if self.seen.setdefault(name, mark) != mark:
            self.unsure.add(name)

    def _learn(self, name: str, status: os.stat_result, now: int, content: str) -> Sighting:
        sighting = (hash(identity(status)), content)
        if _is_recent(status, now):
            self.unsure.add(name)
        else:
            self.known[name] = self.learnt[name] = sighting
        return sighting
