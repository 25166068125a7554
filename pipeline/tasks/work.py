"""Doing a stale job: run the rule or copy the files, publish, and write down what was read."""

import os
import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import msgspec

from pipeline.errors import AssetError, explained, from_os_error
from pipeline.execute.outcome import Outcome, Part, Staged
from pipeline.modules import is_built_in
from pipeline.plan import refusals
from pipeline.plan.jobs import MIRROR, Job, Plan
from pipeline.publish.publisher import Publisher
from pipeline.scan.hashes import BINARY, FOLDER, Sighting
from pipeline.tasks.caching import Caching
from pipeline.tasks.freshness import WITHDRAWN, Freshness, Receipt, summary
from pipeline.workspace import Workspace

if TYPE_CHECKING:
    from pipeline.execute.pool import KeptPool, Pool

# Mirrored files are published this many at a time, which is the most that a kill can waste.
BATCH = 256


class Result(msgspec.Struct):
    receipt: Receipt = msgspec.field(default_factory=Receipt)
    inputs: dict[str, str] = {}  # the hash that each declared file had when it was read
    copied: list[str] = []
    removed: list[str] = []
    printed: str = ""
    warnings: list[AssetError] = []
    errors: list[AssetError] = []
    failed_before: bool = False  # and its errors have been shown


