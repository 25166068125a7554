"""`rule.part`: a rule with many inputs does only the edited one's work."""

import re
import shutil

import pytest

from tests.game import Game

GENERATOR = "generators/book_generator.py"
BOOK = """
import functools, os, sys
from concurrent.futures import ThreadPoolExecutor
from pipeline import Rule
from pipeline.errors import warn

ending = functools.cache(lambda: open("ending").read())

def rules(project):
    return [Rule(project.glob("*.txt"), [project.built / "book"], {"for": project.platform})]

def chapter(rule, path):
    sys.stdout.write(f"making {path.stem}\\n")
    text = path.read_text()
    %s
    return text.upper()

def generate(rule):
    with ThreadPoolExecutor(2) as threads:
        chapters = list(threads.map(lambda path: rule.part(chapter, rule, path), rule.inputs))
    rule.outputs[0].write_text(" ".join(chapters))
"""


@pytest.fixture(autouse=True)
def chapters(game):
    game.use_cache()
    game.write(GENERATOR, BOOK % "")
    for name in "abc":
        game.asset(f"{name}.txt", name)


def made(game, *arguments, **how):
    return "".join(sorted(re.findall(r"making (\w)", game.doit(*arguments, **how).output)))


@pytest.mark.parametrize("cached", [True, False])
def test_only_an_edited_part_is_made_unless_the_build_is_forced_or_its_code_changes(game, cached):
    game.use_cache(cached)
    assert made(game) == "abc"
    game.asset("b.txt", "x")
    assert made(game) == "b"
    game.asset("a.txt", "y")
    game.asset("b.txt", "b")
    assert made(game, "platform=web") == "a"
    assert game.shipped() == {"book": b"Y B C"}
    assert made(game, "-a") == "abc"
    game.doit("clean")
    assert made(game) == "abc"
    game.write(GENERATOR, BOOK % "text += '!'")
    assert made(game) == "abc"
    game.command("check")


def test_parts_are_restored_in_another_checkout(game, tmp_path):
    game.env["DOIT_ASSETS_CACHE_FOLDER"] = str(tmp_path / "cache")
    shutil.copytree(game.root, tmp_path / "far/other")
    game.doit()
    other = Game(tmp_path / "far/other")
    other.env = game.env
    other.asset("c.txt", "x")
    assert made(other) == "c"
    assert other.shipped() == {"book": b"A B X"}


@pytest.mark.parametrize(
    "read",
    [
        "open(path.stem + '.inc').read()",
        "rule.run(['tool', path.stem]).stdout.decode()",
        "__import__(path.stem + '_helper').TEXT",
    ],
)
def test_what_a_part_reads_and_warns_of_counts_when_it_is_restored(game, read):
    game.write(GENERATOR, (BOOK % f"text += {read}; warn('odd', path)").replace("Executor(2)", "Executor(1)"))
    game.write("tools/tool.py", "import sys; print(open(sys.argv[1] + '.inc').read(), end='')")

    def give(name, text):
        game.write(f"{name}.inc", text)
        game.write(f"{name}_helper.py", f"TEXT = {text!r}")

    for name in "abc":
        give(name, "0")
    game.doit()
    game.asset("a.txt", "x")
    assert game.doit().output.count("warning: odd") == 3
    give("c", "1")
    assert made(game) == "c"
    assert game.shipped() == {"book": b"X0 B0 C1"}


@pytest.mark.parametrize("read", ["ending()", "rule.params['for']", "os.environ['ENDING']"])
def test_what_all_parts_use_remakes_them_all(game, read):
    game.write(GENERATOR, BOOK % f"text += {read}")
    for ending in ("web", "ios"):
        game.write("ending", ending)
        game.env["ENDING"] = ending
        game.doit(f"platform={ending}")
        assert game.shipped()["book"].decode() == " ".join(f"{name}{ending}".upper() for name in "abc")


def test_a_part_whose_file_changed_while_it_ran_is_not_kept(game):
    edit = "text == 'b' and not os.path.exists('once') and (open('once', 'w').close(), path.write_text('x'))"
    game.write(GENERATOR, BOOK % f"{edit}; text = path.read_text()")
    game.doit()
    game.asset("b.txt", "b")
    (game.root / "once").unlink()
    game.asset("a.txt", "again")
    assert "b" in made(game)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("rule.part(lambda: 1)", "a function from a module's top level"),
        ("rule.part(chapter, sys.stdout, 1)", "arguments that are plain data or paths"),
        ("rule.part(iter_of, 1)", "a result that pickle can store"),
    ],
)
def test_what_cannot_be_a_part_is_explained(game, call, message):
    game.write(GENERATOR, f"{BOOK % ''}    {call}\ndef iter_of(value):\n    yield value\n")
    assert message in game.doit(fails=True).output


@pytest.mark.parametrize(
    "setting",
    ["KEPT.setdefault(0, KEPT.get(0) or open('ending').read())", "KEPT[0]"],
)
def test_what_parts_share_through_the_modules_state_counts_for_each(game, setting):
    code = (BOOK % f"text += {setting}").replace("Executor(2)", "Executor(1)") + "KEPT = {}\n"
    if setting == "KEPT[0]":
        code = code.replace("def generate(rule):", "def generate(rule):\n    KEPT[0] = open('ending').read()")
    game.write(GENERATOR, code)
    for ending in "12":
        game.write("ending", ending)
        game.doit()
        assert game.shipped()["book"].decode() == f"A{ending} B{ending} C{ending}"


def test_mending_a_failure_makes_only_the_mended_part(game):
    game.write(GENERATOR, BOOK % "assert text != '!'")
    game.doit()
    game.asset("b.txt", "!")
    game.doit(fails=True)
    game.asset("b.txt", "x")
    assert made(game) == "b"


@pytest.mark.parametrize(
    "lines",
    [
        "rule.part(write, rule.outputs[0])",
        "rule.outputs[0].write_text(rule.part(write_beside, rule).read_text())",
    ],
)
def test_a_part_that_leaves_a_file_behind_is_made_anew(game, lines):
    functions = "def write(path):\n    path.write_text('x')\n    return path\n"
    functions += "def write_beside(rule):\n    return write(rule.scratch() / 'x')\n"
    game.write(
        GENERATOR, (BOOK % "").partition("def generate")[0] + f"{functions}def generate(rule):\n    {lines}"
    )
    for text in "12":
        game.asset("a.txt", text)
        game.doit()
        assert game.shipped() == {"book": b"x"}


def test_a_file_left_open_by_one_part_is_no_state_that_the_others_share(game):
    game.write(GENERATOR, (BOOK % "if text == 'a': text += open('ending').read()").replace("(2)", "(1)"))
    game.write("ending", "!")
    assert made(game) == "abc"
    game.write("ending", "?")
    assert made(game) == "a"
