"""Explain a source or an output: its rule, what that reads and writes, and why it last ran."""

import os
from collections.abc import Iterator

import msgspec

from pipeline import commands
from pipeline.commands.arguments import open_workspace, parser_for
from pipeline.console import Console
from pipeline.errors import AssetError
from pipeline.plan.jobs import MIRROR, Job, Plan
from pipeline.plan.mirror import why_not_mirrored
from pipeline.settings.folders import as_key, is_below
from pipeline.tasks.database import VALUES, open_rows
from pipeline.tasks.freshness import Receipt
from pipeline.tasks.kinds import task_name
from pipeline.workspace import Workspace

MAX_LISTED = 30


def main(arguments: list[str]) -> int:
    parser = parser_for("why", __doc__)
    parser.add_argument("path", help="a file's path, or its key; put ./ before a name that has = in it")
    workspace, flags = open_workspace(parser, arguments)
    plan = workspace.plan()
    name = _find(workspace, plan, flags.path)
    rows = open_rows(workspace.folders).entries
    lines = [name]
    shipped = False
    for job in plan.jobs:
        receipt = msgspec.convert(rows.get(task_name(job.name), {}).get(VALUES, {}), Receipt)
        if plan.makers.get(name) == job.name or name in (*job.inputs, *job.reads, *receipt.reads):
            lines += _describe(job, plan, receipt, name)
            shipped |= job.generator == MIRROR or plan.makers.get(name) == job.name
    if not shipped or is_below(name, workspace.folders.intermediate):
        lines.append(f"  not shipped: {_why_not_shipped(workspace, plan, name)}")
    Console(commands.caller).say("\n".join(lines))
    return 0


def _find(workspace: Workspace, plan: Plan, path: str) -> str:
    folders = workspace.folders
    bases = (commands.caller, ".", folders.source, folders.built, folders.generated, folders.intermediate)
    for name in (folders.name(os.path.join(base, path)) for base in bases):
        if as_key(name) in plan.makers:
            return as_key(name)
        if os.path.isfile(name):
            return name
    remedy = "Give the path or the key of a source or an output; `doit-assets outputs` lists the latter."
    raise AssetError(f"there is no file '{path}', and no rule writes one", remedy=remedy)


def _describe(job: Job, plan: Plan, receipt: Receipt, name: str) -> Iterator[str]:
    reads, writes = job.inputs + job.reads, plan.outputs_of(job)
    if job.generator == MIRROR:
        source, output = next(pair for pair in zip(reads, writes, strict=True) if name in pair)
        reads, writes = [source], [output]
    yield f"  rule {task_name(job.name)}"
    for label, items in (
        ("reads", reads),
        ("also read", list(receipt.reads)),
        ("ran", list(receipt.tools)),
        ("imported", [library.removesuffix(".dist-info") for library in receipt.libraries]),
        ("writes", writes),
        ("warned", receipt.warnings),
    ):
        yield from (f"    {label} {item}" for item in items[:MAX_LISTED])
        if len(items) > MAX_LISTED:
            yield f"    {label} {len(items) - MAX_LISTED} more"
    verb = "was last restored from the cache" if receipt.restored else "last ran"
    yield f"    {verb} because {receipt.reason}" if receipt.reason else "    has not run, or failed"


def _why_not_shipped(workspace: Workspace, plan: Plan, name: str) -> str:
    folders = workspace.folders
    if is_below(name, folders.intermediate):
        return "its table is intermediate"
    if folders.output_folder(name):
        return "no rule writes it under these options"
    if not is_below(name, folders.source):
        return f"it is outside {folders.source}"
    if folders.key(name) not in plan.sources:
        return "it matches `ignore`, or is a dotfile or an editor's or the system's leftover"
    if any(name in job.inputs for job in plan.jobs):
        return "a rule takes it; [mirror] also ships it all the same"
    taken = "a table takes it, or a file that refers to it, even where `when` does not hold"
    return why_not_mirrored(workspace.settings.mirror)(folders.key(name)) or taken
