"""The watcher's loop: a saved file is built at once, and other changes as soon as they stop."""

import contextlib
import gc
import os
import time

from pipeline.console import Console, error_listeners
from pipeline.errors import AssetError, from_os_error
from pipeline.modules import is_installed
from pipeline.settings import Settings
from pipeline.system.files import any_released
from pipeline.tasks.session import Session
from pipeline.watch.answers import Answers, Question
from pipeline.watch.changes import Changes
from pipeline.watch.feed import Feed
from pipeline.watch.saves import Saves
from pipeline.watch.task_writes import TaskWrites

# Seconds without a change before a build that needs a new plan, to gather a branch switch into one.
CALM = 0.025
# More files than this at once are no save but a checkout or an export.
MAX_SAVED = 50
# Objects. Builds put off collecting garbage, and each leaves a little.
MAX_UNCOLLECTED = 10_000


class Watcher:
    def __init__(self, arguments: list[str], settings: Settings, feed: Feed, console: Console) -> None:
        """`arguments` are for doit."""
        self._saves = Saves()
        self._session = Session(arguments, console, lambda name: self._changes.await_writer(name))
        self._changes: Changes = Changes(self._session, settings, self._saves, console)
        self._answers = Answers(settings, self._saves.wake)
        self._task_writes = TaskWrites(console)
        self._feed = feed
        self._console = console
        self._errors: list[AssetError] = []  # of the build that is running
        error_listeners.append(self._errors.append)

    def run(self) -> None:
        """Returns when code has changed that only a new process can load."""
        with contextlib.closing(self._session), contextlib.closing(self._answers):
            self._changes.follow()
            self._build()
            self._answers.listen()
            self._console.say("watching for changes; Ctrl-C stops", "quiet")
            while True:
                question = self._wait()
                self._changes.edited |= (
                    self._changes.all_so_far() if question else self._changes.unannounced()
                )
                if any(map(self._stays_loaded, self._changes.edited)):
                    return
                self._answer(question) if question else self._build()

    def _wait(self) -> Question | None:
        """Until it is time to build."""
        changes, last_change = self._changes, time.monotonic()
        while not (question := self._answers.next()):
            if changed := changes.wait(CALM if self._changes.edited or changes.are_lost else 1):
                self._changes.edited |= changed
                last_change = time.monotonic()
                if len(self._changes.edited) <= MAX_SAVED and all(map(self._was_saved, self._changes.edited)):
                    break
            elif changes.are_pending or time.monotonic() < last_change + CALM:
                continue
            elif self._changes.edited or changes.are_lost or any_released():
                break
        return question

    def _take_edited(self) -> set[str] | None:
        edited, self._changes.edited = self._changes.edited, set()
        if self._changes.are_lost:
            self._changes.are_lost = False
            self._changes.follow()  # first, so that nothing slips between the watches and the scan
            return None
        return edited

    def _build(self) -> None:
        is_from_tasks = self._task_writes.account_for(self._changes.edited)
        self._session.build(self._take_edited(), trust_files=is_from_tasks)
        self._task_writes.note_build(
            bool(self._session.joined and self._session.joined.ran_own_tasks), is_from_tasks
        )
        self._after_build()

    def _answer(self, question: Question) -> None:
        session = self._session
        if not (session.may_answer() and question.has_environment(session.variables_read())):
            question.decline()
            return
        edited = self._take_edited()
        code = session.again(edited, question.console)
        if code is None:
            session.build(edited)
            code = session.again(set(), question.console) if session.may_answer() else None
        # A rule that ran may have read a variable for the first time.
        if code is not None and question.has_environment(session.variables_read()):
            question.finish(code)
        else:
            question.decline()
        self._after_build()

    def _after_build(self) -> None:
        engine = self._session.engine
        try:
            if engine:
                self._feed.update(engine)
        except OSError as error:
            self._console.problem(from_os_error(error))
        self._feed.errors = list(dict.fromkeys(map(str, self._errors)))
        self._errors.clear()
        if self._changes.follow():
            for name, mark in engine.tree.seen.items() if engine else ():
                if self._stays_loaded(name):  # and so it must be followed for longer than the engine does
                    self._session.loaded.seen.setdefault(name, mark)
            gc.collect()  # the last plan, now and not during the next save
        elif gc.get_count()[0] > MAX_UNCOLLECTED:
            gc.collect()

    def _was_saved(self, name: str) -> bool:
        engine = self._session.engine
        return bool(engine and engine.tree.seen.get(name) and os.path.isfile(engine.tree.path(name)))

    def _stays_loaded(self, name: str) -> bool:
        """Whether a file is part of the pipeline or of a library. The project's modules are loaded afresh."""
        if name.startswith(f"{self._changes.source}/"):
            return False
        is_outside = name.startswith("../") or os.path.isabs(name)
        is_code = name.endswith((".so", ".pyd")) or (is_outside and name.endswith(".py"))
        return is_code or is_installed(self._session.loaded.path(name))
