"""Incremental equals clean, and nothing runs without need.

STEPS=2500 makes each run longer, SEED=1 another.

Each output here spells out all that went into it. So a rule that ran and changed none of its outputs
ran without need.
"""

import contextlib
import fnmatch
import os
import random
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.game import SCRIPTS, Game, files_in
from tests.pipeline.watch.watching import watch

GENERATOR = """
import os, sqlite3, subprocess, sys
from pipeline import Rule, Table
from version import VERSION

class Step(Table):
    kind: str = ""
    tag: str = ""

def rules(project):
    found = []
    for table in project.tables("step", Step):
        paths, how = project.glob(table.files), {"table": table, "params": {"for": project.platform}}
        if table.kind == "join":
            found.append(Rule(paths, [project.built / "all.list"], **how))
        for path in paths if table.kind == "convert" else ():
            found.append(Rule([path], [project.built_path(path, ".out")], **how))
        for path in paths if table.kind == "split" else ():
            found.append(Rule([path], output_patterns=[project.built_path(path, ".*.page")], **how))
    return found

def included(word):
    try:
        return READERS.get(word, lambda: open(f"includes/{word}").read() if word.endswith(".inc") else "")()
    except FileNotFoundError:
        return "missing"

READERS = {
    "flag": lambda: os.path.exists("includes/flag"),
    "variable": lambda: os.environ.get("QUALITY"),
    "outside": lambda: open("../outside").read(),
    "script": lambda: subprocess.check_output([sys.executable, "includes/script.py"]),
    "database": lambda: sqlite3.connect("items.db").execute("select v from t").fetchall(),
}

def generate(rule):
    step = rule.settings(Step)
    texts = {rule.key(path): path.read_text() for path in rule.inputs}
    words = " ".join(texts.values()).split()
    if "FAIL" in words and step.kind == "convert":
        return False
    content = repr((VERSION, step.tag, rule.params, texts, [rule.part(included, word) for word in words]))
    for number in range(len(words)) if step.kind == "split" else ():
        rule.stage(str(rule.output_patterns[0]).replace("*", str(number))).write_text(content)
    for output in rule.outputs:
        output.write_text(content)
"""
SETTINGS = """
[[step]]
kind = "join"
files = ["built:**/*.out", "built:*.dat"]
when = {{ platform = ["linux", "web"] }}
[[step]]
kind = "convert"
files = ["**/*.txt", "built:**/*.page"]
tag = "{tag}"
[[step]]
kind = "split"
files = ["**/*.book"]
intermediate = {hidden}
[project]
ignore = [{ignore}]
"""
STEMS = {"dat": ["a", "b", "é"], "txt": ["c", "d", "e=f"], "book": ["g", "h"]}
KEYS = [f"{folder}{stem}.{end}" for folder in ("", "x/", "a.dat/") for end in STEMS for stem in STEMS[end]]
WORDS = [*["p", "q", "1.inc", "2.inc"] * 2, "flag", "variable", "outside", "script", "database"]
SEED = int(os.environ.get("SEED", 0))
COMMANDS = [["doit"], ["doit", "-n", "4"], ["doit-assets", "build"]]


