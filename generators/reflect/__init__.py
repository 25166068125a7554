"""`[[reflect]]`: tables of the fields of the C and C++ types that are marked `// @reflect`."""

import os
from itertools import chain
from pathlib import Path

from pipeline import Project, Rule, Table
from pipeline.formats.c_source import check_name


class Reflect(Table, kw_only=True):
    name: str
    include_from: str | None = None

    takes = ()

    def __post_init__(self) -> None:
        check_name(self.name)


def rules(project: Project) -> list[Rule]:
    planned = []
    for tables in project.by_name(project.tables("reflect", Reflect)):
        table, globs = tables[0], [project.glob(each.files, below=project.root) for each in tables]
        paths = list(dict.fromkeys(chain(*globs)))
        start = project.generated if table.include_from is None else project.root / table.include_from
        try:
            includes = [Path(os.path.relpath(path, start)).as_posix() for path in paths]
        except ValueError:
            message = "the generated folder is on another drive than the headers"
            raise project.error(
                table, message, "Set `include_from` to a folder on the include path."
            ) from None
        output = project.generated / f"{table.name}.h"
        planned.append(Rule(reads=paths, outputs=[output], params={"includes": includes}, table=table))
    return planned


def generate(rule: Rule) -> None:
    from .gathering import gathered_header

    rule.outputs[0].write_bytes(gathered_header(rule, rule.settings(Reflect).name).encode())
