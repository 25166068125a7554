"""Tasks of the user's own that write what the assets are made from, or write among the outputs."""

import pytest

from tests.game import REPOSITORY
from tests.generators_of_a_game import add_kinds, levels_that

COPY = """
import pathlib, shutil

def copying(source, target, **more):
    def copy():
        pathlib.Path(target).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, target)
        open("runs", "a").write(target + "\\n")
    return {"actions": [copy], "file_dep": [source], "targets": [target], **more}
"""


def add_tasks(game, **tasks):
    code = "".join(f"\ndef task_{name}():\n    return {task}\n" for name, task in tasks.items())
    game.write("dodo.py", (REPOSITORY / "dodo.py").read_text() + COPY + code)


def runs(game):
    return (game.root / "runs").read_text().split()


@pytest.mark.parametrize("arguments", [[], ["assets"], ["-a"], ["-n", "0"], ["--backend", "json"]])
def test_one_that_writes_a_source_runs_first_and_once(game, arguments):
    add_kinds(game)
    game.settings("[[split]]\nfiles = 'book.md'\n[[convert]]\nfiles = 'built:*.page'")
    add_tasks(
        game,
        package="copying('assets/built/book-0.out', 'package', task_dep=['assets'])",
        export="copying('draft', 'assets/source/book.md')",
        write="copying('notes', 'draft')",
    )
    game.write("notes", "x y")
    game.doit(*arguments)
    assert game.shipped()["book-1.out"] == b"y"
    assert runs(game) == ["draft", "assets/source/book.md", *["package"] * (arguments != ["assets"])]
    game.write("notes", "z")
    game.doit(*arguments)
    assert game.shipped() == {"book-0.page": b"z", "book-0.out": b"z"}


@pytest.mark.parametrize(
    ("target", "read"),
    [
        ("out/value.py", "open('out/value.py').read()"),
        ("tools/value.py", "rule.run(['value']).stdout.decode()"),
    ],
)
def test_one_whose_target_a_rule_reads_or_runs_comes_before_it(game, target, read):
    game.asset("levels/a.txt", "a")
    game.write("generators/levels_generator.py", levels_that(f"output.write_text({read})"))
    add_tasks(game, make=f"copying('value.in', '{target}')")
    for value, selection in (("1", []), ("2", ["assets"]), ("3", [])):
        game.write("value.in", f"print({value})")
        game.doit(*selection)
        assert value.encode() in game.shipped()["levels/a.bin"]


def test_one_that_fails_is_reported_once_and_stops_what_needs_it(game):
    game.asset("a.dat", "a")
    add_tasks(
        game,
        export="{'actions': [lambda: False], 'targets': ['assets/source/b.dat']}",
        after="copying('dodo.py', 'copy', task_dep=['export', 'assets'])",
    )
    output = game.doit(fails=True).output
    assert output.count("the task export failed") == 1
    assert list(game.shipped()) == ["a.dat"] and not (game.root / "copy").exists()


def test_one_that_runs_early_keeps_its_options(game):
    option = "{'name': 'word', 'long': 'word', 'default': 'usual'}"
    action = "lambda word: pathlib.Path('assets/source/a.dat').write_text(word) and None"
    add_tasks(
        game, export=f"{{'actions': [{action}], 'params': [{option}], 'targets': ['assets/source/a.dat']}}"
    )
    game.doit("export", "--word", "given", "assets")
    assert game.shipped() == {"a.dat": b"given"}


def test_ones_target_in_the_built_folder_is_never_swept(game):
    game.asset("a.dat", "a")
    game.write("version", "1")
    add_tasks(game, version="copying('version', 'assets/built/meta/version.txt')")
    for selection in ([], [], ["assets"]):
        game.doit(*selection)
        assert list(game.shipped()) == ["a.dat", "meta/version.txt"]
    assert len(runs(game)) == 1


def test_tasks_that_doit_creates_late_come_first_or_are_spared_all_the_same(game):
    game.write("notes", "1")
    delayed = """
from doit import create_after

@create_after()
def task_export():
    yield {"name": "a", **copying("notes", "assets/source/a.dat")}

@create_after("assets")
def task_sign():
    yield {"name": "a", **copying("notes", "assets/built/signature")}
"""
    game.write("dodo.py", (REPOSITORY / "dodo.py").read_text() + COPY + delayed)
    for _ in range(2):
        game.doit()
        assert game.shipped() == {"a.dat": b"1", "signature": b"1"}
    assert len(runs(game)) == 2


def test_what_an_early_task_has_set_up_is_torn_down_only_at_the_end(game):
    game.write("notes", "1")
    note = "lambda: open('runs', 'a').write('{}\\n') and None"
    add_tasks(
        game,
        mount=f"{{'actions': [{note.format('up')}], 'teardown': [{note.format('down')}]}}",
        export="copying('notes', 'assets/source/a.dat', setup=['mount'])",
        upload="copying('assets/built/a.dat', 'uploaded', setup=['mount'], task_dep=['assets'])",
    )
    game.doit("export", "upload")
    assert runs(game) == ["up", "assets/source/a.dat", "uploaded", "down"]
