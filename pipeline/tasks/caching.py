"""When a build turns to the cache. It is loaded by the first stale rule, so an idle build never sees it."""

import sys
import threading
from typing import TYPE_CHECKING

from pipeline.errors import AssetError
from pipeline.execute.outcome import Outcome
from pipeline.plan.jobs import Job, Plan
from pipeline.scan.hashes import Sighting
from pipeline.tasks.freshness import Freshness, Receipt
from pipeline.workspace import Workspace

if TYPE_CHECKING:
    from pipeline.cache.entries import Entry
    from pipeline.cache.results import Cache


class Caching:
    def __init__(self, workspace: Workspace, freshness: Freshness) -> None:
        self.passed_by = False  # every rule runs, and its result replaces the one that was kept
        self._workspace = workspace
        self._freshness = freshness
        self._cache: Cache | None = None
        self._lock = threading.Lock()

    def look_up(
        self, job: Job, plan: Plan, declared: dict[str, Sighting], must_run: bool
    ) -> tuple[str, Outcome | None]:
        """The job's key and, on a hit, its result in staging."""
        if not self._workspace.settings.cache.enabled:
            return "", None
        cache = self._cache or self._open()
        key = cache.keys.of(job, [content for _, content in declared.values()])
        return key, None if must_run or self.passed_by else cache.restore(key, job, plan)

    def keep(self, key: str, job: Job, plan: Plan, outcome: Outcome) -> None:
        if cache := self._cache:
            cache.keep(key, job, plan, outcome)

    def close(self) -> list[AssetError]:
        """Finishes the uploads, and returns the cache's warnings, which `strict` leaves as they are."""
        cache, self._cache = self._cache, None
        return cache.close(interrupted=isinstance(sys.exception(), KeyboardInterrupt)) if cache else []

    def _open(self) -> "Cache":
        with self._lock:
            if self._cache is None:
                from pipeline.cache.results import Cache

                workspace = self._workspace
                self._cache = Cache(
                    workspace.settings, workspace.hashes, workspace.sources.product, self._stands
                )
            return self._cache

    def _stands(self, entry: "Entry", plan: Plan) -> bool:
        receipt = Receipt(reads=entry.reads, tools=entry.tools, libraries=entry.libraries)
        return not self._freshness.stale_reads(receipt, plan)
