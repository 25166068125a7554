"""Run `doit` with these arguments, unless nothing has changed since its last full run."""

import os
import sys
import time

from pipeline import commands
from pipeline.records.stamp import Stamp
from pipeline.summary import summary_line


def main(arguments: list[str]) -> int:
    started = time.perf_counter()
    variables, others = commands.split_variables(arguments)
    # How many workers would have had nothing to do makes no difference.
    plain = not others or "".join(others).removeprefix("-n").isdigit()
    if plain and (stamped := Stamp(variables, commands.caller).read()):
        plan, count, warnings = stamped
        if not plan or plan == _plan_digest(variables):
            for warning in warnings:
                print(warning, file=sys.stderr)
            print(summary_line({"up to date": count}, time.perf_counter() - started))
            return 0
    return run_doit(arguments)


def _plan_digest(variables: dict[str, str]) -> str:
    """A project's own `rules()` may depend on anything, so they are called on every build."""
    from pipeline.errors import AssetError
    from pipeline.workspace import Workspace

    try:
        return Workspace(variables, commands.caller).plan().digest()
    except (AssetError, OSError):
        return ""


def run_doit(arguments: list[str]) -> int:
    from pipeline.tasks import run

    return run(find_dodo(), arguments, commands.caller)


def find_dodo() -> str:
    from pipeline.errors import AssetError

    dodo = os.path.abspath("dodo.py")
    if not os.path.exists(dodo):
        raise AssetError("this folder has no dodo.py", ".", remedy="Run `doit-assets init`, or pass -C DIR.")
    return dodo
