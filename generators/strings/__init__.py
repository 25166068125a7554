"""`[[strings]]`: translators' files as JSON, gettext catalogues or C, complete in every language."""

from pathlib import Path

from pipeline import Project, Rule
from pipeline.formats.c_source import file_name, hides_system_header

from .settings import Strings

GETTEXT_LISTS = ("LINGUAS", "Makevars", "POTFILES", "POTFILES.in", "POTFILES.skip")


def rules(project: Project) -> list[Rule]:
    planned = []
    for tables in project.by_name(project.tables("strings", Strings), "domain"):
        table = tables[0]
        stem = file_name(table.name)
        outputs = [project.generated / f"{stem}.{each}" for each in "hc" if "c" in table.format]
        if outputs and hides_system_header(stem):
            message = f"{stem}.h will hide the system's header of that name"
            project.warn(message, "assets.toml", remedy='Give [[strings]] another `name`, such as "text".')
        if table.index:
            outputs.append(project.built / f"{table.name}.json")
        # Only a file's content may say which languages there are.
        patterns = [project.built / table.file_of("*", each) for each in table.format if each != "c"]
        if paths := _sources(project.glob_all(tables)):
            planned.append(Rule(inputs=paths, outputs=outputs, output_patterns=patterns, table=table))
    return planned


def _sources(paths: list[Path]) -> list[Path]:
    """Less what gettext's tools keep among PO files: Poedit compiles an MO file each time that it saves."""
    compiled = {path.with_suffix(each) for path in paths if path.suffix == ".po" for each in (".mo", ".gmo")}
    return [path for path in paths if path not in compiled and path.name not in GETTEXT_LISTS]


def generate(rule: Rule) -> None:
    from .completing import complete
    from .reading import read_languages
    from .writing import write

    table = rule.settings(Strings)
    write(rule, table, complete(read_languages(rule, table), table))
