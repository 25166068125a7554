"""The stamp: all that the last full, successful build saw, so that the next can prove itself needless.

An idle `doit-assets build` runs little but this module, which therefore imports only what Python has
loaded anyway.
"""

import marshal
import os
import sys
import zlib
from _operator import attrgetter

# Size and mtime miss a file restored from an archive; ctime and the inode do not.
identity = attrgetter("st_size", "st_mtime_ns", "st_ctime_ns", "st_ino")
MISSING = 0
# Below this many files, a second process costs more than it saves.
WORTH_A_FORK = 4000


def signature(name: str) -> int:
    """A number that changes whenever the file is written, replaced, created or removed."""
    try:
        return hash(identity(os.stat(name)))
    except OSError:
        return MISSING


class Stamp:
    def __init__(self, variables: dict[str, str], caller: str) -> None:
        relative = any(not os.path.isabs(variables.get(key, caller)) for key in ("built", "generated"))
        request = repr((sorted(variables.items()), caller if relative else ""))
        self.path = f".doit-assets/stamps/{zlib.crc32(os.fsencode(request)):08x}"
        search_paths = [os.environ.get(name) for name in ("PATH", "PYTHONPATH")]
        self._context = repr((request, os.getcwd(), __file__, sys.prefix, sys.version, search_paths))

    def write(self, seen: dict[str, int], plan: str, count: int, warnings: list[str]) -> None:
        """`plan` is the plan's digest if code of the user's made it, and otherwise empty."""
        present = [name for name, mark in seen.items() if mark != MISSING]
        absent = [name for name, mark in seen.items() if mark == MISSING]
        middle = len(present) // 2
        halves = [
            ("\0".join(names), hash(tuple(map(seen.__getitem__, names))))
            for names in (present[:middle], present[middle:])
        ]
        body = marshal.dumps((self._context, halves, absent, len(present), plan, count, warnings))
        os.makedirs(os.path.dirname(self.path), exist_ok=True)
        with open(self.path, "wb") as file:
            file.write(zlib.crc32(body).to_bytes(4) + body)

    def read(self) -> tuple[str, int, list[str]] | None:
        """What `write` was told, if every file is still as it was."""
        try:
            with open(self.path, "rb") as file:
                checksum, body = file.read(4), file.read()
        except OSError:
            return None
        if not body or zlib.crc32(body).to_bytes(4) != checksum:
            return None
        context, halves, absent, size, plan, count, warnings = marshal.loads(body)
        if context != self._context or any(map(signature, absent)):
            return None
        if size >= WORTH_A_FORK and hasattr(os, "fork"):
            child = os.fork()
            if not child:
                os._exit(0 if _unchanged(*halves[0]) else 1)
            same = _unchanged(*halves[1]) & (os.waitpid(child, 0)[1] == 0)
        else:
            same = all(_unchanged(*half) for half in halves)
        return (plan, count, warnings) if same else None


def _unchanged(names: str, expected: int) -> bool:
    try:
        return hash(tuple(map(hash, map(identity, map(os.stat, names.split("\0")))))) == expected
    except OSError:
        return False
