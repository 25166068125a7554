"""A worker process: reads jobs from its parent, runs them, and answers with their outcomes."""

import os
import pickle
import queue
import signal
import sys
import threading
import time
from typing import Any, BinaryIO

from pipeline import errors, modules
from pipeline.errors import AssetError
from pipeline.execute import libraries
from pipeline.execute.leftovers import Leftovers
from pipeline.execute.outcome import Outcome, Part
from pipeline.execute.reads import Reads
from pipeline.execute.workshop import Workshop
from pipeline.plan.jobs import Job
from pipeline.settings.folders import Folders


class Worker:
    def __init__(self, folders: Folders, links: list[str]) -> None:
        self._folders = folders
        self._reads = Reads(folders, links)
        self._imports = libraries.ImportGraph()
        self._leftovers = Leftovers()

    def run(self, job: Job, parts: dict[str, Part], staging: str) -> Outcome:
        started = time.perf_counter()
        os.chdir(self._folders.root)
        workshop = Workshop(job, self._folders, staging, self._reads, parts)
        outcome = workshop.outcome
        errors.listeners[:] = [workshop.warn]
        loaded_before = set(sys.modules)
        try:
            rule = workshop.rule()
            outcome.reads = self._reads.start(job.inputs + job.reads)
            with modules.loaded(job.generator, self._reads.add) as module:
                _raise_if_refused(module.generate(rule))
            os.chdir(self._folders.root)
            workshop.note_what_tools_read()
            self._imports.link(module.__name__, sys.modules.keys() - loaded_before)
            outcome.libraries = sorted({*outcome.libraries, *self._libraries(module.__name__)})
            self._reads.stop()
            workshop.collect(self._leftovers.unclosed())
        except BaseException as error:  # SystemExit too: a rule that exits has failed
            self._reads.stop()
            subject = job.subject or job.generator
            outcome.error = workshop.for_user(modules.blame(error, job.generator, subject))
        self._leftovers.clear()
        outcome.seconds = round(time.perf_counter() - started, 4)
        return outcome

    def _libraries(self, generator: str) -> set[str]:
        found: set[str] = set()
        for library in self._imports.libraries_of(generator):
            found.update(distributions := libraries.distributions_of(library))
            for path in () if distributions else libraries.files_of(library):
                self._reads.add(path)
        return found


def _raise_if_refused(result: object) -> None:
    verdict, *message = result if isinstance(result, tuple) and result else (result,)
    if verdict is False:
        raise AssetError(" ".join(map(str, message)) or "generate() returned False")


def _listen(requests: BinaryIO, inbox: "queue.SimpleQueue[Any]") -> None:
    """The pipe closes however the parent ends, and then we end too, with the tools that we started."""
    try:
        while True:
            inbox.put(pickle.load(requests))
    finally:
        if sys.platform != "win32":
            os.killpg(os.getpid(), signal.SIGKILL)
        os._exit(1)


def main() -> None:
    # The pipes move aside, so that what rules and tools read or print cannot get into them.
    requests, replies = open(os.dup(0), "rb"), open(os.dup(1), "wb")  # noqa: SIM115
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    if sys.platform != "win32":  # a rule's forked child must not hold the pipe open if we die
        os.register_at_fork(after_in_child=lambda: os.dup2(0, replies.fileno()))
    inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests, inbox), daemon=True).start()
    folders, links = inbox.get()
    worker = Worker(folders, links)
    while True:
        job, parts = inbox.get()
        pickle.dump(worker.run(job, parts, f"{folders.staging}/{os.getpid()}"), replies)
        replies.flush()
