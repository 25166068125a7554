"""Files as each system has them. An idle `doit-assets build` imports this, so it imports next to nothing."""

import os
import sys
import time
from _operator import attrgetter
from os import lstat  # the real one: the tracer replaces that in `os`
from stat import S_ISLNK, S_IWRITE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

if sys.platform == "win32":
    from pipeline.system import windows_files

    windows_files.allow_long_paths()
    stat: "Callable[[str], os.stat_result]" = windows_files.stat  # type: ignore[assignment]
else:
    stat = os.stat

WINDOWS = sys.platform == "win32"
BINARY = getattr(os, "O_BINARY", 0)
JUNCTION = 0xA0000003
PSEUDO_FILES = ("\\\\.\\",) if WINDOWS else ("/proc/", "/sys/", "/dev/")

# Size and mtime miss a file restored from an archive; ctime and the inode do not.
identity = attrgetter("st_size", "st_mtime_ns", "st_ctime_ns", "st_ino")
MISSING = 0
# Two seconds in all. A program that opens a file again and again leaves only short gaps, so there are many.
PAUSES = (0.01,) * 5 + (0.05,) * 39
# The files that `insist` gave up on, until `any_released` finds them free.
_held: set[str] = set()


def signature(path: str) -> int:
    """A number that changes whenever the file is written, replaced, created or removed."""
    try:
        return hash(identity(stat(path)))
    except OSError:
        return MISSING


def signatures(paths: list[str]) -> "Iterable[int]":
    """The same, quickly, for files that exist and have no other hard link."""
    if sys.platform == "win32":
        listed = windows_files.listed(paths)
        return [hash(listed.get(path) or identity(stat(path))) for path in paths]
    return map(hash, map(identity, map(stat, paths)))


def paths_below(root: str) -> "Callable[[str], str]":
    """`os.path.join(root, name)`, several times as fast."""
    prefix = os.path.join(root, "")
    if WINDOWS:
        return lambda name: name if name[1:2] == ":" or name[:1] in ("/", "\\") else prefix + name
    return lambda name: name if name[:1] == "/" else prefix + name


def relative(path: "str | os.PathLike[str]", start: "str | os.PathLike[str]" = ".") -> str:
    """With `/` between its parts. A path on another drive has no relative form, and comes back absolute."""
    try:
        return os.path.relpath(path, start).replace(os.sep, "/")
    except ValueError:
        return os.path.abspath(path).replace(os.sep, "/")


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
    for pause in (*PAUSES, None) if WINDOWS else ():
        try:
            return operation(*paths)
        except PermissionError:
            if pause is None:
                _held.update(filter(_is_held, paths))
                raise
            time.sleep(pause)
            if os.path.exists(paths[-1]):
                os.chmod(paths[-1], S_IWRITE)  # a read-only file cannot be replaced there
    return operation(*paths)


def remove_tree(folder: str, ignore_errors: bool = False) -> None:
    """`shutil.rmtree`, which on Windows stops at a read-only file."""
    import shutil

    for parent, _, names in os.walk(folder) if WINDOWS else ():
        for path in (os.path.join(parent, name) for name in names):
            if not (is_link(path) or os.access(path, os.W_OK)):
                os.chmod(path, S_IWRITE)
    shutil.rmtree(folder, ignore_errors)


def any_released() -> bool:
    """Whether a file that was held for too long can now be replaced. Each is told of once."""
    released = {path for path in _held if not _is_held(path)}
    _held.difference_update(released)
    return bool(released)


def _is_held(path: str) -> bool:
    return sys.platform == "win32" and windows_files.is_held(path)
