"""Linux's file events. Each is queued before the call that caused it returns, and none is dropped unsaid.

So after `drain` nothing that has happened is unknown, which a library that reads on threads cannot promise.
"""

import contextlib
import ctypes
import errno
import os
import select
import struct
import threading
from collections.abc import Callable

MODIFY, ATTRIB, CLOSE_WRITE, MOVED_FROM, MOVED_TO, CREATE, DELETE = 0x2, 0x4, 0x8, 0x40, 0x80, 0x100, 0x200
DELETE_SELF, MOVE_SELF, UNMOUNT, OVERFLOW, IGNORED, IS_FOLDER = 0x400, 0x800, 0x2000, 0x4000, 0x8000, 1 << 30
KINDS = {MODIFY: "writing", CREATE: "created", CLOSE_WRITE: "written", MOVED_TO: "written", ATTRIB: "touched"}
WANTED = sum(KINDS) | MOVED_FROM | DELETE | DELETE_SELF | MOVE_SELF
HEADER = struct.Struct("iIII")
# On others, such as network shares, a change may come from where this kernel does not see it.
LOCAL_DISKS = {"ext2", "ext3", "ext4", "xfs", "btrfs", "zfs", "f2fs", "bcachefs", "tmpfs", "overlay"}


class Inotify:
    def __init__(self, on_event: Callable[[str, str], None]) -> None:
        self._on_event = on_event
        self._libc = ctypes.CDLL(None, use_errno=True)
        self._descriptor = self._checked(self._libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC))
        self._folders: dict[int, str] = {}
        self._roots: dict[str, int] = {}  # those that miss nothing, with their inodes
        self._others: dict[str, int] = {}
        self._lock = threading.RLock()
        threading.Thread(target=self._listen, daemon=True).start()

    def watch(self, root: str) -> None:
        with self._lock:
            if self._others.get(root) != (inode := os.stat(root).st_ino):
                self._add(root)
                (self._roots if _disks_below(root) <= LOCAL_DISKS else self._others)[root] = inode

    def misses_nothing(self, root: str) -> bool:
        with contextlib.suppress(OSError):
            return self._roots.get(root) == os.stat(root).st_ino
        return False

    def drain(self) -> None:
        with self._lock, contextlib.suppress(BlockingIOError):
            while data := os.read(self._descriptor, 1 << 16):
                at = 0
                while at < len(data):
                    watch, mask, _, length = HEADER.unpack_from(data, at)
                    at += HEADER.size + length
                    self._handle(watch, mask, os.fsdecode(data[at - length : at].rstrip(b"\0")))

    def _handle(self, watch: int, mask: int, name: str) -> None:
        if mask & OVERFLOW:
            self._roots.clear()  # folders may have come that we do not watch
            self._on_event("lost", "")
        elif (folder := self._folders.get(watch)) is None or (
            mask & ATTRIB and (mask & IS_FOLDER or not name)
        ):
            return
        elif not name:
            if self._roots.pop(folder, None) or mask & UNMOUNT:
                self._on_event("folder", folder)
            if mask & IGNORED:
                del self._folders[watch]
        elif mask & IS_FOLDER:
            try:
                self._add(f"{folder}/{name}")
            except OSError:
                self._roots.clear()
            self._on_event("folder", f"{folder}/{name}")
        else:
            self._on_event(KINDS.get(mask, "gone"), f"{folder}/{name}")

    def _add(self, top: str) -> None:
        """Each folder is watched before it is listed, so none below it can come unnoticed."""
        folders = [top]
        while folders:
            with contextlib.suppress(FileNotFoundError, NotADirectoryError):
                path = os.fsencode(folder := folders.pop())
                self._folders[self._checked(self._libc.inotify_add_watch(self._descriptor, path, WANTED))] = (
                    folder
                )
                folders += [entry.path for entry in os.scandir(folder) if entry.is_dir(follow_symlinks=False)]

    def _listen(self) -> None:
        while select.select([self._descriptor], [], []):
            self.drain()

    @staticmethod
    def _checked(result: int) -> int:
        if result < 0:
            code = ctypes.get_errno()
            raise OSError(
                code, "the limit of watches is reached" if code == errno.ENOSPC else os.strerror(code)
            )
        return result


def _disks_below(root: str) -> set[str]:
    """The types of the file systems that hold it and what is in it."""
    with open("/proc/self/mounts", "rb") as file:
        fields = [line.split() for line in file]
    mounts = {
        os.path.join(os.fsdecode(each[1].replace(b"\\040", b" ")), ""): each[2].decode() for each in fields
    }
    holder = max((place for place in mounts if f"{root}/".startswith(place)), key=len, default="")
    return {mounts.get(holder, ""), *(kind for place, kind in mounts.items() if place.startswith(f"{root}/"))}
