"""doit's backend and its checker of files. A job's row is its trace, which the engine keeps."""

import errno
import glob
import os
from typing import Any

import msgspec
from doit.dependency import FileChangedChecker

from pipeline.engine.engine import Engine
from pipeline.engine.records import traces_in
from pipeline.files.log import Log
from pipeline.files.names import RECORDS
from pipeline.files.tree import Tree
from pipeline.plan.jobs import GROUP, task_name
from pipeline.tasks import reaches

Row = dict[str, Any]
TITLE = "tasks 2"
PREFIX = task_name("")
# The state of a job's `file_dep`: its `uptodate` check has compared the file's hash with the trace.
IN_THE_TRACE = object()


class Backend:
    """Each row is saved as its task ends. doit's backends save at exit, and fail when they are damaged."""

    def __init__(self, engine: Engine, file: str, forgets: bool) -> None:
        """doit removes the row of a task that fails or is skipped, too, but only `forgets` means it."""
        self.name = file
        self._engine = engine
        self._forgets = forgets
        self._log: Log[Row] = Log(file, Row, TITLE)
        self._rows = self._log.entries
        self._unsaved: dict[str, Row | None] = {}

    def get(self, task: str, key: str) -> Any:
        if key == reaches.IGNORED or not _is_ours(task):
            return self._rows[task].get(key) if task in self._rows else None
        if key == reaches.VALUES:
            trace = self._engine.records.traces.entries.get(task.removeprefix(PREFIX))
            return trace and msgspec.structs.asdict(trace)
        return None if key in (reaches.CHECKER, reaches.DEPENDENCIES, reaches.RESULT) else IN_THE_TRACE

    def set(self, task: str, key: str, value: object) -> None:
        if key == reaches.IGNORED or not _is_ours(task):
            row = self._unsaved[task] = self._rows.setdefault(task, {})
            row[key] = value
            if key == reaches.DEPENDENCIES:  # the last that doit sets for a finished task
                self._save()

    def in_(self, task: str) -> bool:
        return task in self._rows or bool(self.get(task, reaches.VALUES))

    def remove(self, task: str) -> None:
        if self._rows.pop(task, None) is not None:
            self._unsaved[task] = None
            self._save()
        if self._forgets and task.startswith(PREFIX):
            self._engine.forget([task.removeprefix(PREFIX)])

    def remove_all(self) -> None:
        self._engine.forget(list(self._engine.records.traces.entries))
        for task in list(self._rows):
            self.remove(task)

    def dump(self) -> None:
        self._save()
        self._log.compact()

    def _save(self) -> None:
        unsaved, self._unsaved = self._unsaved, {}
        self._log.offer(unsaved)


class XxHashChecker(FileChangedChecker):
    """`checker_for` makes the class that doit is given."""

    tree: Tree

    def __init__(self) -> None:
        # doit hashes a task's files after its action, which would record an edit made meanwhile as built.
        self.before_running: dict[str, str] = {}

    def exists(self, name: str) -> bool:
        return bool(self.tree.seen.get(name)) or os.path.exists(self.tree.path(name))

    def info(self, name: str) -> str:
        if content := self.tree.hash(name):
            return content
        raise FileNotFoundError(errno.ENOENT, "No such file", name)

    def check_modified(self, name: str, content: str, recorded: object) -> bool:
        return recorded is not IN_THE_TRACE and content != recorded

    def get_state(self, name: str, recorded: object) -> str | None:
        return None if recorded is IN_THE_TRACE else self.before_running.get(name) or self.tree.look(name)[1]


def checker_for(tree: Tree) -> type[XxHashChecker]:
    return type(XxHashChecker.__name__, (XxHashChecker,), {"tree": tree})


def print_rows(root: str) -> None:
    """`doit dumpdb`"""
    for state in sorted(glob.glob(f"{glob.escape(root)}/{RECORDS}/builds/*")):
        traces = traces_in(state)
        rows: dict[str, Any] = {task_name(job): trace for job, trace in traces.entries.items()}
        for task, row in (rows | Log(f"{state}/tasks", Row, TITLE).entries).items():
            print(f"{task} -> {msgspec.json.format(msgspec.json.encode(row).decode())}")


def _is_ours(task: str) -> bool:
    return task == GROUP or task.startswith(PREFIX)
