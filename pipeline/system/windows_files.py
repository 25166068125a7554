"""Windows' own record of a file, which has the change time that `os.stat` leaves out there."""

import ctypes
import errno
import os
import struct
import sys
import zlib
from collections.abc import Iterator
from ctypes import c_int, c_uint32, c_void_p, c_wchar_p
from stat import FILE_ATTRIBUTE_DIRECTORY, FILE_ATTRIBUTE_REPARSE_POINT, S_IFDIR, S_IFREG

assert sys.platform == "win32"

LIST_FOLDER, READ_ATTRIBUTES, WRITE, DELETE = 0x1, 0x80, 0x2, 0x10000
SHARE_ALL, OPEN_EXISTING, FOLDERS_TOO = 7, 3, 0x02000000
INVALID_HANDLE = c_void_p(-1).value
NOT_THERE = (2, 3, 21, 123, 161)  # no file, no folder, no disk in the drive, and names that cannot be
HELD = 32  # ERROR_SHARING_VIOLATION
EPOCH = 116_444_736_000_000_000  # 1970, in steps of 100 ns from 1601

BASIC_INFO, BASIC = 0, struct.Struct("<16xqq8x")  # FILE_BASIC_INFO
BY_HANDLE = struct.Struct("<I28xIIIII")  # BY_HANDLE_FILE_INFORMATION
ENTRY_INFO, ENTRY = 10, struct.Struct("<I20xqqq8xII32xQ")  # FILE_ID_BOTH_DIR_INFO, less the name
# A listing costs about as much as asking for so many files singly.
WORTH_A_LISTING = 4

kernel = ctypes.WinDLL("kernel32", use_last_error=True)
kernel.CreateFileW.argtypes = [c_wchar_p, c_uint32, c_uint32, c_void_p, c_uint32, c_uint32, c_void_p]
kernel.CreateFileW.restype = c_void_p
kernel.GetFileInformationByHandle.argtypes = [c_void_p, c_void_p]
kernel.GetFileInformationByHandleEx.argtypes = [c_void_p, c_int, c_void_p, c_uint32]
kernel.CloseHandle.argtypes = [c_void_p]


class Status:
    """The fields of `os.stat_result` that the engine reads, with their POSIX meanings."""

    __slots__ = ("st_ctime_ns", "st_ino", "st_mode", "st_mtime_ns", "st_nlink", "st_size")

    def __init__(self, basic: bytes, by_handle: bytes) -> None:
        written, changed = BASIC.unpack(basic)
        attributes, size_high, size_low, self.st_nlink, id_high, id_low = BY_HANDLE.unpack(by_handle)
        self.st_mode = S_IFDIR if attributes & FILE_ATTRIBUTE_DIRECTORY else S_IFREG
        self.st_size, self.st_ino = size_high << 32 | size_low, id_high << 32 | id_low
        self.st_mtime_ns, self.st_ctime_ns = (written - EPOCH) * 100, (changed - EPOCH) * 100


def stat(path: str) -> Status | os.stat_result:
    handle = _open(path, READ_ATTRIBUTES)
    if handle == INVALID_HANDLE:
        if ctypes.get_last_error() in NOT_THERE:
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path)
        return os.stat(path)  # which says what is wrong
    basic, by_handle = ctypes.create_string_buffer(BASIC.size), ctypes.create_string_buffer(BY_HANDLE.size)
    has_times = kernel.GetFileInformationByHandleEx(handle, BASIC_INFO, basic, BASIC.size)
    is_on_a_disk = has_times and kernel.GetFileInformationByHandle(handle, by_handle)
    kernel.CloseHandle(handle)
    if not is_on_a_disk:
        return os.stat(path)
    status = Status(basic.raw, by_handle.raw)
    if status.st_mode == S_IFDIR and status.st_ctime_ns == -EPOCH * 100:
        # FAT has no change time, and a folder there keeps its mtime when a file comes or goes.
        status.st_size = zlib.crc32(os.fsencode("/".join(os.listdir(path))))
    return status


def listed(paths: list[str]) -> dict[str, tuple[int, int, int, int]]:
    """The size, the two times and the number of most of these files, read a folder at a time.

    Opening a file is slow on Windows, and a listing opens none. It lags behind a write that was made through
    another hard link, so do not ask for files that have one.
    """
    counts: dict[str, int] = {}
    for path in paths:
        start = path[: path.rfind("/") + 1]
        counts[start] = counts.get(start, 0) + 1
    return dict(entry for start in counts if counts[start] >= WORTH_A_LISTING for entry in _files_in(start))


def is_held(path: str) -> bool:
    """Whether a program has the file open in a way that keeps us from replacing it."""
    handle = _open(path, WRITE | DELETE, sharing=0)
    if handle == INVALID_HANDLE:
        return ctypes.get_last_error() == HELD
    kernel.CloseHandle(handle)
    return False


def allow_long_paths() -> None:
    """Lift the limit of 260 characters for this process, with all its libraries, whatever the registry says.

    Microsoft does not document this flag of the process's environment block. Go's runtime sets it in every
    program, which makes it unlikely to move.
    """
    block_address = ctypes.WinDLL("ntdll").RtlGetCurrentPeb
    block_address.restype = c_void_p
    ctypes.c_ubyte.from_address(block_address() + 3).value |= 0x80


def _open(path: str, access: int, sharing: int = SHARE_ALL) -> int:
    if "\0" in path:
        raise ValueError("embedded null character in path")
    handle: int = kernel.CreateFileW(path, access, sharing, None, OPEN_EXISTING, FOLDERS_TOO, None)
    return handle


def _files_in(start: str) -> Iterator[tuple[str, tuple[int, int, int, int]]]:
    """Not folders, whose entries lag behind what happens in them, nor links."""
    if (handle := _open(start or ".", LIST_FOLDER)) == INVALID_HANDLE:
        return
    buffer = ctypes.create_string_buffer(1 << 16)
    while kernel.GetFileInformationByHandleEx(handle, ENTRY_INFO, buffer, len(buffer)):
        data, at, step = buffer.raw, 0, 1
        while step:
            step, written, changed, size, attributes, length, number = ENTRY.unpack_from(data, at)
            if not attributes & (FILE_ATTRIBUTE_DIRECTORY | FILE_ATTRIBUTE_REPARSE_POINT):
                name = data[at + ENTRY.size : at + ENTRY.size + length].decode("utf-16-le", "surrogatepass")
                yield start + name, (size, (written - EPOCH) * 100, (changed - EPOCH) * 100, number)
            at += step
    kernel.CloseHandle(handle)
