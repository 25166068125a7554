"""`[[models]]`: glTF, GLB, OBJ, STL and PLY files, each as one self-contained GLB."""

from pathlib import Path

from pipeline import Project, Rule
from pipeline.formats.images import IMAGE_SUFFIXES

from .references import referenced_files
from .settings import Models

# What a glob such as "models/**" catches beside the models themselves.
PARTS = IMAGE_SUFFIXES | {".bin", ".mtl", ".ktx2", ".avif"}


def rules(project: Project) -> list[Rule]:
    found: dict[Path, list[Path]] = {}

    def parts(_table: Models, path: Path) -> list[Path]:
        if path not in found:
            found[path] = referenced_files(project, path)
        return found[path]

    tables = project.tables("models", Models, references=parts)
    matches = [(table, path) for table in tables for path in project.glob(table.files)]
    planned = [
        Rule(inputs=[path, *parts(table, path)], outputs=[project.built_path(path, ".glb")], table=table)
        for table, path in matches
        if path.suffix.lower() not in PARTS
    ]
    for path in sorted({path for _, path in matches} - {path for rule in planned for path in rule.inputs}):
        message = "[[models]] takes this file, but no model refers to it, so it is not shipped"
        project.warn(message, path, remedy="Leave it out of `files`, or delete it.")
    return planned


def generate(rule: Rule) -> None:
    from .convert import convert

    convert(rule, rule.settings(Models))
