"""Many runs of `doit` in one process. Each loads `dodo.py` and plans afresh; only the workers stay."""

import contextlib
import os
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from doit.cmd_base import DodoTaskLoader
from doit.doit_cmd import DoitMain
from doit.exceptions import BaseFail, InvalidDodoFile, InvalidTask, UnmetDependency
from doit.task import Task

from pipeline.console import Console
from pipeline.execute.pool import KeptPool
from pipeline.modules import blame, is_own, project_modules
from pipeline.plan.jobs import MIRROR
from pipeline.records.stamp import signature
from pipeline.settings.document import FILE
from pipeline.settings.folders import RECORDS
from pipeline.tasks.assets import Host
from pipeline.tasks.build import Build
from pipeline.tasks.kinds import AssetTask, JobTask
from pipeline.tasks.reporter import Reporter
from pipeline.tasks.shortcut import Shortcut, record_signatures
from pipeline.tasks.work import Work
from pipeline.workspace import Workspace


@dataclass
class Survey:
    """What a build depended on."""

    # The signature of each file and folder, as the build first saw it.
    inputs: dict[str, int] = field(default_factory=dict)
    # What the user's own tasks write, so that a change in it is no news.
    targets: set[str] = field(default_factory=set)
    # Whether a file was so new that it could have changed again without a new signature.
    restless: bool = True
    links: list[str] = field(default_factory=list)
    ran_own_tasks: bool = False


class NewsReporter(Reporter):
    """Leaves out the last line of a build that had nothing to do."""

    def __init__(self, console: Console, build: Build, always_summarise: bool) -> None:
        super().__init__(console, build.workspace.folders)
        self.reached: set[str] = set()
        self._has_news = always_summarise

    def get_status(self, task: Task) -> None:
        self.reached.add(task.name)

    def add_success(self, task: Task) -> None:
        super().add_success(task)
        if isinstance(task, AssetTask):
            ran_rule = isinstance(task, JobTask) and task.job.generator != MIRROR
            self._has_news |= ran_rule or bool(task.report.copied or task.report.removed)

    def add_failure(self, task: Task, failure: BaseFail) -> None:
        super().add_failure(task, failure)
        if isinstance(failure, UnmetDependency):
            self.reached.discard(task.name)

    def summarise(self, succeeded: bool) -> None:
        if self._has_news or not succeeded:
            super().summarise(succeeded)


class Run(DodoTaskLoader, Host):
    """doit's loader for one run. It notes the files that `dodo.py` and the generators' `rules()` open."""

    def __init__(
        self, console: Console, equip: Callable[[Work], None], always_summarise: bool, is_echo: bool
    ) -> None:
        super().__init__()
        self.build: Build | None = None
        self.reporter: NewsReporter | None = None
        self.locks = contextlib.ExitStack()
        self.records: list[int] = []
        self.loading = False
        self.opened = {os.path.abspath(name): signature(name) for name in (FILE, "dodo.py")}
        self.own_tasks: list[Task] = []
        self.targets: set[str] = set()
        self._console = console
        self._equip = equip
        self._is_echo = is_echo
        self._always_summarise = always_summarise

    def adopt(self, build: Build, locks: contextlib.ExitStack) -> Reporter:
        self.build = build
        self.note(build.workspace.folders.source)  # which may be missing
        self.locks.enter_context(locks)
        locks.callback(self._note_records, build)  # just before they are released
        self._equip(build.work)
        self.reporter = NewsReporter(self._console, build, self._always_summarise)
        return self.reporter

    def _note_records(self, build: Build) -> None:
        self.records = record_signatures(build.workspace, build.database.log)

    def setup(self, opt_values: Any) -> None:
        with self._loading():
            super().setup(opt_values)

    def load_tasks(self, cmd: Any, pos_args: Any) -> Any:
        with self._loading():
            tasks = super().load_tasks(cmd, pos_args)
        self.own_tasks = [task for task in tasks if not isinstance(task, AssetTask)]
        for task in self.own_tasks if self._is_echo else ():
            task.uptodate = [(True, None, None)]  # as doit stores `uptodate=[True]`
        # One that is made for the first time is news: it may be a source that the plan lacks.
        self.targets |= {name for task in self.own_tasks for name in task.targets if os.path.exists(name)}
        for name in (name for task in self.own_tasks for name in task.file_dep):
            self.note(name)
        return tasks

    def note(self, path: str) -> None:
        if (path := os.path.abspath(path)) not in self.opened:
            self.opened[path] = signature(path)

    @contextlib.contextmanager
    def _loading(self) -> Iterator[None]:
        self.loading = True
        try:
            yield
        except (InvalidDodoFile, InvalidTask):  # doit explains these
            raise
        except Exception as error:
            self._console.problem(blame(error, "dodo.py", "dodo.py"))
            raise SystemExit(1) from None
        finally:
            self.loading = False
            for path in project_modules().values():
                self.note(path)


