import os
import re
import shutil
import sys
import time
from pathlib import Path
from urllib.request import urlopen

import pytest

from pipeline.watch import saves
from tests.game import REPOSITORY, WINDOWS
from tests.generators_of_a_game import LEVELS, add_kinds, levels_that
from tests.pipeline.watch.watching import watch
from tools.local_cluster import wait_until

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells of this")
DODO = (REPOSITORY / "dodo.py").read_text()


def delete(folder):
    """On Windows, a folder is not yet empty while the watcher reads a deleted file of it."""
    wait_until(lambda: shutil.rmtree(folder, ignore_errors=True) or not any(folder.rglob("*")))


def test_every_way_of_saving_reaches_the_outputs(game):
    game.write("generators/levels_generator.py", LEVELS)
    level, note = game.asset("levels/a.txt", "one"), game.asset("notes/b.txt", "one")
    with watch(game) as watching:
        assert game.shipped() == {"levels/a.bin": b"ONE", "notes/b.txt": b"one"}
        level.write_text("two")
        watching.ships("levels/a.bin", "TWO")
        for number, temporary in enumerate(["levels/a.txt.tmp", "levels/sedX41", "../../outside"]):
            watching.let(game.asset(temporary, f"renamed {number}").replace, level)
            watching.ships("levels/a.bin", f"RENAMED {number}")
        started = time.monotonic()
        watching.let(level.rename, backup := level.with_name("a.txt~"))
        level.write_text("vim")
        was_one_save = time.monotonic() - started < saves.UNKNOWN  # unless a busy machine held us up
        watching.let(backup.unlink)
        watching.ships("levels/a.bin", "VIM")

        before = note.stat()
        note.write_text("old")
        os.utime(note, ns=(before.st_atime_ns, before.st_mtime_ns))
        watching.ships("notes/b.txt", "old")

        game.asset("new/deep/c.txt", "new")
        watching.ships("new/deep/c.txt", "new")
        watching.let((game.source / "new").rename, game.source / "moved")
        watching.ships("new", None)
        game.asset("moved/deep/c.txt", "edited")
        watching.ships("moved/deep/c.txt", "edited")
        delete(game.source / "moved")
        watching.ships("moved", None)
        if was_one_save:
            assert "error" not in watching.output and "removed levels/a.bin" not in watching.output

        delete(game.source)
        # Windows may keep a folder for as long as it is watched.
        watching.says("the source folder does not exist" + "|removed levels/a.bin" * WINDOWS)
        game.asset("levels/a.txt", "back")
        watching.ships("levels/a.bin", "BACK")
        level.write_text("again")
        watching.ships("levels/a.bin", "AGAIN")


@on_linux
def test_a_file_is_not_read_while_its_writer_has_it_open(game):
    saved = game.asset("art/saved.txt", "whole")
    game.asset("other/b.txt", "0")
    with watch(game) as watching:
        with saved.open("w") as old, (game.source / "new.txt").open("w") as new:
            old.write("half")
            old.flush()
            game.asset("other/b.txt", "1")
            watching.ships("other/b.txt", "1")
            watching.rest()
            assert game.shipped() == {"art/saved.txt": b"whole", "other/b.txt": b"1"}
            old.write(" and half")
            new.write("late")
        watching.ships("art/saved.txt", "half and half")
        watching.ships("new.txt", "late")


@pytest.mark.parametrize("change", ["new.txt", "new/deep.txt", "gone"])
def test_a_source_comes_or_goes_although_a_rule_has_seen_that_first(game, change):
    body = """
        if source.read_text() == "look":
            os.mkdir("../started")
            while not os.path.exists("../changed"):
                time.sleep(0.01)
            time.sleep(0.1)  # or the files would be too new to trust
            for name in ("new.txt", "new", "old.txt"):
                os.path.isdir(path := f"assets/source/{name}") and os.listdir(path)
        output.write_text("")
    """
    game.write("generators/levels_generator.py", levels_that(body))
    game.settings('[[ids]]\nname = "asset"\nfiles = ["**"]\n[mirror]\nextensions = []')
    level, old = game.asset("levels/a.txt", "a"), game.asset("old.txt", "old")
    header = game.generated / "asset.h"
    with watch(game) as watching:
        level.write_text("look")
        watching.until((game.root / "../started").exists)
        if change == "new/deep.txt":  # moved in, so that only the folder has an event
            game.write("../new/deep.txt", "new").parent.rename(game.source / "new")
        else:
            old.unlink() if change == "gone" else game.asset(change, "new")
        game.write("../changed", "")
        watching.until(lambda: "OLD" not in header.read_text() or "NEW" in header.read_text())


