"""Runs a `.py` tool as Python would, and logs what it opens, lists or imports: `python -c THIS LOG TOOL ...`.

A log entry is the file's signature, as in records/stamp.py, a space, its path, and a NUL.
"""

import atexit
import os
import sys


def _start(log: str, tool: str) -> None:
    descriptor = os.open(log, os.O_WRONLY | os.O_APPEND | os.O_CREAT | getattr(os, "O_BINARY", 0))
    written = set()

    def note(path: str) -> None:
        status = os.stat(path) if os.path.exists(path) else None
        mark = status and hash((status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino))
        os.write(descriptor, os.fsencode(f"{mark or 0} {path}\0"))

    def note_modules() -> None:
        """Compiled ones are loaded without opening their source."""
        for module in list(sys.modules.values()):
            path = getattr(module, "__dict__", {}).get("__file__")
            if isinstance(path, str) and path != tool:
                note(os.path.abspath(path))

    def hear(event: str, arguments: "tuple[str, str, int]") -> None:
        if event not in ("open", "os.listdir", "os.scandir") or isinstance(arguments[0], int):
            return
        path = os.path.abspath(os.fsdecode(arguments[0] or "."))
        if event != "open":
            if sys._getframe(1).f_code.co_name != "_fill_cache":  # Python's own search for modules
                note(path)
            return
        if "__pycache__" in path and not ("-packages" in path or path.startswith(sys.base_prefix)):
            raise FileNotFoundError(path)  # so that Python reads the source, which is never stale
        if arguments[2] & (os.O_WRONLY | os.O_TRUNC | os.O_CREAT):
            written.add(path)
        elif path not in written and not os.path.isdir(path):
            note(path)

    with open(tool, "rb") as file:
        code = compile(file.read(), tool, "exec")
    main = sys.modules["__main__"] = type(sys)("__main__")
    main.__file__ = tool
    sys.path.insert(0, os.path.dirname(tool))
    sys.addaudithook(hear)
    atexit.register(note_modules)
    exec(code, vars(main))


if __name__ == "__main__":
    _this = sys.modules["__main__"]  # kept alive after the tool takes its place
    _log, sys.argv = sys.argv[1], sys.argv[2:]
    _start(_log, sys.argv[0])
