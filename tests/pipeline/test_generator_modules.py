import re

import pytest

from tests.game import files_in, need
from tests.generators_of_a_game import LEVELS, levels_that

GENERATOR = "generators/levels_generator.py"


@pytest.fixture(autouse=True)
def level(game):
    game.asset("levels/a.txt", "a")


def with_rules(rules, generate="pass"):
    lines = ["from pipeline import *", "def rules(project):", f" return {rules}", "def generate(rule):"]
    return "\n".join([*lines, f" {generate}"])


def test_a_generator_may_lie_among_the_assets_unless_it_is_ignored(game):
    game.asset("levels/generator.py", LEVELS)
    game.asset("wip/broken_generator.py", "not Python")
    game.settings("[project]\nignore = ['wip']")
    assert game.doit().built == ["levels levels/a.bin"]
    assert game.shipped() == {"levels/a.bin": b"A"}
    assert not list(game.source.rglob("__pycache__"))


PARTS = """
from pipeline import Rule

def rules(project):
    inputs, outputs = project.glob("levels/*"), [project.built / "a.bin"]
    return [Rule(inputs, outputs, {"os": project.platform}, output_patterns=[project.built / "*.bin"])]

def generate(rule):
    for path in rule.inputs:
        output = rule.outputs[0].with_stem(path.stem)
        if not rule.reuse(output, path.read_bytes()):
            print("making", path.stem)
            output.write_text(path.read_text() + open("ending.txt").read())
"""


def test_reusing_an_output_silences_no_warning(game):
    game.write(
        GENERATOR, PARTS.replace('print("making", path.stem)', 'path.stem == "a" and rule.warn("odd")')
    )
    game.write("ending.txt", "!")
    game.doit()
    game.asset("levels/b.txt", "b")
    assert "warning: odd" in game.doit().output
    assert "error: odd" in game.doit("strict=true", fails=True).output


def test_a_rule_reuses_an_output_only_while_all_that_made_it_stands(game):
    def made(*arguments):
        return "".join(re.findall(r"making (\w)", game.doit(*arguments).output))

    game.settings("[cache]\nenabled = false")
    game.write(GENERATOR, PARTS)
    game.write("ending.txt", "!")
    game.asset("levels/b.txt", "b")
    assert made() == "ab"
    game.asset("levels/c.txt", "c")
    game.write("assets/built/b.bin", "damaged")
    assert made() == "bc"
    (game.source / "levels/c.txt").unlink()
    assert made() == ""
    game.write("ending.txt", "?")  # which the last run did not read
    assert made() == "ab"
    game.asset("levels/a.txt", "A")
    assert made() == "a"
    assert game.shipped() == {"a.bin": b"A?", "b.bin": b"b?"}
    assert made("-a") == made("platform=web") == "ab"


def test_reads_are_still_mirrored_and_one_rule_feeds_another(game):
    rules = """[
        Rule(inputs=["assets/built/first"], outputs=[project.generated / "second.h"], params={"n": [2]}),
        Rule(reads=["assets/source/levels/a.txt"], outputs=["assets/built/first"], params={"n": [3]}),
    ]"""
    generate = "rule.outputs[0].write_text((rule.inputs + rule.reads)[0].read_text() * rule.params['n'][0])"
    game.write(GENERATOR, with_rules(rules, generate))
    game.doit()
    assert game.shipped() == {"first": b"aaa", "levels/a.txt": b"a"}
    assert files_in(game.generated) == {"second.h": b"aaaaaa"}