@on_linux
def test_a_file_whose_saving_begins_during_a_build_is_not_shipped_unfinished(game):
    body = """
        if source.stem == "a" and source.read_text() == "go":
            open("started", "w").close()
            while not os.path.exists("resume"):
                time.sleep(0.01)
        output.write_text(source.read_text())
    """
    game.write("generators/levels_generator.py", levels_that(body))
    game.write("dodo.py", DODO + "\nDOIT_CONFIG['num_process'] = 0\n")
    keys = ["levels/a.txt", "levels/b.txt", "notes/c.txt"]
    with watch(game) as watching:
        for key in reversed(keys):
            game.asset(key, "go")
        watching.until((game.root / "started").exists)
        files = [(game.source / key).open("wb", buffering=0) for key in keys]
        for file in files:
            file.write(b"half")
        game.write("resume", "")
        for file in files:
            time.sleep(0.2)
            assert b"half" not in game.shipped().values()
            file.write(b" and half")
            file.close()
        watching.until(lambda: list(game.shipped().values()) == [b"half and half"] * 3)


def test_a_branch_switch_of_thousands_of_files_ends_as_a_clean_build_would(game):
    for number in range(2000):
        game.asset(f"{number % 4}/{number}.txt", "main")
    with watch(game) as watching:
        game.asset("1/1.txt", "one of many in its folder")
        watching.says("built mirror 1/1.txt")
        shutil.rmtree(game.source / "0")
        for number in range(2000):
            game.asset(f"{number % 4 + 1}/{number}.txt", "branch")
        game.asset("zz/last.txt", "done")
        watching.ships("zz/last.txt", "done")
        watching.until(lambda: len(game.shipped()) == 3501)
    game.command("check")


def test_edits_to_settings_and_code_apply_and_mistakes_in_them_are_survived(game):
    add_kinds(game)
    game.settings('[[convert]]\nfiles = ["*.in"]\n')
    game.asset("a.in", "a")
    game.asset("levels/b.txt", "b")
    game.write("shout.py", "MARK = '!'")
    game.write("suffix.cfg", ".bin")
    generator = levels_that("output.write_text(source.read_text() + shout.MARK)", top="import shout")
    game.write("generators/levels_generator.py", generator.replace('".bin"', "open('suffix.cfg').read()"))
    with watch(game) as watching:
        game.settings("[[convert]\n")
        watching.says(r"assets.toml:1: error")
        game.settings('[[convert]]\nfiles = ["*.in"]\ntag = "new "\n')
        watching.ships("a.out", "new a")
        game.write("shout.py", "MARK = '?'")
        watching.ships("levels/b.bin", "b?")
        game.write("suffix.cfg", ".dat")
        watching.ships("levels/b.dat", "b?")
        game.write("generators/levels_generator.py", "def rules(")
        watching.says(r"levels_generator.py:1: error: SyntaxError")
        game.write("generators/levels_generator.py", LEVELS)
        watching.ships("levels/b.bin", "B")

        game.write("dodo.py", DODO + "\nimport chores\n1 / chores.DIVISOR\n")
        game.write("chores.py", "DIVISOR = 0")
        watching.says(r"dodo.py:\d+: error: ZeroDivisionError")
        game.doit("-f", game.write("sound_dodo.py", DODO))  # it gets the lock
        game.asset("a.in", "b")
        game.write("chores.py", "DIVISOR = 1")
        watching.ships("a.out", "new b")

        game.settings('[project]\nsource = "art"\n')
        game.write("art/c.txt", "c")
        watching.until(lambda: game.shipped() == {"c.txt": b"c"})
        game.write("art/c.txt", "d")
        watching.ships("c.txt", "d")


