import http.client
import json
import os
import re
import subprocess
from urllib.parse import quote

import pytest

from tests.game import REPOSITORY, WINDOWS, Game, need
from tests.pipeline.watch.watching import TIMEOUT, watch

TYPES = {
    "a.PNG": "image/png",
    "a.js": "text/javascript",
    "a.json": "application/json",
    "a.wasm": "application/wasm",
    "a.ktx2": "image/ktx2",
    "a.glb": "model/gltf-binary",
    "a.ogg": "audio/ogg",
    "a.woff2": "font/woff2",
    "a.json.gz": "application/gzip",
    "a.store": "application/octet-stream",
    "é 50%#.txt": "text/plain",
}


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    game = Game(tmp_path_factory.mktemp("served"))
    game.settings("[project]\nsweep = false\n")
    for key in (*TYPES, "digits.bin", "edited.txt", "site/index.html"):
        game.asset(key, "0123456789")
    with watch(game, "--serve", "0", "--keys", "changed.txt") as watching:
        yield watching


def ask(watching, path, method="GET", **headers):
    connection = http.client.HTTPConnection(watching.url.removeprefix("http://"), timeout=TIMEOUT)
    connection.request(method, path, headers={name.replace("_", "-"): text for name, text in headers.items()})
    return connection.getresponse()


def next_event(stream):
    lines = iter(lambda: stream.readline().decode().rstrip("\n"), "")
    fields = dict(line.split(": ", 1) for line in lines)
    return fields["id"], json.loads(fields.get("data", "[]"))


def test_files_come_with_their_types(served):
    assert served.url.startswith("http://127.0.0.1:")
    for key, kind in {**TYPES, "site/": "text/html"}.items():
        answer = ask(served, quote(f"/{key}"))
        assert (answer.headers.get_content_type(), answer.read()) == (kind, b"0123456789")
    assert ask(served, "/site").headers["Location"] == "/site/"
    head = ask(served, "/a.js", "HEAD")
    assert (head.headers["Content-Length"], head.headers["Accept-Ranges"]) == ("10", "bytes")
    assert ask(served, "/a.js", "PUT").status == 405


@pytest.mark.parametrize(
    ("wanted", "status", "place", "body"),
    [
        ("2-4", 206, "bytes 2-4/10", b"234"),
        ("8-", 206, "bytes 8-9/10", b"89"),
        ("-3", 206, "bytes 7-9/10", b"789"),
        ("8-99", 206, "bytes 8-9/10", b"89"),
        ("-99", 200, None, b"0123456789"),
        ("0-1,4-5", 200, None, b"0123456789"),
        ("10-", 416, "bytes */10", None),
    ],
)
def test_ranges(served, wanted, status, place, body):
    answer = ask(served, "/digits.bin", Range=f"bytes={wanted}")
    assert (answer.status, answer.headers["Content-Range"], body and answer.read()) == (status, place, body)


def test_validators_hold_until_the_file_changes(served):
    os.utime(served.game.built / "edited.txt", (1e9, 1e9))
    first = ask(served, "/edited.txt").headers
    tag, date = first["ETag"], first["Last-Modified"]
    assert first["Cache-Control"] == "no-cache"

    def statuses():
        conditions = [
            {"If_None_Match": tag},
            {"If_Modified_Since": date},
            {"If_Range": tag, "Range": "bytes=0-1"},
        ]
        return [ask(served, "/edited.txt", **headers).status for headers in conditions]

    assert statuses() == [304, 304, 206]
    served.game.asset("edited.txt", "9876543210")
    served.ships("edited.txt", "9876543210")
    assert statuses() == [200, 200, 200]


