"""Which libraries, and which of our own modules, a generator uses.

A worker imports each library once, so a later rule's `import` loads and reads nothing. To see it all the
same, we keep the graph of who imports whom, and follow it from the generator.
"""

import builtins
import functools
import glob
import os
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from importlib.util import resolve_name
from types import ModuleType
from typing import Any

from pipeline.graphs import reachable
from pipeline.modules import PYTHON, is_library
from pipeline.trace import Trace


def _node(module: str) -> str:
    """A library is one node. Our modules stay apart, or every generator would seem to use every library."""
    package = module.partition(".")[0]
    return module if package == "pipeline" else package


class ImportGraph:
    def __init__(self) -> None:
        self._edges: defaultdict[str, set[str]] = defaultdict(set)
        # What each library read as it was loaded, and the means to learn that.
        self.read_by: dict[str, Trace] = {}
        self.section: Callable[[], AbstractContextManager[Trace]] | None = None
        self._libraries: dict[str, tuple[int, list[str]]] = {}
        self._import = builtins.__import__
        builtins.__import__ = self._observe

    def _observe(
        self,
        name: str,
        globals: Mapping[str, Any] | None = None,
        locals: Mapping[str, Any] | None = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> ModuleType:
        if fromlist == [] and name in sys.modules:  # from C, as pickle does for each object
            return sys.modules[name.partition(".")[0]]
        if level or name in sys.modules or not self.section:
            module = self._import(name, globals, locals, fromlist or (), level)
        else:
            with self.section() as loading:
                module = self._import(name, globals, locals, fromlist or (), level)
            if not is_library(getattr(sys.modules.get(name), "__file__", None) or ""):
                self.read_by[_node(name)] = loading  # the project's modules are loaded for each rule
            elif loading.facts:
                self.read_by.setdefault(_node(name), Trace()).facts.update(loading.facts)
        if globals and (importer := globals.get("__name__")):
            imported = resolve_name("." * level + name, globals.get("__package__") or importer)
            edges = self._edges[_node(importer)]
            edges.add(_node(imported))
            if imported.startswith("pipeline."):
                edges.update(f"{imported}.{member}" for member in fromlist or ())
                edges.add(imported.rpartition(".")[0])
        return module

    def link(self, importer: str, modules: Iterable[str]) -> None:
        """For imports that pass `__import__` by, as those of `importlib` do."""
        self._edges[_node(importer)].update(
            _node(each) for each in modules if not each.startswith("pipeline.")
        )

    def ours_in(self, module: str) -> list[str]:
        """Our modules that the project's code imports."""
        reached = reachable([_node(module)], lambda node: () if "." in node else self._edges.get(node, ()))
        return [node for node in reached if node.startswith("pipeline.") and node in sys.modules]

    def libraries_of(self, module: str) -> list[str]:
        """Edges are only ever added, so an answer holds for as long as their number does."""
        size = sum(map(len, list(self._edges.values())))
        if module not in self._libraries or self._libraries[module][0] != size:
            standard, edges = sys.stdlib_module_names, self._edges
            reached = reachable({_node(module)} - standard, lambda node: edges.get(node, set()) - standard)
            self._libraries[module] = size, [node for node in reached if node.partition(".")[0] != "pipeline"]
        return [node for node in self._libraries[module][1] if node in sys.modules]


@functools.cache
def distributions_of(library: str) -> list[str]:
    """Their names, from the `.dist-info` folders. importlib.metadata takes 50 ms to say this."""
    module = sys.modules[library]
    place = next(iter(getattr(module, "__path__", ())), None) or getattr(module, "__file__", None)
    return _distributions_at(*os.path.split(place)) if place else []


def distributions_with(path: str) -> list[str]:
    """The same for a file that another process loaded."""
    places = [(site, path[len(site) + 1 :]) for site in sys.path if path.startswith(site + os.sep)]
    entries = [(site, rest.partition(os.sep)[0]) for site, rest in places if "__pycache__" not in rest]
    return [name for entry in entries for name in _distributions_at(*entry)]


@functools.cache
def _distributions_at(site: str, entry: str) -> list[str]:
    marks = (f"\n{entry}/".encode(), f"\n{entry},".encode())
    return [name for name, record in _records(site) if any(mark in record for mark in marks)]


@functools.cache
def _records(site: str) -> list[tuple[str, bytes]]:
    records = []
    for path in glob.glob("*.dist-info/RECORD", root_dir=site):
        with open(os.path.join(site, path), "rb") as file:
            records.append((path.partition("-")[0], b"\n" + file.read()))
    return records


def files_of(library: str) -> list[str]:
    names = list(sys.modules) if hasattr(sys.modules[library], "__path__") else [library]
    modules = (sys.modules[name] for name in names if name.partition(".")[0] == library)
    return [path for module in modules if (path := getattr(module, "__file__", None))]


def is_standard(path: str) -> bool:
    """`sys.stdlib_module_names` lacks the modules that building Python generates."""
    return path.startswith(PYTHON) and "-packages" not in path
