"""The watcher's loop: a saved file's own tasks at once, and a full build as soon as saving stops."""

import contextlib
import gc
import os

from pipeline.console import Console
from pipeline.errors import AssetError, from_os_error
from pipeline.modules import is_installed
from pipeline.records.stamp import signature
from pipeline.settings import Settings
from pipeline.tasks.session import Session, Survey
from pipeline.watch.changes import Changes
from pipeline.watch.echoes import Echoes
from pipeline.watch.feed import Feed

# Seconds without a change before the full build: after a save, to leave the processor to the game that is
# reloading; after other changes, to gather a branch switch into one build.
CALM_AFTER_SAVE = 0.1
CALM = 0.025
# More files than this at once are no save but a checkout or an export, which needs a new plan.
MAX_SAVED = 50


class Watcher:
    def __init__(self, arguments: list[str], feed: Feed, console: Console) -> None:
        """`arguments` are for doit."""
        self._changes = Changes(console)
        self._session = Session(arguments, console, self._changes.await_writer)
        self._echoes = Echoes(console)
        self._feed = feed
        self._console = console
        self._survey = Survey()
        self._loaded_code: dict[str, int] = {}

    def run(self, settings: Settings) -> None:
        """Returns when code has changed that only a new process can load."""
        with contextlib.closing(self._session), contextlib.closing(self._changes):
            self._changes.listen(settings)
            self._build()
            self._console.say("watching for changes; Ctrl-C stops", "quiet")
            while True:
                edited = self._follow_edits()
                if self._is_outdated():
                    return
                self._build(is_echo=self._echoes.account_for(edited))

    def _follow_edits(self) -> set[str]:
        """Returns the files that have changed, once all of them have come to rest."""
        changes, edited, only_saves = self._changes, set[str](), True
        while True:
            changed = changes.wait(CALM_AFTER_SAVE if only_saves else CALM)
            if edited and not (changed or changes.unfinished):
                return edited
            edited |= changed
            only_saves &= len(edited) <= MAX_SAVED and all(map(self._was_saved, changed))
            if changed and only_saves and not self._is_outdated():
                try:
                    self._session.hurry(changed, set(changes.unfinished))
                except (AssetError, OSError):  # the full build will meet it too, and report it
                    only_saves = False
                self._announce()

    def _is_outdated(self) -> bool:
        return any(signature(name) != mark for name, mark in self._loaded_code.items())

    def _was_saved(self, name: str) -> bool:
        return name in self._survey.inputs and os.path.isfile(name)

    def _build(self, is_echo: bool = False) -> None:
        self._survey = survey = self._session.build(is_echo)
        self._echoes.note_build(survey.ran_own_tasks, is_echo)
        self._announce()
        if workspace := self._session.workspace:
            self._changes.listen(workspace.settings)
        source = f"{workspace.folders.source}/" if workspace else ()
        self._changes.compare_with(survey)
        for name, mark in survey.inputs.items():
            if not name.startswith(source) and _stays_loaded(name):
                self._loaded_code.setdefault(name, mark)
        gc.collect()  # the last plan's tasks, now and not during the next save

    def _announce(self) -> None:
        try:
            if self._session.workspace:
                self._feed.update(self._session.workspace)
        except OSError as error:
            self._console.problem(from_os_error(error))


def _stays_loaded(name: str) -> bool:
    """Whether a file is part of the pipeline or of a library. The project's modules are loaded afresh."""
    is_outside = name.startswith("../") and name.endswith(".py")
    return is_outside or is_installed(os.path.abspath(name))
