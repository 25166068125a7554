"""All that we take from doit beyond its public interface, each with its reason.

This is why doit's minor version is pinned.
"""

import inspect
from collections.abc import Iterable
from typing import Any

from doit import doit_cmd
from doit.runner import JobHold, MThreadRunner
from doit.task import Task

from pipeline.system.waiting import Queue

# doit's backends are told these keys of a row. It names them in no constant.
VALUES, DEPENDENCIES, IGNORED, CHECKER, RESULT = "_values_:", "deps:", "ignore:", "checker:", "result:"
# doit works out the signature of each `uptodate` check, which costs more than the check does.
NO_PARAMETERS = inspect.Signature()


def variables() -> dict[str, str]:
    """The `name=value` arguments. `get_var` gives one by its name, but a mistyped name must be an error."""
    return dict(doit_cmd._CMDLINE_VARS or {})


def replace_checks(task: Task, check: object) -> None:
    """A task has no public way to lose its `uptodate` checks, or to gain one before the others."""
    task.uptodate = [(check, [], {})]


def check_first(task: Task, check: object) -> None:
    task.uptodate.insert(0, (check, [], {}))


def hear_ctrl_c() -> None:
    """On Windows, doit's main thread would not notice it until some task had ended."""
    MThreadRunner.Queue = staticmethod(Queue)


def let_idle_threads_sleep() -> None:
    """After each task, doit wakes every idle thread to tell it to wait. With hundreds, that takes seconds."""

    class Jobs(Queue):
        def put(self, item: object, block: bool = True, timeout: float | None = None) -> None:
            if not isinstance(item, JobHold):
                super().put(item)

    MThreadRunner.Queue = staticmethod(Jobs)


class Names(list[str]):
    """doit searches `task_dep` once for each `file_dep`, which takes quadratic time on a plain list."""

    def __init__(self, names: Iterable[str]) -> None:
        super().__init__(names)
        self._first = set(self)

    def __contains__(self, name: object) -> bool:
        return name in self._first or super().__contains__(name)


class QuickTask(Task):
    """For thousands of tasks, and tasks with thousands of files: the benchmark `engine` has both."""

    def link(self, after: Iterable[str], reads: Iterable[str], writes: list[str]) -> None:
        """The constructor would check the type of each name."""
        self.task_dep, self.file_dep, self.targets = Names(after), set(reads), writes
        self.options: dict[str, Any] = {}  # or each task would make a parser, for no options

    def init_options(self, args: list[str] | None = None) -> list[str] | None:
        return args

    def pickle_safe_dict(self) -> dict[str, Any]:
        """doit copies a task's state from thread to thread as it would between processes, needlessly."""
        return {"name": self.name}
