"""`doit-assets build` in a project with a generator of its own, alone and beside a watcher, against ninja."""

import os
import time
from pathlib import Path

from tools.benchmark.harness import Timing, report, timed
from tools.benchmark.suites.engine import FILES, GENERATOR, fill, ninja_file
from tools.benchmark.suites.watch import OURS, watching

BUILD, NINJA = ["doit-assets", "build"], ["ninja", "-j2"]


def run(folder: Path) -> None:
    for count in (FILES, 10 * FILES):
        keys = fill(root := folder / str(count), count)
        (root / "generators").mkdir()
        (root / "generators/upper_generator.py").write_text(GENERATOR.format(work="").replace("**/", "d0/"))
        timed(["doit"], root, repeat=2)
        alone = idle_and_edited(BUILD, root, keys)
        with watching(OURS, root):
            timed(BUILD, root, repeat=1)
            beside = idle_and_edited(BUILD, root, keys)
        # With `generator`, ninja takes our outputs for its own, and need not start `cp` for each first.
        (root / "build.ninja").write_text(ninja_file(keys[100:], "cp $in $out\n  generator = 1"))
        timed(NINJA, root, repeat=1)
        for case, theirs in idle_and_edited(NINJA, root, keys).items():
            report(f"{count} files, {case}, alone", alone[case], {"ninja": theirs})
            report(f"{count} files, {case}, beside a watcher", beside[case], {"ninja": theirs})


def idle_and_edited(command: list[str], root: Path, keys: list[str]) -> dict[str, Timing]:
    def edit() -> None:
        (root / "assets/source" / keys[len(keys) // 2]).write_bytes(os.urandom(1000))
        time.sleep(0.03)

    return {
        "nothing changed": timed(command, root, repeat=7),
        "one file changed": timed(command, root, edit, 7),
    }
