"""Which of the files that a session has looked at have changed since.

The system's events say where to look in the source and output folders. All else is polled in turn: what lies
elsewhere or behind a link, and all of a disk whose events may be incomplete.
"""

import itertools
import os
import time
from collections.abc import Iterable

from pipeline.console import Console
from pipeline.engine.engine import Engine
from pipeline.errors import AssetError
from pipeline.files.names import folder_of
from pipeline.files.tree import Tree
from pipeline.modules import is_installed
from pipeline.plan.sources import could_be_source
from pipeline.settings import Settings
from pipeline.system.events import Events, open_events
from pipeline.system.files import MISSING, signature
from pipeline.tasks.session import Session
from pipeline.watch.saves import Saves

POLL_SECONDS = 0.1
POLL_FILES = 100  # at a time, from each list


class Changes:
    def __init__(self, session: Session, settings: Settings, saves: Saves, console: Console) -> None:
        self.edited: set[str] = set()  # found, and not yet built
        self.are_lost = False  # any file may have changed
        self._session = session
        self._settings = settings
        self._saves = saves
        self._console = console
        self._events: Events | None = None
        self._warned = False
        self._roots: dict[str, str] = {}  # the names of the watched folders, by their real paths
        self._outputs: set[str] = set()  # with events that have not been looked into
        self._polled: list[list[str]] = []
        self._with_events: list[str] = []
        self._polled_for: object = None
        self._polls = itertools.count()
        self._next_poll = 0.0

    def follow(self) -> bool:
        """Call this before the first build and after each. Returns whether other files matter now."""
        engine = self._session.engine
        self._settings = engine.settings if engine else self._settings
        folders = self._settings.folders
        self._roots = {
            os.path.realpath(folders.path(name)): name for name in (*folders.outputs, folders.source)
        }
        self.source, self._real_source = folders.source, os.path.realpath(folders.path(folders.source))
        covered = tuple(f"{name}/" for root, name in self._roots.items() if self._watch(root, name))
        sizes = [(len(tree.seen), len(tree.hard_linked)) for tree in self._trees()]
        state = (covered, self._session.loaded, engine and engine.plans_made, sizes)
        if is_new := state != self._polled_for:
            self._polled_for = state
            self._choose_polled(covered, engine)
        return is_new

    def wait(self, seconds: float) -> set[str]:
        """The files that have changed and are finished, if any are within `seconds`."""
        if time.monotonic() >= self._next_poll:
            self._poll()
            self._next_poll = time.monotonic() + POLL_SECONDS
        paths = self._saves.finished(min(seconds, self._next_poll - time.monotonic()))
        self.edited |= (changed := self._changed(map(self._name_of, paths)))
        return changed

    def all_so_far(self) -> set[str]:
        """All that has changed before this call, finished or not."""
        if self._events:
            self._events.drain()
        self.follow()
        unfinished = map(self._name_of, list(self._saves.unfinished))
        return self._changed(itertools.chain(unfinished, *self._polled)) | self.unannounced()

    def unannounced(self) -> set[str]:
        """Changes that start no build, but that the next must know of: to outputs, or during a build."""
        names = set(self._outputs)
        self._outputs -= names
        engine = self._session.engine
        unsure = (
            [name for name in engine.tree.unsure if not engine.tree.is_or_was_folder(name)] if engine else []
        )
        return self._changed([*names, *unsure])

    @property
    def are_pending(self) -> bool:
        return bool(self._saves.unfinished)

    def await_writer(self, name: str) -> None:
        """Wait while a source is being saved. A build calls this, from any thread."""
        if self._saves.unfinished and name.startswith(f"{self.source}/"):
            self._saves.await_writer(self._real_source + name[len(self.source) :].replace("/", os.sep))

    def _hear(self, kind: str, path: str) -> None:
        """Called on the thread that reads events."""
        if kind == "lost":
            self.are_lost = True
            self._saves.wake()
        elif self._settings.folders.output_folder(f"{(name := self._name_of(path))}/"):
            self._outputs.add(name)
        elif self._is_known(name) or could_be_source(self._settings, name, kind == "folder"):
            self._saves.hear(kind, path)

    def _watch(self, root: str, name: str) -> bool:
        """Whether events tell of all that happens there."""
        try:
            events = self._events = self._events or open_events(self._hear)
            if os.path.isdir(root) and not events.misses_nothing(root) and not self._warned:
                events.watch(root)
                if events.misses_nothing(root):  # from now on
                    for tree in self._trees():
                        self._suspect(tree, [each for each in tree.seen if f"{each}/".startswith(f"{name}/")])
            return events.misses_nothing(root)
        except OSError as error:
            if not self._warned:
                self._warned = True
                message = f"changes here will be noticed late, by polling: {error.strerror}"
                remedy = "On Linux, raise fs.inotify.max_user_watches and max_user_instances."
                self._console.problem(AssetError(message, name, remedy=remedy), "warning")
            return False

    def _choose_polled(self, covered: tuple[str, ...], engine: Engine | None) -> None:
        """Few files have only polling to rely on, and they should not queue behind the many."""
        linked = tuple(engine.links) if engine else ()
        watched = tuple(f"{name}/" for name in self._roots.values())
        self._polled = [[], []]
        often, rarely = self._polled
        self._with_events = []
        for tree in self._trees():
            for name in list(tree.seen):
                if name.startswith(linked) or name in tree.hard_linked:
                    often.append(name)
                elif not f"{name}/".startswith(covered):
                    (rarely if name.startswith(watched) or is_installed(tree.path(name)) else often).append(
                        name
                    )
                elif tree.is_hashed(name):  # and so no folder, which each save by a rename changes
                    self._with_events.append(name)

    def _poll(self) -> None:
        turn = next(self._polls)
        # A write through a hard link that is new sends no event.
        for names in (*self._polled, self._with_events):
            turns = len(names) // POLL_FILES + 1
            for tree in self._trees():
                self._suspect(tree, names[turn % turns :: turns])

    def _suspect(self, tree: Tree, names: list[str]) -> None:
        for name in names:
            path = tree.path(name)
            is_news = name in tree.seen and name not in self.edited and path not in self._saves.unfinished
            if is_news and signature(path) != tree.seen[name]:
                self._hear("polled", path)

    def _changed(self, names: Iterable[str]) -> set[str]:
        trees, engine = self._trees(), self._session.engine

        def has_changed(name: str) -> bool:
            if engine and engine.is_misplanned(name):
                return True
            if knowing := [tree for tree in trees if name in tree.seen]:
                return any(tree.has_changed(name) for tree in knowing)
            return signature(trees[0].path(name)) != MISSING

        return set(filter(has_changed, names))

    def _trees(self) -> list[Tree]:
        engine = self._session.engine
        return [self._session.loaded, *([engine.tree] if engine else [])]

    def _name_of(self, path: str) -> str:
        for root, name in self._roots.items():
            if f"{path}{os.sep}".startswith(f"{root}{os.sep}"):
                return name + path[len(root) :].replace(os.sep, "/")
        return path.removeprefix(os.path.join(self._settings.folders.root, ""))

    def _is_known(self, name: str) -> bool:
        """Whether it has been looked at, or code has listed its folder."""
        engine, folder = self._session.engine, folder_of(name)
        is_listed = folder in self._session.loaded.seen or (engine and engine.is_listed(folder))
        return bool(is_listed) or any(name in tree.seen for tree in self._trees())
