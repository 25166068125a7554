"""A folder on a worker that stands in for the checkout, and the process that runs rules in it.

The root's whole path is repeated below the folder. So names that start with `../` work, and taking the folder
off the front of a path gives the user's own.
"""

import os
import shutil
import tempfile
from collections.abc import Callable

from pipeline.cluster import probes
from pipeline.cluster.blobs import Blobs
from pipeline.cluster.messages import File, Order, Reply, renamed
from pipeline.execute.facts import ABOUT_A_FILE
from pipeline.execute.pool import Pool
from pipeline.files.folders import Folders
from pipeline.modules import is_built_in
from pipeline.store import checks
from pipeline.system.files import signature
from pipeline.trace import Problem, Trace

# Up to this many bytes of a rule's inputs and outputs may stay until the next rule clears them away.
MAX_LEFT = 16 << 20
LONG_AGO = 10**9  # the time of every file that we place, so that any write to it shows


class Sandbox:
    def __init__(self, parent: str, order: Order, blobs: Blobs, parts: tuple[str, int]) -> None:
        self.purpose = purpose_of(order)
        self.is_spoilt = False  # for further rules
        self._folder = os.path.realpath(tempfile.mkdtemp(dir=parent))
        self._base = os.path.join(self._folder, probes.FILES)
        self._anchor = order.root[0]
        self._folders = Folders(os.path.join(self._base, *order.root[1:]), *order.places)
        self._blobs = blobs
        self._placed: dict[str, tuple[File, int]] = {}  # by path, with the signature
        self._lacking: dict[str, set[tuple[str, str]]] = {}  # the modules that each built-in kind missed
        self._log = open(os.path.join(self._folder, probes.LOG), "w+b", buffering=0)  # noqa: SIM115
        # Reads in the folder for temporary files are not recorded, so nothing else may lie in it.
        os.mkdir(temporary := os.path.join(self._folder, "tmp"))
        ours = {probes.SANDBOX: self._folder, "TMPDIR": temporary, "PWD": self._folders.root}
        variables = {**os.environ, **order.variables, **ours}
        environment = {name: value for name, value in variables.items() if value is not None}
        self._pool = Pool(self._folders, parts, probes.__name__, environment)

    def arrange(self, files: dict[str, File], folders: list[str]) -> None:
        """Make it hold just these, or find it spoilt. What is still as we placed it stays."""
        wanted = {self._path(name): file for name, file in files.items()}
        staging = self._folders.absolute(self._folders.staging)
        kept = {self._base}
        for folder in (*map(os.path.dirname, wanted), *map(self._path, folders), staging):
            while folder not in kept:
                kept.add(folder)
                folder = os.path.dirname(folder)
        self._placed = {
            path: (file, mark)
            for path, (file, mark) in self._placed.items()
            if wanted.get(path) == file and signature(path) == mark
        }
        try:
            left = self._clear(self._base, kept, staging)
        except PermissionError:  # on Windows, an earlier rule has left a file open
            self.is_spoilt = True
            return
        for folder in sorted(kept - left):
            os.mkdir(folder)
        for path in wanted.keys() - self._placed.keys():
            self._blobs.copy(file := wanted[path], path)
            os.chmod(path, 0o755 if file.executable else 0o644)
            os.utime(path, (LONG_AGO, LONG_AGO))
            self._placed[path] = (file, signature(path))

    def run(self, order: Order, on_slow: Callable[[str, float, str], None]) -> tuple[Reply, list[str]]:
        """Also returns the paths of the outputs."""
        job = (request := renamed(order.request, self._folders.from_portable)).job
        self._forbid_programs(not (job.hermetic or is_built_in(job.generator)))
        self._pool.on_slow = lambda job, seconds, line: on_slow(job, seconds, self._for_user(line))
        with self._pool.run(request) as (trace, staged):
            paths = list(map(staged, trace.outputs))
        missed = self._missed(job.generator)
        self.is_spoilt = any(kind == "program" for kind, _ in missed)  # a library may remember the refusal
        names_us = any(checks.names_the_checkout(path, self._folder) for path in paths)
        return Reply(self._as_at_home(trace), missed, names_its_folder=names_us), paths

    def shrink(self, order: Order, outputs: list[str]) -> None:
        """The store's limit does not cover these copies, so large ones must not stay."""
        inputs = order.request.inputs
        if sum(order.files[name].size for name in inputs) + sum(map(os.path.getsize, outputs)) > MAX_LEFT:
            for path in outputs:
                os.remove(path)
            for path in map(self._path, inputs):
                if self._placed.pop(path, None):
                    os.remove(path)

    def close(self) -> None:
        self._pool.close()
        self._log.close()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _path(self, name: str) -> str:
        path = self._folders.absolute(self._folders.from_portable(name))
        if not self._holds(path):
            raise ValueError(f"{name} has no place on a worker")
        return path

    def _holds(self, path: str) -> bool:
        return os.path.join(path, "").startswith(self._base + os.sep)

    def _clear(self, folder: str, kept: set[str], staging: str) -> set[str]:
        """Returns the folders that are left."""
        left = {folder}
        for entry in list(os.scandir(folder)) if folder != staging else ():
            if not entry.is_dir(follow_symlinks=False):
                if entry.path not in self._placed:
                    os.remove(entry.path)
            elif entry.path in kept:
                left |= self._clear(entry.path, kept, staging)
            else:
                shutil.rmtree(entry.path)
        return left

    def _forbid_programs(self, forbidden: bool) -> None:
        path = os.path.join(self._folder, probes.NO_PROGRAMS)
        if forbidden:
            open(path, "wb").close()
        elif os.path.exists(path):
            os.remove(path)

    def _missed(self, generator: str) -> list[tuple[str, str]]:
        self._log.seek(0)
        fields = self._log.read().decode(errors="replace").split("\0")
        self._log.truncate(0)
        missed = {
            (kind, self._folders.name(subject) if self._holds(subject) else subject)
            for kind, subject in zip(fields[::2], fields[1::2], strict=False)
        }
        if is_built_in(generator):  # it stays loaded, and may not try an import twice
            lacking = self._lacking.setdefault(generator, set())
            lacking.update(each for each in missed if each[0] == "module")
            missed |= lacking
        return sorted(missed)

    def _as_at_home(self, trace: Trace) -> Trace:
        home = checks.made_portable(trace, self._folders)
        home.facts = {fact: value for fact, value in trace.facts.items() if self._means_the_same(fact)}
        home.facts.pop(probes.NEVER_HOLDS, None)
        home.warnings = list(map(self._problem, home.warnings))
        home.error = trace.error and self._problem(trace.error)
        home.fingerprint, home.opaque = trace.fingerprint, trace.opaque
        home.printed = self._for_user(trace.printed)
        return home

    def _means_the_same(self, fact: str) -> bool:
        """A file outside the root is recorded by its name and by its path, of which one holds only here."""
        kind, _, name = fact.partition(":")
        return kind not in ABOUT_A_FILE or os.path.isabs(name) != self._holds(self._folders.absolute(name))

    def _problem(self, problem: Problem) -> Problem:
        message, place, line, remedy = problem
        return self._for_user(message), place, line, self._for_user(remedy)

    def _for_user(self, text: str) -> str:
        return text.replace(self._base + os.sep, self._anchor)


def purpose_of(order: Order) -> object:
    """Equal for the orders that one sandbox can serve in turn."""
    changed = {name: value for name, value in order.variables.items() if value != os.environ.get(name)}
    return order.root, order.places, changed
