"""What a trace may name. One from a cache or another machine could name anything."""

import os
import re

from pipeline.errors import AssetError
from pipeline.files.folders import Folders
from pipeline.files.names import as_key, fold, folders_above
from pipeline.files.tree import CHUNK
from pipeline.plan import refusals
from pipeline.plan.jobs import Job, Plan
from pipeline.store.entries import Damaged
from pipeline.trace import Problem, Trace

# Parts of a path that lead somewhere else than they seem to, on some system.
NOT_A_KEY = r"(?i)(^|/)(\.{0,2}|\.git)(/|$)|[\\:\x00]"
LONGEST_PART, LONGEST_KEY = 255, 1000


def made_portable(trace: Trace, folders: Folders) -> Trace:
    """All of it that another checkout, with other output folders, can use."""
    outputs = {folders.portable(name): output for name, output in trace.outputs.items()}
    warnings = [(text, place and folders.portable(place), *rest) for text, place, *rest in trace.warnings]
    return Trace(facts=trace.facts, outputs=outputs, warnings=warnings, seconds=trace.seconds)  # type: ignore[arg-type]


def made_local(trace: Trace, job: Job, plan: Plan, folders: Folders) -> Trace:
    """The reverse. It raises `Damaged` unless all the outputs are the job's own."""
    outputs = {folders.from_portable(name): output for name, output in trace.outputs.items()}
    names = list(outputs)
    matched = names[len(job.outputs) :]
    if names[: len(job.outputs)] != job.outputs or not all(
        _may_write(job, plan, folders, each) for each in matched
    ):
        raise Damaged
    if matched:
        try:
            refusals.unportable_names(folders, matched, platform="")
            refusals.refuse_clashes([Job(job.name, job.generator, [], names)])
        except AssetError:
            raise Damaged from None
    warnings = [local_problem(warning, folders) for warning in trace.warnings]
    return Trace(facts=trace.facts, outputs=outputs, warnings=warnings, seconds=trace.seconds)


def local_problem(problem: Problem, folders: Folders) -> Problem:
    message, place, line, remedy = problem
    return _printable(message), place and folders.from_portable(_printable(place)), line, _printable(remedy)


def stays_on_this_machine(trace: Trace) -> bool:
    """Windows would log in to whichever server a path like `//server/share` names, just to look at it."""
    return not any(re.match(r"\w*:[\\/][\\/?]", fact) or "\0" in fact for fact in trace.facts)


def names_the_checkout(path: str, root: str) -> bool:
    """Whether an output holds the root's absolute path, which would be wrong in any other checkout."""
    roots = {os.fsencode(root.replace("\\", slash)) for slash in ("/", "\\", "\\\\")}
    with open(path, "rb", buffering=0) as output:
        text = b""
        while chunk := output.read(CHUNK):
            text = text[-max(map(len, roots)) :] + chunk
            if any(each in text for each in roots):
                return True
    return False


def _may_write(job: Job, plan: Plan, folders: Folders, name: str) -> bool:
    folder = folders.output_folder(name)
    key = name.removeprefix(f"{folder}/")
    if folder is None or re.search(NOT_A_KEY, key) or key != as_key(key) or len(key) > LONGEST_KEY:
        return False
    places = [fold(name), *folders_above([fold(name)])]
    return (
        job.may_write(name)
        and all(len(part.encode()) <= LONGEST_PART for part in key.split("/"))
        and all(plan.folded_makers.get(place, job.name) == job.name for place in places)
        and not os.path.isdir(folders.path(name))
    )


def _printable(text: str) -> str:
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "?", text)
