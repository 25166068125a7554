"""Standard streams that behave alike everywhere."""

import io
import os
from typing import TextIO

from pipeline.system.files import WINDOWS


def prepare(stream: TextIO) -> None:
    """Build systems read a pipe as UTF-8, whatever the system's code page."""
    if isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
        if WINDOWS and stream.isatty():
            os.system("")  # turns on escape sequences in the legacy console
