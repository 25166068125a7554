"""`[[data]]`: spreadsheets, JSON, YAML and TOML as C tables or as JSON."""

import gc
from pathlib import Path, PurePosixPath

from pipeline import Project, Rule
from pipeline.formats.c_source import Names, file_name, hides_system_header, identifier

from .settings import Data

# The array is a global, which must not stand in for a function of the C library.
LIBRARY_FUNCTIONS = """
    abort abs access alarm bind clock close connect div error exit exp floor free gamma index kill link log
    main open pause pipe poll pow rand random read remove round select send signal sleep stat system tan time
    times wait write
"""


def rules(project: Project) -> list[Rule]:
    planned = []
    names = Names("Rename one of them, or give it a [[data]] table of its own with a `name`.")
    tables = project.tables("data", Data)
    for group in project.by_name((table for table in tables if table.merge), "to"):
        rule = _rule(project, group[0], project.glob_all(group), group[0].name, names, alone=True)
        rule.params["shared_names"] = _shared_names(group)
        planned.append(rule)
    for table in (table for table in tables if not table.merge):
        paths = project.glob(table.files)
        if table.name and len(paths) > 1:
            message = f"`name` is for one file, but `files` matches {len(paths)}"
            remedy = "Give each file a table of its own, or set `merge = true` to make them one table."
            raise project.error(table, message, remedy, key="name")
        for path in paths:
            key = PurePosixPath(project.key(path))
            stem = key.with_name(table.name or key.stem).as_posix()
            planned.append(_rule(project, table, [path], stem, names, alone=len(paths) == 1))
    return planned


def _shared_names(tables: list[Data]) -> list[str]:
    """The file names in globs like "monsters/*/stats.json", whose files only their folders tell apart."""
    globs = (glob.rpartition("/") for table in tables for glob in table.files if not glob.startswith("!"))
    return [name for folders, _, name in globs if "*" in folders and "*" not in name]


def _rule(project: Project, table: Data, paths: list[Path], stem: str, names: Names, alone: bool) -> Rule:
    """`stem` is the outputs' key without an extension; `alone` says that the table has no other rule."""
    params: dict[str, object] = {"alone": alone}
    if table.to == "json":
        return Rule(inputs=paths, outputs=[project.built / f"{stem}.json"], params=params, table=table)
    source, place = (
        (f"[[data]] '{stem}'", "assets.toml") if table.merge else (project.key(paths[0]), paths[0])
    )
    if hides_system_header(stem):
        message = f"{stem}.h will hide the system's header of that name"
        project.warn(message, place, remedy="Move the file into a folder, or choose another `name`.")
    name = identifier(table.name or stem)
    name += "_" * (name in LIBRARY_FUNCTIONS.split())
    params["name"] = names.claim(name, source, place)
    outputs = [project.generated / f"{file_name(stem)}.{suffix}" for suffix in "hc"]
    return Rule(inputs=paths, outputs=outputs, params=params, table=table)


def generate(rule: Rule) -> None:
    from .building import convert

    gc.disable()  # rows hold no cycles, and searching them for some takes a third of the time
    try:
        for output, content in zip(rule.outputs, convert(rule, rule.settings(Data)), strict=True):
            output.write_bytes(content)
    finally:
        gc.enable()
