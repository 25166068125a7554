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

    return [
        Rule(inputs=[path, *parts(table, path)], outputs=[project.built_path(path, ".glb")], table=table)
        for table in project.tables("models", Models, references=parts)
        for path in project.glob(table.files)
        if path.suffix.lower() not in PARTS
    ]


def generate(rule: Rule) -> None:
    from .convert import convert

    convert(rule, rule.settings(Models))
