"""Files that are held open, drives, the .cmd files that npm installs, and the names of variables."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tests.game import REPOSITORY, copy_sample
from tests.generators_of_a_game import LEVELS, levels_that
from tests.pipeline.watch.watching import watch
from tests.systems import NOT_HERE

GENERATOR = "generators/levels_generator.py"
# The lines that matter of such a file, for a package's script and for a package's program.
FOR_NODE = 'SET "_prog=node"\r\n)\r\n\r\nendLocal & "%_prog%"  "%dp0%\\node_modules\\say\\cli.js" %*\r\n'
FOR_A_PROGRAM = 'CALL :find_dp0\r\n"%dp0%\\node_modules\\say\\say.exe"   %*\r\n'
SAY = "output.write_bytes(rule.run(['say', 'a & b %PATH%']).stdout.strip())"


def test_a_held_output_is_an_error_and_the_next_build_is_right(game):
    game.asset("a.dat", "old")
    game.doit()
    game.asset("a.dat", "new")
    with (game.built / "a.dat").open("rb"):
        assert "close any program that holds it open" in game.command("build", fails=True).output
    game.command("build")
    assert game.shipped() == {"a.dat": b"new"}


@pytest.mark.parametrize("text", ["new", None], ids=["edited", "deleted"])
def test_the_watcher_tries_again_when_a_held_output_is_closed(game, text):
    game.write(GENERATOR, LEVELS)
    source = game.asset("levels/a.txt", "old")
    with watch(game) as watching:
        with (game.built / "levels/a.bin").open("rb"):
            source.write_text(text) if text else source.unlink()
            watching.says("holds it open")
            watching.rest()
        watching.ships("levels/a.bin", text and text.upper())


def test_the_watcher_holds_no_source_of_the_sample_open(game):
    from pipeline.system.windows_files import is_held

    copy_sample(game)
    with watch(game) as watching:
        assert len(game.shipped()) > 10
        sources = [str(path) for path in game.source.rglob("*") if path.is_file()]
        watching.until(lambda: not any(map(is_held, sources)))


@pytest.fixture
def other_drive(tmp_path):
    if tmp_path.drive == REPOSITORY.drive:
        pytest.skip(f"{NOT_HERE}the checkout and the temporary folder are on one drive")
    (REPOSITORY / "build").mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=REPOSITORY / "build") as folder:
        yield Path(folder)


def test_sources_and_what_dodo_reads_may_be_on_another_drive(game, other_drive):
    source = game.write(other_drive / "art/a.txt", "old")
    game.write(other_drive / "art/b.dat", "b")
    game.write("dodo.py", f"{(game.root / 'dodo.py').read_text()}\nopen({str(source)!r}).close()")
    game.settings(f"[project]\nsource = '{source.parent}'\n[[embed]]\nname = 'texts'\nfiles = '*.txt'")
    with watch(game) as watching:
        assert game.shipped() == {"b.dat": b"b"}
        source.write_text("newer")
        watching.until(lambda: "newer" in (game.generated / "texts.c").read_text())


@pytest.fixture
def npm(game):
    """npm's folder for commands. Python stands in for Node there, which makes the scripts Python's."""
    folder = game.root.parent / "npm"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    shutil.copyfile(folder / "Scripts/python.exe", folder / "Scripts/node.exe")
    game.env["PATH"] = f"{folder / 'Scripts'}{os.pathsep}{game.env['PATH']}"
    game.write(GENERATOR, levels_that(SAY))
    game.asset("levels/a.txt", "")
    return folder / "Scripts"


def test_the_script_behind_npms_command_runs_without_a_shell_and_is_followed(game, npm):
    game.write(npm / "say", "#!/bin/sh")
    game.write(npm / "say.cmd", FOR_NODE.encode())
    for version in "12":
        game.write(npm / "node_modules/say/cli.js", f"import sys; print({version}, sys.argv[1])")
        game.command("build")
        assert game.shipped() == {"levels/a.bin": f"{version} a & b %PATH%".encode()}


def test_the_program_behind_npms_command_runs(game, npm):
    game.write(npm / "say.cmd", FOR_A_PROGRAM.encode())
    game.write(npm / "node_modules/say/say.exe", (npm / "node.exe").read_bytes())
    game.write(npm / "node_modules/pyvenv.cfg", (npm.parent / "pyvenv.cfg").read_bytes())
    game.write("a & b %PATH%", "print('ran')")
    game.doit()
    assert game.shipped() == {"levels/a.bin": b"ran"}


def test_no_other_batch_file_is_run(game):
    game.write(GENERATOR, levels_that(SAY))
    game.asset("levels/a.txt", "")
    game.write("tools/say.cmd", "echo %*")
    assert "the tool 'say' was not found" in game.doit(fails=True).output


def test_a_variable_is_followed_however_its_name_is_spelled(game):
    game.write(GENERATOR, levels_that("output.write_text(os.environ['Quality'])"))
    game.asset("levels/a.txt", "")
    for value in "low", "high":
        game.env["QUALITY"] = value
        game.command("build")
        assert game.shipped() == {"levels/a.bin": value.encode()}
    assert game.doit().built == []


def test_where_a_library_finds_the_shell_reruns_nothing(game):
    game.write(GENERATOR, levels_that("import shiny; output.write_text('made')"))
    library = game.write("../site-packages/shiny.py", "import os; os.environ.get('ComSpec')")
    game.write("../site-packages/shiny-1.0.dist-info/RECORD", "shiny.py,,\n")
    game.asset("levels/a.txt", "")
    game.env["PYTHONPATH"] = str(library.parent)
    game.doit()
    game.env["COMSPEC"] = os.environ["COMSPEC"].swapcase()
    assert game.doit().built == []


def test_a_rule_does_not_depend_on_the_commands_launcher(game):
    game.write(GENERATOR, LEVELS)
    game.asset("levels/a.txt", "")
    game.doit()
    told = game.command("why", "assets/built/levels/a.bin").output
    assert GENERATOR in told and "doit.exe" not in told