def test_two_generators_each_get_the_helper_beside_them(game):
    for name in ("one", "two"):
        game.asset(f"{name}/helper.py", f"NAME = '{name}'")
        code = with_rules("[Rule(outputs=[project.built / NAME])]", "rule.outputs[0].write_text(NAME)")
        game.asset(f"{name}/generator.py", "from helper import NAME\n" + code)
    game.doit("-n", "1")
    assert game.shipped() == {"levels/a.txt": b"a", "one": b"one", "two": b"two"}


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("return False", "assets/source/levels/a.txt: error: generate() returned False"),
        ("return False, 'too hard'", "assets/source/levels/a.txt: error: too hard"),
        (
            "raise AssetError('bad tile', source, 7, 'Mend it.')",
            "levels/a.txt:7: error: bad tile\n  Mend it.",
        ),
        ("import json; json.loads('{')", f"{GENERATOR}:11: error: JSONDecodeError"),
        ("sys.exit(0)", f"{GENERATOR}:11: error: SystemExit"),
        ("pass", "the rule did not write its output assets/built/levels/a.bin"),
        ("global kept; kept = output.open('w')", "the rule left its output assets/built/levels/a.bin open"),
        ("raise AssetError(1, remedy=None)", "error: 1"),
        ("output.symlink_to(source)", "is a folder or a link"),
        ("open('assets/built/x', 'w')", "the rule writes straight to assets/built/x"),
        ("rule.stage('assets/built/x')", "matches none of the rule's output_patterns"),
        ("rule.run(['no-such-tool'], install='Buy it.')", "the tool 'no-such-tool' was not found\n  Buy it."),
        ("rule.run('ls -l')", "run() takes a list"),
        ("os._exit(9)", "died (exit code 9) while running levels:levels/a.bin"),
    ],
)
def test_a_failure_says_where_and_what_and_the_rest_is_built(game, body, expected):
    game.write(GENERATOR, levels_that(body, top="from pipeline import AssetError"))
    game.asset("b.dat", "b")
    output = game.doit(fails=True).output
    assert expected in output
    assert all(GENERATOR in path for path in re.findall('File "(.*)"', output))
    assert output.splitlines()[-1].startswith("1 built, 1 failed in ")
    assert game.shipped() == {"b.dat": b"b"}


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("\ndef rules(:", f"{GENERATOR}:2: error: SyntaxError"),
        ("import no_such_module", f"{GENERATOR}:1: error: ModuleNotFoundError"),
        ("", f"{GENERATOR}: error: a generator needs the function rules()"),
        (with_rules("1 / 0"), f"{GENERATOR}:3: error: ZeroDivisionError"),
        (with_rules("None"), "rules() gave None where a Rule belongs"),
        (with_rules("[Rule(outputs='a')]"), f"{GENERATOR}:3: error: a rule's outputs must be a list"),
        (with_rules("[project.remember(lambda path: 1, 'dodo.py')]"), "a function from a module's top level"),
        (with_rules("project.glob('{1..2000}')"), "the glob '{1..2000}' cannot be used"),
        (with_rules("[Rule(['\\0'], ['assets/built/a'])]"), "has a NUL in it"),
        (with_rules("[Rule()]"), "a rule has no outputs"),
        (with_rules("[Rule(outputs=[project.built / 'a'], params={'a': {1}})]"), "params are not JSON"),
        (
            with_rules("[Rule(outputs=[project.built / '../a'])]"),
            "assets/a is outside the built and generated",
        ),
        (
            with_rules("[Rule(['assets/built/b'], ['assets/built/a'])]"),
            "no rule writes the input assets/built/b",
        ),
        (with_rules("[Rule(['assets/built/a'], ['assets/built/a'])]"), "cycle"),
        (with_rules("[Rule(outputs=['assets/built/levels/a.txt'])]"), "two rules write this output"),
        (with_rules("[Rule(outputs=['assets/built/levels/A.txt'])]"), "only in letter case"),
        (with_rules("[Rule(outputs=['assets/built/Levels/b'])]"), "only in letter case"),
        (with_rules("[Rule(outputs=['assets/built/levels'])]"), "both file and folder"),
    ],
)
def test_a_plan_that_cannot_be_made_writes_nothing(game, code, expected):
    game.write(GENERATOR, code)
    assert expected in game.doit(fails=True).output
    assert not game.built.exists()


@pytest.mark.parametrize("read", ["open('assets/built/b.dat').read()", "os.listdir('assets/built')"])
def test_reading_an_output_without_declaring_it_fails_the_rule(game, read):
    game.asset("b.dat", "b")
    game.doit()
    game.write(GENERATOR, levels_that(f"{read}; output.touch()"))
    assert "reads this output without declaring it" in game.doit(fails=True).output


def test_a_folder_is_no_input(game):
    game.write(GENERATOR, with_rules("[Rule(['assets/source/levels'], ['assets/built/a'])]"))
    assert "has this folder among its inputs" in game.doit(fails=True).output