class Editor:
    def __init__(self, game, dice):
        self.game, self.dice = game, dice
        self.platform = "linux"
        self.settings = {"tag": "", "hidden": "false", "ignore": ""}
        self.mine = set()  # what we put in the built folder, which must never be lost
        self.branches = []
        self.excused = False  # until a build succeeds, a rule may run and change nothing
        self.ledger_hurt = False  # from now on, the trash may hold outputs
        game.write("generators/step_generator.py", GENERATOR)
        game.write("includes/script.py", "from value import VALUE; print(VALUE)")
        for edit in (self.code, self.setting, self.variable, self.outside, self.script, self.database):
            edit()

    def sources(self):
        return list(files_in(self.game.source))

    def text(self):
        return " ".join(self.dice.choices(WORDS, k=self.dice.randint(1, 3)))

    def make_room(self, key):
        path = self.game.source / key
        if path.parent.is_file():
            path.parent.unlink()
        if path.is_dir():
            shutil.rmtree(path)
        path.parent.mkdir(exist_ok=True)
        return path

    def create(self):
        self.make_room(self.dice.choice(KEYS)).write_text(self.text())

    def restore(self):
        for key in self.some(self.sources()):
            status = (path := self.game.source / key).stat()
            path.write_text(path.read_text().translate(str.maketrans("pq12", "qp21")))
            os.utime(path, ns=(0, self.dice.choice([status.st_mtime_ns, 10**18])))

    def touch(self):
        for key in self.some(self.sources()):
            os.utime(self.game.source / key)

    def delete(self):
        for key in self.some(self.sources()):
            (self.game.source / key).unlink()

    def rename(self):
        for key in self.some(self.sources()):
            held = (self.game.source / key).rename(self.game.root / "held")
            held.rename(self.make_room(self.dice.choice(KEYS)))

    def include(self):
        path = self.game.write(f"includes/{self.dice.choice('12')}.inc", self.dice.choice("rst"))
        if self.dice.random() < 0.3:
            path.unlink()

    def flag(self):
        path = self.game.root / "includes/flag"
        path.unlink() if path.exists() else path.touch()

    def variable(self):
        self.game.env["QUALITY"] = self.dice.choice("12")

    def outside(self):
        self.game.write("../outside", self.dice.choice("uv"))

    def script(self):
        self.game.write("includes/value.py", f"VALUE = {self.dice.choice('12')}")

    def database(self):
        """It is made anew, so that equal rows give equal bytes."""
        (self.game.root / "items.db").unlink(missing_ok=True)
        with contextlib.closing(sqlite3.connect(self.game.root / "items.db")) as database:
            database.executescript(f"create table t(v); insert into t values({self.dice.choice('12')})")

    def option(self):
        self.platform = self.dice.choice(["linux", "web", "ios"])

    def setting(self):
        choices = {"tag": ["", "+"], "hidden": ["false", "true"], "ignore": ["", "'x/**'"]}
        key = self.dice.choice(list(choices))
        self.settings[key] = self.dice.choice(choices[key])
        self.excused |= key == "hidden"  # the same pages, in another place
        self.game.settings(SETTINGS.format(**self.settings))

    def code(self):
        self.game.write("generators/version.py", f"VERSION = {self.dice.randint(1, 3)}")

    def fail(self):
        self.make_room("c.txt").write_text("FAIL")

    def mend(self):
        for key, content in files_in(self.game.source).items():
            if b"FAIL" in content:
                self.game.asset(key, self.text())

    def damage_output(self):
        for key in self.some([*self.game.shipped(), "stray"]):
            path = self.game.built / key
            self.mine.discard(path.read_bytes() if path.exists() else None)
            path.unlink(missing_ok=True)
            if self.dice.random() < 0.7:
                self.mine.add(content := f"mine {self.dice.random()}".encode())
                self.game.write(path, content)

    def damage_record(self):
        records = files_in(self.game.root / ".doit-assets")
        for name in self.some([name for name in records if not name.startswith("trash")]):
            data, at = records[name], self.dice.randint(0, len(records[name]))
            self.game.write(
                f".doit-assets/{name}", data[:at] + self.dice.choice([b"", b"?" + data[at + 1 :]])
            )
            self.excused = True
            self.ledger_hurt |= name.endswith("ledger") or "intermediate" in name

    def damage_cache(self):
        for path in self.some(
            [path for path in sorted(self.game.root.parent.glob("shared/**/*")) if path.is_file()]
        ):
            data = path.read_bytes()
            at = self.dice.randint(0, len(data))
            path.write_bytes(data[:at] + self.dice.choice([b"", b"?" + data[at + 1 :]]))

    def lose_local_cache(self):
        shutil.rmtree(self.game.root / ".doit-assets/cache", ignore_errors=True)

    def switch_branch(self):
        """Keep the sources and the code as a branch, and check out an earlier one."""
        folders = [self.game.source, self.game.root / "generators", self.game.root / "includes"]
        self.branches.append([files_in(folder) for folder in folders])
        for folder, files in zip(folders, self.dice.choice(self.branches), strict=True):
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            for name, content in files.items():
                self.game.write(folder / name, content)

    def some(self, items):
        return self.dice.sample(items, min(1, len(items)))

    def edit(self):
        edits = [self.create] * 5 + [self.restore, self.mend] * 2
        edits += [self.touch, self.delete, self.rename, self.include, self.option, self.setting, self.code]
        edits += [self.flag, self.variable, self.outside, self.script, self.database]
        edits += [self.damage_output, self.damage_record, self.fail]
        edits += [self.damage_cache, self.lose_local_cache, *[self.switch_branch] * 3]
        for edit in self.dice.choices(edits, k=self.dice.randint(0, 3)):
            edit()


def outputs_of(game):
    folders = [*game.root.glob(".doit-assets/builds/*/intermediate"), game.built]
    return {
        (folder, key): (content, (folder / key).stat().st_mtime_ns)
        for folder in folders
        for key, content in files_in(folder).items()
    }


