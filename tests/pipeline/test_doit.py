"""doit's own commands, and a user's tasks beside ours."""

import json
import os
import re
import subprocess

import pytest

from tests.game import REPOSITORY, SCRIPTS, WINDOWS
from tests.generators_of_a_game import LEVELS, levels_that

GENERATOR = "generators/levels_generator.py"
A, B = "levels levels/a.bin", "levels levels/b.bin"
OWN_TASKS = """
import shutil

def task_package():
    return {
        "file_dep": ["assets/built/levels/a.bin"],
        "targets": ["package"],
        "actions": [(shutil.copyfile, ["assets/built/levels/a.bin", "package"])],
        "clean": True,
    }

def task_greet():
    return {"actions": [lambda: print("hello")], "verbosity": 2}
"""


@pytest.fixture(autouse=True)
def levels(game):
    game.write(GENERATOR, LEVELS)
    game.asset("levels/a.txt", "a")
    game.asset("levels/b.txt", "b")


def add_tasks(game, code):
    game.write("dodo.py", (REPOSITORY / "dodo.py").read_text() + code)


def test_list_info_forget_always_and_single_tasks(game):
    assert "assets:levels:levels/a.bin" in game.doit("list", "--all").output
    assert not game.built.exists()
    assert game.doit("assets:levels:levels/a.bin").built == [A]
    assert "up-to-date" in game.doit("info", "assets:levels:levels/a.bin").output
    assert (
        "no record of a successful run" in game.doit("info", "assets:levels:levels/b.bin", fails=True).output
    )
    assert "is not a task" in game.doit("info", "nothing", fails=True).output
    assert game.doit("assets:levels:*").built == [B]
    assert game.doit("-a", "-P", "process").built == [A, B]
    game.doit("forget", "assets:levels:levels/b.bin")
    assert game.command("build").built == [B]
    game.doit("forget")
    assert game.command("build").built == [A, B]
    game.doit("clean", "assets:levels:levels/a.bin")
    assert list(game.shipped()) == ["levels/b.bin"]


def test_a_users_tasks_run_beside_ours_and_are_never_skipped_by_build(game):
    add_tasks(game, OWN_TASKS)
    game.doit()
    assert (game.root / "package").read_text() == "A"
    for _ in range(2):
        output = game.command("build").output
        assert "hello" in output and "package" not in output
    game.asset("levels/a.txt", "x")
    game.doit("package")
    assert (game.root / "package").read_text() == "X"
    game.doit("clean")
    assert not (game.root / "package").exists()


def test_an_edit_while_a_users_task_runs_is_not_recorded_as_built(game):
    actions = [f"{'copy' if WINDOWS else 'cp'} main.c program", "echo edited> main.c"]
    add_tasks(game, f"def task_compile():\n    return {{'actions': {actions}, 'file_dep': ['main.c']}}")
    game.write("main.c", "first")
    assert ["compile" in game.doit().output for _ in range(3)] == [True, True, False]
    assert (game.root / "program").read_text() == "edited\n"


def test_a_users_failing_task_is_named_and_a_broken_generator_does_not_stop_theirs(game):
    add_tasks(game, "def task_lint():\n    return {'actions': ['cd fine']}")
    assert "dodo.py: error: the task lint failed" in game.doit(fails=True).output
    (game.root / "fine").mkdir()
    game.write(GENERATOR, "broken")
    game.doit("lint")
    for command in (["list"], ["assets:levels:levels/a.bin"]):
        assert "NameError" in game.doit(*command, fails=True).output


def test_another_reporter_changes_only_the_report(game):
    game.doit()
    (game.source / "levels/b.txt").unlink()
    report = json.loads(game.doit("-r", "json").output)
    assert {task["name"]: task["result"] for task in report["tasks"]}[
        "assets:levels:levels/a.bin"
    ] == "up-to-date"
    assert list(game.shipped()) == ["levels/a.bin"]


def test_rules_run_at_the_same_time_in_processes_of_their_own(game):
    body = """
        import subprocess
        subprocess.run(f"echo x > {source.stem}", shell=True)
        for _ in range(3000):
            if os.path.exists("a") and os.path.exists("b"):
                return output.write_text(f"{os.getpid()} {'doit' in sys.modules}")
            time.sleep(0.01)
    """
    game.write(GENERATOR, levels_that(body))
    game.doit("-n", "2")
    first, second = game.shipped().values()
    assert first != second and first.endswith(b"False")


