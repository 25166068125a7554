"""Running just the tasks that some edited files feed, on the plan and the records of the last build.

The plan may be out of date, so this only brings outputs early: a full build must follow. It does no harm,
because each run is recorded with its job's fingerprint, which the full build checks as it always does.
"""

from collections import defaultdict
from collections.abc import Callable, Collection

import msgspec
from doit.control import TaskControl
from doit.exceptions import BaseFail
from doit.runner import MThreadRunner, Runner
from doit.task import Task

from pipeline.console import Console
from pipeline.graphs import reachable
from pipeline.plan.jobs import MIRROR, Job, Plan
from pipeline.records.log import Log
from pipeline.records.stamp import signature
from pipeline.system.cores import cores
from pipeline.tasks.build import Build
from pipeline.tasks.database import Row
from pipeline.tasks.kinds import JobTask, task_name
from pipeline.tasks.reporter import Reporter
from pipeline.tasks.work import Work
from pipeline.workspace import Workspace

# In a mirrored folder with more files than this, only the edited ones are looked at.
LARGE_FOLDER = 200


class SuccessReporter(Reporter):
    """A failure may be due to the old plan. If it is real, the full build reports it."""

    failed = False

    def add_failure(self, task: Task, failure: BaseFail) -> None:
        self.failed = True


class Shortcut:
    def __init__(self, last: Build, plan: Plan, reached: set[str], records: list[int]) -> None:
        """`reached` names the tasks that the last build ran or checked; `records` are as it left them."""
        self._workspace = last.workspace
        self._rows = last.database.log
        self._plan = plan
        self._jobs = {job.name: job for job in plan.jobs if task_name(job.name) in reached}
        self._readers: defaultdict[str, list[str]] = defaultdict(list)
        self._followers: defaultdict[str, list[str]] = defaultdict(list)
        for job in self._jobs.values():
            found = last.database.get_values(task_name(job.name)).get("reads", ())
            for name in (*job.inputs, *job.reads, *found):
                self._readers[name].append(job.name)
            for need in plan.needs.get(job.name, ()):
                self._followers[need].append(job.name)
        self._records = records

    def take(
        self, edited: set[str], unfinished: Collection[str], equip: Callable[[Work], None], console: Console
    ) -> bool:
        """Leaves out the jobs that need an `unfinished` file. Returns whether the records were still ours."""
        jobs = [
            self._narrowed(self._jobs[name], edited)
            for name in self._fed_by(edited) - self._fed_by(unfinished)
        ]
        with self._workspace.lock(console):
            if record_signatures(self._workspace, self._rows) != self._records:
                return False
            if jobs:
                self._run(sorted(jobs, key=lambda job: job.name), equip, console)
                self._records = record_signatures(self._workspace, self._rows)
        return True

    def _run(self, jobs: list[Job], equip: Callable[[Work], None], console: Console) -> None:
        self._workspace.look_again()
        build = Build(self._workspace, console, self._rows)
        equip(build.work)
        names = {job.name for job in jobs}
        tasks = []
        for job in jobs:
            after = [task_name(need) for need in self._plan.needs.get(job.name, ()) if need in names]
            tasks.append(JobTask(job, self._plan, build.work, after))
        control = TaskControl(tasks)
        control.process(None)
        reporter = SuccessReporter(console, self._workspace.folders)
        if len(jobs) > 1:
            runner = MThreadRunner(build.database, reporter, continue_=True, num_process=cores())
        else:
            runner = Runner(build.database, reporter)
        try:
            runner.run_all(control.task_dispatcher())
        finally:
            build.close(stamp=False)
        if any(task.executed for task in tasks) and not reporter.failed:
            reporter.summarise(True)

    def _fed_by(self, files: Collection[str]) -> set[str]:
        readers = (job for name in files for job in self._readers.get(name, ()))
        return reachable(readers, lambda job: self._followers.get(job, ()))

    @staticmethod
    def _narrowed(job: Job, edited: set[str]) -> Job:
        if job.generator != MIRROR or len(job.inputs) <= LARGE_FOLDER:
            return job
        pairs = {
            source: output for source, output in zip(job.inputs, job.outputs, strict=True) if source in edited
        }
        return msgspec.structs.replace(job, inputs=list(pairs), outputs=list(pairs.values()))


def record_signatures(workspace: Workspace, rows: Log[Row]) -> list[int]:
    """These change whenever a build does anything in our output folders. Take them under the lock."""
    return [signature(path) for path in (rows.path, *workspace.record_files())]
