"""Hashes of the pipeline's own code. They stand in for its version, which installs from git do not change."""

import os
import re

from pipeline.files.tree import Tree, digest
from pipeline.graphs import reachable
from pipeline.modules import BUILT_INS, PACKAGE, is_built_in

IMPORT = re.compile(rb"from (pipeline[\w.]*|\.[\w.]*) import (\([^)]*|.*)|import (pipeline\.[\w.]+)")
WORKER = "pipeline.execute.worker"


class Code:
    """A module's hash covers all that it could import, so an edit elsewhere in the package reruns nothing."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._files: dict[str, tuple[str, list[str]]] = {}  # by module: its hash, and what it imports
        self._hashes: dict[str, str] = {}

    def of_generator(self, generator: str) -> str:
        own = (
            self.of(f"pipeline.generators.{generator}")
            if is_built_in(generator)
            else self._tree.hash(generator)
        )
        return self.of(WORKER) + own

    def of(self, module: str) -> str:
        if module not in self._hashes:
            reached = sorted(reachable([module], lambda each: self._file(each)[1]))
            self._hashes[module] = digest("".join(self._file(each)[0] for each in reached).encode())
        return self._hashes[module]

    def _file(self, module: str) -> tuple[str, list[str]]:
        if module not in self._files:
            self._files[module] = self._read(module)
        return self._files[module]

    def _read(self, module: str) -> tuple[str, list[str]]:
        parts = module.split(".")[1:]
        place = "/".join([BUILT_INS, *parts[1:]] if parts[:1] == ["generators"] else [PACKAGE, *parts])
        if parts and os.path.isfile(f"{place}.py"):
            return self._scan(f"{place}.py", module.rpartition(".")[0])
        # The top package only lends names, and `place` may be a name in a module and no file at all.
        if not (parts and os.path.isfile(f"{place}/__init__.py")):
            return "", []
        content, imported = self._scan(f"{place}/__init__.py", module)
        files = sorted(file for file in os.listdir(place) if "." in file[1:])
        # A kind may hand a script of its own to a tool, and any package may hold data.
        imported += [f"{module}.{file[:-3]}" for file in files if parts[0] == "generators"]
        data = [self._tree.hash(f"{place}/{file}") for file in files if not file.endswith(".py")]
        return content + "".join(data), imported

    def _scan(self, path: str, package: str) -> tuple[str, list[str]]:
        self._tree.watch(path)
        with open(path, "rb") as file:
            source = file.read().replace(b"\r\n", b"\n")  # as git may check it out on Windows
        imported = [package]
        for origin, names, whole in IMPORT.findall(source):
            module = (origin or whole).decode()
            if dots := len(module) - len(module.lstrip(".")):
                module = f"{package.rsplit('.', dots - 1)[0]}.{module[dots:]}".rstrip(".")
            imported += [module, *(f"{module}.{name}" for name in re.findall(r"\b[a-z]\w*", names.decode()))]
        return digest(source), imported
