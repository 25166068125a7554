"""Standard streams that behave alike everywhere."""

import io
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TextIO

ESCAPE_SEQUENCES = 0x4  # ENABLE_VIRTUAL_TERMINAL_PROCESSING


def prepare(stream: "TextIO") -> None:
    """Build systems read a pipe as UTF-8, whatever the system's code page."""
    if isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
        if stream.isatty():
            _allow_escape_sequences(stream.fileno())


def _allow_escape_sequences(descriptor: int) -> None:
    """The legacy console prints them as text unless it is told."""
    if sys.platform == "win32":
        import ctypes
        import msvcrt

        console, mode = ctypes.c_void_p(msvcrt.get_osfhandle(descriptor)), ctypes.c_uint32()
        if ctypes.windll.kernel32.GetConsoleMode(console, ctypes.byref(mode)):
            ctypes.windll.kernel32.SetConsoleMode(console, mode.value | ESCAPE_SEQUENCES)
