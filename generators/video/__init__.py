"""`[[video]]`: clips as WebM, MP4 or MPEG-1, through the user's ffmpeg."""

from pipeline import Project, Rule

from .clip import ffmpeg, probe
from .encoding import encoding_arguments
from .settings import SUFFIXES, Video


def rules(project: Project) -> list[Rule]:
    return [
        Rule(inputs=[path], outputs=[project.built_path(path, SUFFIXES[table.format])], table=table)
        for table in project.tables("video", Video)
        for path in project.glob(table.files)
    ]


def generate(rule: Rule) -> None:
    clip = probe(rule, rule.inputs[0])
    ffmpeg(rule, clip, [*encoding_arguments(clip, rule.settings(Video)), str(rule.outputs[0])])
