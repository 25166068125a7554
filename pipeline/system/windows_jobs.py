"""Job objects. All processes in one end when its handle closes, as it does however its owner dies."""

import contextlib
import ctypes
import struct
import subprocess
import sys
import threading
from ctypes import c_int, c_uint32, c_void_p

assert sys.platform == "win32"

# A process starts suspended, so that it cannot start another before it is in its job.
SUSPENDED, OWN_GROUP = 0x4, 0x200
ASSIGN_AND_RESUME = 0x901  # PROCESS_SET_QUOTA, PROCESS_TERMINATE and PROCESS_SUSPEND_RESUME
LIMITS_INFO, LIMITS = 9, struct.Struct("qqIPPIPII0q6Q4P0q")  # JOBOBJECT_EXTENDED_LIMIT_INFORMATION
KILL_ON_CLOSE = 0x2000

kernel = ctypes.WinDLL("kernel32")
kernel.CloseHandle.argtypes = [c_void_p]
kernel.CreateJobObjectW.restype = kernel.OpenProcess.restype = c_void_p
kernel.SetInformationJobObject.argtypes = [c_void_p, c_int, c_void_p, c_uint32]
kernel.AssignProcessToJobObject.argtypes = [c_void_p, c_void_p]
kernel.TerminateJobObject.argtypes = [c_void_p, c_uint32]

_running: set["Job"] = set()


def start_tied(command: list[str]) -> subprocess.Popen[bytes]:
    """A process that ends when this one does, and hears Ctrl-C for itself."""
    process = subprocess.Popen(command, creationflags=SUSPENDED)
    _resume_in_job(process.pid)
    return process


def _resume_in_job(suspended_process: int) -> int:
    """Returns the handle of a new job, which ends with this process at the latest."""
    handle: int = kernel.CreateJobObjectW(None, None)
    limits = LIMITS.pack(0, 0, KILL_ON_CLOSE, *[0] * 16)
    kernel.SetInformationJobObject(handle, LIMITS_INFO, limits, len(limits))
    process = c_void_p(kernel.OpenProcess(ASSIGN_AND_RESUME, False, suspended_process))
    kernel.AssignProcessToJobObject(handle, process)
    ctypes.WinDLL("ntdll").NtResumeProcess(process)
    kernel.CloseHandle(process)
    return handle


class Job:
    """One that also ends on request, and on Ctrl-C."""

    def __init__(self, suspended_process: int) -> None:
        self._handle = _resume_in_job(suspended_process)
        _running.add(self)

    def end(self) -> None:
        with contextlib.suppress(KeyError):
            _running.remove(self)  # of two threads, one gets past this
            kernel.TerminateJobObject(self._handle, 1)
            kernel.CloseHandle(self._handle)


def _end_all() -> None:
    for job in list(_running):
        job.end()


@ctypes.WINFUNCTYPE(c_int, c_uint32)  # type: ignore[untyped-decorator]
def _on_ctrl_c(event: int) -> bool:
    """Ctrl-C does not wake a thread that reads a worker's pipe, as under `doit -n 0`, so the rules must end.

    They do so a moment later, when Python's own handler has noted the interrupt.
    """
    threading.Timer(0.1, _end_all).start()
    return False


kernel.SetConsoleCtrlHandler(_on_ctrl_c, True)
