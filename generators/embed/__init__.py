"""`[[embed]]`: assets as a pair of C files, so that a program needs no file beside it."""

import os
from collections import defaultdict
from pathlib import Path
from typing import Any

import msgspec

from pipeline import Project, Rule
from pipeline.formats import glsl

from . import c_files, contents
from .settings import Embed, Treatment


def rules(project: Project) -> list[Rule]:
    outlines = glsl.Outlines(project.remember)

    def includes(table: Embed, path: Path) -> list[Path]:
        if table.raw or not contents.is_shader(path):
            return []
        return outlines.included_by(path, glsl.search_folders(project.source, table.include_dirs))

    by_name = defaultdict(list)
    for table in project.tables("embed", Embed, references=includes):
        by_name[table.name].append(table)
    return [_rule(project, name, tables) for name, tables in by_name.items()]


def _rule(project: Project, name: str, tables: list[Embed]) -> Rule:
    treatments = [table.treatment(project.options["embed_method"]) for table in tables]
    chosen: dict[str, tuple[Path, int]] = {}
    for index, table in enumerate(tables):
        for path in project.glob(table.files):
            key = project.key(path)
            other_path, other_index = chosen.setdefault(key, (path, index))
            if other_path != path or treatments[other_index] != treatments[index]:
                remedy = f'Leave one out, with "!{key}" in `files`, or give the tables different names.'
                raise project.error(table, f"'{name}' would hold {key} in two forms", remedy, key="files")
    ordered = [chosen[key] for key in sorted(chosen)]
    needs_files = any(treatment.method in c_files.READ_FILES for treatment in treatments)
    return Rule(
        inputs=[path for path, _ in ordered],
        outputs=[project.generated / f"{name}.c", project.generated / f"{name}.h"],
        output_patterns=[project.generated / c_files.data_folder(name) / "*.bin"] if needs_files else [],
        params={
            "name": name,
            "source": os.path.relpath(project.source, project.root),
            "treatments": msgspec.to_builtins(treatments),
            "treatment_of_input": [index for _, index in ordered],
        },
    )


def generate(rule: Rule) -> None:
    params: dict[str, Any] = rule.params
    treatments = msgspec.convert(params["treatments"], list[Treatment])
    source = Path(os.path.abspath(params["source"]))
    assets = (
        asset
        for path, index in zip(rule.inputs, params["treatment_of_input"], strict=True)
        for asset in contents.assets_in(path, treatments[index], source, rule)
    )
    c_files.write(params["name"], assets, {treatment.method for treatment in treatments}, *rule.outputs)
