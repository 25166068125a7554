"""doit's commands as plugins, which `pipeline.tasks.Assets` can join.

doit tells a dodo file neither which command runs nor when it ends, but it lets a package supply commands.
They then serve every project in this Python, so they do what doit's own do until `Assets` joins one, and this
module imports nothing else of ours: another project may have a package called `pipeline`.
"""

import contextlib
import dbm
import functools
import os
from collections.abc import Callable
from typing import Any, Protocol

from doit import cmd_clean, cmd_dumpdb, cmd_forget, cmd_ignore, cmd_info, cmd_list, cmd_resetdep, cmd_run
from doit.cmd_base import DoitCmdBase

BACKEND = "assets"
Execute = Callable[..., int | None]


class Partner(Protocol):
    def backend(self, file: str) -> object: ...
    def execute(self, own: Execute, arguments: dict[str, Any]) -> int | None: ...


class Joinable(DoitCmdBase):
    partner: Partner | None = None

    def get_backends(self) -> Any:
        backends = super().get_backends() | {BACKEND: self._backend}
        if "backend" in self.cmdparser:
            self.cmdparser["backend"].choices[BACKEND] = "the records of doit-assets"
        return backends

    def execute(self, params: Any, args: list[str]) -> Any:
        global running
        running = self
        try:
            with contextlib.ExitStack() as self.at_end:
                return super().execute(params, args)
        finally:
            running = None

    def _backend(self, file: str, **_: object) -> object:
        if self.partner is None:
            raise SystemExit(f"error: the backend '{BACKEND}' is for a dodo.py that builds assets")
        return self.partner.backend(file)


running: Joinable | None = None


def _joinable(command: Any) -> type[Joinable]:
    @functools.wraps(command._execute)  # doit reads the names of its parameters
    def _execute(self: Joinable, **arguments: Any) -> int | None:
        own: Execute = functools.partial(command._execute, self)
        return self.partner.execute(own, arguments) if self.partner else own(**arguments)

    return type(command.__name__, (Joinable, command), {"_execute": _execute})


Run, Clean, List, Info = map(_joinable, (cmd_run.Run, cmd_clean.Clean, cmd_list.List, cmd_info.Info))
Forget, Ignore, ResetDep = map(_joinable, (cmd_forget.Forget, cmd_ignore.Ignore, cmd_resetdep.ResetDep))


class DumpDB(cmd_dumpdb.DumpDB):
    """doit's own reads only dbm files, and never loads the dodo file."""

    def execute(self, params: Any, args: list[str]) -> Any:
        root = os.path.dirname(os.path.abspath(params.get("dodoFile", "dodo.py")))
        if not os.path.isdir(f"{root}/.doit-assets") or dbm.whichdb(params["dep_file"]):
            return super().execute(params, args)
        from pipeline.tasks.database import print_rows

        return print_rows(root)
