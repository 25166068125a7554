"""`doit run` in rounds, since the plan may depend on what tasks write.

First come the user's tasks that feed the assets. Then come the jobs whose output patterns others were planned
on, as often as that changes the plan. The last round is the command as it was given.
"""

import functools
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

from doit.control import TaskControl
from doit.dependency import Dependency
from doit.exceptions import InvalidCommand, InvalidTask
from doit.task import Task

from doit_assets import Execute, Joinable
from pipeline.console import Console
from pipeline.engine.build import Build
from pipeline.plan.jobs import MIRROR, task_name
from pipeline.tasks.asset_tasks import AssetTask
from pipeline.tasks.own_tasks import OwnTasks, needed_by, own_among


class Rounds:
    def __init__(
        self,
        command: Joinable,
        build: Build,
        console: Console,
        load: Callable[[], list[Task]],
        trust_files: bool,
    ) -> None:
        self.own = OwnTasks(build.engine, lambda: command.dep_manager.checker, trust_files)
        self.turn: AbstractContextManager[object] | None = None  # keeps the user's tasks to `-n` at a time
        self._command = command
        self._build = build
        self._console = console
        self._load = load
        self._selection: list[str] | None = command.sel_tasks
        self._unused: list[Task] | None = command.task_list  # doit changes the tasks that it chooses among
        self._code = 0

    def run(self, execute: Execute, arguments: dict[str, Any]) -> int:
        try:
            return self._run(execute, arguments)
        finally:
            for failure in self.own.tear_down(arguments["verbosity"]):
                self._console.task_failed("doit", failure.get_msg())

    def _run(self, execute: Execute, arguments: dict[str, Any]) -> int:
        build, own = self._build, own_among(self._command.task_list)
        build.always = arguments["always"]
        build.spared = self.own.spared
        build.spared.update(name for task in own for name in self.own.targets_of(task))
        # doit's threads hand the rules to our workers. Copying alone gains nothing from threads.
        arguments = arguments | {"par_type": "thread"}
        if not own and build.plan and all(job.generator == MIRROR for job in build.engine.dirty()):
            arguments["num_process"] = 0

        def goes_on_after(selection: list[str] | None) -> bool:
            self._prepare(selection)
            self._code = max(self._code, execute(**arguments) or 0)
            return bool(arguments["continue_"] or not self._code)

        if (build.spared or any(task.loader for task in own)) and (early := self._early()):
            if not goes_on_after(early):
                return self._code
            if self.own.any_ran:
                build.engine.changed(None)
            build.end_round([], replan=self.own.any_ran)
        while jobs := self._next_jobs():
            if not goes_on_after([task_name(job.name) for job in jobs]):
                return self._code
            build.end_round(jobs)
        if build.error:
            self._console.problem(build.error)
            if any(name.startswith(task_name("")) for name in self._selection or ()):
                return 1
        self.own.is_last_round = True
        goes_on_after(self._selection)
        return self._code

    def _early(self) -> list[str]:
        tasks, wanted = self._choose()
        needs_assets = any(isinstance(tasks[name], AssetTask) for name in wanted)
        return self.own.early(tasks, wanted, self._build.plan) if needs_assets else []

    def _next_jobs(self) -> list[Any]:
        jobs = self._build.next_round()
        wanted = self._choose()[1] if jobs and self._selection is not None else None
        return [job for job in jobs if wanted is None or task_name(job.name) in wanted]

    def _choose(self) -> tuple[dict[str, Task], set[str]]:
        """All tasks by name, and the names of those that the command needs."""
        try:
            control = TaskControl(self._take_tasks())
        except InvalidTask:  # the last round says so
            return {}, set()
        try:
            control.process(self._selection)
        except InvalidCommand:  # perhaps an output that is not planned yet
            control.process(None)
        return control.tasks, needed_by(control.selected_tasks, control.tasks)

    def _take_tasks(self) -> list[Task]:
        tasks, self._unused = self._unused or self._load(), None
        return tasks

    def _prepare(self, selection: list[str] | None) -> None:
        command = self._command
        command.task_list, command.sel_tasks = self._take_tasks(), selection
        for task in own_among(command.task_list):
            self.own.prepare(task)
            if self.turn:
                task.execute = functools.partial(_in_turn, self.turn, task.execute)
        if hasattr(command, "control"):  # doit has run, and has closed its database
            used = command.dep_manager
            command.dep_manager = Dependency(used.db_class, used.name, checker_cls=type(used.checker))


def _in_turn(turn: AbstractContextManager[object], execute: Callable[..., Any], *arguments: Any) -> Any:
    with turn:
        return execute(*arguments)
