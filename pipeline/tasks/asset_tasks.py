"""Our two kinds of doit task: a job of the plan, and a chore that is never recorded."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from doit.action import BaseAction
from doit.exceptions import TaskFailed

from pipeline.engine.build import Build
from pipeline.engine.result import Result
from pipeline.errors import AssetError, explained
from pipeline.plan.jobs import GROUP, Job, task_name
from pipeline.tasks.reaches import NO_PARAMETERS, QuickTask

ORPHANS = task_name("orphans")
DESCRIPTION = "Turn the source assets into what the game ships."


def tasks_of(build: Build, jobs: list[Job]) -> Iterator["AssetTask"]:
    """`jobs` are all of the plan's, or at least those that may be stale."""
    if (plan := build.plan) is None:
        yield Chore(GROUP, lambda: Result(failed_before=True), doc=DESCRIPTION)
        return
    yield Chore(GROUP, build.finish, [ORPHANS, *(task_name(job.name) for job in jobs)], doc=DESCRIPTION)
    # doit starts the tasks that had to wait in no order, so this one runs only if it has work.
    purpose = "Remove the outputs that are no longer planned."
    yield Chore(ORPHANS, build.remove_orphans, uptodate=[build.has_nothing_to_clear], doc=purpose)
    names = {job.name for job in jobs}
    for job in jobs:
        needs = (task_name(need) for need in plan.needs.get(job.name, ()) if need in names)
        yield JobTask(job, build, [ORPHANS, *needs], plan.outputs_of(job))


class Action(BaseAction):
    """doit's PythonAction swaps sys.stdout, which threads share."""

    out = err = result = None
    values: dict[str, Any] = {}

    def __init__(self, perform: Callable[[], Result]) -> None:
        self.done = Result()
        self._perform = perform

    def execute(self, out: object = None, err: object = None) -> TaskFailed | None:
        try:
            self.done = self._perform()
        except (AssetError, OSError) as error:
            self.done = Result(errors=[explained(error)])
        return TaskFailed("\n".join(map(str, self.done.errors))) if self.done.failed else None


class AssetTask(QuickTask):
    def __init__(self, name: str, perform: Callable[[], Result], **details: Any) -> None:
        self.action = Action(perform)
        super().__init__(name, [self.action], subtask_of=None if name == GROUP else GROUP, **details)


class Chore(AssetTask):
    def __init__(
        self,
        name: str,
        perform: Callable[[], Result] = Result,
        after: Iterable[str] = (),
        clean: Callable[[bool], None] = lambda dry_run: None,
        **details: Any,
    ) -> None:
        super().__init__(name, perform, has_subtask=name == GROUP, **details)
        self.link(after, (), [])
        self._clean = clean

    def clean(self, outstream: object, dryrun: bool) -> None:
        self._clean(dryrun)


class JobTask(AssetTask):
    def __init__(self, job: Job, build: Build, after: Iterable[str], targets: list[str]) -> None:
        self.job = job
        check = IsFresh(job, build)
        super().__init__(task_name(job.name), lambda: build.run(job, check.reason), uptodate=[check])
        self.link(after, job.inputs + job.reads, targets)


class IsFresh:
    """An `uptodate` check that asks the engine. Its text in `doit info` is the reason that it failed."""

    __signature__ = NO_PARAMETERS

    def __init__(self, job: Job, build: Build) -> None:
        self.reason = ""
        self._job = job
        self._build = build

    def __call__(self) -> bool:
        self.reason = self._build.why_stale(self._job)
        return not self.reason

    def __repr__(self) -> str:
        return self.reason
