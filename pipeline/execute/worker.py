"""A worker process: reads requests from its parent, runs them, and answers with their traces."""

import contextlib
import functools
import itertools
import os
import queue
import sys
import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, BinaryIO

from pipeline import errors, modules
from pipeline.errors import AssetError
from pipeline.execute import libraries, python_tool
from pipeline.execute.facts import Facts
from pipeline.execute.leftovers import Leftovers
from pipeline.execute.messages import Reply, Setup, receive, send
from pipeline.execute.recording import Recording
from pipeline.execute.running_rule import RunningRule
from pipeline.execute.shared_state import SharedState
from pipeline.execute.staging import Staging
from pipeline.execute.tracer import Tracer
from pipeline.files.folders import Folders
from pipeline.files.tree import Tree
from pipeline.plan.jobs import Job
from pipeline.system import cores
from pipeline.system.files import BINARY
from pipeline.system.processes import end_own_tree, on_fork
from pipeline.trace import Fingerprint, Request, Trace

if TYPE_CHECKING:
    from pipeline.execute.parts import Parts

UNHEARD_STARTS = ("spawn_posix", "spawn_win32", "forkserver")


class Worker:
    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.folders = Folders(setup.root, *setup.folders)
        self.tree = Tree(setup.root)
        self.status = os.open(f"{setup.files}.status", os.O_WRONLY | os.O_CREAT | BINARY, 0o666)
        self.leftovers = Leftovers()
        self.facts = Facts(self.tree, self.leftovers.environment)
        self.imports = libraries.ImportGraph()
        self.tracer = Tracer()
        self.run: Run | None = None
        python_tool.trace_children(self.tracer, lambda: self.run.script_log() if self.run else None)
        start = threading.Thread.start

        def start_in_sections(thread: threading.Thread) -> None:
            if self.run:
                self.run.recording.lend_sections(thread)
            start(thread)

        threading.Thread.start = start_in_sections  # type: ignore[assignment, method-assign]

    def preload(self, is_idle: Callable[[], bool]) -> None:
        """What a library reads as it loads counts for each rule that imports it, so this is traced too."""
        nothing = Request(Job("", "", [], []), {}, Fingerprint("", "", ""))
        recording = Recording(nothing, self.folders, self.tree, self.facts, self.tracer)
        self.imports.section = recording.section
        modules.expose_built_ins()
        for module in itertools.takewhile(lambda _: is_idle(), self.setup.preload):
            with self.tracer.listening(recording.hear), contextlib.suppress(ImportError):
                __import__(module)

    def answer(self, request: Request) -> Reply:
        started = time.perf_counter()
        os.chdir(self.setup.root)
        self.tree.forget(self.tree.seen)
        self.facts.forget()
        run = self.run = Run(self, request)
        trace = run.finish(run.generate())
        self.run = None
        self.leftovers.clear()
        trace.seconds = round(time.perf_counter() - started, 4)
        return Reply(trace, must_end=run.rule.timed_out or not trace.fingerprint)


