"""One generator's part of the plan: call its `rules()`, and turn the rules into jobs."""

import json
import os
from collections.abc import Iterable

import msgspec

from pipeline import modules
from pipeline.errors import AssetError
from pipeline.plan.catalogue import Catalogue
from pipeline.plan.jobs import MIRROR, Job, task_safe
from pipeline.plan.project import Notes, Project
from pipeline.plan.sources import Sources
from pipeline.rule import AnyPath, Rule
from pipeline.scan.hashes import Hashes
from pipeline.settings import Settings
from pipeline.settings.document import FILE
from pipeline.settings.folders import Folders, as_key
from pipeline.table import Table


class Draft:
    def __init__(
        self, generator: str, settings: Settings, sources: Sources, catalogue: Catalogue, hashes: Hashes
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
            notes.code += hashes.of(path)

        try:
            with modules.loaded(generator, on_load) as module:
                for function in ("rules", "generate"):
                    if not callable(getattr(module, function, None)):
                        remedy = "Define rules(project) and generate(rule), or give the file another name."
                        raise AssetError(f"a generator needs the function {function}()", remedy=remedy)
                os.chdir(self._folders.root)  # scripts often start by leaving it
                self._add(module.rules(Project(settings, sources, catalogue, notes)))
        except (Exception, SystemExit) as error:
            self.error = modules.blame(error, generator, self.place)
        os.chdir(self._folders.root)

    def _add(self, returned: object) -> None:
        rules = list(returned) if isinstance(returned, Iterable) else [returned]
        for rule in rules:
            if not isinstance(rule, Rule):
                raise AssetError(f"rules() gave {rule!r} where a Rule belongs", remedy="Return [Rule(...)].")
            tables = [rule.table] if rule.table else [table for table, _ in self.notes.tables]
            if not rule.table and any(table.intermediate for table in tables) and self._ships(rule):
                remedy = "Write Rule(..., table=table)."
                raise AssetError("a table is intermediate, but this rule names no table", remedy=remedy)
            owners = frozenset([self.notes.generator, *map(self.notes.place_of, tables)])
            self.jobs.append((self._job(rule), owners))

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
        )

    def _output(self, path: AnyPath, rule: Rule) -> str:
        folders = self._folders
        name = folders.name(path)
        folder = folders.output_folder(name)
        if folder not in (folders.built, folders.generated):
            remedy = "Use project.built_path(), or a path below project.built or project.generated."
            raise AssetError(f"the output {name} is outside the built and generated folders", remedy=remedy)
        key = as_key(name.removeprefix(f"{folder}/"))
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


def _label(generator: str) -> str:
    """`levels` for `levels_generator.py` and for `levels/generator.py`."""
    if modules.is_built_in(generator):
        return generator
    folder, file = os.path.split(generator)
    label = file.removesuffix("generator.py").rstrip("_-.") or os.path.basename(folder)
    return f"{label}_generator" if label == MIRROR else label
