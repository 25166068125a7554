"""The host, and finding programs on it."""

import os
import sys
from collections.abc import Callable

from pipeline.system.files import WINDOWS

HOST = {"win32": "windows", "darwin": "macos"}.get(sys.platform, "linux")
TOOLS = "tools"
OWN_FOLDERS = [f"{TOOLS}/{HOST}", TOOLS]
# No .bat or .cmd: Windows runs those in a shell, where an asset's name could become a command.
TOOL_SUFFIXES = (".exe", ".py", "") if WINDOWS else ("", ".py")
PROGRAM_SUFFIXES = (".exe", "", ".cmd", ".bat") if WINDOWS else ("",)


def machine() -> tuple[str, str]:
    """The system and the type of processor. The module `platform` takes long to say this."""
    return HOST, os.environ.get(
        "PROCESSOR_ARCHITECTURE", ""
    ) if sys.platform == "win32" else os.uname().machine


def find_program(name: str, locate: Callable[[str], str], as_tool: bool) -> str | None:
    """What `rule.run` would start if `as_tool`, and else what `subprocess` would.

    `locate` turns each place that is tried into a path.
    """
    for folder in [""] if os.path.dirname(name) else OWN_FOLDERS * as_tool + os.get_exec_path():
        for suffix in TOOL_SUFFIXES if as_tool else PROGRAM_SUFFIXES:
            path = locate(place := os.path.join(folder, name + suffix))
            if os.path.isfile(path) and (folder in OWN_FOLDERS or _can_run(path, as_tool)):
                return place
    return None


def _can_run(path: str, as_tool: bool) -> bool:
    if WINDOWS:
        return not as_tool or path.lower().endswith((".exe", ".py"))
    return (as_tool and path.endswith(".py")) or os.access(path, os.X_OK)
