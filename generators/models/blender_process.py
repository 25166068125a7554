"""One Blender for all the rules of a worker: starting it takes ten times as long as a usual export."""

import json
import os
import subprocess
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from pipeline.system.programs import HOST

from .in_blender import SCRIPT

MARKER = "doit-assets replies: "
# No window, none of the user's preferences or add-ons, and none of a file's own scripts.
FLAGS = ["--background", "--factory-startup", "--disable-autoexec", "--disable-crash-handler", "-noaudio"]
FLAGS += ["--threads", "1"]  # Several add up normals in any order, which changes their last bits.


class StoppedError(Exception):
    """Blender ended without a reply. The message is the last that it printed."""


class _Blender:
    def __init__(self, command: list[str], scratch: Path) -> None:
        self.process = subprocess.Popen(
            [*command, *FLAGS, "--python", str(SCRIPT), "--", MARKER],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=_environment(scratch),
        )

    def ask(self, request: dict[str, Any], timeout: float) -> dict[str, Any]:
        assert self.process.stdin and self.process.stdout
        with suppress(OSError):  # It has ended, as reading will show.
            self.process.stdin.write(json.dumps(request).encode() + b"\n")
            self.process.stdin.flush()
        said: list[str] = []
        lines, done = self.process.stdout, []

        def read() -> None:
            for line in (each.decode(errors="replace") for each in lines):
                if line.startswith(MARKER):
                    done.append(json.loads(line.removeprefix(MARKER)))
                    return
                said.append(line)

        reader = threading.Thread(target=read, daemon=True)
        reader.start()
        reader.join(timeout)
        if reader.is_alive():
            raise TimeoutError
        if not done:
            raise StoppedError("".join(said[-10:]).strip())
        return {**done[0], "printed": "".join(said).replace("\r\n", "\n")}

    def stop(self) -> None:
        """Closing its input also ends a Blender that a wrapper script started."""
        assert self.process.stdin
        with suppress(OSError):
            self.process.stdin.close()
        self.process.kill()
        self.process.wait()


_running: dict[object, _Blender] = {}  # at most one, under its command and that file's state


def ask(command: list[str], request: dict[str, Any], timeout: float) -> dict[str, Any]:
    """The reply of in_blender/serve.py."""
    status = os.stat(command[-1])
    identity = (*command, status.st_mtime_ns, status.st_size)
    used = _running.pop(identity, None)
    while _running:
        _running.popitem()[1].stop()
    blender = used or _Blender(command, Path(request["scratch"]))
    try:
        reply = blender.ask(request, timeout)
    except BaseException as error:
        blender.stop()
        if used and isinstance(error, StoppedError):  # It had been idle, or an earlier file harmed it.
            return ask(command, request, timeout)
        raise
    _running[identity] = blender
    return reply


def _environment(scratch: Path) -> dict[str, str]:
    personal = ("BLENDER_USER_", "PYTHON", "OCIO", "VIRTUAL_ENV")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(personal)}
    environment |= dict.fromkeys(("BLENDER_USER_RESOURCES", "TMPDIR", "TEMP"), str(scratch))
    if HOST == "linux":  # A distribution's Blender takes its libraries from the first Python on PATH.
        environment["PATH"] = f"/usr/bin:{environment.get('PATH', '')}"
    return environment
