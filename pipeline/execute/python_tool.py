"""Runs a script as Python would, and logs what the tracer hears: `python -c START LOG SCRIPT ARGUMENT ...`.

A log entry is a kind, a subject and that file's signature at the time, each ended by a NUL.
"""

import atexit
import contextlib
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from typing import Any

from pipeline import modules
from pipeline.execute.tracer import Tracer
from pipeline.system.files import BINARY, signature

START = (
    f"import sys; sys.path.insert(0, {os.path.dirname(modules.PACKAGE)!r}); "
    "from pipeline.execute.python_tool import main; del sys.path[0]; main()"
)


def trace_scripts(tracer: Tracer, log: Callable[[], str | None]) -> None:
    """Make `subprocess` start `[sys.executable, SCRIPT, ...]` in this way, whenever there is a log."""
    start = subprocess.Popen.__init__

    def traced_start(process: Any, args: Any, *arguments: Any, **keywords: Any) -> None:
        is_ours = isinstance(args, list | tuple) and len(args) > 1 and str(args[0]) == sys.executable
        if is_ours and str(args[1]).endswith(".py") and not modules.is_ours(str(args[1])) and (path := log()):
            tracer.started(args, keywords.get("cwd"), is_traced=True)
            with tracer.paused():
                return start(process, [args[0], "-P", "-c", START, path, *args[1:]], *arguments, **keywords)
        return start(process, args, *arguments, **keywords)

    subprocess.Popen.__init__ = traced_start  # type: ignore[assignment, method-assign]


def take_entries(log: str) -> Iterator[tuple[str, str, int]]:
    fields = []
    with contextlib.suppress(FileNotFoundError):
        with open(log, "rb") as file:
            fields = os.fsdecode(file.read()).split("\0")
        os.remove(log)
    return zip(fields[::3], fields[1::3], map(int, fields[2::3]), strict=False)


def main() -> None:
    log, sys.argv = sys.argv[1], sys.argv[2:]
    descriptor = os.open(log, os.O_WRONLY | os.O_APPEND | os.O_CREAT | BINARY, 0o600)
    heard = set()

    def write(kind: str, subject: str) -> None:
        if (kind, subject) not in heard and "\0" not in subject:
            heard.add((kind, subject))
            os.write(descriptor, os.fsencode(f"{kind}\0{subject}\0{signature(subject)}\0"))

    def write_modules() -> None:
        for name in sys.modules.keys() - loaded:
            if isinstance(path := getattr(sys.modules[name], "__dict__", {}).get("__file__"), str):
                write("module", os.path.abspath(path))

    tracer = Tracer()
    trace_scripts(tracer, lambda: log)
    for name in [name for name in sys.modules if name.partition(".")[0] == "pipeline"]:
        del sys.modules[name]  # the script may have a module of that name
    loaded = set(sys.modules)
    script = sys.modules["__main__"] = type(sys)("__main__")
    script.__file__ = path = os.path.abspath(sys.argv[0])
    sys.path.insert(0, os.path.dirname(os.path.realpath(path)))
    atexit.register(write_modules)
    tracer.listener = write
    exec(modules.compiled(path), vars(script))
