"""The last build as plain data. docs/report.md describes each field, since CI scripts read them."""

import os
import stat
from collections import defaultdict

import msgspec

from pipeline.engine.engine import Engine
from pipeline.errors import AssetError
from pipeline.execute.facts import ABOUT_A_FILE
from pipeline.plan.jobs import MIRROR, Job, Plan, task_name
from pipeline.publish import budgets
from pipeline.trace import Trace


class File(msgspec.Struct, omit_defaults=True):
    key: str
    folder: str  # "built", "generated" or "intermediate"
    size: int
    rule: str | None = None
    source: str | None = None  # of a mirrored file


class Rule(msgspec.Struct):
    name: str
    seconds: float
    restored: bool
    worker: str
    reason: str
    inputs: list[str]
    also_read: list[str]
    tools: list[str]
    warnings: list[str]


class Duplicates(msgspec.Struct):
    wasted: int
    keys: list[str]


class Budget(msgspec.Struct):
    glob: str
    limit: int
    size: int


class Survey(msgspec.Struct):
    version: int
    project: str
    options: dict[str, str]
    folders: dict[str, str]
    size: int = 0  # of the built files
    out_of_date: list[str] = []
    budgets: list[Budget] = []
    duplicates: list[Duplicates] = []
    rules: list[Rule] = []
    files: list[File] = []


def survey(engine: Engine) -> Survey:
    folders, plan = engine.folders, engine.plan()
    places = {role: getattr(folders, role) for role in ("built", "generated", "intermediate")}
    result = Survey(1, os.path.basename(folders.root), engine.settings.options.values, places)
    for job in plan.jobs:
        if engine.why_stale(job):
            result.out_of_date.append(task_name(job.name))
        if job.generator != MIRROR:
            result.rules.append(_rule(job, engine.records.traces.entries.get(job.name) or Trace()))
    result.rules.sort(key=lambda rule: (-rule.seconds, rule.name))
    result.files = sorted(_files(engine, plan, places), key=lambda file: (-file.size, file.key))
    shipped = {file.key: file.size for file in result.files if file.folder == "built"}
    result.size = sum(shipped.values())
    result.duplicates = _duplicates(engine, shipped)
    for spending in budgets.measure(engine.settings, shipped):
        result.budgets.append(Budget(spending.budget.name, spending.budget.limit, spending.total))
    return result


def _rule(job: Job, trace: Trace) -> Rule:
    found = [name for name, content in trace.read(*ABOUT_A_FILE).items() if content]
    return Rule(
        name=task_name(job.name),
        seconds=trace.seconds,
        restored=trace.restored,
        worker=trace.worker,
        reason=trace.reason,
        inputs=job.inputs + job.reads,
        also_read=sorted(found),
        tools=sorted(name for name, content in trace.read("tool", "program").items() if content),
        warnings=[AssetError(*warning).describe("warning") for warning in trace.warnings],
    )


def _files(engine: Engine, plan: Plan, places: dict[str, str]) -> list[File]:
    roles = {folder: role for role, folder in places.items()}
    sources = {
        output: source
        for job in plan.jobs
        if job.generator == MIRROR
        for source, output in zip(job.inputs, job.outputs, strict=True)
    }
    files = []
    for name, maker in plan.makers.items():
        try:
            status = os.stat(engine.folders.path(name))
        except (FileNotFoundError, NotADirectoryError):  # its rule is among those out of date
            continue
        if stat.S_ISREG(status.st_mode):
            folder = engine.folders.output_folder(name) or ""
            rule = None if name in sources else task_name(maker)
            files.append(
                File(name[len(folder) + 1 :], roles[folder], status.st_size, rule, sources.get(name))
            )
    return files


def _duplicates(engine: Engine, shipped: dict[str, int]) -> list[Duplicates]:
    alike = defaultdict(list)
    for key, size in shipped.items():
        if size:
            alike[engine.tree.hash(f"{engine.folders.built}/{key}")].append(key)
    groups = [Duplicates(shipped[keys[0]] * (len(keys) - 1), keys) for keys in alike.values() if keys[1:]]
    return sorted(groups, key=lambda group: -group.wasted)
