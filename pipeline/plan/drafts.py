"""One generator's part of the plan: call its `rules()`, and turn the rules into jobs."""

import contextlib
import json
import os
import sys
from collections.abc import Iterable, Iterator

import msgspec

from pipeline import modules
from pipeline.errors import AssetError
from pipeline.files.folders import Folders
from pipeline.files.names import as_key
from pipeline.files.tree import hash_of
from pipeline.own_code import Code
from pipeline.plan.catalogue import Catalogue
from pipeline.plan.jobs import MIRROR, Job, task_safe
from pipeline.plan.project import Notes, Project
from pipeline.plan.sources import Sources
from pipeline.rule import AnyPath, Rule
from pipeline.settings import Settings
from pipeline.settings.document import FILE, Document
from pipeline.table import Table


class Draft:
    def __init__(
        self, generator: str, settings: Settings, sources: Sources, catalogue: Catalogue, code: Code
    ) -> None:
        self.notes = notes = Notes(generator)
        self.place = FILE if modules.is_built_in(generator) else generator
        # Each job, with the generator and the tables that it is the work of.
        self.jobs: list[tuple[Job, frozenset[object]]] = []
        # Kept, not raised: it may be due to `built:` globs that have no answer yet.
        self.error: AssetError | None = None
        self._folders = settings.folders
        self._label = task_safe(_label(generator))
        self._settings: dict[int, str] = {}

        def on_load(path: str) -> None:
            sources.planned_on.add(name := self._folders.name(path))
            notes.code += sources.tree.hash(name)

        root = self._folders.root
        notes.code = code.of_generator(generator)
        try:
            # The project's own code counts on the root as its working directory.
            with (
                contextlib.chdir(root),
                contextlib.nullcontext() if modules.is_built_in(generator) else _own_environment(),
                sources.listening(),
                modules.loaded(root, generator, on_load) as module,
            ):
                for function in ("rules", "generate"):
                    if not callable(getattr(module, function, None)):
                        remedy = "Define rules(project) and generate(rule), or give the file another name."
                        raise AssetError(f"a generator needs the function {function}()", remedy=remedy)
                os.chdir(root)  # scripts often start by leaving it
                self._add(module.rules(Project(settings, sources, catalogue, notes)))
            if modules.is_built_in(generator):
                self._warn_of_idle_keys(settings.document)
        except (Exception, SystemExit) as error:
            self.error = modules.blame(error, generator, self.place)

    def digest(self) -> str:
        """Of all that it adds to a plan."""
        problems = [str(problem) for _, problem, _ in self.notes.problems]
        return hash_of([job for job, _ in self.jobs], sorted(self.notes.taken), problems, str(self.error))

    def _add(self, returned: object) -> None:
        rules = list(returned) if isinstance(returned, Iterable) else [returned]
        # A rule that names no table may be the work of any.
        of_all = frozenset([self.notes.generator, *(place for _, place in self.notes.tables.values())])
        any_is_intermediate = any(table.intermediate for table, _ in self.notes.tables.values())
        for rule in rules:
            if not isinstance(rule, Rule):
                raise AssetError(f"rules() gave {rule!r} where a Rule belongs", remedy="Return [Rule(...)].")
            if not rule.table and any_is_intermediate and self._ships(rule):
                remedy = "Write Rule(..., table=table)."
                raise AssetError("a table is intermediate, but this rule names no table", remedy=remedy)
            owners = (
                frozenset([self.notes.generator, self.notes.place_of(rule.table)]) if rule.table else of_all
            )
            self.jobs.append((self._job(rule), owners))

    def _warn_of_idle_keys(self, document: Document) -> None:
        written: dict[object, set[str | None]] = {}
        for job, owners in self.jobs:
            for owner in owners:
                written.setdefault(owner, set()).update(
                    map(self._folders.output_folder, job.outputs + job.patterns)
                )
        for table in self.notes.active:
            folders = written.get(place := self.notes.place_of(table))
            if not any(getattr(table, key) for key in ("files", *table.takes)):
                problem = document.error(place, "this table names no files", 'Give it files = ["GLOB"].')
                self.notes.problems.append(("warning", problem, False))
            elif table.intermediate and folders == {self._folders.generated}:
                message = "this table writes nothing into the built folder, so `intermediate` does nothing"
                self.notes.problems.append(
                    ("warning", document.error(place, message, "Remove it.", "intermediate"), False)
                )

    def _ships(self, rule: Rule) -> bool:
        names = map(self._folders.name, rule.outputs)
        return any(self._folders.output_folder(name) == self._folders.built for name in names)

    def _job(self, rule: Rule) -> Job:
        folders = self._folders
        outputs = [self._output(path, rule) for path in rule.outputs]
        patterns = [self._output(path, rule) for path in rule.output_patterns]
        if not outputs + patterns:
            raise AssetError("a rule has no outputs", remedy="Give it outputs or output_patterns.")
        try:
            params = json.dumps(rule.params)
        except (TypeError, ValueError) as error:
            remedy = "Use text, numbers, lists and dicts. Files belong in inputs or reads."
            raise AssetError(f"a rule's params are not JSON values: {error}", remedy=remedy) from None
        return Job(
            name=f"{self._label}:{output_label(folders, (outputs + patterns)[0])}",
            generator=self.notes.generator,
            inputs=[folders.name(path) for path in rule.inputs],
            outputs=outputs,
            reads=[folders.name(path) for path in rule.reads],
            patterns=patterns,
            params=params,
            settings=self._settings_of(rule.table) if rule.table else "{}",
            hermetic=bool(rule.hermetic),
        )

    def _output(self, path: AnyPath, rule: Rule) -> str:
        folders = self._folders
        name = folders.name(path)
        folder = folders.output_folder(name)
        if folder not in (folders.built, folders.generated):
            remedy = "Use project.built_path(), or a path below project.built or project.generated."
            raise AssetError(f"the output {name} is outside the built and generated folders", remedy=remedy)
        key = as_key(name.removeprefix(f"{folder}/"))
        if not key.isascii() and key.encode(sys.getfilesystemencoding(), "ignore").isascii():
            remedy = "Use a UTF-8 locale, or set PYTHONUTF8=1."
            raise AssetError(f"this system's encoding cannot spell the output {name}", remedy=remedy)
        hidden = folder == folders.built and rule.table and rule.table.intermediate
        return f"{folders.intermediate if hidden else folder}/{key}"

    def _settings_of(self, table: Table) -> str:
        if id(table) not in self._settings:
            values = msgspec.to_builtins(table)
            values.update({"when": {}, "intermediate": False}, **{key: [] for key in table.takes})
            self._settings[id(table)] = json.dumps(values)
        return self._settings[id(table)]


def output_label(folders: Folders, name: str) -> str:
    folder = folders.output_folder(name)
    area = {folders.generated: "generated:", folders.intermediate: "intermediate:"}.get(folder or "", "")
    return area + task_safe(name.removeprefix(f"{folder}/"))


@contextlib.contextmanager
def _own_environment() -> Iterator[None]:
    """What a generator sets would else reach other rules, but only in workers that start later."""
    before = dict(os.environ)
    try:
        yield
    finally:
        for name in os.environ.keys() - before.keys():
            del os.environ[name]
        os.environ.update(before.items() - os.environ.items())


def _label(generator: str) -> str:
    """`levels` for `levels_generator.py` and for `levels/generator.py`."""
    if modules.is_built_in(generator):
        return generator
    folder, file = os.path.split(generator)
    label = file.removesuffix("generator.py").rstrip("_-.") or os.path.basename(folder)
    return f"{label}_generator" if label == MIRROR else label
