"""Which of a build's inputs have changed since, and whether their writers have finished.

A file has changed when its signature is not the one that the build saw. The system's events say at once
where to look in the source folder. All inputs are also polled in turn, which covers those that lie
elsewhere, and disks that send no events.
"""

import itertools
import os
import queue
import sys
import time
from typing import NamedTuple

from watchdog import events
from watchdog.observers import Observer

from pipeline.console import Console
from pipeline.errors import AssetError
from pipeline.modules import is_installed
from pipeline.records.stamp import MISSING, signature
from pipeline.scan import globs
from pipeline.scan.walk import CLUTTER_ENDS, is_clutter
from pipeline.settings import Settings
from pipeline.settings.folders import as_key
from pipeline.tasks.session import Survey
from pipeline.watch.writers import Writers

# How many seconds a file must stay the same before it is read. Only Linux tells when a writer closes one.
CLOSED = 0.003
UNKNOWN = 0.1
OPEN = 10 if sys.platform == "linux" else UNKNOWN

POLL_SECONDS = 0.1
POLL_FILES = 100  # at a time, from each list

EVENTS: list[type[events.FileSystemEvent]] = [
    *(events.FileCreatedEvent, events.FileModifiedEvent, events.FileAttribEvent, events.FileClosedEvent),
    *(events.FileMovedEvent, events.FileDeletedEvent),
    *(events.DirCreatedEvent, events.DirMovedEvent, events.DirDeletedEvent),
]


class Suspect(NamedTuple):
    due: float
    signature: int
    patience: float


class Changes(events.FileSystemEventHandler):
    def __init__(self, console: Console) -> None:
        self.unfinished: dict[str, Suspect] = {}
        self._console = console
        self._survey = Survey()
        self._inbox: queue.SimpleQueue[events.FileSystemEvent] = queue.SimpleQueue()
        self._writers = Writers(OPEN)
        self._observer = Observer()
        self._observer.start()
        self._observed = ""  # the source folder's real path
        self._warned = False
        self._source = ""
        self._ignored = globs.selector([])
        self._rotas: list[list[str]] = []
        self._polls = itertools.count()
        self._next_poll = 0.0

    def listen(self, settings: Settings) -> None:
        """Ask for events from the source folder, which may be a new one."""
        self._source, self._ignored = settings.folders.source, globs.selector(settings.ignore)
        folder = os.path.realpath(self._source)
        if folder == self._observed and any(each.is_alive() for each in self._observer.emitters):
            return
        self._observer.unschedule_all()
        self._observed = folder
        try:
            self._observer.schedule(self, folder, recursive=True, event_filter=EVENTS)
        except OSError as error:
            if os.path.isdir(folder) and not self._warned:
                self._warned = True
                message = f"changes here will be noticed late, by polling: {error.strerror}"
                remedy = "On Linux, raise fs.inotify.max_user_watches and max_user_instances."
                self._console.problem(AssetError(message, self._source, remedy=remedy), "warning")

    def compare_with(self, survey: Survey) -> None:
        self._survey = survey
        source, linked = f"{self._source}/", tuple(survey.links)
        # Few files have only polling to rely on, and they should not queue behind the many.
        self._rotas = [[], []]
        rarely, often = self._rotas
        for name in survey.inputs:
            has_events = name.startswith(source) and not name.startswith(linked)
            (rarely if has_events or is_installed(os.path.abspath(name)) else often).append(name)

    def wait(self, seconds: float) -> set[str]:
        """The files that have changed and are finished; none if there are none within `seconds`."""
        end = time.monotonic() + seconds
        while True:
            now = time.monotonic()
            if now >= self._next_poll:
                self._poll()
                self._next_poll = now + POLL_SECONDS
            if (changed := self._finished(now)) or now >= end:
                return changed
            self._receive(min(end, self._next_poll, *(each.due for each in self.unfinished.values())) - now)

    def await_writer(self, name: str) -> None:
        """Wait while a source is being saved. A build calls this, from any thread."""
        if name.startswith(f"{self._source}/"):
            self._writers.wait_for(self._observed + name[len(self._source) :].replace("/", os.sep))

    def close(self) -> None:
        self._observer.stop()

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        self._writers.hear(event)
        self._inbox.put(event)

    def _receive(self, seconds: float) -> None:
        try:
            self._consider(self._inbox.get(timeout=max(seconds, 0)))
            for _ in range(self._inbox.qsize()):
                self._consider(self._inbox.get())
        except queue.Empty:
            pass

    def _consider(self, event: events.FileSystemEvent) -> None:
        path, kind = os.fsdecode(event.src_path), event.event_type
        if kind == "moved":
            self._suspect_path(path, UNKNOWN)  # some editors move the old file away, and then write
            self._suspect_path(os.fsdecode(event.dest_path), CLOSED)
        elif kind == "created" and not event.is_directory:
            # Either its writer has only just opened it, or it was moved here whole.
            self._suspect_path(path, OPEN if _is_empty(path) else CLOSED if OPEN > UNKNOWN else UNKNOWN)
        else:
            self._suspect_path(path, {"modified": OPEN, "closed": CLOSED, "attrib": 0}.get(kind, UNKNOWN))

    def _suspect_path(self, path: str, patience: float) -> None:
        if not f"{path}{os.sep}".startswith(f"{self._observed}{os.sep}"):
            return
        key = path[len(self._observed) + 1 :].replace(os.sep, "/")
        name, inputs = f"{self._source}/{key}".rstrip("/"), self._survey.inputs
        # This event accounts for a change in the folder, which polling would take for a new file.
        if (folder := name.rpartition("/")[0]) in inputs and key:
            inputs[folder] = signature(folder) or inputs[folder]
        if name in inputs or self._could_be_asset(key, path):
            before = self.unfinished.get(name)
            self._suspect(name, patience or (before.patience if before else CLOSED))

    def _could_be_asset(self, key: str, path: str) -> bool:
        parts = key.lower().split("/")
        if any(map(is_clutter, parts)):
            return False
        if parts[-1].endswith(CLUTTER_ENDS) and not os.path.isdir(path):
            return False
        return not any(map(self._ignored, itertools.accumulate(as_key(key).split("/"), "{}/{}".format)))

    def _suspect(self, name: str, patience: float) -> None:
        self.unfinished[name] = Suspect(time.monotonic() + patience, signature(name), patience)

    def _poll(self) -> None:
        turn = next(self._polls)
        for rota in self._rotas:
            turns = len(rota) // POLL_FILES + 1
            for name in rota[turn % turns :: turns]:
                if signature(name) != self._survey.inputs[name] and name not in self.unfinished:
                    self._suspect(name, UNKNOWN)

    def _finished(self, now: float) -> set[str]:
        if not self._inbox.empty():  # it may say that a file has been opened again
            return set()
        survey, changed = self._survey, set()
        for name, suspect in [each for each in self.unfinished.items() if each[1].due <= now]:
            if signature(name) != suspect.signature:
                self._suspect(name, max(suspect.patience, UNKNOWN))
                continue
            del self.unfinished[name]
            in_doubt = survey.restless and name in survey.inputs and name not in survey.targets
            if in_doubt or suspect.signature != survey.inputs.get(name, MISSING):
                changed.add(name)
                if name in survey.inputs:
                    survey.inputs[name] = suspect.signature
        return changed


def _is_empty(path: str) -> bool:
    try:
        return os.lstat(path).st_size == 0
    except OSError:
        return False
