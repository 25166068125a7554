"""Build afresh in a scratch folder, and name each file in the output folders that differs or is extra."""

import filecmp
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from pipeline import commands
from pipeline.commands.arguments import open_engine, parser_for
from pipeline.console import Console
from pipeline.engine.engine import Engine
from pipeline.engine.records import lock
from pipeline.errors import AssetError
from pipeline.files.folders import Folders
from pipeline.files.names import as_key
from pipeline.files.stamp import Stamp

REMEDIES = {
    "is missing": "Run `doit`.",
    "is extra: a clean build does not make it": "Delete it, unless it is a file of your own.",
    "differs from a clean build": "Run `doit`. If it stays, its rule reads something unseen, or the clock.",
}
MISSING, EXTRA, DIFFERS = REMEDIES


def main(arguments: list[str]) -> int:
    engine, _ = open_engine(parser_for("check", __doc__), arguments)
    folders, console = engine.folders, Console(os.getcwd(), commands.caller)
    # Generated code may name the project's files by relative paths, which only a sibling folder shares.
    parent = os.path.dirname(folders.absolute(folders.generated))
    beside = os.path.isdir(folders.generated) and not folders.holds(folders.built, parent)
    with (
        tempfile.TemporaryDirectory(prefix="doit-assets-check-") as built,
        tempfile.TemporaryDirectory(
            prefix=".doit-assets-check-", dir=parent if beside else None
        ) as generated,
    ):
        variables = engine.settings.variables | {"built": built, "generated": generated}
        clean = Engine(os.getcwd(), variables, ".").folders
        _build_once(variables, clean)
        with lock(engine.folders, console, only_reads=True):
            problems = [
                *_compare(folders, folders.built, clean.built),
                *_compare(folders, folders.generated, clean.generated),
            ]
    for name, finding in problems:
        console.problem(AssetError(f"this file {finding}", name, remedy=REMEDIES[finding]))
    console.say(f"{len(problems)} wrong" if problems else "the outputs equal a clean build")
    return 1 if problems else 0


def _build_once(variables: dict[str, str], folders: Folders) -> None:
    """Build, and leave no records of it."""
    command = [sys.executable, "-P", "-m", "pipeline", "build", "--always-execute", "assets"]
    command += [f"{name}={value}" for name, value in variables.items()]
    try:
        environment = os.environ | {"DOIT_ASSETS_CACHE_ENABLED": "false", "DOIT_ASSETS_CLUSTER_ADDRESS": ""}
        if subprocess.run(command, stdout=subprocess.DEVNULL, env=environment).returncode:
            raise AssetError("the clean build failed, so there is nothing to compare")
    finally:
        for records in (*map(folders.records_of, folders.outputs), folders.state):
            shutil.rmtree(records, ignore_errors=True)
        Path(Stamp(folders.root, variables, os.getcwd()).path).unlink(missing_ok=True)


def _compare(folders: Folders, actual: str, clean: str) -> Iterator[tuple[str, str]]:
    found, expected = _files(actual), _files(clean)
    for key in sorted(found.keys() | expected.keys()):
        name = f"{actual}/{key}"
        if key not in found:
            yield name, MISSING
        elif key not in expected:
            if folders.output_folder(name) == actual and ".git" not in key.split("/"):
                yield name, EXTRA
        elif not filecmp.cmp(found[key], expected[key], shallow=False):
            yield name, DIFFERS


def _files(folder: str) -> dict[str, Path]:
    paths = filter(Path.is_file, Path(folder).rglob("*"))
    return {as_key(path.relative_to(folder).as_posix()): path for path in paths}
