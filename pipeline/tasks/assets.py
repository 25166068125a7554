"""What `dodo.py` imports.

doit tells a dodo file neither which command runs nor when it ends, and takes no database from it. So
`Assets` finds the command object that is loading the file, hands it our database, and wraps its work.
"""

import abc
import contextlib
import functools
import gc
import os
import sys
import time
from collections.abc import Callable, Iterator
from types import FrameType, TracebackType
from typing import Any

import doit
from doit import doit_cmd
from doit.cmd_base import DoitCmdBase
from doit.control import TaskControl
from doit.exceptions import InvalidCommand
from doit.task import Task

from pipeline.console import Console, stop_printing
from pipeline.errors import AssetError, explained
from pipeline.graphs import reachable
from pipeline.plan.jobs import MIRROR
from pipeline.summary import summary_line
from pipeline.system.cores import cores
from pipeline.tasks.build import Build
from pipeline.tasks.clean import Cleaning
from pipeline.tasks.kinds import GROUP, AssetTask, task_name
from pipeline.tasks.reporter import Reporter
from pipeline.workspace import Workspace

Tasks = Iterator[Task]
Execute = Callable[..., int | None]


class Host(abc.ABC):
    """What runs doit in a process that lasts for many builds: a task loader can be one."""

    @abc.abstractmethod
    def adopt(self, build: Build, locks: contextlib.ExitStack) -> Reporter:
        """Take note of a build, and of locks to release if `dodo.py` fails after making it."""


class Assets:
    def __init__(self) -> None:
        self.config: dict[str, Any] = {}
        self._command = _running_command()
        if self._command is None:  # imported by something other than doit
            return
        sys.excepthook = _quiet_on_interrupt
        # A plan is very many small objects and no garbage, so frequent collections only cost time.
        host = self._command.loader if isinstance(self._command.loader, Host) else None
        if not host:
            gc.freeze()
        gc.set_threshold(200_000)
        self._started = time.perf_counter()
        self._console = console = Console(doit.get_initial_workdir() or os.getcwd())
        self._locks = contextlib.ExitStack()
        try:
            workspace = Workspace(doit_cmd._CMDLINE_VARS or {}, console.caller)
            self._locks.enter_context(workspace.lock(console))
        except (AssetError, OSError) as error:
            console.problem(explained(error))
            raise SystemExit(1) from None
        self._build = Build(workspace, console)
        self._cleaning = Cleaning(self._build, console)
        self._reporter = (
            host.adopt(self._build, self._locks) if host else Reporter(console, workspace.folders)
        )
        self._planned = False
        self._command.dep_manager = self._build.database
        execute = self._command._execute
        self._command._execute = functools.wraps(execute)(functools.partial(self._execute, execute))
        self.config = {"reporter": self._reporter, "continue": True, "num_process": cores()}

    def tasks(self) -> Tasks:
        assert self._command
        if self._command.name == "clean":
            return self._cleaning.tasks()
        if not self._planned:
            self._planned = True
            self._build.make_plan()
        return self._build.tasks()

    def _execute(self, execute: Execute, **arguments: Any) -> int:
        assert self._command
        name = self._command.name
        wrapper = {"run": self._run, "clean": self._clean}.get(name, self._inspect)
        code = 1
        try:
            code = wrapper(execute, arguments) or 0
        except BrokenPipeError:  # as in `doit list --all | head`
            stop_printing()
        finally:
            self._console.end_progress()
            with self._locks:
                self._build.close(stamp=code == 0 and self._is_all_that_build_does())
        if self._reporter.used:
            self._reporter.summarise(code == 0)
        return code

    def _run(self, execute: Execute, arguments: dict[str, Any]) -> int | None:
        command, build = self._command, self._build
        assert command
        if build.plan is None and any(name.startswith(f"{GROUP}:") for name in command.sel_tasks or ()):
            return 1
        # doit's threads hand the rules to our workers. Copying alone gains nothing from threads.
        arguments["par_type"] = "thread"
        if self._only_ours() and all(
            job.generator == MIRROR for job in (build.plan.jobs if build.plan else ())
        ):
            arguments["num_process"] = 0
        build.work.caching.passed_by = arguments["always"]
        selection = command.sel_tasks
        while jobs := build.next_round(self._wanted(selection)):
            command.sel_tasks = [task_name(job.name) for job in jobs]
            code = execute(**arguments)
            if code and not arguments["continue_"]:
                return code
            build.end_round(jobs)
            command.task_list = self._load_tasks(selection)
        command.sel_tasks = selection
        return execute(**arguments)

    def _wanted(self, selection: list[str] | None) -> set[str] | None:
        """The tasks that a selection needs; None for all."""
        if selection is None or not (self._build.plan and self._build.plan.awaited):
            return None
        assert self._command
        # Choosing tasks changes them, so this is done on one set, and another is loaded to run.
        control = TaskControl(self._command.task_list)
        self._command.task_list = self._load_tasks(selection)
        try:
            control.process(selection)
        except InvalidCommand:  # perhaps an output that is not forecast yet
            return None
        tasks = control.tasks
        return reachable(control.selected_tasks, lambda name: tasks[name].task_dep + tasks[name].setup_tasks)

    def _load_tasks(self, selection: list[str] | None) -> Any:
        assert self._command
        return self._command.loader.load_tasks(cmd=self._command, pos_args=selection or [])

    def _clean(self, execute: Execute, arguments: dict[str, Any]) -> int:
        execute(**arguments)
        cleaning = self._cleaning
        if not arguments["dryrun"]:
            cleaning.remove_empty_folders()
            counts = {"removed": cleaning.removed, "failed": cleaning.failed}
            self._console.say(summary_line(counts, time.perf_counter() - self._started, "nothing removed"))
        return 1 if cleaning.failed else 0

    def _inspect(self, execute: Execute, arguments: dict[str, Any]) -> int | None:
        """doit's other commands, two of which crash where they should guess or complain."""
        command = self._command
        assert command
        if command.name == "forget" and command.sel_tasks is None:
            arguments["forget_all"] = not arguments["forget_disable_default"]
        if command.name == "info":
            for name in set(arguments["pos_args"]) - {task.name for task in command.task_list}:
                raise InvalidCommand(f"'{name}' is not a task. `doit list --all` shows them.")
        return execute(**arguments) or int(self._planned and self._build.plan is None)

    def _only_ours(self) -> bool:
        assert self._command
        return all(isinstance(task, AssetTask) for task in self._command.task_list)

    def _is_all_that_build_does(self) -> bool:
        dodo = getattr(sys.modules.get("dodo"), "__file__", None)
        return dodo == os.path.abspath("dodo.py") and self._only_ours()


def _running_command() -> DoitCmdBase | None:
    frame: FrameType | None = sys._getframe()
    while frame:
        if frame.f_code is DoitCmdBase.execute.__code__:
            return frame.f_locals["self"]
        frame = frame.f_back
    return None


def _quiet_on_interrupt(
    kind: type[BaseException], error: BaseException, frames: TracebackType | None
) -> None:
    if issubclass(kind, KeyboardInterrupt):
        print("interrupted; finished work is kept", file=sys.stderr)
    else:
        sys.__excepthook__(kind, error, frames)
