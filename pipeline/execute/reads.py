"""The project files that a rule opens or lists without declaring them, seen through an audit hook."""

import os
import sys
from typing import Any

from pipeline.errors import AssetError
from pipeline.execute.libraries import distributions_with
from pipeline.modules import is_installed
from pipeline.scan.hashes import ABSENT, Hashes, Sighting
from pipeline.settings.folders import Folders, is_below

EVENTS = frozenset({"open", "os.listdir", "os.scandir"})


class Reads:
    def __init__(self, folders: Folders, links: list[str]) -> None:
        self.hashes = Hashes()
        self._found: dict[str, Sighting] = {}
        self._folders = folders
        # A rule that resolves a linked input reads its neighbours by their real paths.
        places = [".", folders.source, *folders.outputs, *links]
        real = {os.path.realpath(place) for place in places}
        real = {place if os.path.isdir(place) else os.path.dirname(place) for place in real}
        self._project = tuple(os.path.join(place, "") for place in {*real, *map(folders.absolute, places)})
        self._passed: set[str] | None = None  # None between rules
        sys.addaudithook(self._hear)

    def start(self, declared: list[str]) -> dict[str, Sighting]:
        """Returns the dictionary that fills as the rule runs."""
        self._found = {}
        self._passed = set(declared)
        return self._found

    def stop(self) -> None:
        self._passed = None

    def add(self, path: str | os.PathLike[str]) -> None:
        name = self._folders.name(os.path.abspath(path))
        if self._passed is None or name in self._passed or is_below(name, self._folders.staging):
            return
        self._passed.add(name)  # first, since hashing opens the file too
        self._found[name] = ABSENT
        self._found[name] = self.hashes.look(os.path.join(self._folders.root, name))

    def add_logged(self, log: str) -> set[str]:
        """What a Python tool used, from the log that python_tool.py keeps. Returns its libraries."""
        libraries: set[str] = set()
        with open(log, "rb") as file:
            entries = os.fsdecode(file.read()).split("\0")[:-1]
        for mark, _, path in (entry.partition(" ") for entry in entries):
            libraries.update(distributions := distributions_with(path))
            is_loose_code = path.endswith(".py") and not distributions and not is_installed(path)
            if not (is_loose_code or self._is_the_projects(path)):
                continue
            if (name := self._folders.name(path)) not in self._found:
                self.add(path)
                if name in self._found:  # with the signature that it had then, so that an edit since shows
                    self._found[name] = (int(mark), self._found[name][1])
        return libraries

    def _is_the_projects(self, path: str) -> bool:
        return os.path.join(path, "").startswith(self._project) and not is_installed(path)

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event not in EVENTS or self._passed is None or isinstance(arguments[0], int):
            return
        path = os.path.abspath(os.fsdecode(arguments[0] or "."))
        if not self._is_the_projects(path):
            return
        # Python lists folders to find modules, and shutil opens names relative to a folder that it removes.
        caller = sys._getframe(1).f_code
        if caller.co_name.startswith(("_fill_cache", "_rmtree")):
            return
        if path.endswith(".pyc") and "__pycache__" in path:
            raise FileNotFoundError(path)  # so that Python reads the source, which is never stale
        if event == "open" and arguments[2] & (os.O_WRONLY | os.O_TRUNC | os.O_CREAT):
            self._wrote(self._folders.name(path))
        else:
            self.add(path)

    def _wrote(self, name: str) -> None:
        if self._folders.output_folder(name):
            remedy = "Write to rule.outputs, or to rule.stage(path) for one of output_patterns."
            raise AssetError(f"the rule writes straight to {name}", remedy=remedy)
        assert self._passed is not None
        self._passed.add(name)
