"""Small generator modules of the kind that a game has, for the engine's tests."""

import textwrap

from tests.game import WINDOWS

# levels/a.txt -> levels/a.bin, in capitals
LEVELS = """
from pipeline import Project, Rule

def rules(project: Project) -> list[Rule]:
    paths = project.glob("levels/*.txt")
    return [Rule(inputs=[path], outputs=[project.built_path(path, ".bin")]) for path in paths]

def generate(rule: Rule) -> None:
    rule.outputs[0].write_bytes(rule.inputs[0].read_bytes().upper())
"""

# [[convert]]: each file, with `tag` in front, under the extension `to`
CONVERT = """
from pipeline import Rule, Table

class Convert(Table):
    to: str = ".out"
    tag: str = ""

def rules(project):
    return [
        Rule(inputs=[path], outputs=[project.built_path(path, table.to)], table=table)
        for table in project.tables("convert", Convert)
        for path in project.glob(table.files)
    ]

def generate(rule):
    rule.outputs[0].write_bytes(rule.settings(Convert).tag.encode() + rule.inputs[0].read_bytes())
"""

# [[join]]: a line for each file, in one output
JOIN = """
from pipeline import Rule, Table

class Join(Table):
    name: str = "all.list"

def rules(project):
    return [
        Rule(inputs=project.glob(table.files), outputs=[project.built / table.name], table=table)
        for table in project.tables("join", Join)
    ]

def generate(rule):
    lines = [f"{rule.key(path)}={path.read_text()}" for path in rule.inputs]
    rule.outputs[0].write_text("\\n".join(lines), newline="")
"""

# [[split]]: a page for each word, so the outputs are known only after the run
SPLIT = """
from pipeline import Rule, Table

def rules(project):
    return [
        Rule(inputs=[path], output_patterns=[project.built / f"{path.stem}-*.page"], table=table)
        for table in project.tables("split", Table)
        for path in project.glob(table.files)
    ]

def generate(rule):
    for number, word in enumerate(rule.inputs[0].read_text().split()):
        name = f"{rule.inputs[0].stem}-{number}.page"
        rule.stage(rule.output_patterns[0].with_name(name)).write_text(word)
"""


def add_kinds(game):
    for name, code in {"convert": CONVERT, "join": JOIN, "split": SPLIT}.items():
        game.write(f"generators/{name}_generator.py", code)


def in_a_shell_once(line):
    """A statement for a generator that edits a file as another program would, in its first run only."""
    line = f"if not exist once (mkdir once & {line})" if WINDOWS else f"mkdir once && {line}"
    return f"subprocess.run({line!r}, shell=True)"


def levels_that(body, top=""):
    """LEVELS with another body for generate(), where `source` and `output` are the rule's paths."""
    start = LEVELS[: LEVELS.index("    rule.outputs[0]")]
    body = "source, output = rule.inputs[0], rule.outputs[0]\n" + textwrap.dedent(body)
    return (
        "import os, sys, time, pathlib\n"
        + textwrap.dedent(top)
        + start
        + textwrap.indent(body, "    ")
        + "\n"
    )
