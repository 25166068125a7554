"""The files that are being written just now. The observer's thread tells, and a build's threads ask."""

import os
import threading
import time

from watchdog import events


class Writers:
    def __init__(self, patience: float) -> None:
        """`patience` is the longest wait for one file."""
        self._patience = patience
        self._deadlines: dict[str, float] = {}
        self._closing = threading.Condition()

    def hear(self, event: events.FileSystemEvent) -> None:
        path = os.fsdecode(event.src_path)
        with self._closing:
            if event.event_type == "modified":
                self._deadlines[path] = time.monotonic() + self._patience
            elif event.event_type in ("closed", "moved", "deleted"):
                self._deadlines.pop(path, None)
                self._closing.notify_all()

    def wait_for(self, path: str) -> None:
        with self._closing:
            if deadline := self._deadlines.get(path):
                self._closing.wait_for(lambda: path not in self._deadlines, deadline - time.monotonic())
