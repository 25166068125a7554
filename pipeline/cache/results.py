"""The cache as a build uses it. A hit is an `Outcome` like a worker's, and any trouble is a miss."""

import contextlib
import itertools
import os
import re
import stat
import threading
from collections.abc import Callable, Iterator
from typing import IO, TYPE_CHECKING

from pipeline.cache.entries import Damaged, Entry, Output, unpack
from pipeline.cache.keys import Keys, stays_on_this_machine
from pipeline.cache.local import LocalCache
from pipeline.errors import AssetError
from pipeline.execute.outcome import Outcome, Staged
from pipeline.execute.tools import find_tool
from pipeline.plan.jobs import Job, Plan
from pipeline.scan.hashes import Hashes
from pipeline.settings import Settings

if TYPE_CHECKING:
    from multiprocessing.pool import ThreadPool

    from pipeline.cache.shared import SharedCache

    Store = LocalCache | SharedCache

# A large result that came faster than this is mostly a copy, and copying it again would save nothing.
LARGE, BYTES_A_SECOND = 16 << 20, 100e6
# Rules that are quicker than a request are shared only while they are too few for that to matter.
QUICK_SECONDS, FEW_RULES = 0.02, 100
UPLOADS_AT_ONCE = 8


class Cache:
    def __init__(
        self, settings: Settings, hashes: Hashes, product: str, stands: Callable[[Entry, Plan], bool]
    ) -> None:
        """`stands` says whether an entry's reads, tools and libraries are those of this machine now."""
        self.keys = Keys(settings.folders, hashes, product, settings.cache.across_hosts)
        self._hashes = hashes
        self._stands = stands
        self._limit = settings.cache.limit
        self._staging = f"{settings.folders.staging}/restored"
        self._numbers = itertools.count()
        self._local = LocalCache(settings.cache.folder, self._limit)
        self._shared: SharedCache | None = None
        self._uploads: ThreadPool | None = None
        self._readable: list[Store] = [self._local]
        if settings.cache.shared:
            from multiprocessing import pool

            from pipeline.cache import shared

            self._shared = shared.SharedCache(settings.cache)
            self._readable.append(self._shared)
            self._uploads = pool.ThreadPool(UPLOADS_AT_ONCE) if settings.cache.write else None
        self._writable = list(self._readable)
        self._rule_counts: dict[str, int] = {}
        self._warnings: dict[Store, AssetError] = {}
        self._lock = threading.Lock()

    def restore(self, key: str, job: Job, plan: Plan) -> Outcome | None:
        for store in list(self._readable):
            with self._guarded(store, writing=False):
                for entry in store.entries(key):
                    if self._fits(entry, plan):
                        names = self.keys.outputs(entry, job, plan)
                        if (body := store.open(entry)) is not None:
                            with body:
                                return self._outcome(entry, names, body, store)
        return None

    def keep(self, key: str, job: Job, plan: Plan, outcome: Outcome) -> None:
        """Call this once the outputs are published, and only if nothing that the rule read has changed."""
        if outcome.restored == self._local.label and not self._uploads:
            return
        try:
            entry = self._entry(key, outcome)
            if any(self._tool(name) != content for name, content in entry.tools.items()):
                return
            files = self.keys.outputs(entry, job, plan) if job.patterns else job.outputs
        except (OSError, Damaged):  # an output has gone already, or has a name that we would not restore
            return
        size = entry.size
        if size > self._limit or size > max(LARGE, entry.seconds * BYTES_A_SECOND):
            return
        if outcome.restored != self._local.label and self._local in self._writable:
            with self._guarded(self._local, writing=True), contextlib.suppress(Damaged):
                self._local.put(entry, files)
        if self._uploads and outcome.restored in ("", self._local.label):
            if job.generator not in self._rule_counts:
                self._rule_counts[job.generator] = sum(each.generator == job.generator for each in plan.jobs)
            if entry.seconds >= QUICK_SECONDS or self._rule_counts[job.generator] <= FEW_RULES:
                self._uploads.apply_async(self._upload, (entry, files, not outcome.restored))

    def close(self, interrupted: bool) -> list[AssetError]:
        """Returns at most one warning for each of the two caches."""
        with self._guarded(self._local, writing=True):
            self._local.close()
        if self._uploads:
            self._uploads.close()
            if not interrupted:
                self._uploads.join()
        self._readable, self._writable = [], []
        if self._shared:
            self._shared.close()
        return list(self._warnings.values())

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
            entry.outputs.append(Output(portable(file.name), file.content, status.st_size, executable))
        for each in outcome.warnings:
            entry.warnings.append((each.message, each.path and portable(each.path), each.line, each.remedy))
        return entry

    def _tool(self, name: str) -> str:
        path = find_tool(name)
        return self._hashes.of(path) if path else ""

    def _upload(self, entry: Entry, files: list[str], replace: bool) -> None:
        if self._shared and self._shared in self._writable:
            with self._guarded(self._shared, writing=True), contextlib.suppress(Damaged):
                self._shared.put(entry, files, replace)

    @contextlib.contextmanager
    def _guarded(self, store: "Store", writing: bool) -> Iterator[None]:
        try:
            yield
        except Damaged:
            self._warn(store, "had damaged results, which were passed over")
        except Exception as error:  # whatever a cache does, it costs only time
            reason = getattr(error, "strerror", None) or str(error)
            self._warn(store, f"cannot be {'written' if writing else 'read'}: {reason}")
            with self._lock:
                for stores in [self._writable] if writing else [self._readable, self._writable]:
                    stores[:] = [each for each in stores if each is not store]

    def _warn(self, store: "Store", problem: str) -> None:
        self._warnings.setdefault(
            store, AssetError(f"{store.label} {problem}", remedy="This costs only time.")
        )


def _printable(text: str) -> str:
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "?", text)
