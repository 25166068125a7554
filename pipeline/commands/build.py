"""Run `doit` with these arguments, unless nothing has changed since its last full run."""

import os
import sys
import time

from pipeline import commands
from pipeline.files.stamp import Stamp
from pipeline.summary import summary_line
from pipeline.watch.asking import ask


def main(arguments: list[str]) -> int:
    started = time.perf_counter()
    variables, others = commands.split_variables(arguments)
    # How many workers would have had nothing to do makes no difference.
    if not others or "".join(others).removeprefix("-n").isdigit():
        stamp = Stamp(os.getcwd(), variables, commands.caller)
        if (code := ask(stamp, commands.caller)) is not None:
            return code
        if stamped := stamp.check(lambda: _own_rules_now(variables)):
            count, messages = stamped
            sys.stderr.buffer.write(
                messages[commands.caller != os.getcwd()].encode(errors="backslashreplace")
            )
            sys.stderr.flush()
            print(summary_line({"up to date": count}, time.perf_counter() - started))
            return 0
    from pipeline.tasks import run

    return run(find_dodo(), arguments, commands.caller)


def _own_rules_now(variables: dict[str, str]) -> str:
    """A project's own `rules()` may depend on anything, so they are called on every build."""
    from pipeline.engine.engine import Engine
    from pipeline.errors import AssetError

    try:
        engine = Engine(os.getcwd(), variables, commands.caller)
        return engine.planner.own_digest_now(engine.history())
    except (AssetError, OSError):
        return ""


def find_dodo() -> str:
    from pipeline.errors import AssetError

    dodo = os.path.abspath("dodo.py")
    if not os.path.exists(dodo):
        raise AssetError("this folder has no dodo.py", ".", remedy="Run `doit-assets init`, or pass -C DIR.")
    return dodo
