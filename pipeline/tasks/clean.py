"""`doit clean`: it goes by the ledger, so it works while a generator is broken."""

import contextlib
import functools
import os
from collections.abc import Iterator

from doit.task import Task

from pipeline.console import Console
from pipeline.engine.engine import Engine
from pipeline.errors import AssetError, from_os_error
from pipeline.modules import is_built_in
from pipeline.plan.jobs import GROUP, task_name
from pipeline.publish.publisher import Publisher
from pipeline.summary import summary_line
from pipeline.tasks.asset_tasks import ORPHANS, Chore


class Cleaning:
    def __init__(self, engine: Engine, publisher: Publisher, console: Console) -> None:
        self.failed = 0
        self._removed = 0
        self._engine = engine
        self._publisher = publisher
        self._console = console
        self._own_jobs: set[str] = set()
        self._cleaned: set[str] = set()

    def tasks(self) -> Iterator[Task]:
        outputs = dict(self._engine.records.ledger.by_job())
        self._own_jobs = set(outputs)  # without a plan there is no telling
        with contextlib.suppress(AssetError, OSError):
            jobs = self._engine.plan().jobs
            # The user's own tasks may name jobs that have no outputs yet.
            outputs = {job.name: [] for job in jobs} | outputs
            self._own_jobs = {job.name for job in jobs if not is_built_in(job.generator)}
        yield Chore(GROUP, after=[ORPHANS, *map(task_name, outputs)])
        yield Chore(ORPHANS)
        for job, names in outputs.items():
            yield Chore(task_name(job), clean=functools.partial(self._remove, job, names))

    def finish(self, seconds: float) -> None:
        folders = self._engine.folders
        # People clean when they doubt an output, and their own rules may read what we cannot see.
        self._engine.forget(self._cleaned & self._own_jobs)
        for folder in folders.outputs:  # and inside the project, the folders that held only them
            with contextlib.suppress(OSError):
                is_outside = folder.startswith("../") or os.path.isabs(folder)
                (os.rmdir if is_outside else os.removedirs)(folders.path(folder))
        counts = {"removed": self._removed, "failed": self.failed}
        self._console.say(summary_line(counts, seconds, "nothing removed"))

    def _remove(self, job: str, names: list[str], dry_run: bool) -> None:
        if dry_run:
            for name in sorted(name for name in names if os.path.lexists(self._engine.folders.path(name))):
                self._console.say(f"would remove {self._console.path(name)}")
            return
        self._cleaned.add(job)
        try:
            self._removed += len(self._publisher.remove(names))
        except OSError as error:
            self.failed += 1
            self._console.problem(from_os_error(error))
