"""One `doit run`, done again and again in one process. Between builds it holds no lock."""

import contextlib
import os
import sys
from collections.abc import Callable, Iterator
from typing import Any

from doit.cmd_base import DodoTaskLoader
from doit.exceptions import InvalidCommand, InvalidDodoFile, InvalidTask

from pipeline.console import Console
from pipeline.engine.engine import CONFIGURATION, Engine
from pipeline.engine.records import lock
from pipeline.errors import AssetError, explained
from pipeline.execute.tracer import Tracer
from pipeline.files.tree import Tree
from pipeline.modules import blame, is_installed, project_modules
from pipeline.system.files import relative, signature
from pipeline.tasks import doit_for
from pipeline.tasks.assets import JoinedCommand


class Loader(DodoTaskLoader):
    def __init__(self, session: "Session") -> None:
        super().__init__()
        self.session = session

    def setup(self, opt_values: Any) -> None:
        with self.session.loading():
            super().setup(opt_values)

    def load_tasks(self, cmd: Any, pos_args: Any) -> Any:
        with self.session.loading():
            return super().load_tasks(cmd, pos_args)


class Session:
    def __init__(self, arguments: list[str], console: Console, await_writer: Callable[[str], None]) -> None:
        self.joined: JoinedCommand | None = None  # None until dodo.py has loaded
        self.loaded = Tree(console.root)  # what loading it has read
        self._variables: set[str] = set()  # of the environment, that it has read
        self._arguments = arguments
        self._console = console
        self._await_writer = await_writer
        self._tracer = Tracer()
        self._search_path = sys.path[:]
        self._environment = dict(os.environ)
        self._records: list[int] = []
        self._may_run_again = self._succeeded = self._is_asked = False
        sys.dont_write_bytecode = True

    @property
    def engine(self) -> Engine | None:
        return self.joined.engine if self.joined else None

    def build(self, changed: set[str] | None, trust_files: bool = False) -> None:
        """Do all that `doit` does, given the files that have changed; None is for any."""
        if self.again(changed, self._console, trust_files) is not None:
            return
        self.close()
        for module in project_modules(self._console.root).keys() - {"__main__"}:
            del sys.modules[module]
        self.joined, self.loaded, sys.path[:] = None, Tree(self._console.root), self._search_path
        if os.environ != self._environment:  # dodo.py may set variables
            os.environ.clear()
            os.environ.update(self._environment)
        for name in CONFIGURATION:
            self.loaded.watch(name)
        main = doit_for(self.loaded.path("dodo.py"), Loader(self))
        with contextlib.chdir(self._console.caller):
            self._survive(lambda: main.run(list(self._arguments)))

    def again(self, changed: set[str] | None, console: Console, trust_files: bool = False) -> int | None:
        """The exit code; None if dodo.py must be loaded again first."""
        if not (self.joined and self._may_run_again) or self._is_dodo_outdated(changed):
            return None
        joined, self._is_asked = self.joined, console is not self._console
        with lock(joined.engine.folders, console):
            if joined.engine.records.signatures() != self._records:  # another build has been here
                self._may_run_again = False
                return None
            joined.engine.changed(changed)
            if self._is_asked:
                joined.engine.ask_own_generators()
            return self._survive(lambda: joined.run_again(console, trust_files))

    def may_answer(self) -> bool:
        """The user's own tasks need the terminal and the environment of whoever runs the build."""
        return bool(self.joined and self._may_run_again and self.joined.is_all_assets)

    def variables_read(self) -> set[str]:
        return self._variables | (self.engine.variables_read() if self.engine else set())

    def close(self) -> None:
        self._may_run_again = self._is_asked = False
        if self.joined:
            self.joined.runner.stop_workers()

    def join(self, joined: JoinedCommand) -> None:
        self.joined = joined
        joined.runner.await_writer, joined.engine.listening = self._await_writer, self._tracer.listening

    def unheard(self) -> contextlib.AbstractContextManager[None]:
        """What the engine reads while dodo.py is loading is no reason to load that again."""
        return self._tracer.listening(None)

    def note_records(self) -> None:
        """Called at the end of each build, under the lock."""
        assert self.joined
        self._records, self._may_run_again = self.joined.engine.records.signatures(), True

    def is_old_news(self, code: int) -> bool:
        """Whether to leave out the last line of a build, because it had nothing to do."""
        return self._succeeded and not (
            code or self._is_asked or (self.joined and self.joined.reporter.tally.has_news)
        )

    @contextlib.contextmanager
    def loading(self) -> Iterator[None]:
        try:
            with self._tracer.listening(self._hear):
                yield
        except (InvalidDodoFile, InvalidTask):  # doit explains these
            raise
        except Exception as error:
            self._console.problem(blame(error, "dodo.py", "dodo.py"))
            raise SystemExit(1) from None

    def _hear(self, kind: str, subject: str) -> None:
        if kind == "env":
            self._variables.add(subject)
        elif kind == "file" or (kind == "stat" and not os.path.isdir(subject)):
            self.loaded.watch(relative(subject, self._console.root))

    def _is_dodo_outdated(self, changed: set[str] | None) -> bool:
        """It may have listed a folder, and an event names only the file that came."""
        return not self.loaded.seen.keys().isdisjoint(changed or ()) or any(
            signature(self.loaded.path(name)) != mark
            for name, mark in self.loaded.seen.items()
            if not is_installed(name)
        )

    def _survive(self, run: Callable[[], int | None]) -> int:
        code = 1
        try:
            code = run() or 0
        except SystemExit:
            pass
        except (AssetError, OSError) as error:
            self._console.problem(explained(error))
        except (InvalidCommand, InvalidDodoFile, InvalidTask) as error:
            self._console.problem(AssetError(str(error), "dodo.py"))
        os.chdir(self._console.root)  # a user's task may have left it
        for path in project_modules(self._console.root).values():
            self._hear("file", path)
        self._succeeded = not code
        return code
