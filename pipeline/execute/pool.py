"""Worker processes, started on first need. Each of doit's threads borrows one for a rule.

Unlike multiprocessing's, these never import the parent's main module and doit with it, and a death
fails one rule only.
"""

import contextlib
import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Iterator

from pipeline.errors import AssetError
from pipeline.execute.outcome import Outcome, Part
from pipeline.modules import is_built_in
from pipeline.plan.jobs import Job
from pipeline.records.stamp import signature
from pipeline.settings.folders import Folders

START = "import sys; sys.path[:] = sys.argv[1:]; from pipeline.execute.worker import main; main()"
# A fixed hash seed orders sets alike in every build.
ENVIRONMENT = {"PYTHONHASHSEED": "0", "PYTHONUTF8": "1", "PYTHONUNBUFFERED": "1"}
# Importing numpy would start a thread for each core in each worker, and they spin for 0.1 s.
DEFAULTS = {"OPENBLAS_NUM_THREADS": "1"}


class Process:
    def __init__(self, folders: Folders, links: list[str]) -> None:
        os.makedirs(folders.staging, exist_ok=True)
        log = f"{folders.staging}/printed-{id(self)}"
        with open(log, "ab") as printed:
            self._process = subprocess.Popen(
                [sys.executable, "-c", START, *sys.path],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=printed,
                env=DEFAULTS | os.environ | ENVIRONMENT,
                start_new_session=True,  # so that it ends as one group with its tools, and Ctrl-C is ours
            )
        self._printed = open(log, "rb")  # noqa: SIM115 - closed by stop()
        self._greeting: object = (folders, links)
        self.last: tuple[Job, Outcome] | None = None

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def run(self, job: Job, parts: dict[str, Part]) -> Outcome:
        requests, replies = self._process.stdin, self._process.stdout
        assert requests and replies
        try:
            if self._greeting:
                pickle.dump(self._greeting, requests)
                self._greeting = None
            pickle.dump((job, parts), requests)
            requests.flush()
            outcome: Outcome = pickle.load(replies)
        except (OSError, EOFError, pickle.UnpicklingError):
            self.kill()
            message = f"the worker process died (exit code {self._process.wait()}) while running {job.name}"
            place = job.subject if is_built_in(job.generator) else job.generator
            remedy = "Native code crashed, memory ran out, or the process was killed."
            outcome = Outcome(error=AssetError(message, place, remedy=remedy))
        outcome.printed = self._printed.read().decode(errors="replace").rstrip()
        self.last = job, outcome
        return outcome

    def kill(self) -> None:
        with contextlib.suppress(OSError):
            if sys.platform == "win32":
                self._process.kill()
            elif self._process.returncode is None:
                os.killpg(self._process.pid, signal.SIGKILL)

    def stop(self) -> None:
        self.kill()
        self._process.wait()
        self._printed.close()


class Pool:
    def __init__(self, folders: Folders, links: list[str]) -> None:
        self._setup = (folders, links)
        self._all: list[Process] = []
        self._idle: list[Process] = []

    @contextlib.contextmanager
    def borrow(self) -> Iterator[Process]:
        """A worker's staged files last until its next job, so publish them before giving it back."""
        try:
            process: Process | None = self._idle.pop()
        except IndexError:
            process = None
        if process is None or not process.alive:
            self._all.append(process := Process(*self._setup))
        try:
            yield process
        finally:
            self._idle.append(process)

    def close(self) -> None:
        for process in self._all:
            process.kill()
        for process in self._all:
            process.stop()


class KeptPool(Pool):
    """Workers that outlive a build, so that the next finds their libraries loaded."""

    def __init__(self) -> None:
        self._all, self._idle = [], []
        self._place: object = None
        self._code: dict[str, int] = {}  # the signatures of modules that a worker may still hold
        self._holds_unknown_code = False
        # What rules read and ran. Of a rule that failed there is no other record.
        self.reads: dict[str, int] = {}
        self.tools: set[str] = set()

    def set_up(self, folders: Folders, links: list[str]) -> Pool:
        place = (vars(folders), links)
        outdated = any(signature(name) != mark for name, mark in self._code.items())
        if place != self._place or outdated or self._holds_unknown_code:
            self.stop()
            self._place, self._setup = place, (folders, links)
        return self

    @contextlib.contextmanager
    def borrow(self) -> Iterator[Process]:
        with super().borrow() as process:
            try:
                yield process
            finally:
                if process.last:
                    self._note(*process.last)

    def _note(self, job: Job, outcome: Outcome) -> None:
        self.tools.update(outcome.tools)
        for name, (mark, _) in outcome.reads.items():
            self.reads[name] = mark
            if name.endswith((".py", ".so", ".pyd")):
                self._code.setdefault(name, mark)
        # A rule that fails does not say which libraries it loaded.
        if outcome.error and not is_built_in(job.generator):
            self._holds_unknown_code = True

    def close(self) -> None:
        for process in [each for each in self._all if not each.alive]:
            process.stop()
            self._all.remove(process)

    def stop(self) -> None:
        super().close()
        self._all, self._idle, self._code, self._holds_unknown_code = [], [], {}, False
