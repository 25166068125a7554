"""Do what `doit` does with these arguments, but at a fraction of the cost where little has changed."""

import os
import sys
import time

from pipeline import commands
from pipeline.files.stamp import Stamp, Stamped
from pipeline.summary import summary_line
from pipeline.system.cores import cores
from pipeline.watch.asking import ask


def main(arguments: list[str]) -> int:
    started = time.perf_counter()
    variables, others = commands.split_variables(arguments)
    workers = "".join(others).removeprefix("-n")
    if not others or workers.isdigit():
        stamp = Stamp(os.getcwd(), variables, commands.caller)
        code = ask(stamp, commands.caller)
        if code is None and (stamped := stamp.read()):
            code = _from_stamp(stamped, variables, max(1, int(workers or cores())), started)
        if code is not None:
            return code
    from pipeline.tasks import run

    return run(find_dodo(), arguments, commands.caller)


def _from_stamp(stamped: Stamped, variables: dict[str, str], threads: int, started: float) -> int | None:
    find_changes = stamped.look_for_changes(while_busy=bool(stamped.own_rules))
    changed = None if stamped.own_rules else find_changes()
    if changed != []:
        import gc

        gc.disable()  # imports and a plan make very many objects, and no garbage
        from pipeline.engine.engine import Engine
        from pipeline.errors import AssetError

        try:
            engine = Engine(os.getcwd(), variables, commands.caller)
            # A project's own `rules()` may depend on anything, so they are called on every build.
            is_same = (
                not stamped.own_rules or engine.planner.own_digest_now(engine.history()) == stamped.own_rules
            )
            if not is_same:
                return None
            if changed := changed or find_changes():
                from pipeline.engine.resuming import resume

                return resume(engine, stamped, changed, threads, started)
        except (AssetError, OSError):  # doit will meet it too, and report it
            return None
        finally:
            gc.freeze()
            gc.enable()
    sys.stderr.buffer.write(
        stamped.messages[commands.caller != os.getcwd()].encode(errors="backslashreplace")
    )
    sys.stderr.flush()
    print(summary_line({"up to date": stamped.count}, time.perf_counter() - started))
    return 0


def find_dodo() -> str:
    from pipeline.errors import AssetError

    dodo = os.path.abspath("dodo.py")
    if not os.path.exists(dodo):
        raise AssetError("this folder has no dodo.py", ".", remedy="Run `doit-assets init`, or pass -C DIR.")
    return dodo
