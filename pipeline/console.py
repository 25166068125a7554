"""All that a build prints: plain lines in a pipe; colour and a progress bar on a terminal."""

import os
import sys
import threading
from collections.abc import Callable, Mapping
from typing import TextIO

from pipeline.errors import AssetError
from pipeline.system.terminal import prepare

COLOURS = {"error": "1;31", "warning": "1;33", "note": "36", "good": "32", "quiet": "2"}
BAR_WIDTH = 24

# Each hears the errors that any console prints. The watcher shows them in the browser.
error_listeners: list[Callable[[AssetError], None]] = []


class Console:
    def __init__(
        self,
        root: str,
        caller: str,
        streams: tuple[TextIO, TextIO] | None = None,
        environment: Mapping[str, str] = os.environ,
    ) -> None:
        """`caller` is the working directory of whoever reads the paths that we print."""
        self.root, self.caller = root, caller
        # Kept, because doit swaps sys.stdout while a user's own Python task runs.
        self._out, self._err = streams or (sys.stdout, sys.stderr)
        for stream in (self._out, self._err):
            prepare(stream)
        terminals = [
            each for each in (self._out, self._err) if each.isatty() and environment.get("TERM") != "dumb"
        ]
        self.live = self._out in terminals
        self._coloured = [] if environment.get("NO_COLOR") else terminals
        self._bar = ""
        self._lock = threading.Lock()

    def say(self, text: str, colour: str = "") -> None:
        self._write(self._out, text, colour)

    def problem(self, problem: AssetError, severity: str = "error") -> None:
        headline, *remedy = self.describe(problem, severity).split("\n", 1)
        self._write(self._err, headline, severity)
        if remedy:
            self._write(self._err, remedy[0])
        for listener in error_listeners if severity == "error" else ():
            listener(problem)

    def task_failed(self, task: str, details: str) -> None:
        self.problem(AssetError(f"the task {task} failed", "dodo.py", remedy=details))

    def describe(self, problem: AssetError, severity: str = "error") -> str:
        place = problem.path and self.path(problem.path)
        return AssetError(problem.message, place, problem.line, problem.remedy).describe(severity)

    def path(self, path: str) -> str:
        """A path that opens from the caller's folder, and from an IDE that builds somewhere else."""
        inside = os.path.join(self.caller, "") if self.caller == self.root else ""
        return os.path.normpath(os.path.join(self.root, path)).removeprefix(inside)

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
        if colour and stream in self._coloured:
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
