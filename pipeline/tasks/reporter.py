"""doit's reporter: a line for what was built, errors as they happen, and one line at the end."""

from collections import Counter

from doit.exceptions import BaseFail, UnmetDependency
from doit.task import Task

from pipeline.console import Console
from pipeline.engine.build import MAX_LISTED, Build
from pipeline.plan.jobs import MIRROR
from pipeline.summary import summary_line
from pipeline.tasks.kinds import Action, AssetTask, JobTask


class Reporter:
    def __init__(self, console: Console, build: Build) -> None:
        self.used = False  # `doit -r` replaces us
        self.has_news = False
        self._console = console
        self._build = build
        self._folders = build.engine.folders
        self._given: set[str] = set()
        self._jobs = 0
        # By task, because a job is met once in each round of a build.
        self._counts: dict[str, dict[str, int]] = {}
        self._removed = 0

    def initialize(self, tasks: dict[str, Task], selected: list[str]) -> None:
        self.used = True
        jobs = [task.job for task in tasks.values() if isinstance(task, JobTask)]
        self._jobs = len(jobs)
        self._given.update(job.name for job in jobs)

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
            self._show(task)

    def add_failure(self, task: Task, failure: BaseFail) -> None:
        if isinstance(failure, UnmetDependency):
            if isinstance(task, JobTask) or not isinstance(task, AssetTask):
                self._counts[task.name] = {"skipped": 1}
        elif isinstance(task, AssetTask) and task.executed:
            self._show(task)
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

    def summarise(self, succeeded: bool, seconds: float) -> None:
        counts = Counter({"removed": self._removed})
        if plan := self._build.plan:  # under the watcher, jobs that are known to be fresh get no task
            counts["up to date"] = plan.count - sum(
                plan.by_name[job].count for job in self._given if job in plan.by_name
            )
        for each in self._counts.values():
            counts.update(each)
        line = summary_line(counts, seconds)
        self._console.say(line, "good" if succeeded else "error")

    def _show(self, task: AssetTask) -> None:
        done, console = task.action.done, self._console
        self.has_news |= bool(done.verb or done.copied or done.removed)
        if done.printed:
            console.say(done.printed)
        self._removed += len(done.removed)
        self._list("removed", done.removed, "")
        if done.failed_before and task.name in self._counts:
            return
        if isinstance(task, JobTask) and task.job.generator == MIRROR:
            self._list("built mirror", done.copied, f" of {task.job.name.partition(':')[2]}/")
            built, failed = len(done.copied), len(done.errors)
            rest = task.job.count - built - failed - len(done.removed)
            self._counts.setdefault(task.name, {"built": built, "failed": failed, "up to date": rest})
        elif done.errors:
            self._counts[task.name] = {"failed": 1}
        elif isinstance(task, JobTask) and done.verb:
            first = (task.job.outputs or task.job.patterns)[0]
            console.say(f"{done.verb} {task.job.name.partition(':')[0]} {self._folders.key(first)}")
            self._counts[task.name] = {done.verb: 1}
        for severity, problems in (("note", done.notes), ("warning", done.warnings), ("error", done.errors)):
            for problem in problems:
                console.problem(problem, severity)

    def _list(self, verb: str, names: list[str], whereabouts: str) -> None:
        if len(names) > MAX_LISTED:
            self._console.say(f"{verb} {len(names)} files{whereabouts}")
        elif names:
            self._console.say("\n".join(f"{verb} {self._folders.key(name)}" for name in names))


def _is_repeated(task: Task) -> bool:
    """A user's task that ran in an earlier round has no actions left, or one of ours that fails again."""
    return all(isinstance(action, Action) for action in task.actions)
