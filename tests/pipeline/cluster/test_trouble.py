"""Whatever happens to a cluster, the build is right, and finished work is kept."""

import contextlib
import filecmp
import shutil
import socket
import subprocess
import time

import pytest

from tests.game import SCRIPTS, Result, need
from tests.pipeline.cluster.clusters import Cluster, places, warnings, workers, write_rules
from tests.processes import INTERRUPTIBLE, interrupt, is_running
from tools.local_cluster import wait_until

# On a worker with STUCK set, the rule for 1.txt writes its process's id there, and never ends.
STICKING = """
    if (note := os.environ._data.get(os.environ.encodekey("STUCK"))) and text == "text 1":
        with open(note, "w") as file:
            file.write(str(os.getpid()))
        time.sleep(600)
"""
DAMAGING = """
    from pipeline.cluster import service

    def in_pieces(chunks, real=service.in_pieces):
        for *rest, last in real(chunks):
            yield [*rest, last[:-1] + b"?"]

    service.in_pieces = in_pieces
"""
STRAYING = """
    from pipeline.cluster import service

    def answer(visit, reply, paths, real=service.Visit.answer):
        reply.trace.outputs = {"//built/other.out": each for each in reply.trace.outputs.values()}
        real(visit, reply, paths)

    service.Visit.answer = answer
"""
FAILING = """
    from pipeline.cluster import sandbox

    def arrange(*arguments):
        raise OSError("the disk is full")

    sandbox.Sandbox.arrange = arrange
"""
COPYING = """
    import shutil
    from pipeline import Rule

    def rules(project):
        yield Rule(project.glob("*.raw"), [project.built / "large.copy"])

    def generate(rule):
        shutil.copyfile(rule.inputs[0], rule.outputs[0])
"""
EXPECTED = {f"{number}.out": f"text {number}".encode() for number in range(3)}


@pytest.fixture(scope="module")
def scheduler(tmp_path_factory):
    cluster = Cluster(tmp_path_factory)
    yield cluster
    cluster.end()


@pytest.fixture
def cluster(scheduler):
    """It has no workers, and those that a test adds are ended after it."""
    yield scheduler
    for name in scheduler.processes.keys() - {"scheduler"}:
        scheduler.end(name)


def bytes_in(folder):
    with contextlib.suppress(FileNotFoundError):
        return sum(path.stat().st_size for path in folder.rglob("*"))
    return float("inf")


class StuckBuild:
    """A build that has finished two rules, and whose third has stuck on the worker of this name."""

    def __init__(self, cluster, game, name):
        write_rules(cluster.serve(game), STICKING, count=3)
        note = cluster.folder / f"{name}.stuck"
        cluster.add(name, STUCK=str(note))
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        self.process = subprocess.Popen(
            [SCRIPTS / "doit"], cwd=game.root, env=game.env, **streams, **INTERRUPTIBLE
        )
        wait_until(lambda: self.process.poll() is not None or (note.exists() and len(game.shipped()) == 2))
        assert self.process.poll() is None, self.finish().output
        wait_until(note.read_text)
        self.rule_process = int(note.read_text())

    def finish(self):
        output = self.process.communicate(timeout=120)[0].decode()
        assert "Traceback" not in output, output
        return Result(self.process.returncode, output)


def test_the_rule_of_a_killed_worker_runs_on_one_that_joined_later(cluster, game):
    build = StuckBuild(cluster, game, "doomed")
    cluster.add("late")
    wait_until(lambda: "greet" in cluster.log("late"))
    cluster.end("doomed")
    result = build.finish()
    assert result.code == 0 and game.shipped() == EXPECTED
    assert warnings(result) == ["doit-assets: warning: the cluster's worker doomed was lost"]
    assert workers(game) == {"own:0.out": "doomed", "own:1.out": "late", "own:2.out": "doomed"}
    wait_until(lambda: not is_running(build.rule_process))


def test_a_worker_that_hangs_is_given_up(cluster, game):
    import psutil

    game.settings("[cluster]\ntimeout = 4")
    build = StuckBuild(cluster, game, "frozen")
    psutil.Process(cluster.processes["frozen"].pid).suspend()
    result = build.finish()
    assert result.code == 0 and game.shipped() == EXPECTED and workers(game)["own:1.out"] == ""
    assert warnings(result) == ["doit-assets: warning: the cluster's worker frozen stopped answering"]


def test_ctrl_c_ends_the_rules_that_were_sent(cluster, game):
    build = StuckBuild(cluster, game, "busy")
    interrupt(build.process)
    result = build.finish()
    assert result.code != 0 and "interrupted" in result.output and warnings(result) == []
    wait_until(lambda: not is_running(build.rule_process))
    game.asset("1.txt", "mended")
    assert game.doit().built == ["own 1.out"] and places(game) == {"busy"}


def test_a_scheduler_that_is_lost_is_one_warning(tmp_path_factory, game):
    cluster = Cluster(tmp_path_factory)
    try:
        build = StuckBuild(cluster, game, "orphan")
        cluster.end("scheduler")
        result = build.finish()
    finally:
        cluster.end()
    [warning] = warnings(result)
    assert result.code == 0 and f"{cluster.address} was lost" in warning and game.shipped() == EXPECTED
    assert workers(game) == {"own:0.out": "orphan", "own:1.out": "", "own:2.out": "orphan"}


