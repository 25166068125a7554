"""Ctrl-C for a command, and whether a process lives, on each system."""

import ctypes
import signal
import subprocess
import sys

from tests.game import WINDOWS

# Pass these to `Popen`. On Windows Ctrl-C goes to a whole console, so the command needs one of its own.
INTERRUPTIBLE = {"creationflags": subprocess.CREATE_NO_WINDOW} if WINDOWS else {}
PRESS_CTRL_C = """
import ctypes, sys
kernel = ctypes.windll.kernel32
kernel.FreeConsole()
assert kernel.AttachConsole(int(sys.argv[1]))
kernel.SetConsoleCtrlHandler(None, True)
assert kernel.GenerateConsoleCtrlEvent(0, 0)
"""

# A shell's background job ignores Ctrl-C, and so would the commands that the tests send it to.
signal.signal(signal.SIGINT, signal.default_int_handler)
if WINDOWS:
    ctypes.windll.kernel32.SetConsoleCtrlHandler(None, False)


def interrupt(process):
    if WINDOWS:
        subprocess.run(
            [sys.executable, "-c", PRESS_CTRL_C, str(process.pid)], check=True, capture_output=True
        )
    else:
        process.send_signal(signal.SIGINT)


def is_running(process_id):
    if not WINDOWS:
        state = subprocess.run(["ps", "-o", "stat=", "-p", str(process_id)], capture_output=True).stdout
        return state.strip()[:1] not in (b"", b"Z")
    kernel, may_wait, timed_out = ctypes.windll.kernel32, 0x100000, 0x102
    handle = kernel.OpenProcess(may_wait, False, int(process_id))
    try:
        return kernel.WaitForSingleObject(handle, 0) == timed_out
    finally:
        kernel.CloseHandle(handle)