class Work:
    def __init__(self, workspace: Workspace) -> None:
        self.freshness = Freshness(workspace)
        self.caching = Caching(workspace, self.freshness)
        self.publisher = Publisher(workspace.folders, workspace.ledger, workspace.hashes)
        self._workspace = workspace
        self._hashes = workspace.hashes
        self._pool: Pool | None = None
        self.kept_pool: KeptPool | None = None  # to use instead of workers of our own
        self.await_writer: Callable[[str], None] | None = None  # waits while a file is being saved
        # Two threads that copy small files fight over the GIL, and take longer than one.
        self._copying = threading.Lock()
        self._claims: refusals.Claims | None = None

    def do(self, job: Job, plan: Plan, reason: str, values: dict[str, Any]) -> Result:
        """`values` are those that the job's last run left in its row."""
        started = time.perf_counter()
        result = Result(Receipt(self.freshness.fingerprint(job), reason=reason))
        try:
            if job.generator == MIRROR:
                with self._copying:
                    self._mirror(job, result)
            elif not self._run(job, plan, result, values, may_give_up=self.await_writer is not None):
                self._run(job, plan, result, values, may_give_up=False)
        except (AssetError, OSError) as error:
            result.errors.append(explained(error, job.subject))
        result.receipt.seconds = result.receipt.seconds or round(time.perf_counter() - started, 4)
        self._hashes.restless |= not result.receipt.fingerprint
        return result

    def close(self) -> None:
        """After Ctrl-C doit's threads live on, so the publisher stays locked against them."""
        self.publisher.lock.acquire()
        if self._pool:
            self._pool.close()
        self.publisher.discard_unfinished()

    def _mirror(self, job: Job, result: Result) -> None:
        staging = f"{self._workspace.folders.staging}/copies"
        os.makedirs(staging, exist_ok=True)
        folder = job.outputs[0].rpartition("/")[0]
        self.publisher.make_folder(folder)
        pairs = list(zip(job.inputs, job.outputs, strict=True))
        for start in range(0, len(pairs), BATCH):
            batch = []
            for number, (source, output) in enumerate(pairs[start : start + BATCH]):
                try:
                    batch.append(self._copy(source, f"{staging}/{number}", output))
                    result.inputs[source] = batch[-1].content
                except OSError as error:
                    if os.path.lexists(source):
                        result.errors.append(from_os_error(OSError(error.errno, error.strerror), source))
                    else:  # an editor's temporary file, gone since the scan
                        result.removed += self.publisher.remove(filter(self._workspace.ledger.get, [output]))
                        result.receipt.fingerprint = []
            result.copied += self.publisher.publish(job.name, batch)
        result.receipt.written = summary(list(result.inputs.values()))
        if not result.inputs:
            self.publisher.prune(folder)

    def _copy(self, source: str, staged: str, output: str) -> Staged:
        if self.await_writer:
            self.await_writer(source)
        present = self.publisher.content(output)
        if present and present == self._hashes.of(source):
            return Staged("", output, present)
        descriptor = os.open(staged, os.O_WRONLY | os.O_CREAT | os.O_TRUNC | BINARY, 0o666)
        try:
            return Staged(staged, output, self._hashes.read(source, copy_to=descriptor)[1])
        except OSError:
            os.ftruncate(descriptor, 0)  # on a full disk, leave room for the rest
            raise
        finally:
            os.close(descriptor)

    def _run(self, job: Job, plan: Plan, result: Result, values: dict[str, Any], may_give_up: bool) -> bool:
        """False if it gave up: an input was saved meanwhile, and may have been read unfinished."""
        if self.await_writer:
            for name in job.inputs + job.reads:
                self.await_writer(name)
        declared = {name: self._hashes.look(name) for name in job.inputs + job.reads}
        for name, (_, content) in declared.items():
            if not content:
                remedy = "Restore it, or stop naming it."
                raise AssetError(f"{job.name} needs this file, which does not exist", name, remedy=remedy)
            if content.endswith(FOLDER):
                remedy = "Name the files in it, as project.glob() finds them."
                raise AssetError(f"{job.name} has this folder among its inputs", name, remedy=remedy)
        key, outcome = self.caching.look_up(job, plan, declared, must_run=values == WITHDRAWN)
        if outcome:
            self._accept(job, plan, outcome, result)
        else:
            last = msgspec.convert({} if self.caching.passed_by else values, Receipt)
            last_reads = {name: self._hashes.look(name) for name in last.reads if last.parts}
            parts = self.freshness.reusable(job, plan, last)
            with self._workers(plan).borrow() as worker:
                outcome = worker.run(job, parts)
                if may_give_up and self._have_changed(declared):
                    return False
                if any(not file.path for file in outcome.outputs):
                    # What was reused still depends on all that the last run used to make it.
                    outcome.reads |= last_reads
                    outcome.tools = last.tools | outcome.tools
                    outcome.libraries = sorted({*last.libraries, *outcome.libraries})
                result.printed = outcome.printed
                self._accept(job, plan, outcome, result)
        receipt = result.receipt
        if self._have_changed(declared | outcome.reads):
            receipt.fingerprint = []
        result.inputs = {name: content for name, (_, content) in declared.items()}
        receipt.reads = {name: content for name, (_, content) in outcome.reads.items()}
        receipt.tools = outcome.tools
        receipt.parts = {
            name: Part(outcome.origins[name], content)
            for _, name, content in outcome.outputs
            if name in outcome.origins
        }
        receipt.libraries = outcome.libraries
        receipt.warnings = [warning.describe("warning") for warning in outcome.warnings]
        receipt.seconds, receipt.restored = outcome.seconds, bool(outcome.restored)
        if receipt.fingerprint and not result.errors:
            self.caching.keep(key, job, plan, outcome)
        # Looking at these also puts them in the stamp.
        self._hashes.restless |= any(self.freshness.tool(name) != was for name, was in outcome.tools.items())
        self._hashes.restless |= not all(name in self.freshness.installed for name in outcome.libraries)
        return True

    def _have_changed(self, seen: dict[str, Sighting]) -> bool:
        return any(self._hashes.look(name) != before for name, before in seen.items())

    def _accept(self, job: Job, plan: Plan, outcome: Outcome, result: Result) -> None:
        for name in outcome.reads:
            if self.freshness.is_output(name, plan):
                if is_built_in(job.generator):  # the user has no rule to edit
                    message = f"an asset cannot include or refer to {name}, which another rule may write"
                    remedy = "Refer to a source file. Outputs are read only through `built:` globs."
                    raise AssetError(message, job.subject, remedy=remedy)
                remedy = "Add it to the rule's inputs or reads, so that it is built first."
                raise AssetError(f"{job.name} reads this output without declaring it", name, remedy=remedy)
        strict = self._workspace.settings.strict
        (result.errors if strict else result.warnings).extend(outcome.warnings)
        if outcome.error:
            raise outcome.error
        if result.errors:
            return
        declared = outcome.outputs[: len(job.outputs)]
        matched = sorted(outcome.outputs[len(job.outputs) :], key=lambda file: file.name)
        names = {file.name for file in matched}
        ledger = self._workspace.ledger
        with self.publisher.lock:
            self.claim(job, plan, [file.name for file in matched])
            dropped = [name for name in plan.forecasts.get(job.name, ()) if name not in names]
            result.removed = self.publisher.remove(
                name for name in dropped if (entry := ledger.get(name)) and entry.job == job.name
            )
            self.publisher.publish(job.name, outcome.outputs)
        result.receipt.written = summary([file.content for file in declared + matched])

    def claim(self, job: Job, plan: Plan, matched: list[str]) -> None:
        """Refuse outputs of a pattern that clash with another job's, which planning could not know."""
        if not matched:
            return
        refusals.unportable_names(self._workspace.folders, matched, platform="")
        with self.publisher.lock:
            self._claims = self._claims or refusals.Claims(plan.jobs)
            self._claims.add(job.name, matched)

    def _workers(self, plan: Plan) -> "Pool":
        with self.publisher.lock:
            if self._pool is None:
                from pipeline.execute.pool import Pool

                make = self.kept_pool.set_up if self.kept_pool else Pool
                self._pool = make(self._workspace.folders, plan.links)
            return self._pool
