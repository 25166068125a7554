"""The one tracer of what Python code reads: in workers, in tools that are Python scripts, and in the watcher.

It tells its listener a kind and a subject:

| file, stat | a path that was opened or listed; one that was tested for |
| link | a path whose link was read, as resolving a path does |
| handed | a path that was passed to code that may open it unseen |
| write | a path that was opened for writing |
| env | a variable; "" for the list of them |
| program | what a command starts: a path, or a name that the system is to search for |
| argument, folder | the path of a file or a folder that a command names |
"""

import contextlib
import functools
import os
import re
import sys
import threading
from collections.abc import Callable, Iterator
from importlib.machinery import SourceFileLoader
from types import CodeType
from typing import Any

from pipeline import modules
from pipeline.execute import marking
from pipeline.execute.command_lines import named_in
from pipeline.files.variables import is_lasting
from pipeline.system.environment import as_listed
from pipeline.system.files import PSEUDO_FILES, WINDOWS

Listener = Callable[[str, str], None]

LISTINGS = ("os.listdir", "os.scandir")
NATIVE_OPENS = ("sqlite3.connect", "ctypes.dlopen")
STARTS = ("subprocess.Popen", "os.system", "os.exec", "os.spawn", "os.posix_spawn")
EVENTS = frozenset({"open", "os.link", *LISTINGS, *NATIVE_OPENS, *STARTS})
TESTS = {os: ("stat", "lstat", "access", "readlink")} | (
    {os.path: ("exists", "lexists", "isfile", "isdir")} if WINDOWS else {}
)
# Libraries read these to find their way about the machine, not to choose a result.
ABOUT_THE_MACHINE = re.compile(
    r"PATH(EXT)?|HOME.*|TMP(DIR)?|TEMP|LANG(UAGE)?|LC_.*|USER.*|LOGNAME|SHELL|COMSPEC|SYSTEMROOT|WINDIR|.*APPDATA"
    r"|XDG_.*|TERM|COLUMNS|LINES|.*COLOR.*|.*LIBRARY_PATH|PYTHON.*"
)
# These read a variable for whoever calls them, as `Path.home()` and `shutil.which()` do.
READ_FOR_A_CALLER = {"os", "collections", "posixpath", "ntpath", "pathlib", "shutil", "getpass"}
FILE_NAME = re.compile(r"[^\n\0]{1,1000}\.\w*[a-zA-Z]\w*")


class Pauses(threading.local):
    """A context in which this thread goes unheard."""

    depth = 0

    def __enter__(self) -> None:
        self.depth += 1

    def __exit__(self, *error: object) -> None:
        self.depth -= 1


