"""doit's reporter, which prints through the engine's tally."""

from doit.exceptions import BaseFail, UnmetDependency
from doit.task import Task

from pipeline.console import Console
from pipeline.engine.build import Build
from pipeline.engine.tally import Tally
from pipeline.plan.jobs import task_name
from pipeline.tasks.asset_tasks import Action, AssetTask, JobTask


class Reporter:
    def __init__(self, console: Console, build: Build) -> None:
        self.used = False  # `doit -r` replaces us
        self.tally = Tally(console, build)
        self._console = console
        self._counts = self.tally.counts
        self._jobs = 0

    def initialize(self, tasks: dict[str, Task], selected: list[str]) -> None:
        self.used = True
        jobs = [task.job for task in tasks.values() if isinstance(task, JobTask)]
        self._jobs = len(jobs)
        self.tally.considered = {job.name for job in jobs} | {
            name.removeprefix(task_name("")) for name in self._counts
        }

    def execute_task(self, task: Task) -> None:
        if isinstance(task, JobTask):
            self._console.progress(min(len(self._counts), self._jobs), self._jobs, task.job.name)
        elif not (isinstance(task, AssetTask) or _is_repeated(task) or task.name.startswith("_")):
            self._console.end_progress()
            self._console.say(f".  {task.title()}")

    def skip_uptodate(self, task: Task) -> None:
        if isinstance(task, JobTask):
            self._counts.setdefault(task.name, {"up to date": task.job.count})

    def skip_ignore(self, task: Task) -> None:
        self._console.say(f"ignored {task.title()}", "quiet")

    def add_success(self, task: Task) -> None:
        if isinstance(task, AssetTask):
            self.tally.show(task.name, task.action.done, task.job if isinstance(task, JobTask) else None)

    def add_failure(self, task: Task, failure: BaseFail) -> None:
        if isinstance(failure, UnmetDependency):
            if isinstance(task, JobTask) or not isinstance(task, AssetTask):
                self._counts[task.name] = {"skipped": 1}
        elif isinstance(task, AssetTask) and task.executed:
            self.tally.show(task.name, task.action.done, task.job if isinstance(task, JobTask) else None)
        elif not (task.executed and _is_repeated(task)):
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


def _is_repeated(task: Task) -> bool:
    """A user's task that ran in an earlier round has no actions left, or one of ours that fails again."""
    return all(isinstance(action, Action) for action in task.actions)
