"""Worker processes, started on first need. Each of doit's threads borrows one for a rule.

Unlike multiprocessing's, these never import the parent's main module and doit with it, and a death
fails one rule only.
"""

import contextlib
import itertools
import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from typing import IO, cast

from pipeline.errors import AssetError
from pipeline.execute.messages import Reply, Setup, receive, send
from pipeline.files.folders import Folders
from pipeline.files.variables import FOR_WORKERS, WORKERS_DEFAULTS
from pipeline.modules import is_built_in
from pipeline.system.files import BINARY
from pipeline.system.processes import ProcessTree
from pipeline.trace import Request, Staged, Trace

# Imports and parsers make very many objects and little garbage, so collections are made rarer.
START = "import gc, sys; gc.set_threshold(20_000); sys.path[:] = sys.argv[1:]; from {} import main; main()"
WORKER = "pipeline.execute.worker"
# A rule is named once it has run for so many seconds, and again each time that they have doubled.
SLOW = 15


class Process:
    def __init__(self, setup: Setup, number: int, main: str, variables: Mapping[str, str]) -> None:
        self.files, self.number = setup.files, number
        self.running: tuple[str, float] | None = None  # a job, and when it started
        self.slow = SLOW
        with open(f"{setup.files}.printed", "ab") as printed:
            command, pipe = [sys.executable, "-c", START.format(main), *sys.path], subprocess.PIPE
            environment = {**WORKERS_DEFAULTS, **variables, **FOR_WORKERS}
            self._process = ProcessTree(command, stdin=pipe, stdout=pipe, stderr=printed, env=environment)
        self._printed = open(f"{setup.files}.printed", "rb")  # noqa: SIM115 - closed by stop()
        with contextlib.suppress(OSError):  # `run` reports a death
            send(cast(IO[bytes], self._process.stdin), setup)

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def run(self, request: Request) -> Trace:
        job, requests, replies = request.job, self._process.stdin, self._process.stdout
        assert requests and replies
        self.running, self.slow = (job.name, time.time()), SLOW
        try:
            send(requests, request)
            trace, must_end = receive(replies, Reply)
            if must_end:
                self._process.end()
        except (OSError, EOFError, pickle.UnpicklingError):
            problem = f"the worker process died (exit code {self._process.end()}) while running {job.name}"
            place = job.subject if is_built_in(job.generator) else job.generator
            remedy = "Native code crashed, memory ran out, or the process was killed."
            trace = Trace(error=AssetError(problem, place, remedy=remedy).args)
        self.running = None
        trace.printed = self._printed.read().decode(errors="replace").rstrip()
        return trace

    def last_line(self, since: float) -> str:
        """Of what the rule, or a tool of it, has printed since that time."""
        files = [f"{self.files}.{kind}" for kind in ("printed", "status")]
        with contextlib.suppress(OSError, IndexError), open(max(files, key=os.path.getmtime), "rb") as file:
            if os.path.getmtime(file.name) >= since - 1:
                file.seek(max(0, os.path.getsize(file.name) - 4096))
                return file.read().decode(errors="replace").strip().splitlines()[-1][:200]
        return ""

    def stop(self) -> None:
        self._process.end()
        self._printed.close()


class Pool:
    def __init__(
        self,
        folders: Folders,
        parts: tuple[str, int],
        main: str = WORKER,
        variables: Mapping[str, str] = os.environ,
    ) -> None:
        """`main` is the module that the processes run, and `variables` their environment."""
        self._launch = (main, variables)
        self.on_slow: Callable[[str, float, str], None] = lambda job, seconds, last_line: None
        self._folders = folders
        self._parts = parts
        self._numbers = itertools.count()
        self._all: list[Process] = []
        self._idle: list[Process] = []
        self._lock = threading.Lock()
        self._closed = threading.Event()
        os.makedirs(folders.path(folders.staging), exist_ok=True)
        self._folder = folders.path(f"{folders.staging}/{os.getpid()}-")
        self._busy = os.open(f"{self._folder}busy", os.O_WRONLY | os.O_CREAT | os.O_TRUNC | BINARY, 0o666)
        threading.Thread(target=self._name_slow_rules, daemon=True).start()

    @property
    def is_intact(self) -> bool:
        """Another build in the same folders removes our files."""
        return os.path.exists(f"{self._folder}busy")

    @contextlib.contextmanager
    def run(self, request: Request) -> Iterator[Staged]:
        """The staged files last until the worker's next job, so publish them within this context."""
        process = self._borrow()
        try:
            yield process.run(request), lambda name: self._folders.staged(process.files, name)
        finally:
            with self._lock:
                self._mark(process, b"\0")
                self._idle.append(process)

    def warm_up(self, preload: list[str]) -> None:
        with self._lock:
            self._start(tuple(preload))

    def close(self) -> None:
        with self._lock:
            self._closed.set()
            os.close(self._busy)
        for process in self._all:
            process.stop()

    def _borrow(self) -> Process:
        with self._lock:
            if self._closed.is_set():
                raise AssetError("the build was interrupted")
            while self._idle and not self._idle[-1].alive:
                self._all.remove(dead := self._idle.pop())
                dead.stop()
            if not self._idle:
                self._start(())
            self._mark(process := self._idle.pop(), b"\1")
            return process

    def _start(self, preload: tuple[str, ...]) -> None:
        folders, number = self._folders, next(self._numbers)
        places = (folders.source, folders.built, folders.generated)
        setup = Setup(
            folders.root, places, f"{self._folder}{number}", f"{self._folder}busy", self._parts, preload
        )
        self._idle.append(Process(setup, number, *self._launch))
        self._all.append(self._idle[-1])

    def _mark(self, process: Process, state: bytes) -> None:
        if not self._closed.is_set():
            with contextlib.suppress(OSError):  # on a full disk
                os.lseek(self._busy, process.number, os.SEEK_SET)
                os.write(self._busy, state)

    def _name_slow_rules(self) -> None:
        while not self._closed.wait(1):
            for process in list(self._all):
                job, started = process.running or ("", time.time())
                if (seconds := time.time() - started) >= process.slow:
                    process.slow *= 2
                    self.on_slow(job, seconds, process.last_line(started))
