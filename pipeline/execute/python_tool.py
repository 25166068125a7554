"""Runs a script as Python would, and logs what the tracer hears: `python -c START LOG SCRIPT ARGUMENT ...`.

A log entry is a kind, a subject and that file's signature at the time, each ended by a NUL.
"""

import atexit
import contextlib
import os
import re
import runpy
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from importlib.machinery import PathFinder
from typing import Any

from pipeline import modules
from pipeline.execute.tracer import Listener, Tracer
from pipeline.system.files import BINARY, signature
from pipeline.system.processes import on_fork

START = (
    f"import sys; sys.path.insert(0, {os.path.dirname(modules.PACKAGE)!r}); "
    "from pipeline.execute.python_tool import main; del sys.path[0]; main()"
)


def trace_children(tracer: Tracer, log: Callable[[], str | None]) -> None:
    """While there is a log, forks write to it, and so do scripts that `subprocess` gives our Python."""
    start = subprocess.Popen.__init__

    def traced_start(process: Any, args: Any, *arguments: Any, **keywords: Any) -> None:
        with tracer.paused():
            at = _place_of_script(args)
        if at and (path := log()):
            tracer.started(args, keywords.get("cwd"), None, is_traced=True)
            with tracer.paused():
                return start(
                    process, [*args[:at], "-P", "-c", START, path, *args[at:]], *arguments, **keywords
                )
        return start(process, args, *arguments, **keywords)

    def trace_fork() -> None:
        if logs[0] and tracer.listener:
            tracer.listener, tracer.shortcut = _logger(logs[0]), lambda path: False

    logs: list[str | None] = [None]
    subprocess.Popen.__init__ = traced_start  # type: ignore[assignment, method-assign]
    on_fork(lambda: logs.__setitem__(0, log()), trace_fork)


def _place_of_script(command: Any) -> int:
    """Where `SCRIPT` or `-m MODULE` stands in a command that starts our own Python; 0 for any other."""
    words = list(map(os.fsdecode, command)) if isinstance(command, list | tuple) else []
    if not words or not re.fullmatch(r"(?i)python[\d.]*(\.exe)?", os.path.basename(words[0])):
        return 0
    if os.path.dirname(shutil.which(words[0]) or "") != os.path.dirname(sys.executable):
        return 0
    at = next((at for at in range(1, len(words)) if not re.fullmatch(r"-[bBdOqu]+|-[WX].+", words[at])), 0)
    is_module = words[at] == "-m" and not "".join(words[at + 1 : at + 2]).startswith("pipeline")
    return at * (is_module or (words[at].endswith(".py") and not modules.is_ours(words[at])))


def take_entries(log: str) -> Iterator[tuple[str, str, int]]:
    fields = []
    with contextlib.suppress(FileNotFoundError):
        with open(log, "rb") as file:
            fields = os.fsdecode(file.read()).split("\0")
        os.remove(log)
    return zip(fields[::3], fields[1::3], map(int, fields[2::3]), strict=False)


def _logger(log: str) -> Listener:
    descriptor = os.open(log, os.O_WRONLY | os.O_APPEND | os.O_CREAT | BINARY, 0o600)
    heard = set()

    def write(kind: str, subject: str) -> None:
        if (kind, subject) not in heard and "\0" not in subject:
            heard.add((kind, subject))
            os.write(descriptor, os.fsencode(f"{kind}\0{subject}\0{signature(subject)}\0"))

    return write


def main() -> None:
    log, sys.argv = sys.argv[1], sys.argv[2:]
    write, loaded, is_module = _logger(log), set(sys.modules), sys.argv[0] == "-m"

    def write_modules() -> None:
        for name in sys.modules.keys() - loaded:
            if isinstance(path := getattr(sys.modules[name], "__dict__", {}).get("__file__"), str):
                write("module", os.path.abspath(path))

    tracer = Tracer()
    trace_children(tracer, lambda: log)
    sys.path.insert(0, os.getcwd() if is_module else os.path.dirname(os.path.realpath(sys.argv[0])))
    if PathFinder.find_spec("pipeline", sys.path[:1]) not in (None, sys.modules["pipeline"].__spec__):
        modules.rewrite = None  # the script has a module of our name, so ours must make way
        for name in [name for name in loaded if name.partition(".")[0] == "pipeline"]:
            del sys.modules[name]
    atexit.register(write_modules)
    tracer.listener = write
    if is_module:
        del sys.argv[0]
        runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
    else:
        script = sys.modules["__main__"] = type(sys)("__main__")
        script.__file__ = path = os.path.abspath(sys.argv[0])
        exec(modules.compiled(path), vars(script))
