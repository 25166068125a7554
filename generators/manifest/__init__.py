"""`[[manifest]]`: files for a web game, in a list that PixiJS loads, and named by their content."""

from pipeline import Project, Rule

from .settings import Manifest, keeps_its_name


def rules(project: Project) -> list[Rule]:
    planned = []
    for tables in project.by_name(project.tables("manifest", Manifest)):
        table, files = tables[0], project.glob_all(tables)
        outputs, extensions = [project.built / f"{table.name}.json"], set()
        for path in files:
            if table.hashed and not keeps_its_name(path.name):
                extensions.add(path.suffix)
            elif not path.is_relative_to(project.built):  # or else it ships already
                outputs.append(project.built_path(path))
        patterns = [project.built / f"**/*.*{extension}" for extension in sorted(extensions)]
        planned.append(Rule(inputs=files, outputs=outputs, output_patterns=patterns, table=table))
    return planned


def generate(rule: Rule) -> None:
    from .building import build

    build(rule, rule.settings(Manifest))
