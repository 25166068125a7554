"""doit's reporter: a line for what was built, errors as they happen, and one line at the end."""

import time
from collections import Counter

from doit.exceptions import BaseFail, UnmetDependency
from doit.task import Task

from pipeline.console import Console
from pipeline.plan.jobs import MIRROR
from pipeline.settings.folders import Folders
from pipeline.summary import summary_line
from pipeline.tasks.kinds import AssetTask, JobTask

# Past this many files, one line gives their number.
MAX_LISTED = 20


class Reporter:
    def __init__(self, console: Console, folders: Folders) -> None:
        self.used = False  # `doit -r` replaces us
        self._console = console
        self._folders = folders
        self._started = time.perf_counter()
        self._jobs = 0
        # By task, because a job is met once in each round of a build.
        self._counts: dict[str, dict[str, int]] = {}
        self._removed = 0

    def initialize(self, tasks: dict[str, Task], selected: list[str]) -> None:
        self.used = True
        self._jobs = sum(isinstance(task, JobTask) or task.name in self._counts for task in tasks.values())

    def execute_task(self, task: Task) -> None:
        if isinstance(task, JobTask):
            self._console.progress(min(len(self._counts), self._jobs), self._jobs, task.job.name)
        elif not isinstance(task, AssetTask) and task.actions and not task.name.startswith("_"):
            self._console.end_progress()
            self._console.say(f".  {task.title()}")

    def skip_uptodate(self, task: Task) -> None:
        if isinstance(task, JobTask):
            self._counts.setdefault(task.name, {"up to date": task.job.count})

    def skip_ignore(self, task: Task) -> None:
        self._console.say(f"ignored {task.title()}", "quiet")

    def add_success(self, task: Task) -> None:
        if isinstance(task, AssetTask):
            self._show(task)

    def add_failure(self, task: Task, failure: BaseFail) -> None:
        if isinstance(failure, UnmetDependency):
            if isinstance(task, JobTask) or not isinstance(task, AssetTask):
                self._counts[task.name] = {"skipped": 1}
        elif isinstance(task, AssetTask) and task.executed:
            self._show(task)
        else:
            self._counts[task.name] = {"failed": 1}
            hidden = [action.err for action in task.actions if action.err and task.verbosity == 0]
            self._console.task_failed(task.name, "".join([failure.get_msg(), *hidden]).rstrip())

    def runtime_error(self, message: str) -> None:
        self._console.task_failed("doit", message)

    def cleanup_error(self, failure: BaseFail) -> None:
        self.runtime_error(failure.get_msg())

    def get_status(self, task: Task) -> None: ...

    def teardown_task(self, task: Task) -> None: ...

    def complete_run(self) -> None:
        self._console.end_progress()

    def summarise(self, succeeded: bool) -> None:
        counts = Counter({"removed": self._removed})
        for each in self._counts.values():
            counts.update(each)
        line = summary_line(counts, time.perf_counter() - self._started)
        self._console.say(line, "good" if succeeded else "error")

    def _show(self, task: AssetTask) -> None:
        report, console = task.report, self._console
        if report.printed:
            console.say(report.printed)
        self._removed += len(report.removed)
        self._list("removed", report.removed, "")
        if isinstance(task, JobTask) and task.job.generator == MIRROR:
            self._list("built mirror", report.copied, f" of {task.job.name.partition(':')[2]}/")
            built, failed = len(report.copied), len(report.errors)
            counts = {"built": built, "failed": failed, "up to date": len(report.inputs) - built}
            self._counts[task.name] = counts
        elif report.errors:
            self._counts[task.name] = {"failed": 1}
        elif isinstance(task, JobTask):
            verb = "restored" if report.receipt.restored else "built"
            console.say(f"{verb} {task.job.name.partition(':')[0]} {self._folders.key(_first_output(task))}")
            self._counts[task.name] = {verb: 1}
        for warning in report.warnings:
            console.problem(warning, "warning")
        for error in report.errors:
            console.problem(error)

    def _list(self, verb: str, names: list[str], whereabouts: str) -> None:
        if len(names) > MAX_LISTED:
            self._console.say(f"{verb} {len(names)} files{whereabouts}")
        elif names:
            self._console.say("\n".join(f"{verb} {self._folders.key(name)}" for name in names))


def _first_output(task: JobTask) -> str:
    return (task.job.outputs or task.job.patterns)[0]
