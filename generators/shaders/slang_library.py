"""Finding Slang's compiler library, and talking to the process that keeps it loaded."""

import contextlib
import importlib.util
import os
import pickle
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pipeline import AssetError, Rule
from pipeline.errors import how_to_install

from . import slang_host, tools

# As Slang has named it on each system, the present names first.
_NAMES = ("libslang-compiler.*", "slang-compiler.dll", "libslang.so", "libslang.dylib", "slang.dll")

_host: tuple[object, subprocess.Popen[bytes]] | None = None  # which library it holds, and the process


def find(rule: Rule, subject: Path) -> Path:
    """The library of the user's own slangc, or else the one in the slangpy package."""
    if slangc := tools.find(rule, "slangc"):
        home = slangc.resolve().parent
        folders = [home, home.parent / "lib", home.parent / "lib64"]
    else:
        package = importlib.util.find_spec("slangpy")  # importing it would load a GPU library too
        folders = list(map(Path, (package and package.submodule_search_locations) or ()))
    found = (path for name in _NAMES for folder in folders for path in sorted(folder.glob(name)))
    library = next((path for path in found if path.suffix not in (".a", ".dwarf")), None)
    if library:
        rule.depends_on(library)
        return library
    if slangc:
        remedy = f"Keep {slangc} with the rest of its release, where the library is beside it or in ../lib."
        raise AssetError("cannot find the compiler library that belongs to slangc", subject, remedy=remedy)
    remedy = f"{how_to_install('slang')}\nOr put slangc, from the Vulkan SDK or a release of Slang, on PATH."
    raise AssetError("HLSL and Slang need the Slang compiler", subject, remedy=remedy)


def compile(
    library: Path, arguments: list[str], read: Callable[[str], bytes | None], timeout: float, subject: Path
) -> tuple[str, bytes | None, bytes]:
    """Slang's messages, its code and its reflection. `read` answers for each file that Slang tries."""
    process = _started(library, subject)
    start = time.monotonic()
    try:
        reply = _exchange(process, (arguments, timeout))
        while isinstance(reply, str):
            reply = _exchange(process, read(reply))
    except BaseException as error:
        _stop()  # it is dead, or waits for a file
        if not isinstance(error, EOFError | BrokenPipeError):
            raise
        if time.monotonic() - start >= timeout:
            remedy = "Look for a macro or a generic that never ends, or raise the table's `timeout`."
            raise AssetError(f"Slang did not finish in {timeout:g} seconds", subject, remedy=remedy) from None
        remedy = "Look for a macro or a generic that never ends, or try another version of Slang."
        raise AssetError("Slang crashed or ran out of memory", subject, remedy=remedy) from None
    messages, code, reflection = reply
    return messages, code, reflection


def _exchange(process: subprocess.Popen[bytes], message: object) -> Any:
    assert process.stdin and process.stdout
    pickle.dump(message, process.stdin)
    process.stdin.flush()
    return pickle.load(process.stdout)


def _started(library: Path, subject: Path) -> subprocess.Popen[bytes]:
    global _host
    status = library.stat()
    wanted = library, status.st_size, status.st_mtime_ns
    if not _host or _host[0] != wanted or _host[1].poll() is not None:
        _stop()
        command = [sys.executable, "-I", "-S", slang_host.__file__, str(library)]
        pipe = subprocess.PIPE
        process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, cwd=os.sep)
        _host = wanted, process
        assert process.stdout
        try:
            problem = pickle.load(process.stdout)
        except EOFError:
            problem = "it crashed"
        if problem:
            _stop()
            raise AssetError(f"cannot load {library.name}: {problem}", subject, remedy="Install Slang again.")
    return _host[1]


def _stop() -> None:
    global _host
    if _host:
        with contextlib.suppress(OSError), _host[1] as process:  # which closes its pipes and waits
            process.kill()
    _host = None
