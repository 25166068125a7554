"""doit's database, kept in a log: each row is on disk as soon as its task is done."""

import errno
from typing import Any

from doit.dependency import Dependency, DependencyStatus, FileChangedChecker
from doit.task import Task

from pipeline.records.log import Log
from pipeline.scan.hashes import Hashes
from pipeline.settings.folders import Folders
from pipeline.tasks.freshness import WITHDRAWN
from pipeline.tasks.kinds import GROUP, Chore, JobTask

Row = dict[str, Any]
VALUES = "_values_:"  # doit's key in a row for what a task returned: for a job, its receipt


def open_rows(folders: Folders) -> Log[Row]:
    return Log(f"{folders.state}/tasks", Row, "tasks 1")


class Rows:
    """A doit backend. doit's own save only at exit, and stop the build when they are damaged."""

    def __init__(self, log: Log[Row], **_: object) -> None:
        self.name = log.path
        self._log = log
        self._rows = log.entries
        self._unsaved: dict[str, Row | None] = {}

    def get(self, task: str, key: str) -> Any:
        row = self._rows.get(task)
        return None if row is None else row.get(key)

    def set(self, task: str, key: str, value: object) -> None:
        row = self._unsaved[task] = self._rows.setdefault(task, {})
        row[key] = value

    def in_(self, task: str) -> bool:
        return task in self._rows

    def remove(self, task: str) -> None:
        """doit calls this for a task that failed or is to be forgotten."""
        self.drop(task)
        if task.startswith(f"{GROUP}:"):
            self.set(task, VALUES, WITHDRAWN)

    def drop(self, task: str) -> None:
        if self._rows.pop(task, None) is not None:
            self._unsaved[task] = None

    def remove_all(self) -> None:
        for task in list(self._rows):
            self.remove(task)

    def dump(self) -> None:
        unsaved, self._unsaved = self._unsaved, {}
        self._log.offer(unsaved)


class XxHashChecker(FileChangedChecker):
    hashes: Hashes
    as_read: dict[str, str]

    def exists(self, name: str) -> bool:
        return bool(self.hashes.seen.get(name) or super().exists(name))

    def info(self, name: str) -> str:
        if content := self.hashes.look(name)[1]:
            return content
        raise FileNotFoundError(errno.ENOENT, "No such file", name)

    def check_modified(self, name: str, content: str, recorded: str) -> bool:
        return content != recorded

    def get_state(self, name: str, recorded: str | None) -> str:
        return self.as_read[name] if name in self.as_read else self.info(name)


class Database(Dependency):
    def __init__(self, log: Log[Row], hashes: Hashes) -> None:
        self.log = log
        super().__init__(Rows, self.log, checker_cls=XxHashChecker)
        self.checker.hashes = hashes
        self._before_running: dict[str, dict[str, str]] = {}  # the hashes of a user's task's `file_dep`

    def get_status(self, task: Task, tasks_dict: dict[str, Task], get_log: bool = False) -> DependencyStatus:
        status = super().get_status(task, tasks_dict, get_log)
        if isinstance(task, JobTask) and status.status == "error":
            status.status = "run"  # the job knows best what to say about a file that has gone
        elif status.status == "run" and not isinstance(task, JobTask):
            found = {name: self.checker.hashes.of(name) for name in task.file_dep}
            self._before_running[task.name] = {name: content for name, content in found.items() if content}
        return status

    def save_success(self, task: Task, result_hash: str | None = None) -> None:
        if isinstance(task, Chore):
            return
        # doit hashes inputs after the action, which would record an edit made meanwhile as built.
        self.checker.as_read = self._before_running.pop(task.name, {})
        if isinstance(task, JobTask):
            self.backend.drop(task.name)
            self.checker.as_read = dict.fromkeys(task.file_dep, "") | task.report.inputs
        super().save_success(task, result_hash)
        self.backend.dump()

    def remove_success(self, task: Task) -> None:
        # A job that was skipped because another failed may well be up to date once that one is mended.
        if task.executed or not isinstance(task, JobTask):
            super().remove_success(task)
            self.backend.dump()

    def keep_only(self, tasks: set[str]) -> None:
        for name in self.log.entries.keys() - tasks:
            if name.startswith(f"{GROUP}:"):
                self.backend.drop(name)

    def close(self) -> None:
        self.backend.dump()
        self.log.compact()
