"""A rule gives on a worker what it gives here, or else it runs here."""

import shutil
import sqlite3
import tomllib
from concurrent.futures import ThreadPoolExecutor

import pytest

from pipeline.modules import built_in_kinds
from tests.game import REPOSITORY, Game, files_in, need
from tests.pipeline.cluster.clusters import places, warnings, workers, write_rules

FULL = """
    import os
    from pathlib import Path
    from pipeline import Rule
    import wording

    def rules(project):
        yield Rule(project.glob("*.txt"), output_patterns=[project.built / "lines/*.out"])

    def shout(path):
        return wording.loud(path.read_text())

    def generate(rule):
        ending = Path("data/ending").read_text() + os.environ["FLAVOUR"] + os.environ.get("ONLY_THERE", "")
        for path in rule.inputs:
            text = rule.run(["reverse"], input=rule.part(shout, path).encode()).stdout.decode()
            rule.stage(rule.output_patterns[0].with_name(f"{path.stem}.out")).write_text(text + ending)
        print("read", rule.inputs[0])
        rule.warn(f"look at {rule.inputs[1]}", rule.inputs[0], 3)
"""


def at_home(game, *arguments, **how):
    env, game.env = game.env, game.env | {"DOIT_ASSETS_CLUSTER_ADDRESS": ""}
    result = game.doit("-a", *arguments, **how)
    game.env = env
    return result


def said(result):
    return result.output.splitlines()[:-1]  # the last line has the time


def test_every_built_in_kind_gives_the_bytes_of_a_local_build(sent):
    need("ffmpeg", "glslangValidator", "spirv-cross")
    shutil.copytree(REPOSITORY / "assets/source", sent.source, dirs_exist_ok=True)
    shutil.copytree(REPOSITORY / "source", sent.root / "source", ignore=shutil.ignore_patterns("generated"))
    shutil.copy(REPOSITORY / "assets.toml", sent.root)
    tables = (sent.root / "assets.toml").read_text("utf-8")
    options = ["video=on", "graphics=d3d11"]
    assert warnings(sent.doit(*options)) == []
    ran = workers(sent, *options)
    assert set(ran.values()) == {"alpha"}
    assert {name.split(":")[0] for name in ran} >= set(tomllib.loads(tables)) & set(built_in_kinds())
    assert sent.doit(*options).built == []
    assert "equal a clean build" in sent.command("check", *options).output


def test_a_generator_takes_its_helper_its_tool_and_what_it_reads_along(sent):
    sent.write("generators/full_generator.py", FULL)
    sent.write("wording.py", "def loud(text): return text.upper()")
    sent.write("tools/reverse.py", "import sys, turning\nsys.stdout.write(turning.turn(sys.stdin.read()))")
    sent.write("tools/turning.py", "def turn(text): return text[::-1]")
    sent.write("data/ending", "!")
    sent.asset("a.txt", "abc")
    sent.asset("b.txt", "xyz")
    sent.env["FLAVOUR"] = "?"
    away = sent.doit()
    assert sent.shipped() == {"lines/a.out": b"CBA!?", "lines/b.out": b"ZYX!?"}
    assert places(sent) == {"alpha"}
    assert sent.doit().built == []
    assert f"read {sent.source.as_posix()}/a.txt" in away.output and said(away) == said(at_home(sent))
    sent.write("data/ending", ".")
    sent.doit()
    assert sent.shipped()["lines/a.out"] == b"CBA.?" and places(sent) == {"alpha"}


def test_an_error_reads_as_it_does_here(sent):
    write_rules(sent, "print('before'); raise ValueError(rule.inputs[0])")
    away = sent.doit(fails=True)
    assert "ValueError" in away.output and said(away) == said(at_home(sent, fails=True))


OPTIONAL_IMPORT = "try:\n    import {0}\n    text = {0}.WORD\nexcept ImportError:\n    pass"
CAT = "import os, sys; print(open(sys.argv[1]).read() if os.path.exists(sys.argv[1]) else '', end='')"


@pytest.mark.parametrize(
    "body",
    [
        "text = 'found' if os.path.exists('data/deep/word') else text",
        "text = 'found' if os.path.isdir('data/deep') else text",
        "text = ''.join(path.read_text() for path in pathlib.Path('data').rglob('word'))",
        "text = 'found' if sorted(os.listdir('data')) == ['.hidden', 'deep'] else text",
        "text = open('data/.hidden').read() if os.listdir('data') else text",
        "sys.path.append(os.path.abspath('lib'))\n" + OPTIONAL_IMPORT.format("extra"),
        OPTIONAL_IMPORT.format("lib.extra"),
        f"text = subprocess.check_output([sys.executable, '-c', {CAT!r}, 'data/deep/word']).decode()",
        "import sqlite3\n[[text]] = sqlite3.connect('words').execute('SELECT name FROM sqlite_master')",
    ],
    ids="exists is_dir glob listing hidden search_path namespace argument database".split(),  # noqa: SIM905
)
def test_a_rule_that_could_go_on_without_a_file_is_given_it(sent, body):
    write_rules(sent, body, hermetic=True)
    sent.write("data/deep/word", "found")
    sent.write("data/.hidden", "found")
    sent.write("lib/extra.py", "WORD = 'found'")
    database = sqlite3.connect(sent.root / "words")
    database.execute("CREATE TABLE found (x)")
    database.close()
    assert warnings(sent.doit()) == []
    assert sent.shipped() == {"0.out": b"found"} and places(sent) == {"alpha"}


