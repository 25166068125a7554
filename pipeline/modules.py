"""Loading generators, for planning and for running, and blaming the right line when they raise.

A generator is known by the name of its file or, if it is built in, by its table's name.
"""

import ast
import functools
import importlib
import importlib.util
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import CodeType, ModuleType
from zipimport import zipimporter

from pipeline.errors import AssetError, from_os_error, how_to_install

PACKAGE = os.path.dirname(__file__)
# A wheel has the built-in generators inside the package; a checkout has them beside it.
BUILT_INS = os.path.join(PACKAGE, "generators")
if not os.path.isdir(BUILT_INS):
    BUILT_INS = os.path.join(os.path.dirname(PACKAGE), "generators")
OURS = (os.path.join(PACKAGE, ""), os.path.join(BUILT_INS, ""))
PYTHON = os.path.dirname(os.__file__), os.path.join(sys.base_prefix, "DLLs"), sys.executable
# The tracer sets this, to rewrite the project's code as it is loaded.
rewrite: Callable[[ast.Module], ast.Module] | None = None


def is_built_in(generator: str) -> bool:
    return not generator.endswith(".py")


def built_in_kinds() -> list[str]:
    return sorted(name.removesuffix(".py") for name in os.listdir(BUILT_INS) if name[0].isalpha())


def is_ours(path: str) -> bool:
    return path.startswith(OURS)


def is_installed(path: str) -> bool:
    """Whether a file is Python's, a library's or ours, even if it lies in the project's `.venv`."""
    return path.startswith(OURS + PYTHON) or "site-packages" in path or "dist-packages" in path


def is_library(path: str, own_folders: Sequence[str] = ()) -> bool:
    """Also for what `pip install --target` put in a folder on the search path."""
    homes = (home for home in sys.path if home not in own_folders and path.startswith(home + os.sep))
    return is_installed(path) or any(map(_holds_libraries, homes))


def project_modules(root: str) -> dict[str, str]:
    """The file of each loaded module that lies in the project."""
    files = {name: getattr(each, "__dict__", {}).get("__file__") for name, each in list(sys.modules.items())}
    inside = {name: path for name, path in files.items() if path and path.startswith(root + os.sep)}
    return {name: path for name, path in inside.items() if path.endswith(".py") and not is_installed(path)}


def compiled(path: str) -> CodeType:
    with open(path, "rb") as file:
        return _compiled(file.read(), path)


@functools.lru_cache(maxsize=256)
def _compiled(source: bytes, path: str) -> CodeType:
    return compile(rewrite(ast.parse(source, path)) if rewrite else source, path, "exec", dont_inherit=True)


class _FromSource(SourceFileLoader):
    """Ignores `.pyc` files, which hide an edit made within one second at the same size."""

    def __init__(self, name: str, path: str, after_load: Callable[[str], object]) -> None:
        super().__init__(name, path)
        self._after_load = after_load

    def get_code(self, fullname: str) -> CodeType:
        return compiled(self.path)

    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        self._after_load(self.name)


@functools.cache
def _holds_libraries(folder: str) -> bool:
    """As a folder does that `pip install --target` filled."""
    try:
        return any(name.endswith(".dist-info") for name in os.listdir(folder))
    except OSError:
        return False


class _ProjectFinder:
    def __init__(
        self,
        folders: list[str],
        on_load: Callable[[str], object],
        names: list[str],
        after_load: Callable[[str], object],
    ) -> None:
        self._usual = set(sys.path)  # before the project has added to it
        self.after_load = after_load
        self.folders = folders
        self.on_load = on_load
        self.names = names

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec, module = PathFinder.find_spec(name, path, target), name.rpartition(".")[2]
        folders = path or [each for each in sys.path if each in self.folders or each not in self._usual]
        if spec is None:
            self._note_absence(module, folders)
        elif self._is_the_projects(spec.origin or next(iter(spec.submodule_search_locations or ()), "")):
            self.adopt(spec)
            self._note_places(module, folders, spec.origin)
        return spec

    def _is_the_projects(self, place: str) -> bool:
        return not is_library(place, self.folders)

    def _note_absence(self, module: str, folders: Iterable[str]) -> None:
        """The project may import a module only if it is there, so its arrival is a change."""
        importer = sys._getframe(1)
        while importer.f_back and importer.f_code.co_filename.startswith(("<", PACKAGE)):
            importer = importer.f_back
        if self._is_the_projects(importer.f_code.co_filename):
            self._note_places(module, folders, None)

    def _note_places(self, module: str, folders: Iterable[str], found: str | None) -> None:
        """Those that Python tries before the one at which it `found` the module: one there would win."""
        for folder in filter(self._is_the_projects, map(os.path.abspath, folders)):
            for place in (os.path.join(folder, module, "__init__.py"), os.path.join(folder, f"{module}.py")):
                if found and place == os.path.abspath(found):
                    return
                self.on_load(place)

    def adopt(self, spec: ModuleSpec) -> None:
        if spec.origin is None:
            self.names.append(spec.name)
        elif archive := getattr(spec.loader, "archive", None):
            self.names.append(spec.name)
            self.on_load(archive)
        elif spec.origin.endswith(".py"):
            self.names.append(spec.name)
            self.on_load(spec.origin)
            spec.loader = _FromSource(spec.name, spec.origin, self.after_load)


