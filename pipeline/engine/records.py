"""What is kept between builds for one pair of output folders, and the lock that guards it."""

import contextlib
import functools
import os
from collections.abc import Iterator

from pipeline.console import Console
from pipeline.errors import AssetError
from pipeline.files.folders import Folders
from pipeline.files.log import Log
from pipeline.files.names import RECORDS
from pipeline.files.tree import Sighting
from pipeline.publish.ledger import Ledger, path_of
from pipeline.system.files import signature
from pipeline.system.lock import locked
from pipeline.trace import Trace

# Tells the commands that a task starts which locks they would wait for in vain.
HELD = "DOIT_ASSETS_LOCKS"


class Records:
    """They are read on first use, so a caller that writes takes `lock()` before anything else."""

    def __init__(self, folders: Folders) -> None:
        self._folders = folders
        self._state = folders.path(folders.state)
        self.files = [f"{self._state}/traces", *(path_of(folders, folder) for folder in folders.outputs)]

    @functools.cached_property
    def hashes(self) -> Log[Sighting]:
        return Log(f"{self._state}/hashes", Sighting, "hashes 2")

    @functools.cached_property
    def traces(self) -> Log[Trace]:
        """Of each job's last run."""
        return traces_in(self._state)

    @functools.cached_property
    def ledger(self) -> Ledger:
        return Ledger(self._folders)

    @functools.cached_property
    def delayed_targets(self) -> Log[list[str]]:
        """Of the user's tasks that doit creates only while it runs."""
        return Log(f"{self._state}/targets", list[str], "targets 1")

    def signatures(self) -> list[int]:
        """These change whenever a build does anything in our output folders."""
        return list(map(signature, self.files))

    def compact(self) -> None:
        self.hashes.compact()
        self.traces.compact()
        if "delayed_targets" in vars(self):
            self.delayed_targets.compact()
        self.ledger.close()


def traces_in(state: str) -> Log[Trace]:
    return Log(f"{state}/traces", Trace, "traces 1")


@contextlib.contextmanager
def lock(folders: Folders, console: Console, only_reads: bool = False) -> Iterator[None]:
    """One that `only_reads` may run within the turn of the build whose task started it."""
    inherited = os.environ.get(HELD, "")
    # Always in one order, so that two builds cannot each hold what the other waits for.
    paths = sorted(
        folders.absolute(f"{folders.records_of(each)}/lock") for each in (folders.built, folders.generated)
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
        ignore = folders.path(f"{RECORDS}/.gitignore")
        if not (os.path.exists(ignore) and os.path.getsize(ignore)):
            with contextlib.suppress(OSError), open(ignore, "wb") as file:
                file.write(b"*\n")
        yield
