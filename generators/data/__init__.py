"""`[[data]]`: spreadsheets, JSON, YAML and TOML as C tables or as JSON."""

import gc
from pathlib import PurePosixPath

from pipeline import Project, Rule
from pipeline.formats.c_source import Names, identifier

from .settings import Data

# The array is a global, which must not stand in for a function of the C library.
LIBRARY_FUNCTIONS = """
    abort abs access alarm bind clock close connect div error exit exp floor free gamma index kill link log
    main open pause pipe poll pow rand random read remove round select send signal sleep stat system tan time
    times wait write
"""
SYSTEM_HEADERS = (
    "assert ctype errno features float limits locale math memory signal string strings time windows"
)


def rules(project: Project) -> list[Rule]:
    planned = []
    names = Names("Rename one of them, or give it a [[data]] table of its own with a `name`.")
    for table in project.tables("data", Data):
        paths = project.glob(table.files)
        if table.name and len(paths) > 1:
            message = f"`name` is for one file, but `files` matches {len(paths)}"
            raise project.error(table, message, "Give each file a table of its own.", key="name")
        for path in paths:
            key = PurePosixPath(project.key(path))
            stem = key.with_name(table.name or key.stem).as_posix()
            params: dict[str, object] = {"alone": len(paths) == 1}
            if table.to == "json":
                outputs = [project.built / f"{stem}.json"]
            else:
                outputs = [project.generated / f"{stem}.h", project.generated / f"{stem}.c"]
                if stem.lower() in SYSTEM_HEADERS.split():
                    message = f"{stem}.h will hide the system's header of that name"
                    project.warn(message, path, remedy="Move the file into a folder, or set `name`.")
                name = identifier(table.name or stem)
                name += "_" * (name in LIBRARY_FUNCTIONS.split())
                params["name"] = names.claim(name, str(key), path)
            planned.append(Rule(inputs=[path], outputs=outputs, params=params, table=table))
    return planned


def generate(rule: Rule) -> None:
    from .convert import convert

    path = rule.inputs[0]
    gc.disable()  # rows hold no cycles, and searching them for some takes a third of the time
    try:
        for output, content in zip(rule.outputs, convert(rule, path, rule.settings(Data)), strict=True):
            output.write_bytes(content)
    finally:
        gc.enable()