def test_a_failed_rule_is_reported_once_and_mended_by_any_file_that_it_read(game):
    body = """
        if source.read_text() == "crash":
            os._exit(7)
        output.write_text(source.read_text() + str(int(pathlib.Path("config/number").read_text())))
    """
    game.write("generators/levels_generator.py", levels_that(body))
    level = game.asset("levels/a.txt", "a")
    with watch(game) as watching:
        assert "FileNotFoundError" in watching.output
        game.write("config/number", "1")
        watching.ships("levels/a.bin", "a1")
        watching.rest()
        level.write_text("crash")
        watching.says("1 failed")
        assert watching.output.count("worker process died") == 1
        assert game.shipped() == {"levels/a.bin": b"a1"}
        level.write_text("b")
        watching.ships("levels/a.bin", "b1")


def test_chained_rules_follow_a_save_that_changes_the_plan(game):
    add_kinds(game)
    game.settings('[[split]]\nfiles = ["book.txt"]\n[[join]]\nfiles = ["built:*.page"]\n')
    book = game.asset("book.txt", "a b")
    with watch(game) as watching:
        for words in (["c", "d"], ["e", "f", "g"], ["h"]):
            book.write_text(" ".join(words))
            watching.ships("all.list", "\n".join(f"book-{at}.page={word}" for at, word in enumerate(words)))
        watching.rest()
        assert "error" not in watching.output
    assert game.doit().built == []
    game.command("check")


def test_own_tasks_run_too_and_nothing_that_a_build_writes_wakes_it(game):
    tasks = """
def task_stamp():
    return {"actions": ["echo x >> assets/source/runs.txt"], "targets": ["assets/source/runs.txt"]}

def task_compile():
    from pathlib import Path
    def join():
        Path("game").write_text(Path("main.c").read_text() + Path("assets/built/a.txt").read_text())
    return {"actions": [join], "file_dep": ["main.c", "assets/built/a.txt"]}
"""
    game.write("dodo.py", DODO + tasks)
    game.write("main.c", "main ")
    game.settings('[project]\nignore = ["wip/**"]\n')
    game.asset("a.txt", "a")
    game.asset("wip/sketch.txt", "")
    program, runs = game.root / "game", game.source / "runs.txt"
    with watch(game) as watching:
        watching.until(lambda: "runs.txt" in game.shipped())
        game.asset("a.txt", "b")
        watching.until(lambda: program.read_text() == "main b")
        game.write("main.c", "new ")
        watching.until(lambda: program.read_text() == "new b")

        def sleeps_through_clutter(attempt):
            watching.rest()
            before = runs.read_text()
            for clutter in (".a.txt.swp", "a.txt~", "wip/sketch.txt", "../../README"):
                game.asset(clutter, f"no asset {attempt}")
            watching.rest()
            return runs.read_text() == before

        # On a busy machine the last real edit's build may come late; a fault would show every time.
        assert any(map(sleeps_through_clutter, range(3)))


def test_a_task_that_always_writes_a_source_that_it_does_not_name_comes_to_rest(game):
    task = "def task_stamp(): return {'actions': ['echo x>> assets/source/runs.txt'], 'task_dep': ['assets']}"
    game.write("dodo.py", f"{DODO}\n{task}\n")
    note, runs = game.asset("a.txt", "a"), game.source / "runs.txt"
    with watch(game) as watching:
        watching.says("runs.txt: note: a task seems to write this on every run")
        watching.rest()
        before = runs.read_text()
        note.write_text("b")
        watching.ships("a.txt", "b")
        watching.ships("runs.txt", before + "x\n")
        watching.rest()
        assert runs.read_text() == before + "x\n" and watching.output.count("note:") == 1


