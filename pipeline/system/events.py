"""File events, each a kind and a path.

| writing, written | a write; its writer's closing the file, or the file's arrival by a move |
| created, touched, gone | a new file; new attributes; a removal or a move away |
| folder | a folder came or went |
| lost | events were dropped |
"""

import os
import sys
from collections.abc import Callable
from typing import Any, Protocol

# Only Linux tells when a writer closes a file.
TELLS_OF_CLOSING = sys.platform == "linux"
WATCHDOG_KINDS = {"modified": "writing", "created": "created"}


class Events(Protocol):
    def watch(self, root: str) -> None:
        """Send events from a folder and all below it."""

    def misses_nothing(self, root: str) -> bool:
        """Whether each change there will have been told once `drain` returns."""

    def drain(self) -> None: ...


class Watchdog:
    """Its events only hurry us up: polling finds what they miss."""

    def __init__(self, on_event: Callable[[str, str], None]) -> None:
        from watchdog.observers import Observer

        self._on_event = on_event
        self._watches: dict[str, Any] = {}
        self._observer: Any = Observer()
        self._observer.start()

    def watch(self, root: str) -> None:
        alive = [emitter.watch for emitter in self._observer.emitters if emitter.is_alive()]
        if self._watches.get(root) not in alive:
            if root in self._watches:
                self._observer.unschedule(self._watches.pop(root))
            self._watches[root] = self._observer.schedule(self, root, recursive=True)

    def misses_nothing(self, root: str) -> bool:
        return False

    def drain(self) -> None: ...

    def dispatch(self, event: Any) -> None:
        if not (event.is_directory and event.event_type == "modified"):
            for path in filter(None, (event.src_path, event.dest_path)):
                kind = "folder" if event.is_directory else WATCHDOG_KINDS.get(event.event_type, "gone")
                self._on_event(kind, os.fsdecode(path))


def open_events(on_event: Callable[[str, str], None]) -> Events:
    if sys.platform == "linux":
        from pipeline.system.inotify import Inotify

        return Inotify(on_event)
    return Watchdog(on_event)
