"""Kills, interrupts, a full disk and rival builds. KILLS=200 makes the first test longer."""

import os
import random
import subprocess
import time

import pytest

from tests.game import SCRIPTS, files_in, need
from tests.generators_of_a_game import add_kinds, levels_that
from tests.processes import INTERRUPTIBLE, interrupt, is_running
from tools.local_cluster import wait_until

GENERATOR = "generators/levels_generator.py"
# A level that says "wait" starts a tool that never ends, and notes both process ids.
WAITING = """
    if source.read_text() == "wait" and not os.path.exists("waiting"):
        note = f"print({os.getpid()}, os.getpid(), file=open('ids', 'w')); os.rename('ids', 'waiting')"
        rule.run([sys.executable, "-c", f"import os, time; {note}; time.sleep(600)"])
    output.write_text(source.read_text())
"""


def start(game, *arguments):
    command = [SCRIPTS / "doit", *arguments]
    return subprocess.Popen(
        command,
        cwd=game.root,
        env=game.env,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        **INTERRUPTIBLE,
    )


def has_trash(game):
    return (game.root / ".doit-assets/trash").exists()


def test_the_build_after_a_kill_at_any_moment_is_right_and_keeps_finished_work(game):
    add_kinds(game)
    game.settings("""
        [[split]]
        files = ["book.md"]
        [[convert]]
        files = ["*.txt", "built:*.page"]
    """)
    dice = random.Random(9)

    def edit():
        """Changes or reverts most files, and returns what must ship."""
        expected = {}
        for key in [*(f"{n}.txt" for n in range(40)), *(f"d{n % 4}/{n}.dat" for n in range(200))]:
            (game.source / key).unlink(missing_ok=True)
            if content := dice.choice([b"", b"one", b"two", b"three"]):
                game.asset(key, content)
                expected[key.replace(".txt", ".out")] = content
        words = dice.choices([b"x", b"y"], k=dice.randint(1, 4))
        game.asset("book.md", b" ".join(words))
        return expected | {f"book-{n}.{end}": word for n, word in enumerate(words) for end in ("page", "out")}

    edit()
    started = time.monotonic()
    game.doit()
    duration = time.monotonic() - started
    mine = []
    for number in range(int(os.environ.get("KILLS", 10))):
        expected = edit()
        mine.append(f"mine {number}".encode())
        game.write(f"assets/built/{dice.choice(list(expected))}", mine[-1])
        build = start(game)
        time.sleep(duration * dice.uniform(0.3, 1.1))
        build.kill()
        finished = {
            line[6:] for line in build.communicate()[0].splitlines() if line.startswith("built convert")
        }
        if number % 2:
            expected, finished = edit(), set()
        assert not finished & set(game.command("build").built)
        assert game.shipped() == expected
        assert sorted(files_in(game.root / ".doit-assets/trash").values()) == sorted(mine)


@pytest.mark.parametrize("stop", [interrupt, subprocess.Popen.terminate, subprocess.Popen.kill])
def test_a_stopped_build_takes_its_workers_and_tools_along_and_ships_no_reverted_edit(game, stop):
    game.write(GENERATOR, levels_that(WAITING))
    for name in "abc":
        game.asset(f"levels/{name}.txt", "old")
    game.doit()
    for name, text in {"a": "edited", "b": "kept", "c": "wait"}.items():
        game.asset(f"levels/{name}.txt", text)
    build = start(game, "-n", "1")
    wait_until((game.root / "waiting").exists)
    stop(build)
    assert "Traceback" not in build.communicate()[0]
    assert build.returncode
    wait_until(lambda: not any(map(is_running, (game.root / "waiting").read_text().split())))
    game.asset("levels/a.txt", "old")
    assert game.doit().built == ["levels levels/a.bin", "levels levels/c.bin"]
    assert list(game.shipped().values()) == [b"old", b"kept", b"wait"]
    assert not has_trash(game)


@pytest.mark.parametrize(
    "death",
    ["os.fork() or time.sleep(600); os.kill(os.getpid(), 9)", "import faulthandler; faulthandler._sigsegv()"],
)
def test_a_dying_worker_fails_one_rule_by_name(game, death):
    game.write(GENERATOR, levels_that(f"if source.stem == 'b':\n    {death}\noutput.touch()"))
    for name in "abcd":
        game.asset(f"levels/{name}.txt", name)
    assert "while running levels:levels/b.bin" in game.doit("-n", "2", fails=True).output
    assert list(game.shipped()) == ["levels/a.bin", "levels/c.bin", "levels/d.bin"]


def test_four_builds_at_once_take_turns(game):
    game.write(GENERATOR, levels_that("output.write_text(source.stem)"))
    for number in range(30):
        game.asset(f"levels/{number}.txt", "x")
        game.asset(f"{number}.dat", "x")
    builds = [start(game) for _ in range(4)]
    summaries = [build.communicate()[0].splitlines()[-1].split(" in ")[0] for build in builds]
    assert sorted(summaries) == ["60 built", *["60 up to date"] * 3]
    assert not has_trash(game)


@pytest.mark.parametrize("room", [0, 8, 24, 200])
def test_a_full_disk_is_an_error_and_the_next_build_is_right(game, tmp_path, room):
    need("unshare", "mount")
    if subprocess.run(["unshare", "-rm", "true"]).returncode:
        pytest.skip("this system does not let us mount a small disk")
    game.write(GENERATOR, levels_that("output.write_bytes(source.read_bytes())"))
    for number in range(8):
        game.asset(f"levels/{number}.txt", "old")
        game.asset(f"{number}.dat", "old")
    (tmp_path / "disk").mkdir()
    script = f"""
        set -e
        mount -t tmpfs -o size=4m none disk; cp -r game disk; cd disk/game
        doit
        for file in assets/source/*.dat assets/source/levels/*; do head -c 30000 /dev/urandom > $file; done
        head -c {room}k /dev/zero > ../room; cat /dev/zero > ../filler || true; rm ../room
        if doit; then exit 1; fi
        rm ../filler
        doit; doit-assets check; test ! -e .doit-assets/trash
    """
    output = game.run("unshare", "-rm", "sh", "-c", script, cwd=tmp_path).output
    assert "Free some space" in output or "error: OSError: [Errno 28]" in output