def test_a_doit_in_another_terminal_takes_its_turn(game):
    game.write("generators/levels_generator.py", LEVELS)
    level = game.asset("levels/a.txt", "a")
    game.asset("b.txt", "b")
    with watch(game) as watching:
        assert "2 up to date" in game.doit().output
        game.doit("clean")
        watching.rest()
        assert game.shipped() == {}
        level.write_text("c")
        watching.until(lambda: game.shipped() == {"levels/a.bin": b"C", "b.txt": b"b"})
    game.doit("clean")
    assert not game.built.exists() and not (game.root / ".doit-assets/trash").exists()


def test_linked_folders_and_libraries_outside_the_project_are_followed(game, tmp_path):
    library = game.write(tmp_path / "libraries/studio.py", "MARK = '1'")
    linked = game.write(tmp_path / "shared/a.txt", "a")
    (game.source / "levels").symlink_to(linked.parent)
    game.env |= {"PYTHONPATH": str(library.parent), "PYTHONDONTWRITEBYTECODE": "1"}
    body = "import studio; output.write_text(source.read_text() + studio.MARK)"
    game.write("generators/levels_generator.py", levels_that(body))
    with watch(game, "--serve", "0") as watching:
        linked.write_text("b")
        watching.ships("levels/a.bin", "b1")
        library.write_text("MARK = '2'")
        watching.says("starting again")
        watching.ships("levels/a.bin", "b2")
        watching.says("watching for changes")
        assert urlopen(f"{watching.url}/levels/a.bin").read() == b"b2"


def test_it_polls_when_the_system_has_no_watches_left_and_stops_in_the_middle_of_a_rule(game):
    refusal = """
        from pipeline.system import events

        def refuse(*arguments, **details):
            raise OSError(28, "the limit of watches is reached")

        events.open_events = refuse
    """
    game.env["PYTHONPATH"] = str(game.write("stand-ins/sitecustomize.py", refusal).parent)
    game.write("generators/levels_generator.py", levels_that("open('started', 'w'); time.sleep(600)"))
    note = game.asset("a.txt", "a")
    with watch(game) as watching:
        assert "warning: changes here will be noticed late" in watching.output
        note.write_text("b")
        watching.ships("a.txt", "b")
        game.asset("levels/new.txt", "")
        watching.until((game.root / "started").exists)


@on_linux
def test_builds_leave_no_memory_descriptors_or_threads_behind(game):
    # Whatever holds on to one build holds this too.
    ballast = """
from pipeline.engine.build import Build
begin = Build.__init__
Build.__init__ = lambda build, *rest: begin(build, *rest) or setattr(build, "ballast", b"x" * 5_000_000)
"""
    game.write("dodo.py", DODO + ballast)
    game.write("generators/levels_generator.py", LEVELS)
    level = game.asset("levels/a.txt", "")
    with watch(game) as watching:
        process = Path(f"/proc/{watching.process.pid}")

        def usage_after(edits):
            for number in edits:
                level.write_text(str(number))
                watching.ships("levels/a.bin", str(number))
                game.asset("count.txt" if number % 2 else "tally.txt", str(number))
                (game.source / ("tally.txt" if number % 2 else "count.txt")).unlink(missing_ok=True)
                watching.ships("count.txt" if number % 2 else "tally.txt", str(number))
            watching.rest()
            kilobytes = int(re.search(r"VmRSS:\s+(\d+)", (process / "status").read_text())[1])
            return kilobytes, len(os.listdir(process / "fd")), len(os.listdir(process / "task"))

        early, late = usage_after(range(4)), usage_after(range(4, 12))
        assert late[0] < early[0] + 20_000 and late[1:] == early[1:]


def test_mistaken_arguments_are_explained(game):
    assert "source folder" in game.command("watch", "--keys", "assets/source/keys", fails=True).output
    assert "port 70000" in game.command("watch", "--serve", "70000", fails=True).output
    assert "Did you mean 'linux'" in game.command("watch", "platform=linus", fails=True).output
    game.write("stand-ins/werkzeug.py", "raise ModuleNotFoundError(name='werkzeug')")
    game.env["PYTHONPATH"] = "stand-ins"
    assert "doit-assets[watch]" in game.command("watch", fails=True).output
