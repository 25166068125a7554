"""`[[embed]]`: assets as a pair of C files, so that a program needs no file beside it."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import msgspec

from pipeline import Project, Rule
from pipeline.formats import glsl
from pipeline.system.files import relative

from . import c_files, contents, methods
from .growth import warn_of_growth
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
    needs_files = any(treatment.method in methods.READ_FILES for treatment in treatments)
    by_default = project.options["embed_split"] == "true"
    may_split = all(by_default if table.split is None else table.split for table in tables)
    split = may_split and len(ordered) >= c_files.WORTH_SPLITTING
    holders = [project.generated / file for file in c_files.holders(name, split)]
    return Rule(
        inputs=[path for path, _ in ordered],
        outputs=list(
            dict.fromkeys([project.generated / f"{name}.c", project.generated / f"{name}.h", *holders])
        ),
        output_patterns=[methods.data_folder(holder) / "*.bin" for holder in holders if needs_files],
        params={
            "name": name,
            "source": relative(project.source, project.root),
            "treatments": msgspec.to_builtins(treatments),
            "treatment_of_input": [index for _, index in ordered],
            "warn_larger": all(table.warn_larger for table in tables),
        },
    )


def generate(rule: Rule) -> None:
    params: dict[str, Any] = rule.params
    treatments = msgspec.convert(params["treatments"], list[Treatment])
    keys = list(map(rule.key, rule.inputs))
    sources = {
        key: contents.Source(key, path, treatments[index])
        for key, path, index in zip(keys, rule.inputs, params["treatment_of_input"], strict=True)
    }
    assets = c_files.Writer(rule, params["name"], sources, params["source"]).write()
    if params["warn_larger"]:
        warn_of_growth(rule, params["name"], assets, sources)