class Session:
    """The project root is the working directory. Between builds it holds no lock."""

    def __init__(self, arguments: list[str], console: Console, await_writer: Callable[[str], None]) -> None:
        self.workspace: Workspace | None = None  # of the last build that could read its settings
        self._arguments = arguments
        self._console = console
        self._root = os.getcwd()
        self._pool = KeptPool()
        self._await_writer = await_writer
        self._run: Run | None = None
        self._shortcut: Shortcut | None = None
        self._succeeded = False
        sys.dont_write_bytecode = True  # a .pyc hides an edit made within one second at the same size
        sys.addaudithook(self._hear)

    def build(self, is_echo: bool) -> Survey:
        """Do all that `doit` does. After an echo, the user's tasks run only if their files call for it."""
        self._shortcut = None
        run = self._run = Run(self._console, self._equip, not self._succeeded, is_echo)
        search_path, kept = sys.path[:], project_modules()
        main = DoitMain(run, extra_config={"GLOBAL": {"dodoFile": os.path.abspath("dodo.py")}})
        try:
            with run.locks:
                os.chdir(self._console.caller)
                self._succeeded = not main.run(list(self._arguments))
        except SystemExit:
            self._succeeded = False
        finally:
            os.chdir(self._root)
            self._run = None
            sys.path[:] = search_path
            for module, path in project_modules().items():
                if module not in kept:
                    run.note(path)
                    del sys.modules[module]
        if run.build:
            self.workspace = run.build.workspace
            if run.build.plan and run.reporter:
                self._shortcut = Shortcut(run.build, run.build.plan, run.reporter.reached, run.records)
        return self._survey(run)

    def hurry(self, edited: set[str], unfinished: set[str]) -> None:
        """Run the tasks that these files feed, if that is quick. `build()` must follow."""
        if self._shortcut and not self._shortcut.take(edited, unfinished, self._equip, self._console):
            self._shortcut = None

    def close(self) -> None:
        self._pool.stop()

    def _equip(self, work: Work) -> None:
        work.kept_pool, work.await_writer = self._pool, self._await_writer

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and self._run and self._run.loading and not isinstance(arguments[0], int):
            path = os.path.abspath(os.fsdecode(arguments[0]))
            writes = arguments[2] & (os.O_WRONLY | os.O_RDWR | os.O_CREAT)
            if is_own(path, self._root) and not writes and "__pycache__" not in path:
                self._run.note(path)

    def _survey(self, run: Run) -> Survey:
        if run.build is None:
            return Survey(run.opened)
        workspace, plan = run.build.workspace, run.build.plan
        folders, hashes, freshness = workspace.folders, workspace.hashes, run.build.work.freshness
        # A rule that failed may lack a tool or a library, and looking for these puts them in `seen`.
        _ = [*map(freshness.tool, self._pool.tools), freshness.installed]
        opened = {folders.name(path): mark for path, mark in run.opened.items()}
        inputs = self._pool.reads | hashes.seen | opened
        self._pool.reads, self._pool.tools = {}, set()
        # Some files are only named: by a task's `calc_dep`, or by a glob. If one has gone, that is news.
        for name in (folders.name(path) for task in run.own_tasks for path in task.file_dep):
            inputs.setdefault(name, signature(name))
        for name in set(plan.sources.values()) - inputs.keys() if plan else ():
            inputs[name] = signature(name) or -1
        targets = set(map(folders.name, run.targets))
        for name in targets | ({name.rpartition("/")[0] or "." for name in targets} & inputs.keys()):
            inputs[name] = signature(name)
        written = (*folders.outputs, RECORDS)
        below = tuple(f"{folder}/" for folder in written)
        inputs = {
            name: mark for name, mark in inputs.items() if not (name.startswith(below) or name in written)
        }
        ran_own_tasks = any(task.executed for task in run.own_tasks)
        return Survey(inputs, targets, hashes.restless, plan.links if plan else [], ran_own_tasks)
