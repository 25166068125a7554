"""A guess, before there is a plan, at what the first worker will need. A wrong one costs only time."""

from pipeline.engine.engine import Engine
from pipeline.modules import built_in_kinds

SLOW_TO_LOAD = {"numpy": "numpy", "pillow": "PIL.Image"}  # modules, by their distributions


def likely_modules(engine: Engine, edited: list[str] | None) -> list[str]:
    """The modules to import, the surest first; none if no rule is likely to run.

    `edited` has the files that have changed, if that is known.
    """
    tree, traces = engine.tree, engine.records.traces.entries
    if not traces:
        return [each for kind in engine.settings.document.tables for each in _modules_of(kind)]
    tree.known, edited_names = engine.records.hashes.entries, set(edited or ())
    for job, trace in traces.items():
        changed = (name for name, content in trace.inputs.items() if tree.hash(name) != content)
        if any(changed if edited is None else trace.inputs.keys() & edited_names):
            libraries = [SLOW_TO_LOAD[each] for each in trace.read("library") if each in SLOW_TO_LOAD]
            return ["pipeline.plan.project", *_modules_of(job.partition(":")[0]), *libraries]
    return []


def _modules_of(kind: str) -> list[str]:
    if kind not in built_in_kinds():
        return []
    package = f"pipeline.generators.{kind}"
    return [package, f"{package}.building", "pipeline.execute.parts"]