def test_nothing_outside_the_built_folder_is_served(served):
    game = served.game
    secret = game.write("assets/built-secret/a.txt", "secret")
    game.write("assets/built/.git/config", "secret")
    if not WINDOWS:
        (game.built / "file").symlink_to(secret)
        (game.built / "folder").symlink_to(secret.parent)
    paths = [
        "/../built-secret/a.txt",
        "/%2e%2e/%2e%2e/dodo.py",
        "/site/..%2f..%2fbuilt-secret/a.txt",
        f"/{secret}",
    ]
    paths += [
        "/..%5c..%5cdodo.py",
        "/.git/config",
        "/file",
        "/folder/a.txt",
        "/.pipeline/errors.py",
        "/.pipeline/viewer/../errors.py",
        "/a%00",
        "/%ff",
        "/" + "a" * 5000,
    ]
    assert {path: ask(served, path).status for path in paths} == dict.fromkeys(paths, 404)


def test_only_this_machines_names_and_pages_are_answered(served):
    hosts = {
        "localhost:1": 200,
        "[::1]": 200,
        "game.test": 403,
        "localhost.game.test": 403,
        "[": 403,
        "": 403,
    }
    assert {host: ask(served, "/a.js", Host=host).status for host in hosts} == hosts
    assert ask(served, "/.events", Host="game.test").status == 403
    for origin, allowed in {"http://localhost:5173": True, "http://game.test": False, "null": False}.items():
        assert ("Access-Control-Allow-Origin" in ask(served, "/a.js", Origin=origin).headers) == allowed
        embedded = ask(served, "/a.js", Referer=origin, Sec_Fetch_Site="cross-site", Sec_Fetch_Mode="no-cors")
        assert embedded.status == (200 if allowed else 403)


def test_a_port_that_is_taken_is_an_error(served, game):
    assert "--serve 0" in game.command("watch", "--serve", served.url.rpartition(":")[2], fails=True).output


def test_events_name_changed_keys_and_those_that_a_listener_missed(served):
    served.rest()
    with ask(served, "/.events") as stream:
        assert stream.headers.get_content_type() == "text/event-stream"
        start, keys = next_event(stream)
        assert keys == []
        served.game.asset("digits.bin", "0123456789")  # saved, but the same
        odd = served.game.asset("two\n\nlines é.txt", "new")
        assert next_event(stream)[1] == [odd.name]
        odd.rename(odd.with_name("plain.txt"))
        assert next_event(stream)[1] == ["plain.txt", odd.name]
    with ask(served, "/.events", Last_Event_ID=start) as stream:
        assert next_event(stream)[1] == ["plain.txt", odd.name]
    with ask(served, "/.events", Last_Event_ID="of-an-earlier-watcher") as stream:
        assert "digits.bin" in next_event(stream)[1]
    assert "two" not in (served.game.root / "changed.txt").read_text().splitlines()


def test_the_c_example_hears_of_changed_keys(served, tmp_path):
    need("cc")
    game, program = served.game, tmp_path / "hot_reload"
    source, keys = REPOSITORY / "examples/c/hot_reload.c", game.root / "changed.txt"
    game.run("cc", "-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror", source, "-o", program)
    assert (
        re.search(r"```c\n(.*?)```", (REPOSITORY / "docs/watch.md").read_text(), re.S)[1]
        in source.read_text()
    )
    served.rest()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    with subprocess.Popen([program, keys, game.built], **pipes) as running:

        def frame():
            running.stdin.write("\n")
            return list(iter(running.stdout.readline, "frame\n"))

        assert running.stdout.readline() == "frame\n"
        sound = game.asset("sounds/jump.wav", "12345")
        served.until(lambda: keys.read_text().endswith("sounds/jump.wav\n"))
        assert (frame(), frame()) == (["sounds/jump.wav now has 5 bytes\n"], [])
        sound.unlink()
        assert served.until(frame) == ["sounds/jump.wav is gone\n"]
        with keys.open("ab", buffering=0) as file:
            file.write(b"digits")
            assert frame() == []
            file.write(b".bin\n")
            assert frame() == ["digits.bin now has 10 bytes\n"]
