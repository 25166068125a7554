"""Bringing one stale job up to date: restore it or run it, publish the outputs, and record the trace."""

import contextlib
import errno
import os
import shutil
import sys
import threading
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import msgspec

from pipeline.engine import staleness
from pipeline.engine.engine import Engine
from pipeline.engine.foresight import likely_modules
from pipeline.engine.mirroring import Copier
from pipeline.engine.result import Result
from pipeline.errors import AssetError, explained
from pipeline.execute.facts import ABOUT_A_FILE
from pipeline.files.names import is_below
from pipeline.files.tree import FOLDER, LFS_POINTER
from pipeline.formats.placeholders import lfs_pointer
from pipeline.modules import is_built_in
from pipeline.plan import refusals
from pipeline.plan.jobs import MIRROR, Job, Plan
from pipeline.publish.publisher import Finished, Publisher
from pipeline.system.files import signature
from pipeline.trace import FORGOTTEN, Request, Staged, Trace

if TYPE_CHECKING:
    from pipeline.cluster.dispatch import Dispatcher
    from pipeline.execute.pool import Pool
    from pipeline.store.cache import Cache

NEARLY_FULL = 1 << 20


class Runner:
    """It can outlive a build, and so can its workers. They and the cache are loaded on first need."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.threads = 1
        # With a cluster, doit has many more threads than that. They take turns at the work that is done here.
        self.turn: contextlib.AbstractContextManager[object] = contextlib.nullcontext()
        self.await_writer: Callable[[str], None] | None = None  # waits while a file is being saved
        self.on_slow: Callable[[str, float, str], None] = lambda job, seconds, last_line: None
        self._pool: Pool | None = None
        self._cache: Cache | None = None
        self._cluster: Dispatcher | None = None
        self._claims: tuple[Plan, refusals.Claims] | None = None
        self._starting = threading.Lock()
        self._held: dict[str, str] = {}  # the hashes of the files that libraries in the workers may have kept

    def begin(self) -> None:
        """Call this at the start of each build, under the lock."""
        engine = self.engine
        self.publisher = Publisher(engine.folders, engine.records.ledger, engine.tree)
        self._cluster = None
        if not (self._pool and self._pool.is_intact):
            self.stop_workers()
            self.publisher.discard_unfinished()

    def warm_up(self, edited: list[str] | None = None) -> None:
        """If a rule is likely to run, start a worker now. It is ready by the time that the plan is."""
        with contextlib.suppress(OSError):
            if not self._pool and (modules := likely_modules(self.engine, edited)):
                self._workers().warm_up(modules)

    def prepare_cluster(self, plan_may_grow: bool) -> int:
        """Returns how many threads doit needs, since each rule waits for its result on one."""
        engine = self.engine
        if not engine.settings.cluster.address:
            return 0
        from pipeline.cluster.dispatch import Dispatcher

        self._cluster = Dispatcher(engine.settings, engine, self.threads, self.on_slow)
        self.turn = threading.Semaphore(self.threads)
        traces = engine.records.traces.entries
        rules = () if plan_may_grow else (job for job in engine.dirty() if job.generator != MIRROR)
        return self._cluster.threads_for([traces.get(job.name) for job in rules], plan_may_grow)

    def run(self, job: Job, reason: str, afresh: bool) -> Result:
        """`afresh` says that nothing may come from an earlier run."""
        result = self._attempt(job, reason, afresh)
        if result.errors and self._make_room(result.errors):
            result = self._attempt(job, reason, afresh)
        return result

    def end(self) -> list[AssetError]:
        """Finishes the uploads. Returns the cache's and the cluster's warnings, which `strict` ignores."""
        cache, self._cache = self._cache, None
        interrupted = isinstance(sys.exception(), KeyboardInterrupt)
        return (self._cluster.close() if self._cluster else []) + (cache.close(interrupted) if cache else [])

    def stop_outdated_workers(self) -> None:
        """A library may load a file once in a process, as ctypes does. No rule may be running."""
        try:
            is_outdated = any(self.engine.tree.hash(name) != content for name, content in self._held.items())
        except (AssetError, OSError):
            is_outdated = True
        if is_outdated:
            self.stop_workers()

    def stop_workers(self) -> None:
        pool, self._pool, self._held = self._pool, None, {}
        if pool:
            pool.close()

    def _attempt(self, job: Job, reason: str, afresh: bool) -> Result:
        engine, result, trace = self.engine, Result(), Trace()
        try:
            if job.generator == MIRROR:
                with self.turn:
                    Copier(engine, self.publisher, self.await_writer).copy(job, result)
            else:
                # Under the watcher, an input that was saved meanwhile may have been read unfinished.
                for may_give_up in (self.await_writer is not None, False):
                    with self._made(job, afresh) as (request, trace, staged, inputs_held):
                        if inputs_held or not may_give_up:
                            self._accept(request, trace, staged, result)
                            break
        except (AssetError, OSError) as error:
            result.errors.append(explained(error, job.subject))
        trace.reason, trace.must_run, trace.printed = reason, bool(result.errors), ""
        trace.error = result.errors[0].args if result.errors else None
        counts = (
            self._holds(trace, look_at_all=True)
            and not result.errors
            and (job.generator == MIRROR or trace.fingerprint is not None)
        )
        engine.record(job, trace, counts)
        if not (is_built_in(job.generator) or trace.restored):
            self._note_held(job, trace)
        if counts and job.generator != MIRROR and self._cache:
            self._cache.keep(request, engine.plan(), trace)
        return result

    def _note_held(self, job: Job, trace: Trace) -> None:
        """Not the assets that it converts: saving those must stay quick."""
        folders = self.engine.folders
        for name, content in (trace.inputs | trace.read(*ABOUT_A_FILE)).items():
            is_asset = name in trace.inputs and (
                is_below(name, folders.source) or folders.output_folder(name)
            )
            if content and not (content.endswith(FOLDER) or is_asset or name == job.generator):
                self._held.setdefault(name, content)

    @contextlib.contextmanager
    def _made(self, job: Job, afresh: bool) -> Iterator[tuple[Request, Trace, Callable[[str], str], bool]]:
        engine, tree = self.engine, self.engine.tree
        for name in job.inputs + job.reads if self.await_writer else ():
            assert self.await_writer
            self.await_writer(name)
        request = engine.request(job)
        _refuse_wrong_inputs(request)
        before = {name: tree.get(name) for name in request.inputs}
        request.signatures = {name: mark for name, (mark, _) in before.items() if name not in tree.unsure}
        last = engine.records.traces.entries.get(job.name)
        request.threads, request.afresh = self.threads, afresh or last == FORGOTTEN
        with self._staged(request, last) as (trace, staged):
            inputs_held = not [
                name
                for name, sighting in before.items()
                if request.signatures.get(name) != signature(tree.path(name)) and tree.look(name) != sighting
            ]
            trace.inputs, trace.fingerprint = request.inputs, trace.fingerprint if inputs_held else None
            yield request, trace, staged, inputs_held

    def _staged(self, request: Request, last: Trace | None) -> contextlib.AbstractContextManager[Staged]:
        cache = self._open_cache()
        if not (request.afresh or (last and last.must_run)):
            with self.turn:
                if cache and (restored := cache.restore(request, self.engine.plan())):
                    return contextlib.nullcontext(restored)
            request.reusable = last and self._reusable(request, last)
        if self._cluster:
            return self._cluster.run(request, last, lambda request: self._workers().run(request))
        return self._workers().run(request)

    def _reusable(self, request: Request, last: Trace) -> Trace | None:
        """The last run with its outputs that are intact, if nothing has changed since but the job's files."""
        offered = [name for name, output in last.outputs.items() if output.origin]
        if not (
            offered
            and last.fingerprint
            and last.fingerprint[1:] == request.fingerprint[1:]
            and self._holds(last)
        ):
            return None
        job = request.job
        # There is no telling which output a warning came from, and reusing that one would silence it.
        if not is_built_in(job.generator) and (
            last.warnings or any(last.inputs.get(name) != request.inputs[name] for name in job.reads)
        ):
            return None
        intact = self.engine.intact(job, offered)
        outputs = {name: last.outputs[name] for name in offered if intact[name] == last.outputs[name].content}
        return msgspec.structs.replace(last, inputs={}, outputs=outputs)

    def _holds(self, trace: Trace, look_at_all: bool = False) -> bool:
        """Looking at a fact also tells the stamp and the watcher of it."""
        try:
            if look_at_all:
                return list(map(self.engine.value_of, trace.facts)) == list(trace.facts.values())
            return not staleness.changed_fact(trace, self.engine.value_of)
        except (AssetError, OSError):
            return False

    def _accept(self, request: Request, trace: Trace, staged: Callable[[str], str], result: Result) -> None:
        engine, job, publisher = self.engine, request.job, self.publisher
        result.printed = trace.printed
        last = engine.records.traces.entries.get(job.name)
        if last and trace.changed_meanwhile and trace.changed_meanwhile == last.changed_meanwhile:
            message = f"{job.name} may read this file and also changes it, so it runs on every build"
            result.notes.append(
                AssetError(message, trace.changed_meanwhile, remedy="Write to rule.scratch().")
            )
        for name in filter(None, map(engine.output_in, trace.facts)):
            raise _undeclared_output(job, name)
        (result.errors if engine.settings.strict else result.warnings).extend(
            AssetError(*warning) for warning in trace.warnings
        )
        if trace.error:
            raise AssetError(*trace.error)
        if result.errors:
            return
        kept = request.reusable.outputs if request.reusable else {}
        files = [
            Finished("" if kept.get(name) == output else staged(name), name, output.content)
            for name, output in trace.outputs.items()
        ]
        with publisher.lock:
            if job.patterns:
                self.claim(job, list(trace.outputs)[len(job.outputs) :])
                dropped = [name for name in engine.plan().forecasts[job.name] if name not in trace.outputs]
                entries = ((name, engine.records.ledger.get(name)) for name in dropped)
                result.removed = publisher.remove(
                    name for name, entry in entries if entry and entry.job == job.name
                )
            publisher.publish(job.name, files)
        result.verb = "restored" if trace.restored else "built"

    def claim(self, job: Job, matched: list[str]) -> None:
        """Refuse outputs of a pattern that clash with another job's, which planning could not know."""
        if matched:
            plan = self.engine.plan()
            refusals.unportable_names(self.engine.folders, matched, platform="")
            with self.publisher.lock:
                if not (self._claims and self._claims[0] is plan):
                    self._claims = (plan, refusals.Claims(plan.jobs))
                self._claims[1].add(job.name, matched)

    def _make_room(self, errors: list[AssetError]) -> bool:
        """On a full disk the cache gives way. Returns whether that freed anything."""
        root, full = self.engine.folders.root, os.strerror(errno.ENOSPC)
        if shutil.disk_usage(root).free > NEARLY_FULL and not any(full in str(error) for error in errors):
            return False
        from pipeline.store.local import LocalStore

        folder = self._place_of_parts()[0]
        if not (os.path.isdir(folder) and os.stat(folder).st_dev == os.stat(root).st_dev):
            return False
        return self._cache.give_way() if self._cache else LocalStore(folder, 0).clear()

    def _place_of_parts(self) -> tuple[str, int]:
        """Parts make an edit cheap, so they are kept for these output folders even without a cache."""
        cache, folders = self.engine.settings.cache, self.engine.folders
        return cache.folder if cache.enabled else folders.path(f"{folders.state}/parts"), cache.limit

    def _open_cache(self) -> "Cache | None":
        with self._starting:
            if self._cache is None and self.engine.settings.cache.enabled:
                from pipeline.store.cache import Cache

                self._cache = Cache(self.engine.settings, self._holds)
            return self._cache

    def _workers(self) -> "Pool":
        with self._starting:
            if self._pool is None:
                from pipeline.execute.pool import Pool

                self._pool = Pool(self.engine.folders, self._place_of_parts())
            self._pool.on_slow = self.on_slow
            return self._pool


def _refuse_wrong_inputs(request: Request) -> None:
    for name, content in request.inputs.items():
        if not content:
            remedy = "Restore it, or stop naming it."
            raise AssetError(f"{request.job.name} needs this file, which does not exist", name, remedy=remedy)
        if content.endswith(FOLDER):
            remedy = "Name the files in it, as project.glob() finds them."
            raise AssetError(f"{request.job.name} has this folder among its inputs", name, remedy=remedy)
        if content.endswith(LFS_POINTER):
            raise lfs_pointer(name)


def _undeclared_output(job: Job, name: str) -> AssetError:
    if is_built_in(job.generator):  # the user has no rule to edit
        message = f"an asset cannot include or refer to {name}, which another rule may write"
        remedy = "Refer to a source file. Outputs are read only through `built:` globs."
        return AssetError(message, job.subject, remedy=remedy)
    remedy = "Add it to the rule's inputs or reads, so that it is built first."
    return AssetError(f"{job.name} reads this output without declaring it", name, remedy=remedy)
