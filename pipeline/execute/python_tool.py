"""Runs a `.py` tool as Python would, and logs each file that it opens: `python -c THIS LOG TOOL ...`.

A log entry is the file's signature, as in records/stamp.py, a space, its path, and a NUL.
"""

import os
import sys


def _start(log: str, tool: str) -> None:
    descriptor = os.open(log, os.O_WRONLY | os.O_APPEND | os.O_CREAT | getattr(os, "O_BINARY", 0))
    written = set()

    def hear(event: str, arguments: "tuple[str, str, int]") -> None:
        if event != "open" or isinstance(arguments[0], int):
            return
        path = os.path.abspath(os.fsdecode(arguments[0]))
        if "__pycache__" in path and not ("-packages" in path or path.startswith(sys.base_prefix)):
            raise FileNotFoundError(path)  # so that Python reads the source, which is never stale
        if arguments[2] & (os.O_WRONLY | os.O_TRUNC | os.O_CREAT):
            written.add(path)
        elif path not in written:
            status = os.stat(path) if os.path.exists(path) else None
            mark = status and hash((status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino))
            os.write(descriptor, os.fsencode(f"{mark or 0} {path}\0"))

    with open(tool, "rb") as file:
        code = compile(file.read(), tool, "exec")
    main = sys.modules["__main__"] = type(sys)("__main__")
    main.__file__ = tool
    sys.path.insert(0, os.path.dirname(tool))
    sys.addaudithook(hear)
    exec(code, vars(main))


if __name__ == "__main__":
    _this = sys.modules["__main__"]  # kept alive after the tool takes its place
    _log, sys.argv = sys.argv[1], sys.argv[2:]
    _start(_log, sys.argv[0])
