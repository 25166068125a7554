"""The cache as a build uses it. A hit is an `Outcome` like a worker's, and any trouble is a miss."""

import itertools
import os
import re
import stat
import threading
import time
from collections.abc import Callable
from typing import IO, TYPE_CHECKING

from pipeline.cache.entries import Changed, Damaged, Entry, Output, unpack
from pipeline.cache.keys import Keys, stays_on_this_machine
from pipeline.cache.local import LocalCache
from pipeline.errors import AssetError
from pipeline.execute.outcome import Outcome, Staged
from pipeline.execute.tools import find_tool
from pipeline.modules import is_built_in
from pipeline.plan.jobs import Job, Plan
from pipeline.scan.hashes import Hashes
from pipeline.settings import Settings

if TYPE_CHECKING:
    from concurrent.futures import ThreadPoolExecutor

    from pipeline.cache.shared import SharedCache

    Store = LocalCache | SharedCache

# A large result that came faster than this is mostly a copy, and copying it again would save nothing.
LARGE, BYTES_A_SECOND = 16 << 20, 100e6
# Rules that are quicker than a request are shared only while they are too few for that to matter.
QUICK_SECONDS, FEW_RULES = 0.02, 100
UPLOADS_AT_ONCE = 8
# Results are stored in batches, at half the cost of one by one. A batch is the most that a kill can waste.
BATCH_SECONDS, BATCH_RESULTS = 1, 500


