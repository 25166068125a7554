"""`[[models]]`: each model or Blender scene as one self-contained GLB."""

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

    planned = []
    unused: set[Path] = set()
    for table in project.tables("models", Models, references=parts):
        paths = project.glob(table.files)
        loose = [path for path in paths if path.suffix.lower() in PARTS]
        unused.update(path for path in loose if path.is_relative_to(project.source))
        for path in paths:
            if path.suffix.lower() in PARTS:
                continue
            if path.is_relative_to(project.source):
                inputs = [path, *parts(table, path)]
            else:  # Another rule makes it, so it cannot be read yet: any part around it may be its own.
                inputs = [path, *(part for part in loose if part.is_relative_to(path.parent))]
            endings = [".glb", *(f".lod{level + 1}.glb" for level in range(len(table.lods)))]
            outputs = [project.built_path(path, ending) for ending in endings]
            planned.append(Rule(inputs=inputs, outputs=outputs, table=table))
    for path in sorted(unused.difference(*(rule.inputs for rule in planned))):
        message = "[[models]] takes this file, but no model refers to it, so it is not shipped"
        project.warn(message, path, remedy="Leave it out of `files`, or delete it.")
    return planned


def generate(rule: Rule) -> None:
    from .building import convert

    convert(rule, rule.settings(Models))
