"""The host, and finding programs on it."""

import os
import re
import sys
from collections.abc import Callable

from pipeline.system.files import WINDOWS

HOST = {"win32": "windows", "darwin": "macos"}.get(sys.platform, "linux")
TOOLS = "tools"
OWN_FOLDERS = [f"{TOOLS}/{HOST}", TOOLS]
TOOL_SUFFIXES = (".exe", ".py", "", ".cmd") if WINDOWS else ("", ".py")
PROGRAM_SUFFIXES = (".exe", "", ".cmd", ".bat") if WINDOWS else ("",)
# How the .cmd file ends that npm installs for a package's command: with a script for Node, or a program.
NPM_SHIM = r'(?s)_prog=node".*"%_prog%" +"%dp0%\\([^"]+)" +%\*|\n"%dp0%\\([^"]+\.exe)" +%\*'


def machine() -> tuple[str, str]:
    """The system and the type of processor. The module `platform` takes long to say this."""
    if sys.platform == "win32":
        return HOST, os.environ.get("PROCESSOR_ARCHITECTURE", "")
    return HOST, os.uname().machine


def find_program(name: str, locate: Callable[[str], str], as_tool: bool) -> str | None:
    """What `rule.run` would start if `as_tool`, and else what `subprocess` would.

    `locate` turns each place that is tried into a path.
    """
    for folder in [""] if os.path.dirname(name) else OWN_FOLDERS * as_tool + os.get_exec_path():
        for suffix in TOOL_SUFFIXES if as_tool else PROGRAM_SUFFIXES:
            path = locate(place := os.path.join(folder, name + suffix))
            if not os.path.isfile(path):
                continue
            if _can_run(path, as_tool) or (folder in OWN_FOLDERS and not WINDOWS):
                return place
            if WINDOWS and (target := _behind_npm_shim(path)):
                locate(place := os.path.normpath(os.path.join(os.path.dirname(place), target)))
                return place
    return None


def command_for(tool: str, find_node: Callable[[], list[str]]) -> list[str]:
    """How a tool that `find_program` found is started."""
    if tool.endswith(".py"):
        return [sys.executable, tool]
    return [*find_node(), tool] if WINDOWS and not tool.lower().endswith(".exe") else [tool]


def _behind_npm_shim(path: str) -> str | None:
    """We start no .cmd or .bat: those run in a shell, where an asset's name could become a command."""
    if not path.lower().endswith(".cmd"):
        return None
    with open(path, encoding="utf-8", errors="replace") as file:
        match = re.search(NPM_SHIM, file.read())
    return match and (match[1] or match[2])


def _can_run(path: str, as_tool: bool) -> bool:
    if WINDOWS:
        return not as_tool or path.lower().endswith((".exe", ".py"))
    return (as_tool and path.endswith(".py")) or os.access(path, os.X_OK)
