"""The process that runs rules on a cluster: our usual worker, which also logs what a rule finds missing.

The tracer records a module, or a file that a command names, only if it exists. Here it may be missing just
because it was not sent, and a rule that goes on without it would give other bytes than it does at home.

| path | a place in the project where a module was looked for |
| argument | a path that a program or a native library was given |
| module | a module that the project's code or ours could not import |
| program | a rule that is not hermetic was kept from starting one |
"""

import errno
import importlib
import os
import subprocess
import sys
from collections.abc import Sequence
from typing import Any

from pipeline import modules
from pipeline.execute import libraries, python_tool, worker
from pipeline.execute.command_lines import named_in
from pipeline.execute.tracer import NATIVE_OPENS, STARTS, command_of
from pipeline.system.files import BINARY, signature

SANDBOX = "DOIT_ASSETS_SANDBOX"  # the variable that names the folder with these three:
FILES, LOG, NO_PROGRAMS = "files", "missed", "no-programs"
STORE = os.path.join(modules.PACKAGE, "store", "")  # it opens a database for the parts
# A part that missed something gets this fact, or its result would be restored once the file has been sent.
NEVER_HOLDS = "missed:"
IMPORTERS = ("<", os.path.dirname(importlib.__file__), libraries.__file__)


class Probes:
    def __init__(self, sandbox: str, watched: worker.Worker) -> None:
        self._worker = watched
        self._files = os.path.join(sandbox, FILES, "")
        self._no_programs = os.path.join(sandbox, NO_PROGRAMS)
        self._log = os.open(os.path.join(sandbox, LOG), os.O_WRONLY | os.O_APPEND | BINARY)

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> None:
        """Python asks this only when no other finder has the module."""
        importer = sys._getframe(1)
        while importer.f_back and importer.f_code.co_filename.startswith(IMPORTERS):
            importer = importer.f_back
        if modules.is_ours(file := importer.f_code.co_filename) or not modules.is_installed(file):
            for folder in path or sys.path:
                place = os.path.abspath(os.path.join(folder, name.rpartition(".")[2]))
                if place.startswith(self._files):
                    sys.path_importer_cache.pop(folder, None)  # the next rule may have that folder
                    self._write("path", place)
                    self._write("path", f"{place}.py")
            if path is None:
                self._write("module", name)

    def hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in NATIVE_OPENS and not sys._getframe(1).f_code.co_filename.startswith(STORE):
            name = os.fsdecode(arguments[0] or "").removeprefix("file:").partition("?")[0]
            paths = [os.path.abspath(name)]
        elif event in STARTS:
            command, cwd, _ = command_of(event, arguments)
            words = [path for kind, path in named_in(command, cwd) if kind == "word"]
            paths = [os.path.dirname(path) if "*" in os.path.basename(path) else path for path in words]
            if signature(self._no_programs) and not _is_traced(command):
                self._write("program", "")
                raise PermissionError(errno.EACCES, "this rule must run where it was asked for")
        else:
            return
        for path in paths:
            if "\0" not in path and not signature(path):
                self._write("argument", os.path.normpath(path))

    def _write(self, kind: str, subject: str) -> None:
        os.write(self._log, os.fsencode(f"{kind}\0{subject}\0"))
        if self._worker.run:
            self._worker.run.recording.add(NEVER_HOLDS, "missed")


def _is_traced(command: object) -> bool:
    if isinstance(command, str):  # as Windows tells of every command
        return subprocess.list2cmdline([python_tool.START]) in command
    return isinstance(command, list) and python_tool.START in command


def _install(watched: worker.Worker) -> None:
    probes = Probes(os.environ[SANDBOX], watched)
    sys.meta_path.append(probes)
    sys.addaudithook(probes.hear)


def main() -> None:
    worker.main(_install)
