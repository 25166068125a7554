"""The plan as doit tasks. No other package imports doit."""

import os

from doit.doit_cmd import DoitMain

from pipeline.tasks.assets import Assets, Tasks

__all__ = ["Assets", "Tasks", "run"]


def run(dodo: str, arguments: list[str], caller: str) -> int:
    """`doit -f DODO ARGUMENTS`, as if typed in the folder `caller`."""
    main = DoitMain(extra_config={"GLOBAL": {"dodoFile": dodo}})
    os.chdir(caller)
    return main.run(arguments) or 0
