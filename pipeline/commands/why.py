"""Explain a source or an output: its rule, what that reads and writes, and why it last ran."""

import os
from collections.abc import Iterator

from pipeline import commands
from pipeline.commands.arguments import open_engine, parser_for
from pipeline.console import Console
from pipeline.engine.engine import Engine
from pipeline.errors import AssetError
from pipeline.execute.facts import ABOUT_A_FILE
from pipeline.files.names import as_key, is_below
from pipeline.plan.jobs import MIRROR, Job, Plan, task_name
from pipeline.plan.mirror import why_not_mirrored
from pipeline.trace import Trace

MAX_LISTED = 30


def main(arguments: list[str]) -> int:
    parser = parser_for("why", __doc__)
    parser.add_argument("path", help="a file's path, or its key; put ./ before a name that has = in it")
    engine, flags = open_engine(parser, arguments)
    plan = engine.plan()
    name = _find(engine, plan, flags.path)
    lines = [name]
    shipped = False
    for job in plan.jobs:
        trace = engine.records.traces.entries.get(job.name) or Trace()
        if plan.makers.get(name) == job.name or name in (*job.inputs, *job.reads, *trace.read(*ABOUT_A_FILE)):
            lines += _describe(job, plan, trace, name)
            if trace.reason and (reason := engine.why_stale(job)):
                lines.append(f"    is out of date because {reason}")
            shipped |= job.generator == MIRROR or plan.makers.get(name) == job.name
    if not shipped or is_below(name, engine.folders.intermediate):
        lines.append(f"  not shipped: {_why_not_shipped(engine, plan, name)}")
    Console(os.getcwd(), commands.caller).say("\n".join(lines))
    return 0


def _find(engine: Engine, plan: Plan, path: str) -> str:
    folders = engine.folders
    bases = (commands.caller, ".", folders.source, folders.built, folders.generated, folders.intermediate)
    for name in (folders.name(os.path.join(base, path)) for base in bases):
        if as_key(name) in plan.makers:
            return as_key(name)
        if os.path.isfile(name):
            return name
    remedy = "Give the path or the key of a source or an output; `doit-assets outputs` lists the latter."
    raise AssetError(f"there is no file '{path}', and no rule writes one", remedy=remedy)


def _describe(job: Job, plan: Plan, trace: Trace, name: str) -> Iterator[str]:
    reads, writes = job.inputs + job.reads, plan.outputs_of(job)
    if job.generator == MIRROR:
        source, output = next(pair for pair in zip(reads, writes, strict=True) if name in pair)
        reads, writes = [source], [output]
    yield f"  rule {task_name(job.name)}"
    for label, items in (
        ("reads", reads),
        ("also read", list(trace.read(*ABOUT_A_FILE, "tree", "link"))),
        ("read the variable", [name or "list" for name in trace.read("env")]),
        ("ran", list(trace.read("tool", "program"))),
        ("imported", [f"{library}-{version}" for library, version in trace.read("library").items()]),
        ("writes", writes),
        ("warned", [AssetError(*warning).describe("warning") for warning in trace.warnings]),
    ):
        yield from (f"    {label} {item}" for item in items[:MAX_LISTED])
        if len(items) > MAX_LISTED:
            yield f"    {label} {len(items) - MAX_LISTED} more"
    verb = "was last restored from the cache" if trace.restored else "last ran"
    yield (
        f"    {verb} because {trace.reason}"
        if trace.reason and not trace.must_run
        else "    has not run, or failed"
    )


def _why_not_shipped(engine: Engine, plan: Plan, name: str) -> str:
    folders = engine.folders
    if is_below(name, folders.intermediate):
        return "its table is intermediate"
    if folders.output_folder(name):
        return "no rule writes it under these options"
    if not is_below(name, folders.source):
        return f"it is outside {folders.source}"
    if folders.key(name) not in engine.sources.files:
        return "it matches `ignore`, or is a dotfile or an editor's or the system's leftover"
    if any(name in job.inputs for job in plan.jobs):
        return "a rule takes it; [mirror] also ships it all the same"
    taken = "a table takes it, or a file that refers to it, even where `when` does not hold"
    return why_not_mirrored(engine.settings.mirror)(folders.key(name)) or taken