@contextmanager
def loaded(
    root: str,
    generator: str,
    on_load: Callable[[str], object],
    names: list[str] | None = None,
    after_load: Callable[[str], object] = lambda name: None,
) -> Iterator[ModuleType]:
    """Project modules are loaded afresh and dropped afterwards, so that nothing carries over unseen.

    `on_load` is told the file of each, `names` gains its name, and `after_load` is told that once it has run.
    """
    if is_built_in(generator):
        expose_built_ins()
        yield importlib.import_module(f"pipeline.generators.{generator}")
        return
    path = os.path.normpath(os.path.join(root, generator))
    folders = [os.path.dirname(path), root]
    finder = _ProjectFinder(folders, on_load, [] if names is None else names, after_load)
    search_path = sys.path[:]
    for importer in list(sys.path_importer_cache.values()):
        # Each keeps the list of its archive's files. Windows' doit.exe is one, but no rule may read it.
        if isinstance(importer, zipimporter) and not importer.archive.lower().endswith(".exe"):
            importer.invalidate_caches()
    sys.path[:0] = folders
    sys.meta_path.insert(sys.meta_path.index(PathFinder), finder)
    try:
        spec = ModuleSpec(os.path.basename(path).removesuffix(".py"), None, origin=path)
        spec.has_location = True
        finder.adopt(spec)
        module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        assert spec.loader
        spec.loader.exec_module(module)
        yield module
    finally:
        sys.meta_path.remove(finder)
        sys.path[:] = search_path
        for name in finder.names:
            sys.modules.pop(name, None)


def expose_built_ins() -> None:
    """Make them importable as `pipeline.generators`."""
    if "pipeline.generators" not in sys.modules:
        # The folder has no __init__.py: in a checkout, that would hide a game's own `generators`.
        spec = ModuleSpec("pipeline.generators", None, is_package=True)
        spec.submodule_search_locations = [BUILT_INS]
        sys.modules[spec.name] = importlib.util.module_from_spec(spec)


def blame(error: BaseException, generator: str, subject: str | None) -> AssetError:
    """Any exception from a generator as an error for its user. `subject` is the file being worked on."""
    import traceback

    frames = traceback.extract_tb(error.__traceback__)
    theirs = [frame for frame in frames if frame.filename[0] != "<" and not is_installed(frame.filename)]
    path, line = (theirs[-1].filename, theirs[-1].lineno) if theirs else (subject, None)
    if isinstance(error, AssetError):
        if error.path:
            path, line = error.path, error.line
        return AssetError(error.message, path, line, error.remedy)
    if isinstance(error, SyntaxError) and (error.filename or "").endswith(".py"):
        return AssetError(f"{type(error).__name__}: {error.msg}", error.filename, error.lineno)
    message = f"{type(error).__name__}: {error}"
    if os.environ.get("DOIT_ASSETS_DEBUG"):
        return AssetError(message, path, line, "".join(traceback.format_exception(error)))
    if not is_built_in(generator):
        during = f"\nwhile building {subject}" if subject and subject != generator else ""
        return AssetError(message, path, line, "".join(traceback.format_list(theirs)).rstrip() + during)
    if isinstance(error, ModuleNotFoundError):
        remedy = how_to_install(generator)
        return AssetError(f"[[{generator}]] needs the library '{error.name}'", subject, remedy=remedy)
    if isinstance(error, MemoryError):
        remedy = "Make it smaller, or build with fewer workers: `doit -n 1`."
        return AssetError("there is not enough memory to build this", subject, remedy=remedy)
    if isinstance(error, OSError):
        return from_os_error(error, subject)
    remedy = f"If the file is sound, this is a fault in [[{generator}]]; DOIT_ASSETS_DEBUG=1 shows where."
    return AssetError(message, subject, remedy=remedy)
