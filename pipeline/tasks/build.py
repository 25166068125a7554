"""One build: the tasks for its plan, and the chores before and after the jobs."""

import contextlib
import os
from collections.abc import Iterator

from doit.task import Task

from pipeline.console import Console
from pipeline.errors import AssetError, from_os_error
from pipeline.modules import project_modules
from pipeline.plan import refusals
from pipeline.plan.jobs import Job, Plan
from pipeline.publish import budgets
from pipeline.publish.sweep import sweep
from pipeline.records.log import Log
from pipeline.records.stamp import Stamp, signature
from pipeline.tasks.database import Database, Row, open_rows
from pipeline.tasks.kinds import GROUP, Chore, JobTask, task_name
from pipeline.tasks.reporter import MAX_LISTED
from pipeline.tasks.work import Result, Work
from pipeline.workspace import Workspace

ORPHANS = task_name("orphans")
DESCRIPTION = "Turn the source assets into what the game ships."


class Build:
    """The caller holds the workspace's lock."""

    def __init__(self, workspace: Workspace, console: Console, rows: Log[Row] | None = None) -> None:
        self.workspace = workspace
        self.database = Database(rows or open_rows(workspace.folders), workspace.hashes)
        self.work = Work(workspace)
        self.plan: Plan | None = None
        self.complete = False  # every job is up to date, and every chore done
        self._console = console
        self._tasks: dict[str, JobTask] = {}
        self._settled: dict[str, Job] = {}
        self._blind = False  # the plan serves only to run the rules that have patterns
        self._warnings: list[str] = []
        self.work.publisher.discard_unfinished()

    def make_plan(self) -> None:
        self.plan, self._blind = None, False
        try:
            self.plan = self.workspace.plan()
        except AssetError as error:
            # The cause may be an output of a pattern that its rule would no longer write.
            with contextlib.suppress(AssetError):
                if self._unsettled(plan := self.workspace.plan(blind=True)):
                    self.plan, self._blind = plan, True
                    return
            self._console.problem(error)
        except OSError as error:
            self._console.problem(from_os_error(error))

    def tasks(self) -> Iterator[Task]:
        if (plan := self.plan) is None:
            yield Chore(GROUP, _already_reported, doc=DESCRIPTION)
            return
        names = [ORPHANS, *(task_name(job.name) for job in plan.jobs)]
        yield Chore(GROUP, self._finish, names, doc=DESCRIPTION)
        yield Chore(ORPHANS, self._remove_orphans, doc="Remove the outputs that are no longer planned.")
        for job in plan.jobs:
            after = [ORPHANS, *map(task_name, plan.needs.get(job.name, ()))]
            earlier = self._tasks.get(job.name)
            if earlier and earlier.executed and earlier.job == job:  # in an earlier round
                verdict = _already_reported if earlier.report.errors else lambda: None
                yield Chore(earlier.name, verdict, after, targets=earlier.targets)
            else:
                task = self._tasks[job.name] = JobTask(job, plan, self.work, after)
                yield task

    def next_round(self, wanted: set[str] | None) -> list[Job]:
        """The jobs to run before the rest, because others were planned on a forecast of their outputs."""
        if (plan := self.plan) is None or not plan.awaited:
            return []
        unsettled = self._unsettled(plan)
        blocked: set[str] = set()
        for name in refusals.in_order(plan.needs):
            if any(need in unsettled or need in blocked for need in plan.needs.get(name, ())):
                blocked.add(name)
        ready = [job for name, job in unsettled.items() if name not in blocked]
        return [job for job in ready if wanted is None or task_name(job.name) in wanted]

    def _unsettled(self, plan: Plan) -> dict[str, Job]:
        awaited = [job for job in plan.jobs if job.name in plan.awaited]
        return {job.name: job for job in awaited if self._settled.get(job.name) != job}

    def end_round(self, jobs: list[Job]) -> None:
        assert self.plan
        self._settled.update({job.name: job for job in jobs})
        written = self.workspace.ledger.by_job()
        wrong = any(set(written.get(job.name, ())) != set(self._tasks[job.name].targets) for job in jobs)
        if wrong or self._blind:
            self.make_plan()

    def _remove_orphans(self) -> Result:
        assert self.plan
        planned = self.plan.makers
        orphans = [name for name, _ in self.workspace.ledger.items() if name not in planned]
        if orphans and self._unsettled(self.plan):  # the next plan may want them after all
            orphans = self.plan.in_the_way(orphans)
        return Result(removed=self.work.publisher.remove(orphans), warnings=self._unsaid(self.plan.warnings))

    def _finish(self) -> Result:
        assert self.plan
        workspace, result = self.workspace, Result()
        shipped = workspace.ledger.shipped
        for severity, problem in (*self.plan.doubts, *budgets.problems(workspace.settings, shipped)):
            fatal = severity == "error" or workspace.settings.strict
            (result.errors if fatal else result.warnings).extend(self._unsaid([problem]))
        folders = workspace.folders
        for folder in [folders.intermediate, *([folders.built] if workspace.settings.sweep else [])]:
            outputs = set(workspace.ledger.logs[f"{folder}/"].entries)
            with self.work.publisher.lock:
                sweep(folders, folder, outputs, self.work.publisher, workspace.hashes)
        self.complete = not result.errors
        return result

    def _unsaid(self, warnings: list[AssetError]) -> list[AssetError]:
        described = {self._console.describe(warning, "warning"): warning for warning in warnings}
        new = {text: warning for text, warning in described.items() if text not in self._warnings}
        self._warnings += new
        return list(new.values())

    def close(self, stamp: bool) -> None:
        """`stamp` says that the next `doit-assets build` has nothing to do while nothing changes."""
        os.chdir(self.workspace.folders.root)  # a user's task may have left it
        try:
            for warning in self.work.caching.close():
                self._console.problem(warning, "warning")
        finally:  # uploads can take long enough for a Ctrl-C
            self._save(stamp)

    def _save(self, stamp: bool) -> None:
        self.work.close()
        self._tell_of_trash()
        if self.complete and self.plan:
            self.database.keep_only({task_name(job.name) for job in self.plan.jobs})
        self.database.close()
        self.workspace.save(self.complete)
        if stamp:
            for path in project_modules().values():  # `dodo.py` may take tasks from them
                self.workspace.hashes.watch(path)
        if stamp and self.complete and not self.workspace.hashes.restless:
            with contextlib.suppress(OSError):
                self._write_stamp()

    def _tell_of_trash(self) -> None:
        moved = self.work.publisher.trash.moved
        for name, place in moved[:MAX_LISTED]:
            message = f"the pipeline did not write this; it is now {self._console.path(place)}"
            self._console.problem(AssetError(message, name), "note")
        if len(moved) > MAX_LISTED:
            self._console.problem(AssetError(f"{len(moved) - MAX_LISTED} more went to the trash"), "note")

    def _write_stamp(self) -> None:
        assert self.plan
        workspace, plan = self.workspace, self.plan
        seen = workspace.hashes.seen
        for path in (self.database.log.path, *(log.path for log in workspace.ledger.logs.values())):
            seen[path] = signature(path)
        count = sum(job.count for job in plan.jobs)
        stamp = Stamp(workspace.settings.variables, workspace.settings.caller)
        stamp.write(seen, plan.digest() if plan.has_own_generators else "", count, self._warnings)


def _already_reported() -> Result:
    return Result(failed_before=True)
