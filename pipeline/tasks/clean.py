"""`doit clean`: it goes by the ledger, so it works while a generator is broken."""

import contextlib
import functools
import os
from collections.abc import Iterator

from doit.task import Task

from pipeline.console import Console
from pipeline.errors import AssetError, from_os_error
from pipeline.tasks.build import ORPHANS, Build
from pipeline.tasks.kinds import GROUP, Chore, task_name


class Cleaning:
    def __init__(self, build: Build, console: Console) -> None:
        self.removed = 0
        self.failed = 0
        self._build = build
        self._console = console

    def tasks(self) -> Iterator[Task]:
        workspace = self._build.workspace
        outputs = {task_name(job): names for job, names in workspace.ledger.by_job().items()}
        # The user's own tasks may name jobs that have no outputs yet.
        with contextlib.suppress(AssetError, OSError):
            outputs = {task_name(job.name): [] for job in workspace.plan().jobs} | outputs
        outputs[ORPHANS] = []
        yield Chore(GROUP, after=outputs)
        for name, names in outputs.items():
            yield Chore(name, clean=functools.partial(self._remove, names))

    def _remove(self, names: list[str], dry_run: bool) -> None:
        if dry_run:
            for name in sorted(filter(os.path.lexists, names)):
                self._console.say(f"would remove {self._console.path(name)}")
            return
        try:
            self.removed += len(self._build.work.publisher.remove(names))
        except OSError as error:
            self.failed += 1
            self._console.problem(from_os_error(error))

    def remove_empty_folders(self) -> None:
        """The output folders themselves and, inside the project, the folders that held only them."""
        for folder in self._build.workspace.folders.outputs:
            with contextlib.suppress(OSError):
                (os.rmdir if folder.startswith("../") or os.path.isabs(folder) else os.removedirs)(folder)
