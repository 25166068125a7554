"""Files as each system has them. An idle `doit-assets build` imports this, so it imports next to nothing."""

import os
import sys
import time
from _operator import attrgetter
from os import lstat, stat  # the real ones: the tracer replaces those in `os`
from stat import S_ISLNK, S_IWRITE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

WINDOWS = sys.platform == "win32"
BINARY = getattr(os, "O_BINARY", 0)
JUNCTION = 0xA0000003
PSEUDO_FILES = ("\\\\.\\",) if WINDOWS else ("/proc/", "/sys/", "/dev/")

# Size and mtime miss a file restored from an archive; ctime and the inode do not.
identity = attrgetter("st_size", "st_mtime_ns", "st_ctime_ns", "st_ino")
MISSING = 0


def signature(path: str) -> int:
    """A number that changes whenever the file is written, replaced, created or removed."""
    try:
        return hash(identity(stat(path)))
    except OSError:
        return MISSING


def paths_below(root: str) -> "Callable[[str], str]":
    """`os.path.join(root, name)`, several times as fast."""
    prefix = os.path.join(root, "")
    if WINDOWS:
        return lambda name: name if name[1:2] == ":" or name[:1] in ("/", "\\") else prefix + name
    return lambda name: name if name[:1] == "/" else prefix + name


def is_link(path: str) -> bool:
    """`os.path.islink` misses Windows' junctions."""
    try:
        status = lstat(path)
    except OSError:
        return False
    return S_ISLNK(status.st_mode) or getattr(status, "st_reparse_tag", 0) == JUNCTION


def is_linked_entry(entry: "os.DirEntry[str]") -> bool:
    return entry.is_symlink() or (WINDOWS and entry.is_dir() and is_link(entry.path))


def insist(operation: "Callable[..., None]", *paths: str) -> None:
    """On Windows a virus scanner, an indexer or the running game may hold a file for a moment."""
    for pause in (0.01, 0.05, 0.2, 0.5, 1) if WINDOWS else ():
        try:
            return operation(*paths)
        except PermissionError:
            time.sleep(pause)
            if os.path.exists(paths[-1]):
                os.chmod(paths[-1], S_IWRITE)  # a read-only file cannot be replaced there
    return operation(*paths)
