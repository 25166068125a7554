"""All that a build prints: plain lines in a pipe; colour and a progress bar on a terminal."""

import io
import os
import sys
import threading
from typing import TextIO

from pipeline.errors import AssetError

COLOURS = {"error": "1;31", "warning": "1;33", "note": "36", "good": "32", "quiet": "2"}
BAR_WIDTH = 24


class Console:
    def __init__(self, caller: str) -> None:
        """`caller` is the working directory of whoever reads the paths that we print."""
        self.caller = caller
        # Kept, because doit swaps sys.stdout while a user's own Python task runs.
        self._out, self._err = sys.stdout, sys.stderr
        for stream in (self._out, self._err):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="backslashreplace")
        self.live = _is_terminal(self._out)
        if self.live and os.name == "nt":
            os.system("")  # turns on escape sequences in the legacy console
        self._bar = ""
        self._lock = threading.Lock()

    def say(self, text: str, colour: str = "") -> None:
        self._write(self._out, text, colour)

    def problem(self, problem: AssetError, severity: str = "error") -> None:
        headline, *remedy = self.describe(problem, severity).split("\n", 1)
        self._write(self._err, headline, severity)
        if remedy:
            self._write(self._err, remedy[0])

    def task_failed(self, task: str, details: str) -> None:
        self.problem(AssetError(f"the task {task} failed", "dodo.py", remedy=details))

    def describe(self, problem: AssetError, severity: str = "error") -> str:
        place = problem.path and self.path(problem.path)
        return AssetError(problem.message, place, problem.line, problem.remedy).describe(severity)

    def path(self, path: str) -> str:
        """A path that opens from the caller's folder, and from an IDE that builds somewhere else."""
        inside = os.path.join(self.caller, "") if self.caller == os.getcwd() else ""
        return os.path.abspath(path).removeprefix(inside)

    def progress(self, done: int, total: int, label: str) -> None:
        if self.live:
            filled = BAR_WIDTH * done // total
            self._show_bar(f"[{'#' * filled:-<{BAR_WIDTH}}] {done}/{total} {label}")

    def end_progress(self) -> None:
        if self._bar:
            self._show_bar("")

    def _show_bar(self, bar: str) -> None:
        with self._lock:
            self._bar = bar
            self._draw(bar)

    def _draw(self, bar: str) -> None:
        # Wrapping is off while it is drawn, so a long name cannot spill onto a line that stays.
        self._out.write(f"\r\x1b[K\x1b[?7l{bar}\x1b[?7h")
        self._out.flush()

    def _write(self, stream: TextIO, text: str, colour: str = "") -> None:
        if colour and not os.environ.get("NO_COLOR") and _is_terminal(stream):
            text = f"\x1b[{COLOURS[colour]}m{text}\x1b[0m"
        with self._lock:
            if self._bar:
                self._draw("")
            stream.write(text + "\n")
            stream.flush()
            if self._bar:
                self._draw(self._bar)


def stop_printing() -> None:
    """The reader of our pipe has gone, and Python would complain of it once more at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _is_terminal(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"