class Run:
    def __init__(self, worker: Worker, request: Request) -> None:
        self._worker, self._request, self._job = worker, request, request.job
        self._staging = Staging(request.job, worker.folders, worker.folders.name(worker.setup.files))
        self.recording = Recording(request, worker.folders, worker.tree, worker.facts, worker.tracer)
        self.rule = RunningRule(
            request,
            self._staging,
            self.recording,
            worker.tracer,
            worker.facts,
            worker.status,
            lambda function, arguments: self._parts.call(function, arguments),
        )
        self._loaded_before = set(sys.modules)
        self._loading = Trace()  # what went into loading the project's modules
        self._state: SharedState | None = None
        self._code: dict[tuple[str, int], Trace] = {}

    def generate(self) -> BaseException | None:
        worker, recording = self._worker, self.recording
        cores.share = functools.partial(_share, self._request.threads, worker.setup.busy)
        errors.listeners[:] = [lambda warning: recording.warn(self._for_user(warning))]
        worker.imports.section = recording.section
        try:
            rule = self.rule.rule()
            worker.tracer.listener, worker.tracer.shortcut = recording.hear, recording.is_routine
            state = SharedState(recording, worker.leftovers.surroundings)
            with modules.loaded(
                worker.setup.root, self._job.generator, self._loaded, state.modules, self._imported
            ) as module:
                if not modules.is_built_in(self._job.generator):
                    self._loading.facts |= recording.trace.facts
                    self._state = state
                    state.note(state.modules)
                try:
                    _raise_if_refused(module.generate(rule))
                finally:
                    worker.tracer.listener = None
                    recording.take_over(self._code_of(module.__name__))
        except BaseException as error:  # SystemExit too: a rule that exits has failed
            return error
        finally:
            worker.tracer.listener = worker.imports.section = None
        return None

    def finish(self, error: BaseException | None) -> Trace:
        job, trace = self._job, self.recording.trace
        try:
            self.recording.finish()
            trace.outputs = {} if error else self._staging.collect(self._worker.leftovers.unclosed())
        except (AssetError, OSError) as problem:
            error = error or problem
        if error:
            trace.error = self._for_user(
                modules.blame(error, job.generator, job.subject or job.generator)
            ).args
        # Processes that multiprocessing starts afresh go unheard.
        trace.opaque |= any(f"multiprocessing.popen_{way}" in sys.modules for way in UNHEARD_STARTS)
        trace.opaque &= not (job.hermetic or modules.is_built_in(job.generator))
        if "_parts" in vars(self):
            self._parts.close()
        return trace

    def script_log(self) -> str:
        return self.recording.script_log(self._worker.setup.files)

    @functools.cached_property
    def _parts(self) -> "Parts":
        with self._worker.tracer.paused():
            from pipeline.execute.parts import Parts
            from pipeline.store.local import LocalStore

        worker = self._worker
        store = LocalStore(*worker.setup.parts, patience=3600)
        return Parts(
            self._request, self.recording, worker.tracer, worker.folders, store, self._code_of, self._state
        )

    def _loaded(self, path: str) -> None:
        with self._worker.tracer.paused(), self.recording.section() as loading:
            self.recording.depend_on(path)
        self._loading.facts |= loading.facts

    def _imported(self, module: str) -> None:
        if self._state:
            self._state.note([module])

    def _code_of(self, module: str) -> Trace:
        """The facts about the code that a module runs, as far as it has been loaded."""
        if (asked := (module, len(sys.modules))) not in self._code:
            imports, recording = self._worker.imports, self.recording
            imports.link(module, sys.modules.keys() - self._loaded_before)
            with recording.section() as code:
                recording.take_over(self._loading)
                for library in imports.libraries_of(module):
                    recording.take_over(imports.read_by.get(library, Trace()))
                    recording.library(
                        libraries.distributions_of(library), functools.partial(libraries.files_of, library)
                    )
                for ours in () if modules.is_built_in(self._job.generator) else imports.ours_in(module):
                    recording.add(f"code:{ours}")
            self._code[asked] = code
        return self._code[asked]

    def _for_user(self, problem: AssetError) -> AssetError:
        """A problem with a staged file is one with the output."""
        path = self._staging.final_name(problem.path) if problem.path else self._job.subject
        return AssetError(problem.message, path, problem.line, problem.remedy)


def _share(threads: int, busy: str) -> int:
    """The file `busy` has a byte for each worker, which is 1 while that one runs a rule."""
    descriptor = os.open(busy, os.O_RDONLY | BINARY)
    try:
        return -(-threads // max(1, os.read(descriptor, 4096).count(1)))
    finally:
        os.close(descriptor)


def _raise_if_refused(result: object) -> None:
    verdict, *message = result if isinstance(result, tuple) and result else (result,)
    if verdict is False:
        raise AssetError(" ".join(map(str, message)) or "generate() returned False")


def _listen(requests: BinaryIO, inbox: "queue.SimpleQueue[Any]") -> None:
    """The pipe closes however the parent ends, and then we end too, with the tools that we started."""
    try:
        while True:
            inbox.put(receive(requests, Request))
    finally:
        end_own_tree()


def main(on_start: Callable[[Worker], None] = lambda worker: None) -> None:
    # The pipes move aside, so that what rules and tools read or print cannot get into them.
    requests, replies = open(os.dup(0), "rb"), open(os.dup(1), "wb")  # noqa: SIM115
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    on_fork(lambda: None, lambda: os.dup2(0, replies.fileno()))  # or it would hold the pipe open if we die
    on_start(worker := Worker(receive(requests, Setup)))
    inbox: queue.SimpleQueue[Request] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests, inbox), daemon=True).start()
    worker.preload(inbox.empty)
    while True:
        send(replies, worker.answer(inbox.get()))
