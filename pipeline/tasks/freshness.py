"""Whether a job's last run still stands, for all that doit's `file_dep` does not cover."""

import contextlib
import functools
import os
import sys
from typing import Any

import msgspec

from pipeline.execute.outcome import Part
from pipeline.execute.tools import find_tool
from pipeline.plan.jobs import MIRROR, Job, Plan
from pipeline.scan.hashes import digest
from pipeline.workspace import Workspace


class Receipt(msgspec.Struct, omit_defaults=True):
    """A job's last run, kept as the `values` of its row in doit's database."""

    fingerprint: list[str] = []  # empty if the run must not count
    written: str = ""  # a hash of the outputs' hashes
    reads: dict[str, str] = {}
    tools: dict[str, str] = {}
    libraries: list[str] = []
    parts: dict[str, Part] = {}
    warnings: list[str] = []
    reason: str = ""
    seconds: float = 0  # for a restored result, those of the run that made it
    restored: bool = False


# The values of a job that failed or was forgotten, which must really run next time.
WITHDRAWN = {"withdrawn": True}
FINGERPRINT_PARTS = ("its inputs or outputs are other files", "its settings changed", "the pipeline changed")


def summary(contents: list[str]) -> str:
    return digest("".join(contents).encode())


class Freshness:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._hashes = workspace.hashes
        self._is_behind_link = functools.cache(workspace.folders.is_behind_link)
        self._tools: dict[str, str] = {}

    def fingerprint(self, job: Job) -> list[str]:
        workspace = self._workspace
        files = (workspace.folders.source, job.inputs, job.reads, job.outputs, job.patterns)
        settings = (job.generator, job.params, job.settings)
        pipeline = (workspace.sources.product, sys.version_info[:2]) if job.generator != MIRROR else ()
        return [digest(msgspec.json.encode(part)) for part in (files, settings, pipeline)]

    def staleness(self, job: Job, plan: Plan, values: dict[str, Any]) -> str:
        """Why the job must run, or "" if it need not."""
        if not values or values == WITHDRAWN:
            return "there was no record of a successful run"
        receipt = msgspec.convert(values, Receipt)
        if not receipt.fingerprint:
            return "a file changed while it last ran"
        for before, now, reason in zip(
            receipt.fingerprint, self.fingerprint(job), FINGERPRINT_PARTS, strict=True
        ):
            if before != now:
                return reason
        if receipt.warnings and self._workspace.settings.strict:
            return "it warned, and warnings are errors"
        return self.stale_reads(receipt, plan) or self._stale_outputs(job, plan, receipt)

    def reusable(self, job: Job, plan: Plan, last: Receipt) -> dict[str, Part]:
        """The last run's parts that are intact, if nothing has changed since but the job's files."""
        if (
            not last.parts
            or last.fingerprint[1:] != self.fingerprint(job)[1:]
            or self.stale_reads(last, plan)
        ):
            return {}
        return {name: part for name, part in last.parts.items() if self._hashes.of(name) == part.content}

    def stale_reads(self, receipt: Receipt, plan: Plan) -> str:
        for name, content in receipt.reads.items():
            if self._hashes.of(name) != content or self.is_output(name, plan):
                return f"{name} changed"
        for tool, content in receipt.tools.items():
            if self.tool(tool) != content:
                return f"the tool {tool} changed"
        for library in receipt.libraries:
            if library not in self.installed:
                return f"{library.removesuffix('.dist-info')} is no longer the installed version"
        return ""

    def _stale_outputs(self, job: Job, plan: Plan, receipt: Receipt) -> str:
        look, entry_of = self._hashes.look, self._workspace.ledger.get
        outputs = plan.outputs_of(job)
        for name in outputs[:1] if job.generator == MIRROR else outputs:
            if self._is_behind_link(name.rpartition("/")[0]):
                return f"its output {name} was behind a link"
        contents = []
        for name in outputs:
            content, entry = look(name)[1], entry_of(name)
            if entry is None or entry.content != content or entry.job != job.name:
                return f"its output {name} was {'changed' if content else 'missing'}"
            contents.append(content)
        return "" if summary(contents) == receipt.written else "its outputs were not those of its last run"

    def is_output(self, name: str, plan: Plan) -> bool:
        """Whether what a rule finds at `name` could depend on which other rules have run."""
        folders = self._workspace.folders
        folder = folders.output_folder(f"{name}/")
        if folder is None:
            return False
        all_ours = folder == folders.intermediate or (
            folder == folders.built and self._workspace.settings.sweep
        )
        return (
            all_ours
            or name in plan.makers
            or os.path.isdir(name)
            or any(job.may_write(name) for job in plan.jobs)
        )

    def tool(self, name: str) -> str:
        if name not in self._tools:
            path = find_tool(name, self._hashes.watch)
            self._tools[name] = self._hashes.of(path) if path else ""
        return self._tools[name]

    @functools.cached_property
    def installed(self) -> set[str]:
        names: set[str] = set()
        for folder in set(sys.path) - {self._workspace.folders.root, ""}:
            with contextlib.suppress(OSError):
                found = [name for name in os.listdir(folder) if name.endswith(".dist-info")]
                if found:
                    self._hashes.watch(folder)
                names.update(found)
        return names
