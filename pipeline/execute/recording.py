"""Turns what the tracer hears during one run into the facts of its trace."""

import contextlib
import functools
import glob
import os
import tempfile
import threading
from collections.abc import Callable, Iterator

from pipeline.errors import AssetError
from pipeline.execute import libraries, python_tool
from pipeline.execute.facts import ABOUT_A_FILE, Facts
from pipeline.execute.tracer import Tracer
from pipeline.files.folders import Folders
from pipeline.files.names import folder_of, is_below
from pipeline.files.tree import Tree
from pipeline.modules import is_built_in, is_installed
from pipeline.system.files import signature
from pipeline.system.programs import TOOLS
from pipeline.trace import Request, Trace

SETTINGS = "rule:settings"  # a fact that only a part has
SCRIPTS = (".py", ".sh", ".js", ".mjs", ".lua", ".pl", ".rb", ".ps1")


class Recording:
    def __init__(self, request: Request, folders: Folders, tree: Tree, facts: Facts, tracer: Tracer) -> None:
        self.trace = Trace(request.fingerprint)
        self.tool_paths: set[str] = set()  # those that are known by the name that the rule gave
        self.so_far: dict[str, str] = {}  # the facts that have come up, those in the request too
        # All files in a folder that a command names count, unless the rule says what its tools read.
        self._is_own = not is_built_in(request.job.generator)
        self.named_folders: set[str] | None = set() if self._is_own else None
        self.parts_scratch: str | None = None  # the scratch folder, while only parts have asked for it
        self._inputs = request.inputs
        self._guessed: set[str] = set()  # the facts about files that were only tested for or passed on
        self._signatures = request.signatures
        self._input_names = {folders.native(name): name for name in request.inputs}  # by path
        self._staging = os.path.join(folders.absolute(folders.staging), "")
        self._folders = folders
        self._tree = tree
        self._facts = facts
        self._paused = tracer.paused
        self._temporary = _temporary_folder()
        self._written: set[str] = set()
        self._written_outside_sections: set[str] = set()
        self._made_files: dict[int, set[str]] = {}  # by the id of a section: see `made_files_in`
        self._sections: dict[int, list[Trace]] = {}  # by thread
        self._logs: dict[str, list[Trace]] = {}  # each with the sections in which its script started
        self._missed_a_change = False

    @contextlib.contextmanager
    def section(self, trace: Trace | None = None) -> Iterator[Trace]:
        """Also gives the facts and warnings of one stretch of the run apart, even those known already."""
        sections = self._sections.setdefault(threading.get_ident(), [])
        sections.append(trace or Trace())
        try:
            yield sections[-1]
            self._hear_scripts(sections[-1])
        finally:
            sections.pop()

    @contextlib.contextmanager
    def made_files_in(self, section: Trace) -> Iterator[set[str]]:
        """The paths that it uses in staging, or that the rule has written itself. No fact is about those."""
        try:
            yield self._made_files.setdefault(id(section), set())
        finally:
            del self._made_files[id(section)]

    def use_made_file(self, path: str) -> None:
        if self._made_files and not (self.parts_scratch and f"{path}{os.sep}".startswith(self.parts_scratch)):
            for section in self.open_sections():
                self._made_files.get(id(section), set()).add(path)

    def add(self, fact: str, value: str | None = None) -> None:
        value = self.trace.facts.get(fact) if value is None else value
        if value is None:
            with self._paused():
                value = self.value_of(fact)
        is_in_the_request = fact == SETTINGS or (fact.startswith("file:") and fact[5:] in self._inputs)
        self.so_far.setdefault(fact, value)
        sections = self.open_sections()
        for trace in sections if is_in_the_request else (self.trace, *sections):
            trace.facts.setdefault(fact, value)

    def value_of(self, fact: str) -> str:
        assert self.trace.fingerprint
        if fact == SETTINGS:
            return self.trace.fingerprint.settings
        return (fact.startswith("file:") and self._inputs.get(fact[5:])) or self._facts(fact)

    def made_file(self, name: str) -> tuple[str, str] | None:
        """If the rule has made it: a name that is alike in every run, and the hash that it has just now."""
        path = self._folders.absolute(name)
        if path.startswith(self._staging):
            lasting = name[len(self._folders.staging) :].split("/", 2)[-1]
        elif self._is_temporary(path):
            lasting = os.path.basename(path)
        elif path in self._written:
            lasting = name
        else:
            return None
        return lasting, Tree(self._folders.root).hash(name)

    def content_of(self, name: str) -> str:
        """Of any other file that is no input."""
        return self._tree.hash(name)

    def take_over(self, earlier: Trace) -> None:
        """Count what an earlier run or a section read as read now."""
        for fact, value in earlier.facts.items():
            self.add(fact, value)
        self.mark(earlier.opaque)

    def mark(self, opaque: bool) -> None:
        for trace in (self.trace, *self.open_sections()) if opaque else ():
            trace.opaque = True

    def warn(self, warning: AssetError) -> None:
        for trace in (self.trace, *self.open_sections()):
            if warning.args not in trace.warnings:
                trace.warnings.append(warning.args)

    def depend_on(self, path: str, kind: str = "file", is_a_guess: bool = False) -> None:
        for name in self._names(path):
            fact = f"file:{name}" if name in self._inputs else f"{kind}:{name}"
            if not is_a_guess:
                self._guessed.discard(fact)
            elif fact not in self.trace.facts:
                self._guessed.add(fact)
            self.add(fact)

    def is_routine(self, path: str | bytes) -> bool:
        """The tracer's shortcut. Most that a rule opens is an input or an output, and needs no thought."""
        if (name := self._input_names.get(path)) is None:  # type: ignore[arg-type]
            if not (isinstance(path, str) and path.startswith(self._staging) and ".." not in path):
                return False
            self.use_made_file(path)
            return True
        for facts in [section.facts for section in self.open_sections()] + [self.so_far]:
            facts[f"file:{name}"] = self._inputs[name]
        return True

    def hear(self, kind: str, subject: str) -> None:
        """The tracer's listener."""
        if subject.startswith(self._staging) or (
            kind != "write" and subject in self._written_outside_sections
        ):
            self.use_made_file(subject)
        if kind == "env":
            self.add(f"env:{subject}")
        elif kind == "program":
            self._program(subject)
        elif kind == "module":
            self.library(libraries.distributions_with(subject), lambda: [subject])
        elif kind == "write":
            self._write(subject)
        elif subject in self._written or "\0" in subject or self._is_temporary(subject):
            return
        elif kind == "handed":
            is_output = self._folders.output_folder(self._folders.name(subject))
            if self._is_own and not (is_output or os.path.isdir(subject)):
                self.depend_on(subject, is_a_guess=True)
        elif kind == "link":
            if self._is_own and not self._is_on_the_way(subject):
                self.depend_on(subject, kind)
        elif kind == "folder":
            self._name_folder(subject)
        elif kind != "stat" or not self._is_on_the_way(subject):
            self.depend_on(subject, "stat" if kind == "stat" else "file", is_a_guess=kind == "stat")
            if kind == "argument":
                self._beside(subject)

    def script_log(self, stem: str) -> str:
        """A new file for a script's tracer to write to."""
        log = f"{stem}.{os.urandom(4).hex()}"
        self._logs[log] = list(self.open_sections())
        return log

    def library(self, distributions: list[str], files: Callable[[], list[str]]) -> None:
        """Its files stand in for the version of one that has none, such as one on PYTHONPATH."""
        facts = [f"library:{name}" for name in distributions if self._facts(f"library:{name}")]
        for fact in facts:
            self.add(fact)
        for path in () if facts else files():
            if not libraries.is_standard(path):
                self.depend_on(path)

    def finish(self) -> None:
        """A file that changed meanwhile may have been read in any state, so the run does not count."""
        self._hear_scripts(None)
        for fact in self.named_folders or ():
            self.add(fact)
        if not self.stands(self.trace):
            self.trace.fingerprint = None
            files = (*self.trace.read("file"), *sorted(self._facts.files))
            self.trace.changed_meanwhile = next(filter(self._tree.has_changed, files), "")

    def stands(self, trace: Trace) -> bool:
        """Whether all that it read is as it was when this run first looked."""
        tree, files = self._tree, trace.read("file")
        if self._missed_a_change:
            return False
        for name, content in files.items():
            if name in self._signatures and self._signatures[name] == signature(tree.path(name)):
                continue
            if tree.hash(name) != content or tree.has_changed(name):
                return False
        return not (trace.read("tool", "program", "tree") and any(map(tree.has_changed, self._facts.files)))

    def look_first(self, trace: Trace) -> None:
        """At the files for which the request has no signature, so that `stands` has one to compare with."""
        for name in trace.read("file"):
            if name not in self._signatures:
                self._tree.hash(name)

    def _hear_scripts(self, section: Trace | None) -> None:
        for log, sections in list(self._logs.items()):
            is_due = section is None or any(each is section for each in sections)
            if is_due and self._logs.pop(log, None) is not None:
                with self._paused():
                    for kind, subject, signature_then in python_tool.take_entries(log):
                        self.hear(kind, subject)
                        if kind == "file" and subject not in self._written:
                            now = self._tree.seen.get(self._folders.name(subject), signature_then)
                            self._missed_a_change |= now != signature_then

    def open_sections(self) -> list[Trace]:
        """Those that this thread works for. If it is known to be in none, it may be working for any."""
        own = self._sections.get(threading.get_ident(), [])
        if inherited := getattr(threading.current_thread(), "sections", None):
            still_open = set(map(id, self._all_sections()))
            own = [each for each in inherited if id(each) in still_open] + own
        return own or self._all_sections()

    def lend_sections(self, thread: threading.Thread) -> None:
        """A thread that is started in a section works for it."""
        inherited = getattr(threading.current_thread(), "sections", [])
        thread.sections = inherited + self._sections.get(threading.get_ident(), [])  # type: ignore[attr-defined]

    def _all_sections(self) -> list[Trace]:
        return [trace for sections in list(self._sections.values()) for trace in sections]

    def _names(self, path: str) -> list[str]:
        """Outside the project we cannot tell whether a path would move with the checkout, so both count."""
        folders = self._folders
        name = folders.name(path)
        if is_below(name, folders.staging):
            return []
        if not name.startswith("../") or is_below(name, folders.source) or folders.output_folder(f"{name}/"):
            return [name]
        shares_a_folder = name.count("../") < folders.root.rstrip(os.sep).count(os.sep)
        return [folders.absolute(path).replace(os.sep, "/")] + [name] * shares_a_folder

    def _is_on_the_way(self, path: str) -> bool:
        """Resolving a path tests each folder above it, which says nothing."""
        prefix = os.path.join(path, "")
        above = (self._folders.staging, self._folders.source, *self._folders.outputs)
        if any(os.path.join(self._folders.absolute(each), "").startswith(prefix) for each in above):
            return True
        return bool(self._folders.output_folder(self._folders.name(path))) and os.path.isdir(path)

    def _is_temporary(self, path: str) -> bool:
        """A project may lie in the folder for temporary files itself, and then so does what it reads."""
        if not os.path.join(path, "").startswith(self._temporary):
            return False
        top = os.path.join(self._temporary, path[len(self._temporary) :].partition(os.sep)[0], "")
        places = (".", self._folders.source, *self._folders.outputs)
        return not any(os.path.join(self._folders.absolute(each), "").startswith(top) for each in places)

    def _program(self, program: str) -> None:
        self.mark(opaque=True)
        if program in self.tool_paths:
            self._beside(program)
        elif os.path.isabs(program):
            if not is_installed(program):
                self.depend_on(program)
                self._beside(program)
        else:
            self.add(f"program:{program}")
            if place := self._facts.program(program, as_tool=False):
                self._beside(place)

    def _beside(self, path: str) -> None:
        """A program or a script of the project may load the files around it."""
        name, suffix = self._folders.name(path), os.path.splitext(path)[1]
        if is_below(folder_of(name), TOOLS):
            self.add(f"tree:{folder_of(name)}")
        elif suffix in SCRIPTS and name not in self._inputs and self._names(path):
            for script in glob.glob(
                f"{glob.escape(os.path.dirname(self._folders.absolute(path)))}/*{suffix}"
            ):
                if not self._folders.output_folder(self._folders.name(script)):
                    self.depend_on(script)

    def _name_folder(self, path: str) -> None:
        name, folders = self._folders.name(path), self._folders
        has_outputs = name == "." or any(
            is_below(each, name) or is_below(name, each) for each in folders.outputs
        )
        if self.named_folders is not None and self._names(path) == [name] and not has_outputs:
            self.named_folders.add(fact := f"tree:{name}")
            value = self._facts(fact)  # before the tool runs
            for facts in [section.facts for section in self.open_sections()] + [self.so_far]:
                facts[fact] = value

    def _write(self, path: str) -> None:
        if self._folders.output_folder(name := self._folders.name(path)):
            remedy = "Write to rule.outputs, or to rule.stage(path) for one of output_patterns."
            raise AssetError(f"the rule writes straight to {name}", remedy=remedy)
        self._written.add(path)
        if not self.open_sections():
            self._written_outside_sections.add(path)
        for fact in self._guessed.intersection(
            f"{kind}:{each}" for kind in ABOUT_A_FILE for each in self._names(path)
        ):
            for trace in (self.trace, *self.open_sections()):
                trace.facts.pop(fact, None)


@functools.cache
def _temporary_folder() -> str:
    """Rules get it by the same name: on macOS it is behind a link, and Windows may shorten it."""
    tempfile.tempdir = os.path.realpath(tempfile.gettempdir())
    return os.path.join(tempfile.tempdir, "")
