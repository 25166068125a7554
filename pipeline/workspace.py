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


class Workspace:
    """Records are read on first use, so a caller that writes takes `lock()` before anything else."""

    def __init__(self, variables: Mapping[str, str], caller: str) -> None:
        self._hashes = Hashes()
        for name in (FILE, "dodo.py", "doit.cfg", "pyproject.toml"):
            self._hashes.watch(name)
        self.settings = Settings(variables, caller)
        self.folders = self.settings.folders

    @contextlib.contextmanager
    def lock(self, console: Console) -> Iterator[None]:
        waiting = AssetError("waiting for another build that uses the same output folder")
        folders = self.folders
        with contextlib.ExitStack() as locks:
            # Always in one order, so that two builds cannot each hold what the other waits for.
            for records in sorted(map(folders.records_of, (folders.built, folders.generated))):
                locks.enter_context(locked(f"{records}/lock", lambda: console.problem(waiting, "note")))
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

    def plan(self) -> Plan:
        history = functools.cache(self.ledger.by_job)
        return make_plan(self.settings, self.sources, self.hashes, lambda job: history().get(job, []))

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
