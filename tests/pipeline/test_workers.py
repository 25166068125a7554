"""Rules that hang or take long, and each worker's share of the cores."""

import re
import socket

import pytest

from tests.game import REPOSITORY
from tests.generators_of_a_game import levels_that

GENERATOR = "generators/levels_generator.py"


@pytest.fixture(autouse=True)
def level(game):
    game.use_cache()
    game.asset("levels/a.txt", "a")


def test_a_timeout_ends_the_tools_children_and_fails_only_its_rule(game):
    tool = """
        import os, subprocess, sys, time
        print("waiting for the licence", flush=True)
        subprocess.Popen([sys.executable, "-c", "import socket, time;"
            "s = socket.create_server(('127.0.0.1', 0));"
            "open('port', 'w').write(str(s.getsockname()[1])); time.sleep(600)"])
        time.sleep(600)
    """
    game.write("tools/tool.py", tool)
    body = """
        for _ in range(20 * (source.stem == "a")):  # until the child has had the time to start
            try:
                rule.run(["tool"], timeout=1.5)
            except Exception:
                if os.path.exists("port"):
                    raise
        output.touch()
    """
    game.write(GENERATOR, levels_that(body))
    game.asset("levels/b.txt", "b")
    output = game.doit("-n", "1", fails=True).output
    assert "a.txt: error: tool did not finish within 1.5 s\n  waiting for the licence" in output
    assert list(game.shipped()) == ["levels/b.bin"]
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", int((game.root / "port").read_text())))


def test_a_piped_build_names_a_slow_rule_and_what_its_tool_last_printed(game):
    game.write(
        "dodo.py", (REPOSITORY / "dodo.py").read_text() + "\nimport pipeline.execute.pool as p; p.SLOW = 2"
    )
    game.write("tools/tool.py", "import time; print('one\\nframe 7', flush=True); time.sleep(5.5)")
    game.write(GENERATOR, levels_that("rule.run(['tool']); output.touch()"))
    assert re.search(
        r"levels:levels/a.bin has run for \d s\n  It last printed: frame 7\n", game.doit().output
    )


def test_workers_share_the_threads_that_the_command_allows(game):
    body = """
        from pipeline.system.cores import cores
        flags = pathlib.Path(str(rule.scratch()).split("staging")[0])
        def meet(stage):
            os.makedirs(flags / stage / source.stem)
            while len(os.listdir(flags / stage)) < len(os.listdir(source.parent)):
                time.sleep(0.01)
        meet(f"before {len(os.listdir(source.parent))}")
        output.write_text(str(cores()))
        meet(f"after {len(os.listdir(source.parent))}")
    """
    game.write(GENERATOR, levels_that(body))
    game.doit("-n", "6")
    assert game.shipped() == {"levels/a.bin": b"6"}
    game.asset("levels/b.txt", "b")
    game.doit("-n", "6")
    assert set(game.shipped().values()) == {b"3"}
