"""A team's cache, in a folder and on an S3 server on loopback."""

import http.server
import json
import os
import random
import re
import shutil
import socket
import subprocess
import time

import pytest
import xxhash

from tests.game import REPOSITORY, SCRIPTS, files_in
from tests.generators_of_a_game import levels_that
from tests.processes import INTERRUPTIBLE, interrupt

A = "levels levels/a.bin"
KEY, SECRET = "dummy-key-id", "dummy-secret"


def use_s3(game, port, table=""):
    """Dummy credentials and no others, and no address but the given one."""
    game.env = {
        name: text for name, text in game.env.items() if not re.match(r"(?i)aws_|fsspec_|.*_proxy$", name)
    }
    game.env |= {
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_ACCESS_KEY_ID": KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    }
    endpoint = f"storage_options = {{ endpoint_url = 'http://127.0.0.1:{port}' }}"
    game.settings(f"[cache]\nshared = 's3://bucket/game'\n{endpoint}\n{table}")


@pytest.fixture
def s3_port(tmp_path):
    rclone = shutil.which("rclone", path=f"{REPOSITORY}/build/rclone/bin{os.pathsep}{os.environ['PATH']}")
    if not rclone:
        pytest.skip("rclone 1.65 or newer is not installed")
    (tmp_path / "s3/bucket").mkdir(parents=True)
    command = [
        rclone,
        "serve",
        "s3",
        tmp_path / "s3",
        "--addr",
        "127.0.0.1:0",
        "--auth-key",
        f"{KEY},{SECRET}",
    ]
    command += ["--config", os.devnull, "--cache-dir", tmp_path / "rclone"]
    with open(tmp_path / "s3.log", "w") as sink, open(tmp_path / "s3.log") as log:
        server = subprocess.Popen(command, stderr=sink)
        said = ""
        while not (address := re.search(r"127\.0\.0\.1:(\d+)/", said)):
            if server.poll() is not None:
                pytest.skip(f"this rclone cannot serve S3: {said}")
            time.sleep(0.01)
            said += log.read()
    yield int(address[1])
    server.kill()
    server.wait()


def test_a_folder_is_read_by_all_and_written_where_write_is_on(game, checkout, tmp_path):
    shared = tmp_path / "shared"
    game.settings(f"[cache]\nshared = '{shared}'")
    assert "cannot be read: there is no such folder" in game.doit().output
    assert not shared.exists()
    shutil.rmtree(game.built)
    other = checkout()
    game.env["DOIT_ASSETS_CACHE_WRITE"] = "true"
    assert game.doit().restored == [A]
    before = files_in(shared)
    other.asset("levels/b.txt", "b")
    result = other.doit()
    assert (result.restored, result.built) == ([A], ["levels levels/b.bin"])
    assert other.shipped() == {"levels/a.bin": b"A", "levels/b.bin": b"B"}
    assert files_in(shared) == before
    assert "(read only): 1 file, 1 B" in other.command("cache", "info").output
    shutil.rmtree(shared), shutil.rmtree(other.built)
    offline = other.doit()
    assert len(offline.restored) == 2 and "warning" not in offline.output


def test_of_many_rules_the_slow_ones_are_shared_and_found(game, checkout, tmp_path):
    game.write(
        "generators/levels_generator.py",
        levels_that("time.sleep(0.03 * (source.stem == 'z')); output.touch()"),
    )
    for name in [*range(120), "z"]:
        game.asset(f"levels/{name}.txt", "")
    game.settings(f"[cache]\nshared = '{tmp_path / 'shared'}'\nwrite = true")
    game.doit("-n", "1")
    restored = checkout().doit("-n", "1").restored
    assert "levels levels/z.bin" in restored and len(restored) < 60
    for number in range(120):
        game.asset(f"levels/{number}.txt", "edited")
    shutil.rmtree(game.built)
    game.env["DOIT_ASSETS_CACHE_SHARED"] = ""
    assert game.doit("-n", "1").restored == ["levels levels/a.bin", "levels levels/z.bin"]


def test_s3_restores_small_and_large_results_and_wrong_credentials_stay_secret(game, checkout, s3_port):
    game.write("generators/levels_generator.py", levels_that("output.write_bytes(source.read_bytes())"))
    game.asset("levels/empty.txt", "")
    game.asset("levels/large.txt", random.Random(1).randbytes(9 << 20))
    use_s3(game, s3_port, "write = true\ntimeout = 120")
    first = game.doit()
    other = checkout()
    second = other.doit()
    assert second.restored == first.built and len(first.built) == 3, second.output
    assert other.shipped() == game.shipped()
    assert "warning" not in first.output + second.output

    other = checkout()
    other.env["AWS_SECRET_ACCESS_KEY"] = "dummy-mistake"
    refused = other.doit("strict=true")
    assert refused.output.count("warning") == 1 and "Permission denied" in refused.output
    assert "dummy" not in refused.output
    assert other.shipped() == game.shipped()


def test_a_web_server_that_answers_403_for_a_miss_keeps_its_hits(
    game, checkout, tmp_path, serve, monkeypatch
):
    game.asset("levels/z.txt", "z")
    other = checkout()
    game.env |= {"DOIT_ASSETS_CACHE_SHARED": str(tmp_path / "shared"), "DOIT_ASSETS_CACHE_WRITE": "true"}
    game.doit()
    refuse = http.server.BaseHTTPRequestHandler.send_error
    monkeypatch.setattr(
        http.server.SimpleHTTPRequestHandler, "send_error", lambda self, *_: refuse(self, 403)
    )
    other.env["DOIT_ASSETS_CACHE_SHARED"] = f"{serve(tmp_path)}/shared"
    other.asset("levels/m.txt", "new")
    result = other.doit("-n", "1")
    assert (result.restored, result.built) == ([A, "levels levels/z.bin"], ["levels levels/m.bin"])


def test_a_server_that_never_answers_costs_one_warning_and_one_wait(game):
    game.asset("levels/b.txt", "b")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        use_s3(game, silent.getsockname()[1], "write = true\ntimeout = 0.5")
        result = game.doit()
        game.asset("levels/b.txt", "edited")
        assert "did not answer less than a minute ago" in game.doit().output
    assert result.output.count("warning") == 1 and "did not answer within 0.5 s" in result.output
    assert len(result.built) == 2


def interrupt_at_the_first_connection(game, *arguments):
    game.asset("levels/b.txt", "b")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, **INTERRUPTIBLE}
    with socket.create_server(("127.0.0.1", 0)) as silent:
        silent.settimeout(60)
        url = f"ftp://127.0.0.1:{silent.getsockname()[1]}/"
        game.settings(f"[cache]\nshared = '{url}'\nwrite = true\ntimeout = 3600")
        with subprocess.Popen([SCRIPTS / "doit", *arguments], cwd=game.root, env=game.env, **pipes) as build:
            try:
                with silent.accept()[0]:
                    interrupt(build)
                    output = build.communicate(timeout=20)[0]
            finally:
                build.kill()
    assert build.returncode and "interrupted" in output and "Traceback" not in output


