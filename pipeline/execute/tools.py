"""Finding the outside tools that rules run."""

import os
from collections.abc import Callable

from pipeline.settings.options import HOST

OWN_FOLDERS = [f"tools/{HOST}", "tools"]
# No .bat or .cmd: Windows runs those in a shell, where an asset's name could become a command.
SUFFIXES = (".exe", ".py", "") if os.name == "nt" else ("", ".py")


def find_tool(name: str, on_try: Callable[[str], None] = lambda _: None) -> str | None:
    """`on_try` hears of each place tried, since a tool that appears there later would win."""
    for folder in [""] if os.path.dirname(name) else OWN_FOLDERS + os.get_exec_path():
        for suffix in SUFFIXES:
            path = os.path.join(folder, name + suffix)
            on_try(path)
            if os.path.isfile(path) and (folder in OWN_FOLDERS or _can_run(path)):
                return path
    return None


def _can_run(path: str) -> bool:
    if os.name == "nt":
        return path.lower().endswith((".exe", ".py"))
    return path.endswith(".py") or os.access(path, os.X_OK)