def test_a_part_that_missed_a_module_is_not_restored(sent):
    write_rules(sent, "sys.path.append(os.path.abspath('lib')); import parts; text = rule.part(parts.word)")
    sent.write(
        "parts.py", "def word():\n try: import extra; return extra.WORD\n except ImportError: return ''"
    )
    sent.write("lib/extra.py", "WORD = 'found'")
    sent.doit()
    assert sent.shipped() == {"0.out": b"found"} and places(sent) == {"alpha"}


def test_a_worker_starts_no_program_for_a_rule_that_is_not_hermetic(sent, shared_cluster):
    mark = shared_cluster.folder / "started"
    program = "import sys; open(sys.argv[1], 'a').write(sys.argv[2])"
    write_rules(sent, f"subprocess.run([sys.executable, '-c', {program!r}, {str(mark)!r}, str(AWAY)])")
    [warning] = warnings(sent.doit())
    assert "hermetic=True" in warning and mark.read_text() == "False"
    assert warnings(sent.doit("-a")) == []  # now it is known, and is not even tried


def test_one_rule_does_not_find_what_another_left(sent):
    write_rules(sent, "text = str(os.path.exists('left'))\nif AWAY: open('left', 'w').close()", count=4)
    sent.doit()
    assert set(sent.shipped().values()) == {b"False"} and "alpha" in places(sent)


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("text = open('../outside').read()", "reads ../outside without declaring it"),
        ("text = open(OUTSIDE).read() if os.path.exists(OUTSIDE) else text", "outside without declaring it"),
        ("text = os.environ.copy()['WORD']", "reads the whole environment"),
        ("text = 'found' + os.getcwd()", "writes an absolute path"),
    ],
    ids=["relative", "absolute", "environment", "path"],
)
def test_a_rule_that_cannot_travel_runs_here_and_one_warning_says_why(sent, body, reason, tmp_path):
    write_rules(sent, body.replace("OUTSIDE", repr(str(tmp_path / "outside"))), 2)
    (tmp_path / "outside").write_text("found")
    sent.env["WORD"] = "found"
    [warning] = warnings(sent.doit())
    assert reason in warning and places(sent) == {""}
    assert set(sent.shipped().values()) <= {b"found", f"found{sent.root}".encode()}


def test_a_rule_that_fails_only_on_the_worker_is_built_here(sent):
    write_rules(sent, "assert not AWAY, 'no licence'")
    result = sent.doit("strict=true")
    assert (
        len(warnings(result)) == 1
        and "On the worker alpha" in result.output
        and "no licence" in result.output
    )
    assert sent.shipped() == {"0.out": b"text 0"}


def test_reading_an_undeclared_output_is_the_usual_error(sent):
    write_rules(sent, "os.path.exists(f'assets/built/{1 - int(text[-1])}.out')", count=2)
    assert "reads this output without declaring it" in sent.doit(fails=True).output


def test_sources_and_outputs_may_lie_outside_the_root(sent, tmp_path):
    write_rules(sent, "text += (rule.inputs[0].parent / 'more.inc').read_text()")
    sent.asset("more.inc", ", and more")
    sent.source.rename(tmp_path / "art")
    sent.settings('[project]\nsource = "../art"\nbuilt = "../out"')
    assert warnings(sent.doit()) == []
    assert files_in(tmp_path / "out")["0.out"] == b"text 0, and more" and places(sent) == {"alpha"}


def test_only_a_variable_that_the_rule_reads_travels(sent):
    write_rules(sent, "text = os.environ['ASKED'] + ' ' + rule.run(['names']).stdout.decode()")
    sent.write("tools/names.py", "import os; print(*sorted(os.fsdecode(each) for each in os.environ._data))")
    sent.env |= {"ASKED": "yes", "A_SECRET": "no"}
    sent.doit()
    seen = sent.shipped()["0.out"].decode().split()
    assert seen[0] == "yes" and "ASKED" in seen and "A_SECRET" not in seen and places(sent) == {"alpha"}


def test_a_rule_sees_this_machines_home_folder_and_not_the_workers(sent):
    write_rules(sent, "text = str((pathlib.Path.home() / 'mine').exists())")
    sent.env |= dict.fromkeys(["HOME", "USERPROFILE"], str(sent.write("../home/mine", "").parent))
    sent.doit()
    assert sent.shipped()["0.out"] == b"True"


def test_two_projects_build_at_once(shared_cluster, tmp_path):
    games = {word: shared_cluster.serve(Game(tmp_path / word)) for word in ("one", "two")}
    for word, game in games.items():
        write_rules(game, "import helper; time.sleep(0.1); text += helper.WORD", count=6)
        game.write("helper.py", f"WORD = {word!r}")
    with ThreadPoolExecutor() as threads:
        list(threads.map(Game.doit, games.values()))
    for word, game in games.items():
        assert game.shipped() == {f"{n}.out": f"text {n}{word}".encode() for n in range(6)}
        assert places(game) == {"alpha"}


def test_a_result_from_the_cluster_is_cached_and_an_input_is_sent_once(sent, shared_cluster):
    sent.use_cache()
    write_rules(sent, count=1)
    sent.asset("0.txt", "an input of this test alone")
    sent.doit()
    [blob] = [path for path in shared_cluster.blobs("alpha") if path.read_bytes() == sent.shipped()["0.out"]]
    written = blob.stat().st_mtime_ns
    (sent.built / "0.out").unlink()
    assert sent.doit().restored == ["own 0.out"] and places(sent) == {""}
    sent.doit("-a")
    assert places(sent) == {"alpha"} and blob.stat().st_mtime_ns == written
