"""What `dodo.py` imports."""

import contextlib
import gc
import os
import sys
import time
from collections.abc import Iterator
from types import TracebackType
from typing import Any

import doit
from doit.exceptions import InvalidCommand
from doit.task import Task

import doit_assets
from pipeline.console import Console, stop_printing
from pipeline.engine.build import Build
from pipeline.engine.engine import Engine
from pipeline.engine.records import lock
from pipeline.engine.result import Result
from pipeline.engine.running import Runner
from pipeline.errors import AssetError, explained
from pipeline.plan.jobs import GROUP
from pipeline.system.cores import cores
from pipeline.tasks import reaches
from pipeline.tasks.asset_tasks import DESCRIPTION, Chore, tasks_of
from pipeline.tasks.clean import Cleaning
from pipeline.tasks.database import Backend, XxHashChecker, checker_for
from pipeline.tasks.own_tasks import own_among
from pipeline.tasks.reporter import Reporter
from pipeline.tasks.rounds import Rounds

Tasks = Iterator[Task]
USUAL_NAMES = ("Assets", "Tasks", "assets", "DOIT_CONFIG", "task_assets")
DEFAULT_DB_FILE = ".doit.db"


class Assets:
    def __init__(self) -> None:
        self.config: dict[str, Any] = {"backend": "sqlite3", "dep_file": ":memory:"}
        self._joined: JoinedCommand | None = None
        if command := doit_assets.running:  # None under `doit help`, and outside doit
            session = getattr(command.loader, "session", None)
            self._unheard = session.unheard if session else contextlib.nullcontext
            with self._unheard():
                self._joined = command.partner = JoinedCommand(command, session)
            self.config = self._joined.config

    def tasks(self) -> Tasks:
        if self._joined is None:
            yield Chore(GROUP, _not_installed, doc=DESCRIPTION)
            return
        with self._unheard():
            tasks = list(self._joined.tasks())
        yield from tasks


