"""A project under one set of options: its settings, its records and its plan. Reading it changes nothing."""

import contextlib
import functools
import os
from collections.abc import Iterator, Mapping

from pipeline.console import Console
from pipeline.errors import AssetError
from pipeline.plan.jobs import Plan
from pipeline.plan.planner import make_plan
from pipeline.plan.sources import Sources
from pipeline.publish.ledger import Ledger
from pipeline.records.lock import locked
from pipeline.records.log import Log
from pipeline.scan.hashes import Hashes, Sighting
from pipeline.settings import Settings
from pipeline.settings.document import FILE
from pipeline.settings.folders import RECORDS

# Tells the commands that a task starts which locks they would wait for in vain.
HELD = "DOIT_ASSETS_LOCKS"


class Workspace:
    """Records are read on first use, so a caller that writes takes `lock()` before anything else."""

    def __init__(self, variables: Mapping[str, str], caller: str) -> None:
        self._hashes = Hashes()
        for name in (FILE, "dodo.py", "doit.cfg", "pyproject.toml"):
            self._hashes.watch(name)
        self.settings = Settings(variables, caller)
        self.folders = self.settings.folders

    @contextlib.contextmanager
    def lock(self, console: Console, only_reads: bool = False) -> Iterator[None]:
        """One that `only_reads` may run within the turn of the build whose task started it."""
        folders = self.folders
        inherited = os.environ.get(HELD, "")
        # Always in one order, so that two builds cannot each hold what the other waits for.
        paths = sorted(
            folders.absolute(f"{folders.records_of(each)}/lock")
            for each in (folders.built, folders.generated)
        )

        def on_wait(path: str) -> None:
            if path in inherited:
                remedy = 'Give the task "task_dep": ["assets"] instead.'
                raise AssetError("a task cannot start a build in its own build's folders", remedy=remedy)
            console.problem(AssetError("waiting for another build that uses the same output folder"), "note")

        with contextlib.ExitStack() as locks:
            for path in paths:
                if not (only_reads and path in inherited):
                    locks.enter_context(locked(path, functools.partial(on_wait, path)))
            os.environ[HELD] = os.pathsep.join([inherited, *paths])
            locks.callback(os.environ.update, {HELD: inherited})
            ignore = f"{RECORDS}/.gitignore"
            if not (os.path.exists(ignore) and os.path.getsize(ignore)):
                with contextlib.suppress(OSError), open(ignore, "wb") as file:
                    file.write(b"*\n")
            yield

    @functools.cached_property
    def _memo(self) -> Log[Sighting]:
        return Log(f"{self.folders.state}/hashes", Sighting, "hashes 1")

    @functools.cached_property
    def hashes(self) -> Hashes:
        self._hashes.known = self._memo.entries
        return self._hashes

    @functools.cached_property
    def ledger(self) -> Ledger:
        return Ledger(self.folders)

    @functools.cached_property
    def sources(self) -> Sources:
        return Sources(self.settings, self.hashes)

    def plan(self, blind: bool = False) -> Plan:
        history = functools.cache(self.ledger.by_job)
        return make_plan(self.settings, self.sources, self.hashes, lambda job: history().get(job, []), blind)

    def look_again(self) -> None:
        """Begin another build with the same settings, and with the records that are in memory."""
        self._hashes = self.hashes = Hashes(self._memo.entries)

    def record_files(self) -> list[str]:
        return [self._memo.path, *(log.path for log in self.ledger.logs.values())]

    def save(self, complete: bool) -> None:
        """Keep what was learnt. A `complete` build has looked at every file that still matters."""
        hashes = self.hashes
        gone = hashes.known.keys() - hashes.seen.keys() if complete else ()
        self._memo.offer({**hashes.learnt, **dict.fromkeys(gone)})
        self._memo.compact()
        self.ledger.close()
        if "sources" in self.__dict__:
            self.sources.save(complete)