@pytest.mark.parametrize(("seed", "cached"), [(1, False), (2, True)])
def test_random_edits(game, tmp_path, seed, cached):
    game.use_cache(cached)
    if cached:
        game.env |= {"DOIT_ASSETS_CACHE_SHARED": str(tmp_path / "shared"), "DOIT_ASSETS_CACHE_WRITE": "true"}
    dice = random.Random(seed + 10 * SEED)
    editor = Editor(game, dice)
    for _ in range(6):
        editor.create()
    failed, restored = set(), 0
    for step in range(int(os.environ.get("STEPS", 20))):
        editor.edit()
        before = outputs_of(game)
        seen = {
            key: text
            for key, text in files_in(game.source).items()
            if key[:2] != editor.settings["ignore"][1:3]
        }
        failing = {
            key.replace(".txt", ".out") for key, text in seen.items() if b"FAIL" in text and ".txt" in key
        }
        result = game.run(*dice.choice(COMMANDS), f"platform={editor.platform}", fails=bool(failing))
        after = outputs_of(game)
        context = f"step {step}:\n{result.output}"

        both = before.keys() & after.keys()
        same = {place for place in both if before[place][0] == after[place][0]}
        assert all(before[place] == after[place] for place in same), context
        changed = [key for _, key in (before.keys() | after.keys()) - same]
        for line in result.built + result.restored:
            output = line.partition(" ")[2]
            assert fnmatch.filter(changed, output) or editor.excused or output in failed, context
            failed.discard(output)
        failed |= failing
        restored += len(result.restored)

        trash = set(files_in(game.root / ".doit-assets/trash").values())
        assert editor.mine <= trash | set(game.shipped().values()), context
        assert editor.ledger_hurt or trash <= editor.mine, context
        if not failing:
            assert game.shipped() == clean_build(game, tmp_path / "clean", editor.platform), context
            editor.excused = False
            if editor.ledger_hurt:  # start afresh, so that the trash is checked again
                shutil.rmtree(game.root / ".doit-assets/trash", ignore_errors=True)
                editor.mine, editor.ledger_hurt = set(), False
    assert bool(restored) == cached


@pytest.mark.skipif(sys.platform != "linux", reason="only on Linux does a build ask the watcher")
def test_random_edits_beside_a_watcher(game, tmp_path):
    """It builds what it can by itself, so all that is checked here is the result."""
    game.use_cache()
    editor = Editor(game, dice := random.Random(3 + 10 * SEED))
    editor.option = editor.touch  # another platform would never be asked of this watcher
    editor.damage_output = editor.damage_record = editor.touch  # these assume that no build is running
    editor.variable = lambda: game.env.update(QUALITY=dice.choice("1111112"))
    queue_length = int(Path("/proc/sys/fs/inotify/max_queued_events").read_text())
    steps = int(os.environ.get("STEPS", 20))
    for life in range(max(2, steps // 20)):
        game.env["QUALITY"] = "1"
        with watch(game, "platform=linux", ends_well=False) as watching:
            for step in range(min(steps // 2, 20)):
                if overflows := step == 3:
                    game.command(
                        "build", "platform=linux", fails=is_failing(game, editor)
                    )  # it holds no lock now
                    watching.process.send_signal(signal.SIGSTOP)
                    for number in range(queue_length + 1):
                        game.asset(f".noise{number % 2}", "") if number < 2 else os.utime(
                            game.source / f".noise{number % 2}"
                        )
                    game.asset(f"overflow{life}/deep/a.dat", "a")
                editor.edit()
                game.asset(f"new/{step % 3}/{dice.choice('ab')}/a.dat", editor.text())
                for key in (
                    editor.some(["all.list", "a.dat", "c.out", "stray"]) if dice.random() < 0.3 else ()
                ):
                    with contextlib.suppress(OSError):
                        (game.built / key).write_text("mine")
                if overflows:
                    watching.process.send_signal(signal.SIGCONT)
                command = [SCRIPTS / "doit-assets", "build", "platform=linux"]
                with subprocess.Popen(
                    command,
                    cwd=game.root,
                    env=game.env,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.STDOUT,
                    text=True,
                ) as build:
                    if step == min(steps // 2, 20) - 1:
                        time.sleep(dice.uniform(0, 0.1))
                        watching.process.kill()
                    context = (
                        f"life {life}, step {step}:\n{build.communicate()[0]}\n{watching.output[-3000:]}"
                    )
                assert bool(build.returncode) == is_failing(game, editor), context
                if not build.returncode:
                    shipped = game.shipped()
                    assert shipped == clean_build(game, tmp_path / "clean", "linux"), context


def is_failing(game, editor):
    ignored = editor.settings["ignore"][1:3]
    return any(
        b"FAIL" in text and ".txt" in key and key[:2] != ignored
        for key, text in files_in(game.source).items()
    )


def clean_build(game, root, platform):
    shutil.rmtree(root, ignore_errors=True)
    shutil.copytree(game.root, root, ignore=shutil.ignore_patterns(".doit-assets", "built"))
    clean = Game(root)
    clean.env["QUALITY"] = game.env["QUALITY"]
    clean.doit("-n", "1", f"platform={platform}")
    return clean.shipped()
