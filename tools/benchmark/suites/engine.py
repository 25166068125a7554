"""Mirroring and small rules, beside ninja, make, SCons and plain doit with one task a file."""

import itertools
import os
import random
import sys
import time
from collections.abc import Callable
from pathlib import Path

from tools.benchmark.harness import Timing, make_cold, project, report, timed

FILES = 10_000
PLAIN_DOIT = """
import os, shutil

DOIT_CONFIG = {"reporter": "zero"}

def copy(source, target):
    os.makedirs(os.path.dirname(target), exist_ok=True)
    shutil.copyfile(source, target)

def task_copy():
    for folder, _, names in os.walk("assets/source"):
        for name in names:
            source = f"{folder}/{name}"
            target = source.replace("source", "built")
            actions = [(copy, [source, target])]
            yield {"name": source, "file_dep": [source], "targets": [target], "actions": actions}
"""
SCONS = """
import os

DefaultEnvironment(tools=[])
environment = Environment(tools=["install"])
Decider("content-timestamp")
for folder, _, names in os.walk("assets/source"):
    environment.Install(folder.replace("source", "built"), [f"{folder}/{name}" for name in names])
"""
GENERATOR = """
from pipeline import Rule

def rules(project):
    paths = project.glob("**/*.dat")
    return [Rule(inputs=[path], outputs=[project.built_path(path, ".out")]) for path in paths]

def generate(rule):
    {work}
    rule.outputs[0].write_bytes(rule.inputs[0].read_bytes().upper())
"""
ONE_RULE = """
from pipeline import Rule

def rules(project):
    return [Rule(inputs=project.glob("**/*.dat"), outputs=[project.built / "all.out"])]

def generate(rule):
    rule.outputs[0].write_text(str(sum(len(path.read_bytes()) for path in rule.inputs)))
"""
SCRIPT = "import sys; open(sys.argv[2], 'wb').write(open(sys.argv[1], 'rb').read().upper())"


def run(folder: Path) -> None:
    for case in (mirroring, small_rules, heavy_rules, scaling, huge_file):
        case(folder / case.__name__)  # all are kept to the end, for the reason that `from_cold` gives


def fill(root: Path, count: int, in_a_folder: int = 100) -> list[str]:
    """A project of small files; returns their keys."""
    source, dice = project(root), random.Random(1)
    keys = [f"d{number // in_a_folder}/f{number}.dat" for number in range(count)]
    for key in keys:
        (source / key).parent.mkdir(exist_ok=True)
        (source / key).write_bytes(dice.randbytes(dice.randint(200, 4000)))
    return keys


def from_cold(root: Path) -> Callable[[], None]:
    """Old outputs are moved aside: ext4 is slow to make files where thousands have just been deleted."""
    numbers = itertools.count()

    def reset() -> None:
        aside = root.parent / f"{root.name}-aside-{next(numbers)}"
        aside.mkdir()
        for path in [root / "assets/built", *root.glob(".*")]:
            if path.exists():
                path.rename(aside / path.name)
        os.sync()

    return reset


def ninja_file(keys: list[str], command: str) -> str:
    edges = "".join(f"build assets/built/{key}: make assets/source/{key}\n" for key in keys)
    return f"rule make\n  command = {command}\n{edges}"


def mirroring(folder: Path) -> None:
    commands = {
        "doit": ["doit"],
        "doit-assets build": ["doit-assets", "build"],
        "plain doit": ["doit"],
        "ninja": ["ninja", "-j2"],
        "make": ["make", "-j2", "-r"],
        "SCons": ["scons", "-j2", "-Q"],
    }
    times: dict[str, dict[str, Timing]] = {"cold": {}, "nothing changed": {}, "one file changed": {}}
    for name, command in commands.items():
        root = folder / name
        keys = fill(root, FILES)
        targets = " ".join(f"assets/built/{key}" for key in keys)
        recipe = "assets/built/%: assets/source/%\n\t@install -D $< $@\n"
        (root / "Makefile").write_text(f"all: {targets}\n{recipe}")
        (root / "build.ninja").write_text(ninja_file(keys, "cp $in $out"))
        (root / "SConstruct").write_text(SCONS)
        if name == "plain doit":
            (root / "dodo.py").write_text(PLAIN_DOIT)

        def edit(path: Path = root / "assets/source" / keys[FILES // 2]) -> None:
            path.write_bytes(os.urandom(1000))
            time.sleep(0.05)

        slow = "doit" not in name
        times["cold"][name] = timed(command, root, from_cold(root), repeat=1 if slow else 3)
        repeat = 1 if name == "SCons" else 11
        times["nothing changed"][name] = timed(command, root, repeat=repeat)
        times["one file changed"][name] = timed(command, root, edit, repeat=repeat)
    for case, peers in times.items():
        ours = {name: peers.pop(name) for name in ("doit", "doit-assets build")}
        for name, timing in ours.items():
            report(f"{FILES} mirrored files, {case}, `{name}`", timing, peers)


def small_rules(folder: Path) -> None:
    keys = fill(root := folder / "ours", 2000)
    (root / "assets/source/upper_generator.py").write_text(GENERATOR.format(work=""))
    fill(peer := folder / "ninja", 2000)
    (peer / "upper.py").write_text(SCRIPT)
    (peer / "build.ninja").write_text(ninja_file(keys, f"'{sys.executable}' upper.py $in $out"))
    ninja = timed(["ninja", "-j2"], peer, repeat=1)
    report("2000 small Python rules, cold", timed(["doit"], root, from_cold(root)), {"ninja": ninja})
    report("2000 small Python rules, nothing changed", timed(["doit"], root))


def heavy_rules(folder: Path) -> None:
    fill(folder, 16)
    work = "sum(number * number for number in range(10_000_000))"
    (folder / "assets/source/upper_generator.py").write_text(GENERATOR.format(work=work))
    one, two = (timed(["doit", "-n", count], folder, lambda: make_cold(folder)) for count in "12")
    report("16 CPU-heavy rules on two workers", two, {"one worker": one})


def scaling(folder: Path) -> None:
    for shape in ("in folders of 100", "in one folder", "as the inputs of one rule"):
        cold, idle = [], []
        for count in (FILES, 10 * FILES):
            root = folder / f"{count} {shape}"
            fill(root, count, count if shape == "in one folder" else 100)
            if "rule" in shape:
                (root / "assets/source/all_generator.py").write_text(ONE_RULE)
            cold.append(timed(["doit"], root, from_cold(root), repeat=3 if count == FILES else 1))
            idle.append(timed(["doit"], root))
        for case, (small, large) in (("cold", cold), ("nothing changed", idle)):
            note = f"is {large.seconds / small.seconds:.1f} times the time of {FILES}"
            report(f"{10 * FILES} files {shape}, {case}", large, note=note)


def huge_file(folder: Path) -> None:
    with (project(folder) / "film.bin").open("wb") as file:
        for _ in range(2048):
            file.write(os.urandom(1 << 20))
    ours = timed(["doit"], folder, lambda: make_cold(folder))
    copy = ["cp", "assets/source/film.bin", "copy.bin"]
    peer = timed(copy, folder, lambda: (folder / "copy.bin").unlink(missing_ok=True))
    report("a 2 GB file mirrored", ours, {"cp": peer})
