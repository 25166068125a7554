"""Run a command in this checkout's `.venv`, which is made on first use: `python3 tools/run.py doit`."""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
SCRIPTS = VENV / ("Scripts" if os.name == "nt" else "bin")


def install() -> None:
    """Install again whenever the dependencies, or the checkout's place, may have changed."""
    wanted = f"{ROOT}\n".encode() + (ROOT / "pyproject.toml").read_bytes()
    installed = VENV / "installed-from"
    if installed.exists() and installed.read_bytes() == wanted:
        return
    print(f"Installing into {VENV}", file=sys.stderr)
    venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    pip = [str(SCRIPTS / "python"), "-m", "pip", "install", "--quiet", "--editable", ".[all,dev]"]
    if subprocess.call(pip, cwd=ROOT):
        sys.exit("error: pip could not install the dependencies; its output is above")
    installed.write_bytes(wanted)


def main(arguments: list[str]) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036 - this script runs before anything checks the version
        sys.exit("error: doit-assets needs Python 3.11 or newer")
    if not arguments:
        sys.exit(__doc__)
    install()
    os.environ["PATH"] = f"{SCRIPTS}{os.pathsep}{os.environ['PATH']}"
    program = shutil.which(arguments[0]) or sys.exit(f"error: {arguments[0]}: no such command")
    if os.name == "nt":
        sys.exit(subprocess.call([program, *arguments[1:]]))
    os.execv(program, arguments)


if __name__ == "__main__":
    main(sys.argv[1:])
