"""The plan as doit tasks. No other package imports doit."""

import os
from typing import Any

from doit.doit_cmd import DoitMain

from pipeline.tasks.assets import Assets, Tasks

__all__ = ["Assets", "Tasks", "run"]


def run(dodo: str, arguments: list[str], caller: str) -> int:
    """`doit -f DODO ARGUMENTS`, as if typed in the folder `caller`."""
    os.chdir(caller)
    return doit_for(dodo).run(arguments) or 0


def doit_for(dodo: str, loader: Any = None) -> DoitMain:
    main = DoitMain(loader, extra_config={"GLOBAL": {"dodoFile": dodo}})
    main.BIN_NAME = "doit"  # its messages advise `doit list`, and we have no such command
    return main
