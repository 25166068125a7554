"""A real Dask scheduler and real workers on loopback, for the tests and the benchmark."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from pipeline.system.processes import ProcessTree

ON_LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
# It samples every busy thread 100 times a second, on the few cores that all of them share here.
NO_PROFILER = {"DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False"}


def wait_until(condition: Callable[[], object], seconds: float = 120) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited in vain for {condition}")
        time.sleep(0.05)


class LocalCluster:
    """Each process has a folder of its own below `folder`, with its log."""

    def __init__(self, folder: Path, options: Sequence[str] = ()) -> None:
        """`options` go to the scheduler and to every worker."""
        self.folder = folder
        self.processes: dict[str, ProcessTree] = {}
        self._options = [*ON_LOOPBACK, *options]
        file = folder / "scheduler" / "address.json"
        self._start("scheduler", ["scheduler", "--port", "0", "--scheduler-file", str(file)], {})
        self._await("scheduler", lambda: file.exists() and file.read_bytes().rstrip().endswith(b"\n}"))
        self.address: str = json.loads(file.read_bytes())["address"]

    def add_workers(self, threads: int, **workers: Mapping[str, str]) -> None:
        """Each by its name, with what it has in its environment besides ours."""
        for name, variables in workers.items():
            options = ["--name", name, "--nthreads", str(threads), "--local-directory", ".", "--no-nanny"]
            self._start(name, ["worker", self.address, *options], variables)
        for name in workers:
            self._await(name, lambda: "Registered to" in self.log(name))  # noqa: B023 - called at once

    def log(self, name: str) -> str:
        return (self.folder / name / "log").read_text("utf-8", errors="replace")

    def end(self, *names: str) -> None:
        """Without names, all of them."""
        for name in names or list(self.processes):
            self.processes.pop(name).end()

    def _start(self, name: str, arguments: list[str], variables: Mapping[str, str]) -> None:
        (folder := self.folder / name).mkdir(parents=True)
        with open(folder / "log", "wb") as log:
            command = [sys.executable, "-m", "dask", *arguments, *self._options]
            environment = {**os.environ, **NO_PROFILER, **variables}
            environment.pop("PYTHONDONTWRITEBYTECODE", None)
            self.processes[name] = ProcessTree(
                command, cwd=folder, env=environment, stdout=log, stderr=subprocess.STDOUT
            )

    def _await(self, name: str, is_ready: Callable[[], bool]) -> None:
        try:
            wait_until(lambda: is_ready() or self.processes[name].poll() is not None)
        finally:
            if not is_ready():
                self.end()
                raise RuntimeError(f"{name} did not start:\n{self.log(name)}")
