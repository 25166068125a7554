"""`[[audio]]`: sounds in the format, sample rate, channels and loudness that the game wants."""

from pipeline import Project, Rule

from .settings import Audio


def rules(project: Project) -> list[Rule]:
    return [
        Rule(inputs=[path], outputs=[project.built_path(path, f".{table.format}")], table=table)
        for table in project.tables("audio", Audio)
        for path in project.glob(table.files)
    ]


def generate(rule: Rule) -> None:
    from .building import convert

    convert(rule, rule.settings(Audio))