class Cache:
    def __init__(
        self, settings: Settings, hashes: Hashes, product: str, stands: Callable[[Entry, Plan], bool]
    ) -> None:
        """`stands` says whether an entry's reads, tools and libraries are those of this machine now."""
        self.keys = Keys(settings.folders, hashes, product, settings.cache.across_hosts)
        self._hashes = hashes
        self._stands = stands
        self._limit = settings.cache.limit
        self._staging = f"{settings.folders.staging}/restored-{os.urandom(4).hex()}"
        self._numbers = itertools.count()
        self._local = LocalCache(settings.cache.folder, self._limit)
        self._shared: SharedCache | None = None
        self._uploads: ThreadPoolExecutor | None = None
        self._readable: list[Store] = [self._local]
        if settings.cache.shared:
            from concurrent import futures

            from pipeline.cache import shared

            self._shared = shared.SharedCache(settings.cache)
            self._shared.heed_recent_silence()
            self._readable.append(self._shared)
            self._uploads = futures.ThreadPoolExecutor(UPLOADS_AT_ONCE) if settings.cache.write else None
        self._writable = list(self._readable)
        self._rule_counts: dict[str, int] = {}
        self._warnings: dict[Store, AssetError] = {}
        self._lock = threading.Lock()
        self._batch: list[tuple[str, Job, Plan, Outcome]] = []
        self._due = time.monotonic() + BATCH_SECONDS

    def restore(self, key: str, job: Job, plan: Plan) -> Outcome | None:
        for store in self._readable:
            try:
                for entry in store.entries(key):
                    if self._fits(entry, plan):
                        names = self.keys.outputs(entry, job, plan)
                        if (body := store.open(entry)) is not None:
                            with body:
                                return self._outcome(entry, names, body, store)
            except Exception as error:  # whatever a cache does, it costs only time
                self._failed(store, error, "read")
        return None

    def keep(self, key: str, job: Job, plan: Plan, outcome: Outcome) -> None:
        """Call this once the outputs are published, and only if no file that the rule read has changed."""
        if any(self._tool(name) != content for name, content in outcome.tools.items()):
            return
        with self._lock:
            self._batch.append((key, job, plan, outcome))
        if len(self._batch) >= BATCH_RESULTS or time.monotonic() > self._due:
            self._store_batch()

    def close(self, interrupted: bool) -> list[AssetError]:
        """Returns at most one warning for each of the two caches."""
        try:
            self._store_batch()
            if self._uploads:
                self._uploads.shutdown(wait=not interrupted)
            return list(self._warnings.values())
        finally:  # also after a Ctrl-C during that wait: Python does not exit while an upload is running
            self._readable, self._writable, self._uploads = [], [], None
            if self._shared:
                self._shared.close()
            self._local.close()

    def _store_batch(self) -> None:
        with self._lock:
            batch, self._batch = self._batch, []
            self._due = time.monotonic() + BATCH_SECONDS
        for key, job, plan, outcome in batch:
            if self._uploads or outcome.restored != self._local.label:
                self._store(key, job, plan, outcome)
        self._write(self._local, self._local.flush)

    def _store(self, key: str, job: Job, plan: Plan, outcome: Outcome) -> None:
        try:
            entry = self._entry(key, outcome)
            files = self.keys.outputs(entry, job, plan) if job.patterns else job.outputs
            if entry.size > min(self._limit, max(LARGE, entry.seconds * BYTES_A_SECOND)):
                return
            if not is_built_in(job.generator) and any(map(self.keys.names_the_checkout, files)):
                return
        except (OSError, Damaged):  # an output has gone already, or has a name that we would not restore
            return
        if outcome.restored != self._local.label:
            self._write(self._local, self._local.put, entry, files)
        if self._shared and self._uploads and outcome.restored != self._shared.label:
            if job.generator not in self._rule_counts:
                self._rule_counts[job.generator] = sum(each.generator == job.generator for each in plan.jobs)
            if entry.seconds >= QUICK_SECONDS or self._rule_counts[job.generator] <= FEW_RULES:
                replace = not outcome.restored
                self._uploads.submit(self._write, self._shared, self._shared.put, entry, files, replace)

    def _fits(self, entry: Entry, plan: Plan) -> bool:
        if entry.size > self._limit or not all(map(stays_on_this_machine, [*entry.reads, *entry.tools])):
            return False
        try:
            return self._stands(entry, plan)
        except OSError:
            return False

    def _outcome(self, entry: Entry, names: list[str], body: IO[bytes], store: "Store") -> Outcome | None:
        reads = {name: self._hashes.look(name) for name in entry.reads}
        if any(reads[name][1] != content for name, content in entry.reads.items()):
            return None
        outcome = Outcome(
            [], reads, entry.tools, entry.libraries, seconds=entry.seconds, restored=store.label
        )
        os.makedirs(self._staging, exist_ok=True)
        for output, name in zip(entry.outputs, names, strict=True):
            path = f"{self._staging}/{next(self._numbers)}"
            unpack(output, body, path)
            outcome.outputs.append(Staged(path, name, output.content))
            if output.origin:
                outcome.origins[name] = output.origin
        for message, place, line, remedy in entry.warnings:
            place = place and self.keys.local(_printable(place))
            outcome.warnings.append(AssetError(_printable(message), place, line, _printable(remedy)))
        return outcome

    def _entry(self, key: str, outcome: Outcome) -> Entry:
        portable = self.keys.portable
        reads = {name: content for name, (_, content) in outcome.reads.items()}
        entry = Entry(key, [], reads, outcome.tools, outcome.libraries, [], outcome.seconds)
        for file in outcome.outputs:
            status = os.stat(file.name)
            executable = bool(status.st_mode & stat.S_IXUSR)
            origin = outcome.origins.get(file.name, "")
            entry.outputs.append(
                Output(portable(file.name), file.content, status.st_size, executable, origin)
            )
        for each in outcome.warnings:
            entry.warnings.append((each.message, each.path and portable(each.path), each.line, each.remedy))
        return entry

    def _tool(self, name: str) -> str:
        path = find_tool(name)
        return self._hashes.of(path) if path else ""

    def _write(self, store: "Store", operation: Callable[..., None], *arguments: object) -> None:
        try:
            if store in self._writable:
                operation(*arguments)
        except Changed:
            pass
        except Exception as error:
            self._failed(store, error, "written")

    def _failed(self, store: "Store", error: Exception, access: str) -> None:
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


def _printable(text: str) -> str:
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "?", text)
