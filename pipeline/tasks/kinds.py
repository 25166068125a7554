"""Our two kinds of doit task: a job of the plan, and a chore that is never recorded."""

import inspect
import os
from collections.abc import Callable, Iterable
from typing import Any

import msgspec
from doit.action import BaseAction
from doit.exceptions import TaskFailed
from doit.task import Task

from pipeline.errors import AssetError, explained
from pipeline.plan.jobs import Job, Plan
from pipeline.tasks.work import Result, Work

GROUP = "assets"


def task_name(job: str) -> str:
    return f"{GROUP}:{job}"


class Action(BaseAction):
    """doit's PythonAction swaps sys.stdout, which threads share."""

    out = err = result = None

    def __init__(self, task: "AssetTask") -> None:
        self.task = task
        self.values: dict[str, Any] = {}
        self._root = os.getcwd()

    def execute(self, out: object = None, err: object = None) -> TaskFailed | None:
        report = self.task.perform() if os.getcwd() == self._root else None
        if report is None or os.getcwd() != self._root:
            remedy = "Tasks share it. Pass cwd= to subprocess or to doit's CmdAction instead of os.chdir()."
            report = Result(errors=[AssetError("a task has changed the working directory", remedy=remedy)])
        self.task.report = report
        self.values = msgspec.to_builtins(report.receipt)
        failed = report.errors or report.failed_before
        return TaskFailed("\n".join(map(str, report.errors))) if failed else None


class Names(list[str]):
    """doit searches `task_dep` once for each `file_dep`, which takes quadratic time on a plain list."""

    def __init__(self, names: Iterable[str]) -> None:
        super().__init__(names)
        self._first = set(self)

    def __contains__(self, name: object) -> bool:
        return name in self._first or super().__contains__(name)


class AssetTask(Task):
    def __init__(self, name: str, after: Iterable[str], **details: Any) -> None:
        super().__init__(name, [Action(self)], subtask_of=None if name == GROUP else GROUP, **details)
        self.task_dep = Names(after)
        self.report = Result()

    def perform(self) -> Result:
        raise NotImplementedError

    def pickle_safe_dict(self) -> dict[str, Any]:
        """doit copies a task's state from thread to thread as it would between processes, needlessly."""
        return {"name": self.name}


class Chore(AssetTask):
    def __init__(
        self,
        name: str,
        chore: Callable[[], Result | None] = lambda: None,
        after: Iterable[str] = (),
        clean: Callable[[bool], None] = lambda dry_run: None,
        **details: Any,
    ) -> None:
        super().__init__(name, after, has_subtask=name == GROUP, **details)
        self._chore = chore
        self._clean = clean

    def perform(self) -> Result:
        try:
            return self._chore() or Result()
        except (AssetError, OSError) as error:
            return Result(errors=[explained(error)])

    def clean(self, outstream: object, dryrun: bool) -> None:
        self._clean(dryrun)


class JobTask(AssetTask):
    def __init__(self, job: Job, plan: Plan, work: Work, after: Iterable[str]) -> None:
        self.job = job
        self._plan = plan
        self._work = work
        self.reason = ""
        self._values: dict[str, Any] = {}
        super().__init__(task_name(job.name), after, uptodate=[Fresh(self)])
        # Set here, because doit's constructor checks the type of each path.
        self.file_dep = {*job.inputs, *job.reads}
        self.targets = plan.outputs_of(job)

    def is_fresh(self, values: dict[str, Any]) -> bool:
        self._values = values
        try:
            self.reason = self._work.freshness.staleness(self.job, self._plan, values)
            if not self.reason:
                self._work.claim(self.job, self._plan, self._plan.forecasts.get(self.job.name, []))
        except (AssetError, OSError) as error:  # running it will report this properly
            self.reason = str(error)
        return not self.reason

    def perform(self) -> Result:
        changed = sorted(self.dep_changed or ())
        others = f" and {len(changed) - 1} more" if len(changed) > 1 else ""
        reason = self.reason or (f"{changed[0]}{others} changed" if changed else "it was forced to")
        return self._work.do(self.job, self._plan, reason, self._values)


class Fresh:
    """An `uptodate` check whose text in `doit info` is the reason that it failed."""

    # doit asks for this once a task, and working it out costs more than the check.
    __signature__ = inspect.signature(lambda task, values: None)

    def __init__(self, task: JobTask) -> None:
        self._task = task

    def __call__(self, task: Task, values: dict[str, Any]) -> bool:
        return self._task.is_fresh(values)

    def __repr__(self) -> str:
        return self._task.reason
