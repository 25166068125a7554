"""`[[atlas]]`: images and Aseprite files on pages, with the files that tell a game where each frame lies."""

from pathlib import Path

from pipeline import Project, Rule
from pipeline.formats.images import is_aseprite, is_image

from .settings import Atlas


def rules(project: Project) -> list[Rule]:
    found = []
    for tables in project.by_name(project.tables("atlas", Atlas)):
        table, sprites, matches = tables[0], [], project.glob_all(tables)
        has_pictures = any(map(_is_picture, matches))
        for path in matches:
            if _is_picture(path) or (has_pictures and path.suffix.lower() == ".json"):  # a sheet's frames
                sprites.append(path)
            else:
                problem = f"the atlas {table.name!r} leaves this out: it is no image and no Aseprite file"
                project.warn(problem, path, remedy="Narrow the table's `files`, or exclude it with `!`.")
        if not sprites:
            continue
        outputs, patterns = [], []
        for scale in table.scales:
            for ending in table.page_endings():
                outputs.append(project.built / table.file_name(scale, ending))
                patterns.append(project.built / table.file_name(scale, ending, page="*"))
            outputs += [project.built / table.file_name(scale, ending) for ending in table.export_endings()]
        if "c" in table.export:
            outputs.append(project.generated / f"{table.name}.h")
        found.append(Rule(inputs=sprites, outputs=outputs, output_patterns=patterns, table=table))
    return found


def _is_picture(path: Path) -> bool:
    return is_image(path) or is_aseprite(path)


def generate(rule: Rule) -> None:
    from .building import build

    build(rule, rule.settings(Atlas))