def test_tools_are_found_in_order_and_arguments_stay_text(game):
    game.write(GENERATOR, levels_that("output.write_bytes(rule.run(['say', '$(x) *', 2]).stdout)"))
    game.write("bin/say", "#!/bin/sh\necho path $1").chmod(0o755)
    game.env["PATH"] += f":{game.root}/bin"
    for place in ("path", "tools", "tools/linux"):
        if place != "path":
            game.write(f"{place}/say.py", f"import sys; print('{place}', *sys.argv[1:])")
        game.command("build")
        assert game.shipped()["levels/a.bin"].startswith(f"{place} $(x) ".encode())
    game.write("tools/linux/say.py", "import sys; sys.exit('it broke')")
    assert "a.txt: error: say failed with exit code 1\n  it broke" in game.doit(fails=True).output


def test_a_compilers_depfile_names_dependencies(game):
    need("gcc")
    body = """
        depfile = rule.scratch() / "d"
        output.write_bytes(rule.run(["gcc", "-xc", "-E", "-P", "-I.", "-MD", "-MF", depfile, source]).stdout)
        rule.read_depfile(depfile)
    """
    game.write(GENERATOR, levels_that(body))
    game.asset("levels/a.txt", '#include "a $b#.h"')
    for text in (b"one\n", b"two\n"):
        game.write("a $b#.h", text)
        game.doit()
        assert (game.built / "levels/a.bin").read_text() == text.decode()
    assert game.doit().built == []


def test_prints_are_shown_and_warnings_fail_a_strict_build_even_when_up_to_date(game):
    game.write(GENERATOR, levels_that("print('hello'); rule.warn('odd', source, 2); output.touch()"))
    output = game.doit().output
    assert "hello\n" in output and "assets/source/levels/a.txt:2: warning: odd" in output
    assert "a.txt:2: error: odd" in game.doit("strict=true", fails=True).output


def test_what_a_taken_file_refers_to_is_taken_and_parsed_once(game):
    game.write(
        GENERATOR,
        """
        from pipeline import Table

        def named_in(path):
            print("parsing")
            return path.read_text().split()

        def rules(project):
            def references(table, path):
                return [path.parent / name for name in project.remember(named_in, path)]
            project.tables("level", Table, references)
            return []

        def generate(rule): ...
        """,
    )
    game.settings("[[level]]\nfiles = ['levels/a.txt']\nwhen = { platform = 'ios' }")
    game.asset("levels/a", "referred to")
    game.asset("levels/b", "not yet")
    assert "parsing" in game.doit().output
    assert "parsing" not in game.doit().output
    assert list(game.shipped()) == ["levels/b"]
    game.asset("levels/a.txt", "b")
    game.doit()
    assert list(game.shipped()) == ["levels/a"]


def test_what_is_remembered_follows_a_module_that_the_function_imports(game):
    game.write(
        GENERATOR,
        """
        from pipeline import Rule

        def name_for(path):
            import naming
            return naming.START + path.name

        def rules(project):
            paths = project.glob("levels/*")
            return [Rule([path], [project.built / project.remember(name_for, path)]) for path in paths]

        def generate(rule):
            rule.outputs[0].touch()
        """,
    )
    game.asset("levels/b.txt", "b")
    for start in "12":
        game.write("generators/naming.py", f"START = '{start}'")
        game.doit()
        assert list(game.shipped()) == [f"{start}a.txt", f"{start}b.txt"]


def test_rules_cannot_pass_state_to_each_other_or_depend_on_the_order_of_a_set(game):
    game.write(
        GENERATOR, levels_that("CALLS.append({*'abcdefgh'}); output.write_text(str(CALLS))", "CALLS = []")
    )
    game.asset("levels/b.txt", "b")
    game.doit("-n", "1")
    assert len(set(game.shipped().values())) == 1
    game.command("check")


def test_a_rules_working_directory_and_environment_are_its_own(game):
    body = "os.environ['SEEN'] = os.environ.get('SEEN', '') + 'x'; output.write_text(os.environ['SEEN'])"
    game.write(GENERATOR, levels_that(body, "os.chdir(os.path.dirname(__file__))"))
    game.asset("levels/b.txt", "b")
    game.asset("4913", "c")
    game.doit("-n", "1")
    assert game.shipped() == {"4913": b"c", "levels/a.bin": b"x", "levels/b.bin": b"x"}
