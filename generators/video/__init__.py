"""`[[video]]`: clips as WebM, MP4 or MPEG-1, through the user's ffmpeg."""

from pipeline import Project, Rule

from .settings import SUFFIXES, Video


def rules(project: Project) -> list[Rule]:
    return [
        Rule(inputs=[path], outputs=[project.built_path(path, SUFFIXES[table.format])], table=table)
        for table in project.tables("video", Video)
        for path in project.glob(table.files)
    ]


def generate(rule: Rule) -> None:
    from .convert import convert

    convert(rule, rule.settings(Video))
