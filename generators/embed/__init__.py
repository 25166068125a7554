"""`[[embed]]`: assets as a pair of C files, so that a program needs no file beside it."""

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

    groups = project.by_name(project.tables("embed", Embed, references=includes))
    return [_rule(project, tables) for tables in groups]


def _rule(project: Project, tables: list[Embed]) -> Rule:
    first, name = tables[0], tables[0].name
    treatments = [table.treatment(project.options["embed_method"]) for table in tables]
    paths = project.glob_all(tables)
    chosen: dict[Path, int] = {}  # each file's table
    for index, table in enumerate(tables):
        for path in project.glob(table.files) if len(tables) > 1 else paths:
            if treatments[chosen.setdefault(path, index)] != treatments[index]:
                key = project.key(path)
                remedy = f'Leave one out, with "!{key}" in `files`, or give the tables different names.'
                raise project.error(table, f"'{name}' would hold {key} in two forms", remedy, key="files")
    needs_files = any(treatment.method in methods.READ_FILES for treatment in treatments)
    may_split = project.options["embed_split"] == "true" if first.split is None else first.split
    split = may_split and len(paths) >= c_files.WORTH_SPLITTING
    holders = [project.generated / file for file in c_files.holders(name, split)]
    return Rule(
        inputs=paths,
        outputs=list(
            dict.fromkeys([project.generated / f"{name}.c", project.generated / f"{name}.h", *holders])
        ),
        output_patterns=[methods.data_folder(holder) / "*.bin" for holder in holders if needs_files],
        params={
            "name": name,
            "source": relative(project.source, project.root),
            "treatments": msgspec.to_builtins(treatments),
            "treatment_of_input": [chosen[path] for path in paths],
            "warn_larger": first.warn_larger,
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