class Tracer:
    """Python cannot take an audit hook back, so a process has one tracer."""

    def __init__(self) -> None:
        self.listener: Listener | None = None
        # It is asked first about each path as it was given, and says whether it has dealt with it.
        self.shortcut: Callable[[Any], bool] = lambda path: False
        self._thread = Pauses()
        self._search_path = os.environ.get("PATH", "")
        sys.addaudithook(self._hear)
        self._wrap_tests()
        self._wrap_environment()
        marking.listener, modules.rewrite = self._handed, marking.mark_arguments
        from_cache = SourceFileLoader.get_code

        def get_code(loader: SourceFileLoader, name: str) -> CodeType | None:
            # A .pyc would hide the source from us, and an edit made within one second at the same size.
            return (
                from_cache(loader, name) if modules.is_library(loader.path) else modules.compiled(loader.path)
            )

        SourceFileLoader.get_code = get_code  # type: ignore[assignment, method-assign]

    @contextlib.contextmanager
    def listening(self, listener: Listener | None) -> Iterator[None]:
        before, self.listener = self.listener, listener
        try:
            yield
        finally:
            self.listener = before

    def paused(self) -> Pauses:
        """While the pipeline does work of its own."""
        return self._thread

    def _tell(self, kind: str, subject: str) -> None:
        if self.listener:
            with self.paused():
                self.listener(kind, subject)

    def _path(self, kind: str, given: Any) -> None:
        if not (isinstance(given, int) or self.shortcut(os.fspath(given))):
            path = os.path.abspath(os.fsdecode(given))
            if not (modules.is_installed(path) or path.startswith(PSEUDO_FILES) or "__pycache__" in path):
                self._tell(kind, path)

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event not in EVENTS or self.listener is None or self._thread.depth:
            return
        caller = sys._getframe(1).f_code
        # Folders are listed to find modules, and shutil opens names relative to a folder that it removes.
        if caller.co_name.startswith(("_fill_cache", "_holds_libraries", "_rmtree")):
            return
        with self.paused():
            if event == "open":
                writes = arguments[2] & (os.O_WRONLY | os.O_TRUNC | os.O_CREAT)
                self._path("write" if writes else "file", arguments[0])
            elif event in LISTINGS:
                self._path("file", folder := arguments[0] or ".")
                # An entry's stat() cannot be seen, and the project's own code may call it.
                if event == "os.scandir" and not modules.is_installed(caller.co_filename):
                    for name in os.listdir(folder) if os.path.isdir(folder) else ():
                        self._path("stat", os.path.join(folder, name))
            elif event == "os.link":  # it is read by its other name, and linking moves its change time
                self._path("stat", arguments[0])
            elif event in NATIVE_OPENS:
                self._opened_natively(os.fsdecode(arguments[0] or ""), event == "sqlite3.connect")
            else:
                self.started(*command_of(event, arguments))

    def _opened_natively(self, name: str, is_database: bool) -> None:
        name = name.removeprefix("file:").partition("?")[0] if name.startswith("file:") else name
        if os.path.isfile(name):
            self._path("file", name)
            if is_database:  # while an editor has it open, its latest rows may be only there
                self._path("stat", f"{name}-wal")

    def own_search_path(self, env: Any = None) -> str:
        """The PATH that a command would have, if it is not the one that this process started with."""
        with self.paused():
            search_path = os.fsdecode((env or os.environ).get("PATH", ""))
        return "" if search_path == self._search_path else search_path

    def started(self, command: Any, cwd: Any, env: Any, is_traced: bool = False) -> None:
        """A command that `is_traced` will tell by itself what it loads."""
        with self.paused():
            named = list(named_in(command, cwd, self.own_search_path(env)))
        for kind, subject in named:
            if (kind == "env" and is_lasting(subject)) or (kind == "program" and not is_traced):
                self._tell(kind, subject)
            elif kind == "argument" or (kind not in ("program", "env", "word") and not is_traced):
                self._path("file" if is_traced else kind, subject)

    def _handed(self, value: Any) -> None:
        if self.listener and not self._thread.depth:
            text = os.fspath(value)
            try:
                if len(text) < 1000 and (text is not value or FILE_NAME.fullmatch(os.fsdecode(text))):
                    self._path("handed", text)
            except (OSError, UnicodeError):  # no file can have that name
                pass

    def _wrap_tests(self) -> None:
        def wrap(test: Callable[..., Any]) -> Callable[..., Any]:
            kind = "link" if test is os.readlink else "stat"

            @functools.wraps(test)
            def traced(path: Any, *arguments: Any, **keywords: Any) -> Any:
                if self.listener and not self._thread.depth and keywords.get("dir_fd") is None:
                    with contextlib.suppress(TypeError):  # the test knows best what to say of it
                        self._path(kind, path)
                return test(path, *arguments, **keywords)

            for support in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
                support.update([traced] * (test in support))
            return traced

        for module, names in TESTS.items():
            for name in names:
                setattr(module, name, wrap(getattr(module, name)))

    def _wrap_environment(self) -> None:
        kind = type(os.environ)
        get, iterate = kind.__getitem__, kind.__iter__

        def traced_get(environment: Any, name: Any) -> Any:
            self._variable(os.fsdecode(name))
            return get(environment, name)

        def traced_iterate(environment: Any) -> Any:
            self._variable("")
            return iterate(environment)

        kind.__getitem__, kind.__iter__ = traced_get, traced_iterate  # type: ignore[method-assign]

    def _variable(self, name: str) -> None:
        if self.listener is None or self._thread.depth or not is_lasting(name):
            return
        frame, in_bulk = sys._getframe(2), not name
        while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] in READ_FOR_A_CALLER:
            in_bulk |= frame.f_code.co_name in ("copy", "__iter__", "__or__", "__ror__")
            frame = frame.f_back
        reader = frame.f_code.co_filename
        is_the_projects = reader[0] != "<" and not modules.is_installed(reader)
        if is_the_projects or not (
            modules.is_ours(reader) or in_bulk or ABOUT_THE_MACHINE.fullmatch(as_listed(name))
        ):
            self._tell("env", name)


def command_of(event: str, arguments: tuple[Any, ...]) -> tuple[Any, Any, Any]:
    """The command, the folder and the environment in one of the `STARTS`."""
    command = arguments[{"os.system": 0, "os.spawn": 2}.get(event, 1)]
    return (command, arguments[2], arguments[3]) if event == "subprocess.Popen" else (command, None, None)
