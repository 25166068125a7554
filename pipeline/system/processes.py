"""Processes that end together with all that they have started."""

import contextlib
import os
import signal
import subprocess
import sys
from collections.abc import Callable
from typing import Any, NoReturn

if sys.platform == "win32":
    from pipeline.system.windows_jobs import OWN_GROUP, SUSPENDED, Job, start_tied


class ProcessTree(subprocess.Popen[bytes]):
    """It is a group of its own, so Ctrl-C reaches only its parent."""

    def __init__(self, command: list[str], **details: Any) -> None:
        if sys.platform == "win32":
            super().__init__(command, creationflags=SUSPENDED | OWN_GROUP, **details)
            self._job = Job(self.pid)
        else:
            super().__init__(command, start_new_session=True, **details)

    def end(self) -> int:
        with contextlib.suppress(OSError):
            if sys.platform == "win32":
                self._job.end()
                self.kill()  # in case Windows refused it the job
            elif self.returncode is None:
                os.killpg(self.pid, signal.SIGKILL)
        return self.wait()


def end_own_tree() -> NoReturn:
    """For a process that was started as a `ProcessTree`. On Windows, its parent's job ends the others."""
    if sys.platform != "win32":
        os.killpg(os.getpid(), signal.SIGKILL)
    os._exit(1)


def start_over(command: list[str]) -> NoReturn:
    """Replace this process. On Windows that would hand the terminal back to the shell, so we wait."""
    if sys.platform == "win32":
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the successor too
        sys.exit(start_tied(command).wait())
    os.execv(command[0], command)


def on_fork(before: Callable[[], object], in_child: Callable[[], object]) -> None:
    if sys.platform != "win32":
        os.register_at_fork(before=before, after_in_child=in_child)