def test_many_chained_inputs_take_a_linear_number_of_steps():
    from doit.control import TaskControl

    from pipeline.tasks.asset_tasks import Chore

    class Counted(str):
        comparisons = 0
        __hash__ = str.__hash__

        def __eq__(self, other):
            Counted.comparisons += 1
            return str.__eq__(self, other)

    names = [Counted(number) for number in range(1000)]
    tasks = [Chore(name) for name in [*names, "all"]]
    for task in tasks[:-1]:
        task.link([], [], [f"{task.name}.out"])
    tasks[-1].link(names, [f"{name}.out" for name in names], [])
    TaskControl(tasks)
    assert Counted.comparisons < 10 * len(names)


@pytest.mark.parametrize("no_colour", ["", "1"])
def test_a_terminal_gets_colour_and_a_progress_bar_and_a_pipe_neither(game, no_colour):
    pty = pytest.importorskip("pty")
    reader, terminal = pty.openpty()
    env = {**game.env, "TERM": "xterm", "NO_COLOR": no_colour}
    subprocess.run([SCRIPTS / "doit"], cwd=game.root, env=env, stdout=terminal, check=True)
    shown = os.read(reader, 10_000).decode()
    assert re.search(r"\[#*-*\] \d/2", shown)
    assert ("\x1b[32m2 built in" in shown) != bool(no_colour)
    assert "\x1b" not in game.doit("-a").output


def test_a_task_that_changes_the_working_directory_does_not_lead_ours_astray(game):
    add_tasks(game, "import os\ndef task_away():\n    return {'actions': [lambda: os.chdir('generators')]}")
    assert game.doit("-n", "0", "away", "assets").built == [A, B]
    assert list(game.shipped()) == ["levels/a.bin", "levels/b.bin"]
    assert game.doit("assets").built == []


def test_a_task_may_check_the_build_but_not_start_another(game):
    tasks = [
        f"def task_{name}():\n    return {{'task_dep': ['assets'], 'actions': ['doit-assets {command}']}}\n"
        for name, command in (("verify", "check"), ("again", "build assets"))
    ]
    add_tasks(game, "".join(tasks))
    game.doit("verify")
    assert "a task cannot start a build" in game.doit("again", fails=True).output


def test_build_notices_a_task_added_to_a_module_that_dodo_imports(game):
    add_tasks(game, "from own_tasks import *")
    game.write("own_tasks.py", "")
    for _ in range(2):
        game.command("build")
    game.write("own_tasks.py", OWN_TASKS)
    assert "hello" in game.command("build").output


@pytest.mark.parametrize("backend", ["json", "sqlite3", "dbm"])
def test_another_backend_keeps_doits_rows(game, backend):
    assert game.doit("--backend", backend).built == [A, B]
    assert list(game.root.glob(".doit.db*"))
    game.asset("levels/b.txt", "edited")
    assert game.doit("--backend", backend).built == [B]
    game.doit("forget", "--backend", backend, "assets:levels:levels/a.bin")
    assert game.doit("--backend", backend).built == [A]


def test_dumpdb_prints_each_rules_trace_and_ignore_holds(game):
    game.doit()
    assert (
        '"assets/source/levels/a.txt": "'
        in game.doit("dumpdb").output.split("assets:levels:levels/a.bin ->")[1]
    )
    game.doit("ignore", "assets:levels:levels/a.bin")
    game.asset("levels/a.txt", "edited")
    assert game.command("build").built == []
    game.doit("forget", "assets:levels:levels/a.bin")
    assert game.command("build").built == [A]


def test_another_project_in_the_same_python_gets_plain_doit(game):
    game.write("pipeline.py", "WORD = 'its own'")
    game.write(
        "dodo.py", "from pipeline import WORD\ndef task_a():\n    return {'actions': None, 'doc': WORD}"
    )
    assert "its own" in game.doit("list").output
    game.doit()
    assert not (game.root / ".doit-assets").exists()


def test_doits_other_checker_its_help_and_dumpdb_from_elsewhere_work(game):
    assert [game.doit("--check_file_uptodate", "md5").built for _ in range(2)] == [[A, B], []]
    assert "Turn the source assets" in game.doit("help", "assets").output
    assert not list(game.root.glob(".doit.db*"))
    assert "assets:levels" in game.doit("-f", game.root / "dodo.py", "dumpdb", cwd=game.root.parent).output