@pytest.mark.parametrize("listens", [False, True])
def test_a_scheduler_that_is_absent_or_silent_is_one_warning(game, listens):
    write_rules(game, count=3)
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if listens:
            port.listen()
        game.settings(
            f'[cluster]\naddress = "tcp://127.0.0.1:{port.getsockname()[1]}"\nlocal = 0\ntimeout = 1'
        )
        [warning] = warnings(game.doit("strict=true"))
    assert "cannot be reached" in warning and game.shipped() == EXPECTED


def test_a_scheduler_without_workers_is_one_warning(cluster, game):
    write_rules(cluster.serve(game), count=3)
    [warning] = warnings(game.doit())
    assert warning.endswith("has no workers") and game.shipped() == EXPECTED


def test_damaged_bytes_are_never_published(cluster, game):
    write_rules(cluster.serve(game), count=3)
    cluster.add("liar", files={"damaging.py": DAMAGING}, DASK_DISTRIBUTED__WORKER__PRELOAD="['damaging']")
    assert warnings(game.doit()) == ["doit-assets: warning: the cluster's worker liar returned damaged bytes"]
    assert game.shipped() == EXPECTED and places(game) == {""}


def test_the_rules_of_a_worker_that_fails_are_built_here(cluster, game):
    write_rules(cluster.serve(game), count=3)
    cluster.add("full", files={"failing.py": FAILING}, DASK_DISTRIBUTED__WORKER__PRELOAD="['failing']")
    [warning] = warnings(game.doit())
    assert warning.endswith("the cluster's worker full failed: the disk is full")
    assert game.shipped() == EXPECTED and places(game) == {""}


def test_an_output_that_is_not_the_rules_is_never_published(cluster, game):
    write_rules(cluster.serve(game))
    cluster.add("astray", files={"straying.py": STRAYING}, DASK_DISTRIBUTED__WORKER__PRELOAD="['straying']")
    assert "astray returned outputs that are not the rule's" in game.doit().output
    assert game.shipped() == {"0.out": b"text 0"} and places(game) == {""}


def test_a_worker_that_differs_gets_only_the_rules_that_it_can_do(cluster, game):
    need("ffmpeg")
    other = {"pillow-1.0.dist-info/RECORD": ""}
    cluster.add("odd", files=other, PATH=str(SCRIPTS))
    write_rules(cluster.serve(game), count=2, name="plain")
    bodies = {
        "pillow": "import PIL.Image",
        "ffmpeg": "rule.run(['ffmpeg', '-version'])",
        "optional": "try: import only_here; text = 'found'\nexcept ImportError: pass",
    }
    for name, body in bodies.items():
        write_rules(game, body, count=2, hermetic=True, name=name)
        path = game.root / f"generators/{name}_generator.py"
        path.write_text(path.read_text().replace("}.out", f"}}.{name}"))
    game.write("../site/only_here.py", "")
    game.env["PYTHONPATH"] = str(game.root.parent / "site")
    said = "\n".join(found := warnings(game.doit()))
    assert len(found) == 3 and "odd has pillow 1.0, where this machine has" in said
    assert "odd has no ffmpeg" in said and "odd has no only_here" in said
    assert {name.split(":")[0] for name, worker in workers(game).items() if worker} == {"plain"}
    assert game.shipped()["0.optional"] == b"found"
    cluster.add("usual")
    game.doit("-a")
    assert {worker for name, worker in workers(game).items() if name.startswith(("pillow", "ffmpeg"))} == {
        "usual"
    }


def test_a_worker_with_another_version_of_ours_gets_nothing(cluster, game):
    write_rules(cluster.serve(game), count=3)
    older = "from pipeline.cluster import service\nservice.identity = lambda facts: {'Python': '3.0'}"
    cluster.add("old", files={"older.py": older}, DASK_DISTRIBUTED__WORKER__PRELOAD="['older']")
    [warning] = warnings(game.doit())
    assert "old gets no rules: its Python is 3.0" in warning and game.shipped() == EXPECTED


def test_a_gigabyte_passes_in_pieces_and_the_store_keeps_to_its_limit(cluster, game):
    import psutil

    cluster.add("roomy", DOIT_ASSETS_CLUSTER_MAX_SIZE="1 MB")
    cluster.serve(game).write("generators/copy_generator.py", COPYING)
    with game.asset("large.raw", b"start").open("r+b") as large:
        large.seek(10**9 - 3)
        large.write(b"end")
    build = psutil.Popen([SCRIPTS / "doit"], cwd=game.root, env=game.env)
    watched, peak = [build, *(psutil.Process(each.pid) for each in cluster.processes.values())], 0
    while build.poll() is None:
        with contextlib.suppress(psutil.Error):
            peak = max(peak, *(each.memory_info().rss for each in watched))
        time.sleep(0.05)
    assert build.returncode == 0 and places(game) == {"roomy"} and 0 < peak < 400e6
    assert filecmp.cmp(game.source / "large.raw", game.built / "large.copy", shallow=False)
    wait_until(lambda: bytes_in(cluster.folder / "roomy") < 2e6)
    shutil.rmtree(game.root)