class JoinedCommand:
    """Our part in one doit command. A `Session` keeps it, to `run_again`."""

    def __init__(self, command: doit_assets.Joinable, session: Any) -> None:
        self.command = command
        self.session = session
        self.ran_own_tasks = False
        sys.excepthook = _quiet_on_interrupt
        # A plan is very many small objects and no garbage, so frequent collections only cost time.
        if not self.session:
            gc.freeze()
        gc.set_threshold(200_000)
        console = Console(os.getcwd(), doit.get_initial_workdir() or os.getcwd())
        try:
            self.engine = Engine(console.root, reaches.variables(), console.caller)
            command.at_end.enter_context(lock(self.engine.folders, console))
        except (AssetError, OSError) as error:
            console.problem(explained(error))
            raise SystemExit(1) from None
        self.runner = Runner(self.engine)
        if self.session:
            self.session.join(self)
        self._begin(console)
        self._cleaning = Cleaning(self.engine, self.runner.publisher, console)
        self._backend: Backend | None = None
        self.config = {
            "backend": doit_assets.BACKEND,
            "check_file_uptodate": checker_for(self.engine.tree),
            "reporter": self.reporter,
            "continue": True,
            "num_process": cores(),
        }

    def tasks(self) -> Tasks:
        if self.command.name == "clean":
            return self._cleaning.tasks()
        build = self._build
        if not (build.plan or build.error):
            if self.command.name == "run" and not self.command.sel_tasks:
                self.runner.warm_up()
            build.make_plan()
        tasks = list(tasks_of(build, build.plan.jobs if build.plan else []))
        if not isinstance(self.command.dep_manager.checker, XxHashChecker):  # which could not read a trace
            for task in tasks:
                task.file_dep = set()
        return iter(tasks)

    def backend(self, file: str) -> Backend:
        folders = self.engine.folders
        file = folders.path(f"{folders.state}/tasks" if file == DEFAULT_DB_FILE else file)
        self._backend = self._backend or Backend(self.engine, file, forgets=self.command.name != "run")
        return self._backend

    def execute(self, own: doit_assets.Execute, arguments: dict[str, Any]) -> int:
        self._own, self._arguments, self._selection = own, arguments, self.command.sel_tasks
        self.is_all_assets = not (own_among(self.command.task_list) or self._selection)
        return self._execute(trust_files=False)

    def run_again(self, console: Console, trust_files: bool) -> int:
        """The caller holds the lock. Where no other task could name them, fresh jobs get no tasks."""
        self._begin(console)
        self._build.make_plan()
        self._arguments["reporter"] = self.reporter
        self.command.sel_tasks, self.command.task_list = self._selection, self._load()
        self.is_all_assets &= not own_among(self.command.task_list)
        return self._execute(trust_files)

    def _begin(self, console: Console) -> None:
        self._started = time.perf_counter()
        self._console = console
        self._build = Build(self.runner, console)
        self.reporter = Reporter(console, self._build)

    def _load(self) -> list[Task]:
        if self.session and self.is_all_assets:
            return list(tasks_of(self._build, self.engine.dirty() if self._build.plan else []))
        return self.command.loader.load_tasks(self.command, self._selection or [])  # type: ignore[no-any-return]

    def _execute(self, trust_files: bool) -> int:
        name, code = self.command.name, 1
        try:
            code = (
                self._run(trust_files)
                if name == "run"
                else self._clean()
                if name == "clean"
                else self._inspect()
            )
        except BrokenPipeError:  # as in `doit list --all | head`
            stop_printing()
        finally:
            self._console.end_progress()
            self._build.close(keep_workers=bool(self.session))
        if self.session:
            self.session.note_records()
        elif code == 0 and self._is_all_that_build_does():
            self._build.write_stamp([self._backend.name] if self._backend else [])
        if self.reporter.used and not (self.session and self.session.is_old_news(code)):
            self.reporter.tally.summarise(code == 0, time.perf_counter() - self._started)
        return code

    def _run(self, trust_files: bool) -> int:
        self.runner.threads = self._arguments["num_process"] or 1
        rounds = Rounds(self.command, self._build, self._console, self._load, trust_files)
        arguments, plan = self._arguments, self._build.plan
        may_grow = not plan or plan.awaited or any(task.targets for task in own_among(self.command.task_list))
        reaches.hear_ctrl_c()
        if threads := self.runner.prepare_cluster(bool(may_grow)):
            reaches.let_idle_threads_sleep()
            arguments, rounds.turn = arguments | {"num_process": threads}, self.runner.turn
        code = rounds.run(self._own, arguments)
        self.ran_own_tasks = rounds.own.any_ran
        return code

    def _clean(self) -> int:
        self._own(**self._arguments)
        if not self._arguments["dryrun"]:
            self._cleaning.finish(time.perf_counter() - self._started)
        return 1 if self._cleaning.failed else 0

    def _inspect(self) -> int:
        """doit's other commands, two of which crash where they should guess or complain."""
        command, arguments = self.command, self._arguments
        if self._build.error:
            self._console.problem(self._build.error)
        if command.name == "forget" and command.sel_tasks is None:
            arguments["forget_all"] = not arguments["forget_disable_default"]
        if command.name == "info":
            for name in set(arguments["pos_args"]) - {task.name for task in command.task_list}:
                raise InvalidCommand(f"'{name}' is not a task. `doit list --all` shows them.")
        return self._own(**arguments) or int(bool(self._build.error))

    def _is_all_that_build_does(self) -> bool:
        """The stamp passes dodo.py by, whose own code could set things up for the project's generators."""
        dodo = vars(sys.modules["dodo"]) if "dodo" in sys.modules else {}
        has_code = any(name not in USUAL_NAMES and not name.startswith("__") for name in dodo)
        if own_among(self.command.task_list) or (
            has_code and self._build.plan and self.engine.planner.own_generators
        ):
            return False
        return dodo.get("__file__") == self.engine.folders.absolute("dodo.py")


def _not_installed() -> Result:
    remedy = "Install it again with pip, which registers its commands with doit."
    return Result(errors=[AssetError("doit-assets is not installed in this Python", remedy=remedy)])


def _quiet_on_interrupt(
    kind: type[BaseException], error: BaseException, frames: TracebackType | None
) -> None:
    if issubclass(kind, KeyboardInterrupt):
        print("interrupted; finished work is kept", file=sys.stderr)
    else:
        sys.__excepthook__(kind, error, frames)
