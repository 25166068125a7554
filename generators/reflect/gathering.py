"""The header, from a part for each file that marks a type."""

from pathlib import Path

from pipeline import Rule

from . import needs
from .c_tables import Function, function_of, header
from .declarations import Declarations, Scope
from .types import reflected_types

SOURCE_FILES = (".c", ".cc", ".cpp", ".cxx", ".m", ".mm")


def gathered_header(rule: Rule, name: str) -> str:
    includes = []
    functions: dict[tuple[Path, Function], None] = {}  # a nested type may turn up in several files' parts
    try:
        index = needs.Index(rule, rule.reads)
        for number, path in enumerate(rule.reads):
            if not index.outlines[number].marks:
                continue
            if path.suffix.lower() not in SOURCE_FILES:
                includes.append(rule.params["includes"][number])
            paths = [rule.reads[each] for each in index.needed_by(number)]
            for origin, function in rule.part(_functions, name, path, paths, index.namespaces):
                functions[paths[origin], function] = None
    finally:
        needs.parsed.clear()
    if rule.reads and not functions:
        message = f"no type in the files of [[reflect]] '{name}' is marked"
        rule.warn(message, "assets.toml", remedy="Put `// @reflect` above a struct or an enum.")
    return header(name, list(functions), includes)


def _functions(
    name: str, path: Path, paths: list[Path], namespaces: list[Scope]
) -> list[tuple[int, Function]]:
    """Of the types that `path` marks and those inside them, each with its file's index in `paths`."""
    declarations = Declarations.of(map(needs.declarations_in, paths), namespaces)
    types = reflected_types(needs.declarations_in(path).marked, declarations)
    return [(paths.index(each.definition.file.path), function_of(name, each)) for each in types]
