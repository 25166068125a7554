"""A game's repository in a temporary folder, driven through the real commands."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import textwrap
from dataclasses import dataclass
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parent.parent
CORPUS = REPOSITORY.parent / "shared" / "corpus"
NODE_MODULES = REPOSITORY / "tests" / "node_modules"
SCRIPTS = Path(sysconfig.get_path("scripts"))
WINDOWS = sys.platform == "win32"


def need(*tools):
    """Skip the test unless all these programs are on PATH."""
    for tool in tools:
        if not shutil.which(tool):
            pytest.skip(f"{tool} is not installed")


def need_npm(package):
    """The folder of a package from tests/package.json; skips the test without it."""
    need("node")
    if not (NODE_MODULES / package).is_dir():
        pytest.skip(f"{package} is not installed: run `npm install` in tests/")
    return NODE_MODULES / package


def files_in(folder):
    """Every file's bytes, by its path below `folder`."""
    found = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in found}


def copy_sample(game):
    shutil.copytree(REPOSITORY / "assets/source", game.source, dirs_exist_ok=True)
    shutil.copytree(REPOSITORY / "source", game.root / "source", ignore=shutil.ignore_patterns("generated"))
    shutil.copy(REPOSITORY / "assets.toml", game.root)


def install_in(game, folder):
    """Make the game's commands run a copy of the pipeline that lies in this folder."""
    for package in ("pipeline", "generators"):
        shutil.copytree(REPOSITORY / package, folder / package)
    game.env["PYTHONPATH"] = str(folder)


def as_on_linux(printed):
    """What a command printed, with the line ends and the slashes in paths that the tests expect."""
    separator = r"(?<=[\w.:])\\(?=[\w.])(?!x[0-9a-f]{2}|u[0-9a-f]{4})"  # and no escape
    return re.sub(separator, "/", printed.replace("\r\n", "\n")) if WINDOWS else printed


@dataclass
class Result:
    code: int
    output: str  # stdout and stderr together

    @property
    def built(self):
        """What ran, sorted: "icon icon.ico", "mirror a.png"; a rule goes by its first output."""
        return self._lines("built ")

    @property
    def restored(self):
        return self._lines("restored ")

    def _lines(self, verb):
        return sorted(line.removeprefix(verb) for line in self.output.splitlines() if line.startswith(verb))


class Game:
    def __init__(self, root):
        self.root = root
        self.source = root / "assets" / "source"
        self.built = root / "assets" / "built"
        self.generated = root / "source" / "generated"
        self.env = {**os.environ, "PATH": f"{SCRIPTS}{os.pathsep}{os.environ['PATH']}"}
        self.env.pop("PYTHONDONTWRITEBYTECODE", None)  # or each command compiles the checkout anew
        self.use_cache(False)
        self.source.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(REPOSITORY / "dodo.py", root / "dodo.py")

    def use_cache(self, wanted=True):
        """It is off unless a test asks, so that a second build shows what a rule does, not what it did."""
        self.env = {
            name: text for name, text in self.env.items() if not name.startswith("DOIT_ASSETS_CACHE_")
        }
        if not wanted:
            self.env["DOIT_ASSETS_CACHE_ENABLED"] = "false"

    def write(self, path, content):
        """Write bytes, or text with its indentation removed, to a path below the root."""
        path = self.root / path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).encode())
        return path

    def asset(self, key, content):
        return self.write(self.source / key, content)

    def copy(self, origin, key):
        """Copy a file or a folder into the sources, writable even if the original is not."""
        if origin.is_file():
            return self.asset(key, origin.read_bytes())
        for name, content in files_in(origin).items():
            self.asset(Path(key, name), content)
        return self.source / key

    def settings(self, text):
        return self.write("assets.toml", text)

    def run(self, *command, fails=False, cwd=None):
        """Run a command that must succeed, or with `fails` must fail, and never shows our frames."""
        program, *arguments = map(str, command)
        done = subprocess.run(
            [shutil.which(program, path=self.env["PATH"]) or program, *arguments],  # Windows searches ours
            cwd=cwd or self.root,
            env=self.env,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=180,
        )
        result = Result(done.returncode, as_on_linux(done.stdout.decode(errors="replace")))
        assert (result.code != 0) == fails, result.output
        assert f'File "{REPOSITORY.as_posix()}' not in result.output, result.output
        return result

    def doit(self, *arguments, **how):
        return self.run(SCRIPTS / "doit", *arguments, **how)

    def command(self, *arguments, **how):
        return self.run(SCRIPTS / "doit-assets", *arguments, **how)

    def shipped(self):
        return files_in(self.built)
