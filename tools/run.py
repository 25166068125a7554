"""Run a command in this checkout's `.venv`, which is made on first use: `python3 tools/run.py doit`."""

import os
import re
import shutil
import signal
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
SCRIPTS = VENV / ("Scripts" if os.name == "nt" else "bin")
TOO_LARGE = ["slang"]


def extras_for(command: str, project: str) -> set[str]:
    """A build needs those of the kinds that assets.toml has. Anything else gets the tests' tools too."""
    import tomllib

    known = set(tomllib.loads(project)["project"]["optional-dependencies"])
    if command not in ("doit", "doit-assets"):
        return known - set(TOO_LARGE)
    tables = re.findall(r"(?m)^\s*\[\[\s*(\w+)", (ROOT / "assets.toml").read_text("utf-8-sig"))
    return known.intersection(tables) | {"watch"}


def install(command: str) -> None:
    """Install again whenever the dependencies, or the checkout's place, may have changed."""
    project = (ROOT / "pyproject.toml").read_text("utf-8")
    origin, extras = f"{ROOT}\n{project}", extras_for(command, project)
    note = VENV / "installed-from"
    had, _, old_origin = (note.read_text("utf-8") if note.exists() else "").partition("\n")
    if old_origin == origin:
        if extras <= set(had.split(",")):
            return
        extras.update(had.split(","))
    print(f"Installing into {VENV}", file=sys.stderr)
    listed = ",".join(sorted(extras))
    venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    pip = [str(SCRIPTS / "python"), "-m", "pip", "install", "--quiet", "--editable", f".[{listed}]"]
    if subprocess.call(pip, cwd=ROOT):
        sys.exit("error: pip could not install the dependencies; its output is above")
    note.write_text(f"{listed}\n{origin}", "utf-8")


def main(arguments: list[str]) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036 - this script runs before anything checks the version
        sys.exit("error: doit-assets needs Python 3.11 or newer")
    if not arguments:
        sys.exit(__doc__)
    install(arguments[0])
    os.environ["PATH"] = f"{SCRIPTS}{os.pathsep}{os.environ['PATH']}"
    program = shutil.which(arguments[0]) or sys.exit(f"error: {arguments[0]}: no such command")
    if os.name == "nt":
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the command
        sys.exit(subprocess.call([program, *arguments[1:]]))
    os.execv(program, arguments)


if __name__ == "__main__":
    main(sys.argv[1:])
