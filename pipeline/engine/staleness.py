"""The one answer to "is this run still good?". It is pure: all that it compares is handed to it."""

from collections.abc import Callable

from pipeline.trace import Request, Trace

NO_RECORD = "there was no record of a successful run"
FINGERPRINT = ("its inputs or outputs are other files", "its settings changed", "its code changed")
FACTS = {
    "env": "the environment variable {} changed",
    "tool": "the tool {} changed",
    "program": "the program {} changed",
    "tree": "a file in {} changed",
    "library": "another version of {} is installed",
}


def why_stale(
    request: Request,
    trace: Trace,
    value_of: Callable[[str], str],
    outputs: dict[str, str],
    strict: bool,
) -> str:
    """The reason to run the rule, or "" if there is none. `outputs` has the hash of each as it now is."""
    if trace.must_run:
        return NO_RECORD
    if trace.fingerprint is None:
        return f"{trace.changed_meanwhile or 'a file'} changed while it last ran"
    for before, now, reason in zip(trace.fingerprint, request.fingerprint, FINGERPRINT, strict=True):
        if before != now:
            return reason
    if trace.inputs != request.inputs:
        return naming(
            [name for name, now in request.inputs.items() if trace.inputs.get(name) != now], "changed"
        )
    if trace.warnings and strict:
        return "it warned, and warnings are errors"
    if reason := changed_fact(trace, value_of):
        return reason
    for name, output in trace.outputs.items():
        if outputs.get(name) != output.content:
            return f"its output {name} was {'changed' if outputs.get(name) else 'missing'}"
    return "" if len(outputs) == len(trace.outputs) else "its outputs were not those of its last run"


def changed_fact(trace: Trace, value_of: Callable[[str], str]) -> str:
    for fact, value in trace.facts.items():
        if value_of(fact) != value:
            kind, _, subject = fact.partition(":")
            return FACTS.get(kind, "{} changed").format(subject) if subject else "the environment changed"
    return ""


def naming(names: list[str], what: str) -> str:
    others = f" and {len(names) - 1} more" if len(names) > 1 else ""
    return f"{names[0]}{others} {what}" if names else ""
