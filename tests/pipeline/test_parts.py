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


def book_with(game, top, first="pass", each="pass"):
    """`first` runs before the parts, and `each` after each of them. A part adds `ending()` to its text."""
    game.write(
        GENERATOR,
        f"""{BOOK.partition("ending =")[0]}
import configparser, logging, pathlib, shutil, types
read = lambda: pathlib.Path("ending").read_text()
{top}

def rules(project):
    patterns = [project.built / "*.page"]
    return [Rule(project.glob("*.txt"), [project.built / "book"], output_patterns=patterns, hermetic=True)]

def chapter(rule, path):
    print("making", path.stem)
    return path.read_text() + ending(rule, path)

def generate(rule):
    {first}
    texts = []
    for path in rule.inputs:
        texts.append(rule.part(chapter, rule, path))
        {each}
    rule.outputs[0].write_text(" ".join(texts))
""",
    )


def follows_the_ending(game):
    for ending in "12":
        game.write("ending", ending)
        game.doit()
        assert game.shipped()["book"].decode() == f"a{ending} b{ending} c{ending}"


@pytest.mark.parametrize(
    ("top", "first", "value"),
    [
        ("KEPT = {'x': '1'}", "KEPT['x'] = read()", "KEPT['x']"),  # at first, the value that it had anyway
        ("KEPT = {'x': []}", "KEPT['x'].append(read())", "KEPT['x'][0]"),
        ("KEPT = types.SimpleNamespace()", "KEPT.x = read()", "KEPT.x"),
        ("KEPT = bytearray(1)", "KEPT[:] = read().encode()", "KEPT.decode()"),
        ("KEPT = configparser.ConfigParser()", "KEPT['a'] = {'b': read()}", "KEPT['a']['b']"),
        ("def load(): return read()", "global KEPT; KEPT = rule.part(load)", "KEPT"),
        ("", "import late; late.KEPT = read()", "__import__('late').KEPT"),
        ("", "os.environ['KEPT'] = read()", "os.environ['KEPT']"),
        ("", "os.chdir(read())", "open('name').read()"),
        ("KEPT = {'x': None}", "pass", "KEPT['x'] or KEPT.update(x=read()) or KEPT['x']"),
        ("def load(kept=[]): kept[:] = kept or [read()]; return kept[0]", "pass", "load()"),
        ("class Text: load = staticmethod(functools.cache(read))", "pass", "Text.load()"),
    ],
)
def test_state_counts_wherever_it_is_kept(game, top, first, value):
    game.write("generators/late.py", "KEPT = ''")
    for folder in "12":
        game.write(f"{folder}/name", folder)
    book_with(game, f"{top}\ndef ending(rule, path): return {value}", first)
    follows_the_ending(game)


def test_state_that_comes_from_the_list_of_inputs(game):
    book_with(game, "ALL = []\ndef ending(rule, path): return str(len(ALL))", "ALL.extend(rule.inputs)")
    game.doit()
    (game.source / "c.txt").unlink()
    game.doit()
    assert game.shipped() == {"book": b"a2 b2"}


@pytest.mark.parametrize("seen", ["SEEN", "seen"])
def test_a_part_that_changes_a_variable_or_an_argument_is_made_anew(game, seen):
    code = f"""
SEEN = {{}}
def number(path, seen):
    return {seen}.setdefault(path.read_text(), len({seen}))
def generate(rule):
    seen = {{}}
    rule.outputs[0].write_text(str([rule.part(number, path, seen) for path in rule.inputs]))
"""
    game.write(GENERATOR, BOOK % "" + code)
    game.asset("c.txt", "b")
    game.doit()
    assert game.shipped() == {"book": b"[0, 1, 1]"}
    game.asset("a2.txt", "x")
    game.doit()
    assert game.shipped() == {"book": b"[0, 1, 2, 2]"}


@pytest.mark.parametrize("place", ["rule.scratch() / 'x'", "pathlib.Path('x')"])
def test_a_part_follows_a_file_that_its_rule_made(game, place):
    book_with(
        game, f"def ending(rule, path): return ({place}).read_text()", f"shutil.copy('ending', {place})"
    )
    follows_the_ending(game)


@pytest.mark.parametrize(
    "page", ["rule.stage(f'assets/built/{path.stem}.page')", "rule.scratch() / f'../built/{path.stem}.page'"]
)
def test_a_part_that_writes_an_output_is_made_anew_in_a_hermetic_rule_too(game, page):
    book_with(game, f"def ending(rule, path): return str(({page}).write_text('x'))")
    game.doit()
    game.asset("a.txt", "x")
    game.doit()
    assert list(game.shipped()) == ["a.page", "b.page", "book", "c.page"]


@pytest.mark.parametrize("place", ["rule.scratch() / 'x'", "'x'", "tempfile.mkdtemp()"])
def test_a_part_is_kept_if_it_is_handed_a_file_that_its_rule_made(game, place):
    book_with(game, "def ending(rule, path): return print('making', path.read_text()) or ''")
    code = (game.root / GENERATOR).read_text().replace('print("making", path.stem)', "")
    code = code.replace("chapter, rule, path", f"chapter, rule, pathlib.Path(shutil.copy(path, {place}))")
    game.write(GENERATOR, f"import tempfile\n{code}")
    game.env["TMPDIR"] = str(game.write("../temporary/file", "").parent)
    assert made(game) == "abc"
    game.asset("b.txt", "x")
    assert made(game) == "x"
    assert game.shipped() == {"book": b"a x c"}
    assert game.doit().built == []


def test_a_part_is_kept_if_it_uses_scratch_files_of_its_own(game):
    book_with(game, "def ending(rule, path): return open(shutil.copy(path, rule.scratch())).read()")
    assert made(game) == "abc"
    game.asset("b.txt", "x")
    assert made(game) == "b"


def test_a_parts_keys_follow_the_source_folder(game):
    game.write(GENERATOR, (BOOK % "text = rule.key(path)").replace("*.txt", "**/a.txt"))
    game.write("art/2d/a.txt", "")
    for source, key in (("art", b"2D/A.TXT"), ("art/2d", b"A.TXT")):
        game.settings(f"[project]\nsource = '{source}'")
        game.doit()
        assert game.shipped() == {"book": key}


def test_constants_logs_and_state_that_a_part_does_not_use_remake_nothing(game):
    top = "DONE, LOG, TABLE = [], logging.getLogger('book'), {'x': [pathlib.Path('x')]}\n"
    top += "def ending(rule, path): LOG.info('making'); return str(TABLE['x'][0])"
    book_with(game, top, each="DONE.append(path); LOG.debug('done')")
    assert made(game) == "abc"
    game.asset("a.txt", "x")
    game.asset("d.txt", "d")
    assert made(game) == "ad"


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
