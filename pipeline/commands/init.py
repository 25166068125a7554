"""Start a project: dodo.py, assets.toml, the source folder and .gitignore lines. Overwrites nothing."""

import os
from pathlib import Path

from pipeline import commands
from pipeline.commands.arguments import parser_for
from pipeline.formats.text import read_text
from pipeline.settings import Settings

TEMPLATES = Path(__file__).parent / "templates"


def main(arguments: list[str]) -> int:
    variables, others = commands.split_variables(arguments)
    parser_for("init", __doc__).parse_args(others)
    for name in ("dodo.py", "assets.toml"):
        template = (TEMPLATES / f"{name}.txt").read_bytes()
        if not os.path.lexists(name):
            Path(name).write_bytes(template)
            print(f"wrote {name}")
        elif name == "dodo.py" and "pipeline.tasks" not in read_text(Path(name)):
            print(f"kept dodo.py; add this to it:\n\n{template.decode()}")
        else:
            print(f"kept {name}")
    folders = Settings(os.getcwd(), variables, commands.caller).folders
    os.makedirs(folders.source, exist_ok=True)
    _ignore_in_git([f"/{folders.built}/", f"/{folders.generated}/", "__pycache__/"])
    print(f"Put assets in {folders.source}, then run `doit`.")
    return 0


def _ignore_in_git(lines: list[str]) -> None:
    path = Path(".gitignore")
    before = path.read_bytes() if path.exists() else b""
    present = {line.strip().strip(b"/") for line in before.splitlines()}
    missing = [line.encode() for line in lines if line.strip("/").encode() not in present]
    if missing:
        end = b"\r\n" if b"\r\n" in before else b"\n"
        with path.open("ab") as file:
            file.write((end if before and not before.endswith(b"\n") else b"") + end.join(missing) + end)
        print("added to .gitignore")