def test_ctrl_c_during_a_lookup_ends_the_build(game):
    interrupt_at_the_first_connection(game, "-n", "2")


def test_ctrl_c_during_an_upload_ends_the_build_and_keeps_its_work(game):
    interrupt_at_the_first_connection(game, "-a")  # which looks nothing up
    game.env["DOIT_ASSETS_CACHE_SHARED"] = ""
    after = game.doit()
    assert after.built + after.restored == [] and len(game.shipped()) == 2


def test_a_password_or_token_in_the_url_is_not_shown(game):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        game.env["DOIT_ASSETS_CACHE_SHARED"] = f"ftp://me:dummy@127.0.0.1:{closed.getsockname()[1]}/?t=dummy"
        outputs = [game.doit().output, game.command("cache", "info", fails=True).output]
    assert all(
        "the shared cache ftp://... cannot be read" in each and "dummy" not in each for each in outputs
    )
    assert b"dummy" not in b"".join(files_in(game.root / ".doit-assets").values())


def test_half_written_files_cost_one_warning_and_a_writer_mends_them(game, checkout, tmp_path):
    shared = tmp_path / "shared"
    game.settings(f"[cache]\nshared = '{shared}'\nwrite = true")
    game.asset("levels/a.txt", "first")
    game.asset("levels/b.txt", "second")
    game.doit()
    for part in ("blobs-2", "traces-2"):
        for name, content in files_in(shared / part).items():
            (shared / part / name).write_bytes(content[: len(content) // 2])
        other = checkout()
        result = other.doit()
        assert result.output.count("warning") == 1 and len(result.built) == 2
        assert other.shipped() == game.shipped()
    assert len(checkout().doit().restored) == 2


def test_an_entry_can_write_only_its_rules_own_outputs(game, checkout, tmp_path):
    wrong_names = [
        *("dodo.py", "../escaped", str(tmp_path / "escaped"), "//generated/{}/x", "//intermediate/{}/x"),
        *("//built/{}/../../../dodo.py", "//built/{}/..\\x", "//built/{}//x", "//built/{}/.git/config"),
        *("//built/{}/other.dat", "//built/{}/OTHER.dat", "//built/{}/other.dat/x", "//built/{}/page/x"),
        *("//built/{}/PAGE", "//built/{}/\0", "//built/{}/" + "x" * 300, "//built/elsewhere"),
    ]
    code = """
        from pipeline import Rule
        def rules(project):
            folders = [project.built / str(number) for number in range(%d)]
            return [Rule(outputs=[folder / "page"], output_patterns=[folder / "**"]) for folder in folders]
        def generate(rule):
            rule.outputs[0].write_text("page")
    """
    game.write("generators/pages_generator.py", code % len(wrong_names))
    for number in range(len(wrong_names)):
        game.asset(f"{number}/other.dat", "mirrored")
    shared = tmp_path / "shared"
    game.settings(f"[cache]\nshared = '{shared}'\nwrite = true")
    game.doit()
    for path in (shared / "traces-2").glob("*/*"):
        entry = json.loads(path.read_bytes().partition(b" ")[2])
        [(name, output)] = entry["outputs"].items()
        if (number := name.split("/")[3]).isdigit():
            entry["outputs"][wrong_names[int(number)].format(number)] = output
        else:
            entry["outputs"] = {"dodo.py": output}
        text = json.dumps(entry).encode()
        key = f"{path.parent.name}/{path.name}".encode()
        path.write_bytes(xxhash.xxh3_128_hexdigest(key + text).encode() + b" " + text)
    other = checkout()
    result = other.doit()
    assert result.restored == [] and result.output.count("warning") == 1
    assert other.shipped() == game.shipped()
    assert (other.root / "dodo.py").read_bytes() == (game.root / "dodo.py").read_bytes()
