"""What takes care on Windows to be as it is elsewhere."""

import os
import shutil
import signal
import socket
import urllib.parse

import pytest

from tests.game import install_in
from tests.generators_of_a_game import LEVELS, levels_that
from tests.pipeline.watch.watching import TIMEOUT, watch
from tests.processes import is_running
from tools.local_cluster import wait_until

GENERATOR = "generators/levels_generator.py"


def rewrite_unnoticeably(path, content):
    before = path.stat()
    with path.open("r+b") as file:
        file.write(content)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def settle(game):
    """Files that are very new keep a build from leaving its stamp."""
    for _ in range(3):
        game.command("build")
    assert list(game.root.glob(".doit-assets/stamps/*"))


@pytest.mark.parametrize("linked", [False, True], ids=["itself", "through a hard link"])
def test_a_rewrite_at_the_same_size_with_its_mtime_put_back_is_built(game, linked):
    game.write(GENERATOR, LEVELS)
    for number in range(12):
        edited = game.asset(f"levels/{number}.txt", "old")
    if linked:
        os.link(edited, edited := game.root / "elsewhere")
    settle(game)
    rewrite_unnoticeably(edited, b"new")
    rewrite_unnoticeably(game.built / "levels/3.bin", b"BAD")
    assert game.command("build").built == ["levels levels/11.bin", "levels levels/3.bin"]
    assert (game.built / "levels/11.bin").read_bytes() == b"NEW"


def test_a_path_of_400_characters_is_built_and_removed(game):
    game.write(GENERATOR, LEVELS.replace("levels/*.txt", "**/*.txt"))
    folder = "/".join(["a long name for a folder " * 3 + "to have"] * 5)
    game.asset(f"{folder}/a.txt", "a")
    game.asset(f"{folder}/b.dat", "b")
    game.use_cache()
    game.doit()
    assert game.shipped() == {f"{folder}/a.bin": b"A", f"{folder}/b.dat": b"b"}
    shutil.rmtree(game.source / folder)
    game.doit()
    assert list(game.built.iterdir()) == []


def test_a_tool_that_is_given_up_on_ends_with_its_children(game):
    game.write(
        "tools/slow.py",
        """
        import subprocess, sys
        child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
        with open("child", "w") as file:
            print(child.pid, file=file)
        """,
    )
    # The child keeps the tool's pipes open. Each try has more time, until the tool gets that far.
    game.write(GENERATOR, levels_that("rule.run(['slow'], timeout=int(source.read_text()))"))
    for seconds in (1, 4, 16, 64):
        game.asset("levels/a.txt", str(seconds))
        assert f"slow did not finish within {seconds} s" in game.doit(fails=True).output
        if (game.root / "child").exists() and (child := (game.root / "child").read_text().strip()):
            break
    wait_until(lambda: not is_running(child))  # it takes the system a moment to end it


def test_a_generator_may_hand_on_any_bytes_or_text(game):
    """Whatever it hands to a library is looked at, in case it names a file."""
    values = [b"x\xda", "what?.png", "a:b.c", "nul.txt", "x" * 300 + ".png"]
    body = f"output.write_text(str(len([copy.deepcopy(value) for value in {values!a}])))"
    game.write(GENERATOR, levels_that(body, "import copy\n"))
    game.asset("levels/a.txt", "")
    game.doit()
    assert game.shipped() == {"levels/a.bin": b"5"}
    assert game.doit().built == []


def test_a_read_only_file_in_scratch_does_not_stop_the_next_rule(game):
    game.write(GENERATOR, levels_that("import shutil; shutil.copy(source, rule.scratch()); output.touch()"))
    for name in "ab":
        game.asset(f"levels/{name}.txt", "").chmod(0o444)  # as Perforce leaves them
    assert len(game.doit("-n", "1").built) == 2


def test_temporary_files_are_no_dependencies_where_their_folder_has_two_names(game, tmp_path):
    """On macOS it is behind a link, and on Windows it often has a short name."""
    (tmp_path / "real").mkdir()
    (tmp_path / "link").symlink_to("real")
    game.env["TMPDIR"] = str(tmp_path / "link")
    body = """
        with tempfile.TemporaryDirectory() as folder:
            rule.run([sys.executable, "-c", "open('made', 'w').write('x')"], cwd=folder)
            output.write_text(pathlib.Path(folder, "made").read_text())
    """
    game.write(GENERATOR, levels_that(body, "import tempfile"))
    game.asset("levels/a.txt", "")
    game.doit()
    assert game.doit().built == []


def test_a_stalled_download_keeps_no_output_from_being_replaced(game):
    game.asset("large.dat", bytes(40 << 20))
    with watch(game, "--serve", "0") as watching:
        address = urllib.parse.urlsplit(watching.url)
        with socket.create_connection((address.hostname, address.port)) as client:
            client.sendall(f"GET /large.dat HTTP/1.0\r\nHost: {address.netloc}\r\n\r\n".encode())
            with client.makefile("rb") as answer:
                assert b" 200 " in answer.readline()
                game.asset("large.dat", "small")
                watching.until(lambda: (game.built / "large.dat").stat().st_size == 5)
                assert answer.read().partition(b"\r\n\r\n")[2] == bytes(40 << 20)


def test_a_build_beside_a_watcher_is_right_when_it_returns(game):
    game.write(GENERATOR, LEVELS)
    with watch(game):
        for text in ("one", "two", "six"):
            game.asset("levels/a.txt", text)
            game.command("build")
            assert game.shipped() == {"levels/a.bin": text.upper().encode()}


def test_a_watcher_that_has_started_again_can_still_be_killed(game, tmp_path):
    library = game.write(tmp_path / "libraries/studio.py", "")
    game.env["PYTHONPATH"] = str(library.parent)
    game.write(GENERATOR, levels_that("output.write_text(str(os.getppid()))", "import studio\n"))
    game.asset("levels/a.txt", "")
    with watch(game, ends_well=False) as watching:
        library.write_text("changed = True")
        watching.says("starting again")
        watching.says("watching for changes")
        watching.process.kill()
        watching.reader.join(TIMEOUT)  # the pipe closes when the last process that has it ends
        if survives := watching.reader.is_alive():
            os.kill(int(game.shipped()["levels/a.bin"]), signal.SIGTERM)
        assert not survives


def test_pipes_get_utf8_whatever_the_code_page(game, tmp_path):
    install_in(game, home := tmp_path / "José 太郎")
    game.env["PYTHONIOENCODING"] = "cp1252"
    assert game.command("include-dir").output == f"{home.as_posix()}/pipeline/include\n"
    game.asset("森.dat", "")
    assert game.doit().built == ["mirror 森.dat"]
