"""The two stores as a build uses them. A hit is a trace like a worker's, and any trouble is a miss."""

import itertools
import os
import threading
import time
from collections import Counter
from collections.abc import Callable
from typing import TYPE_CHECKING

from pipeline.errors import AssetError
from pipeline.modules import is_built_in
from pipeline.plan.jobs import Job, Plan
from pipeline.settings import Settings
from pipeline.store import checks, entries
from pipeline.store.entries import Damaged, Missing, Store
from pipeline.store.local import LocalStore
from pipeline.system.waiting import interruptibly
from pipeline.trace import Request, Staged, Trace

if TYPE_CHECKING:
    from concurrent.futures import ThreadPoolExecutor

    from pipeline.store.shared import SharedStore

# A large result that came faster than this is mostly a copy, and copying it again would save nothing.
LARGE, BYTES_A_SECOND = 16 << 20, 100e6
# Rules that are quicker than a request are shared only while they are too few for that to matter.
QUICK_SECONDS, FEW_RULES = 0.02, 100
UPLOADS_AT_ONCE = 8
# Results are stored in batches, at half the cost of one by one. A batch is the most that a kill can waste.
BATCH_SECONDS, BATCH_RESULTS = 1, 500


class Cache:
    def __init__(self, settings: Settings, holds: Callable[[Trace], bool]) -> None:
        """`holds` says whether a trace's facts are those of this machine now."""
        self._folders = folders = settings.folders
        self._holds = holds
        self._limit = settings.cache.limit
        self._staging = folders.path(f"{folders.staging}/restored-{os.urandom(4).hex()}")
        self._numbers = itertools.count()
        self._local = LocalStore(settings.cache.folder, self._limit)
        self._shared: SharedStore | None = None
        self._uploads: ThreadPoolExecutor | None = None
        self._readable: list[Store] = [self._local]
        if settings.cache.shared:
            from concurrent import futures

            from pipeline.store import shared

            self._shared = shared.SharedStore(settings.cache, folders.root)
            self._shared.heed_recent_silence()
            self._readable.append(self._shared)
            self._uploads = futures.ThreadPoolExecutor(UPLOADS_AT_ONCE) if settings.cache.write else None
        self._writable = list(self._readable)
        self._origins: dict[str, Store] = {}  # of the results that were restored, by key
        self._rule_counts: Counter[str] = Counter()
        self._warnings: dict[Store, AssetError] = {}
        self._lock = threading.Lock()
        self._batch: list[tuple[str, Job, Plan, Trace]] = []
        self._due = time.monotonic() + BATCH_SECONDS

    def restore(self, request: Request, plan: Plan) -> Staged | None:
        key = request.digest
        for store in self._readable:
            try:
                for kept in entries.traces(store, key):
                    if (
                        _size(kept) <= self._limit
                        and checks.stays_on_this_machine(kept)
                        and self._holds(kept)
                    ):
                        trace = checks.made_local(kept, request.job, plan, self._folders)
                        trace.fingerprint, trace.restored = request.fingerprint, True
                        paths = self._unpack(store, trace)
                        self._origins[key] = store
                        return trace, paths.__getitem__
            except Missing:
                pass
            except Exception as error:  # whatever a cache does, it costs only time
                self._failed(store, error, "read")
        return None

    def keep(self, request: Request, plan: Plan, trace: Trace) -> None:
        """Call this once the outputs are published, and only if the run counts."""
        if not trace.opaque and _size(trace) <= min(self._limit, max(LARGE, trace.seconds * BYTES_A_SECOND)):
            with self._lock:
                self._batch.append((request.digest, request.job, plan, trace))
        if len(self._batch) >= BATCH_RESULTS or time.monotonic() > self._due:
            self._store_batch()

    def give_way(self) -> bool:
        """Empty the local store, and keep nothing more in it. Returns whether it held anything."""
        self._failed(self._local, OSError("the disk is full, so it was emptied"), "written")
        return self._local.clear()

    def close(self, interrupted: bool) -> list[AssetError]:
        """Returns at most one warning for each of the two stores."""
        try:
            self._store_batch()
            if self._uploads and interrupted:
                self._uploads.shutdown(wait=False)
            elif self._uploads:
                interruptibly(self._uploads.shutdown)
            return list(self._warnings.values())
        finally:  # also after a Ctrl-C during that wait: Python does not exit while an upload is running
            self._readable, self._writable, self._uploads = [], [], None
            if self._shared:
                self._shared.close()
            self._local.close()

    def _unpack(self, store: Store, trace: Trace) -> dict[str, str]:
        os.makedirs(self._staging, exist_ok=True)
        paths = {name: f"{self._staging}/{next(self._numbers)}" for name in trace.outputs}
        for name, output in trace.outputs.items():
            with entries.new_file(paths[name], output) as file:
                entries.unpack(store, output, file)
        return paths

    def _store_batch(self) -> None:
        with self._lock:
            batch, self._batch = self._batch, []
            self._due = time.monotonic() + BATCH_SECONDS
        for result in batch:
            self._store(*result)
        self._write(self._local, self._local.flush)

    def _store(self, key: str, job: Job, plan: Plan, trace: Trace) -> None:
        origin = self._origins.pop(key, None) if trace.restored else None
        paths = list(map(self._folders.path, trace.outputs))
        try:
            portable = checks.made_portable(trace, self._folders)
            if job.patterns:
                checks.made_local(portable, job, plan, self._folders)
            is_own = not (origin or is_built_in(job.generator))
            if is_own and any(checks.names_the_checkout(path, self._folders.root) for path in paths):
                return
        except (OSError, Damaged):  # an output has gone already, or has a name that we would not restore
            return
        if self._shared and self._uploads and origin is not self._shared:
            self._rule_counts = self._rule_counts or Counter(each.generator for each in plan.jobs)
            if trace.seconds >= QUICK_SECONDS or self._rule_counts[job.generator] <= FEW_RULES:
                upload = (self._shared, key, portable, paths, not origin)
                self._uploads.submit(self._write, self._shared, entries.keep, *upload)
        if origin is not self._local:
            self._write(self._local, entries.keep, self._local, key, portable, paths)

    def _write(self, store: Store, operation: Callable[..., None], *arguments: object) -> None:
        try:
            if store in self._writable:
                operation(*arguments)
        except Missing:
            pass
        except Exception as error:
            self._failed(store, error, "written")

    def _failed(self, store: Store, error: Exception, access: str) -> None:
        if isinstance(error, Damaged):
            problem = "had damaged results, which were passed over"
        else:
            problem = f"cannot be {access}: {getattr(error, 'strerror', None) or error}"
            with self._lock:
                self._writable = [each for each in self._writable if each is not store]
                if access == "read":
                    self._readable = [each for each in self._readable if each is not store]
        self._warnings.setdefault(
            store, AssetError(f"{store.label} {problem}", remedy="This costs only time.")
        )


def _size(trace: Trace) -> int:
    return sum(output.size for output in trace.outputs.values())
