"""The Python and JavaScript readers against real nginx, and against servers that misbehave."""

import shutil

import pytest

from pipeline.pack import PackError, open_pack
from tests.game import WINDOWS, need
from tests.pipeline.pack import samples
from tests.pipeline.pack.readers import INCLUDE
from tests.pipeline.pack.samples import noise, of_blobs
from tests.pipeline.pack.servers import Misbehaving, Nginx
from tests.systems import NODE_OFFLINE, NOT_HERE

BLOBS = {f"{n:02}": noise(4000, n) for n in range(40)}
SCATTERED = list(BLOBS)[::4]


@pytest.fixture(params=["python", "js"])
def reader(request, started):
    if WINDOWS and request.param == "js":
        pytest.skip(NOT_HERE + NODE_OFFLINE)
    return started(request.param)


@pytest.fixture
def nginx(tmp_path):
    need("nginx")
    server = Nginx(tmp_path)
    yield server
    server.stop()


@pytest.fixture
def server(tmp_path):
    of_blobs(BLOBS).write(tmp_path / "game")
    server = Misbehaving(tmp_path)
    yield server
    server.stop()


@pytest.fixture
def game(reader, server):
    reader.open(f"{server.url}/game")
    server.log.clear()
    return reader


def holds(reader, keys):
    return all(reader.blob(key) == BLOBS[key] for key in keys)


@pytest.mark.parametrize("form", ["split", "hashed", "single"])
def test_boot_is_one_request_and_so_is_a_key_or_a_scene(reader, nginx, form):
    pack = samples.everything()
    first = pack.write(nginx.root / "game", single=form == "single", hashed=form == "hashed")[0]
    reader.open(f"{nginx.url}/{first.name}")
    assert [status for _, status, _ in nginx.requests(1)] == [206 if form == "single" else 200]
    assert reader.prefetch("two blocks") == 1
    assert [line[1:] for line in nginx.requests(1)] == [
        (206, reader.record("blobs", "two blocks")["stored_size"])
    ]
    keys = reader.keys_near("hall", 0, 0, -1)
    assert (reader.prefetch(*keys), reader.prefetch(*keys)) == (1, 0)
    assert all(reader.blob(key) == pack.sources[key][1] for key in [*keys, "two blocks"])
    [(_, _, size)] = nginx.requests(1)
    assert size <= 1.25 * sum(reader.record("blobs", key)["stored_size"] for key in keys)


@pytest.mark.parametrize(("keys", "requests"), [(1, 1), (20_000, 2)])
def test_booting_a_single_file_fetches_little_beyond_its_metadata(reader, nginx, keys, requests):
    pack = of_blobs({"film": noise(4 << 20, 1)} | {str(n): b"same" for n in range(keys)})
    [file] = pack.write(nginx.root / "game", single=True)
    reader.open(f"{nginx.url}/game.store")
    sent = [size for _, _, size in nginx.requests(requests)]
    assert len(sent) == requests
    assert sum(sent) <= file.stat().st_size - (4 << 20) + (1 << 20)
    assert (reader.prefetch("0"), reader.blob("0")) == (1, b"same")


def test_scattered_keys_cost_only_their_bytes_and_reuse_connections(reader, nginx):
    of_blobs(BLOBS).write(nginx.root / "game")
    reader.open(f"{nginx.url}/game")
    nginx.requests(1)
    assert reader.prefetch(*SCATTERED) == 10
    connections, statuses, sizes = zip(*nginx.requests(10), strict=True)
    assert (set(statuses), sum(sizes), holds(reader, SCATTERED)) == ({206}, 40_000, True)
    assert len(set(connections)) < 10


@pytest.mark.parametrize("folder", ["gzip", "moved"])
@pytest.mark.parametrize("single", [False, True])
def test_nginx_may_compress_or_redirect(reader, nginx, folder, single):
    of_blobs(BLOBS).write(nginx.root / "my game", single=single)
    reader.open(f"{nginx.url}/{folder}/my game")
    reader.prefetch(*SCATTERED)
    assert holds(reader, SCATTERED)


def test_a_browser_reads_from_nginx(page, nginx):
    of_blobs(BLOBS | {"zeros": bytes(5000)}).write(nginx.root / "assets" / "game", single=True)
    shutil.copy(INCLUDE / "asset_pack.js", nginx.root)
    (nginx.root / "index.html").write_text("<link rel=icon href=data:,>")
    page.goto(nginx.url)
    script = """async (keys) => {
        const pack = await (await import("./asset_pack.js")).open_pack("assets/game.store");
        return [await pack.prefetch(keys), pack.requests, keys.map((key) => [...pack.blob(key)])];
    }"""
    assert page.evaluate(script, ["07", "zeros"]) == [2, 3, [list(BLOBS["07"]), [0] * 5000]]


def test_blob_never_fetches(game, server):
    with pytest.raises(PackError, match="not resident"):
        game.blob("07")
    assert server.log == []


@pytest.mark.parametrize("habit", ["no ranges", "gzip"])
def test_a_server_that_ignores_range_is_asked_once(game, server, habit):
    server.habit = habit
    assert game.prefetch(*SCATTERED) == len(server.log) == 1
    assert holds(game, SCATTERED)


@pytest.mark.parametrize("single", [False, True])
@pytest.mark.parametrize("first", ["a", "c"])  # a range within the compressed bytes, and one past their end
def test_a_server_may_take_ranges_of_the_gzipped_file(reader, server, single, first):
    blobs = {key: noise(60_000, key).hex().encode() for key in "abc"}
    [file, *_] = of_blobs(blobs).write(server.root / "packed", single=single, compression="none")
    server.habit = "ranges of gzip"
    reader.open(f"{server.url}/{file.name}")
    assert (reader.prefetch(first), reader.prefetch("b")) == (2, 1)
    assert [reader.blob(key) for key in (first, "b")] == [blobs[first], blobs["b"]]

    reader.release("b")
    of_blobs(blobs | {"b": b"new"}).write(server.root / "packed", single=single, compression="none")
    with pytest.raises(PackError, match=r"different builds|cut short"):
        reader.prefetch("b")


@pytest.mark.parametrize("fault", ["drop", "hang up", 503, 429])
def test_a_passing_failure_is_retried(reader, server, fault):
    server.faults = [fault, None, fault]
    reader.open(f"{server.url}/game")
    assert reader.prefetch("07") == 2
    assert holds(reader, ["07"])


@pytest.mark.parametrize(
    ("habit", "problem", "requests"),
    [
        ("drop", "connection failed", 3),
        ("hang up", "connection failed", 3),
        (503, "503", 3),
        (416, "different builds", 3),
        (404, "404", 1),
        ("other range", "another range", 1),
    ],
)
def test_retries_are_bounded_and_the_pack_stays_usable(game, server, habit, problem, requests):
    server.habit = habit
    with pytest.raises(PackError, match=problem):
        game.prefetch("07")
    assert (len(server.log), game.resident("07")) == (requests, False)
    server.habit = None
    assert game.prefetch("07") == 1


@pytest.mark.parametrize("habit", ["silent", "stall"])
def test_a_silent_server_times_out(reader, server, habit):
    server.habit = habit
    with pytest.raises(PackError, match="connection failed"):
        reader.open(f"{server.url}/game", 0.1)


def test_a_retry_asks_only_for_what_is_missing(started, server):
    reader = started("python")  # fetch() discards what it holds of a response that breaks off
    reader.open(f"{server.url}/game")
    server.faults = ["drop"]
    assert reader.prefetch(*BLOBS) == 2
    assert server.log[-1].headers["Range"] == f"bytes={16 + 24 * 4000}-{16 + 40 * 4000 - 1}"
    assert holds(reader, BLOBS)


@pytest.mark.parametrize("habit", [None, "no ranges"])
@pytest.mark.parametrize("size", [4000, 5000, 10])
def test_a_pack_swapped_between_requests_is_refused(game, server, habit, size):
    server.habit = habit
    of_blobs({key: noise(size, f"new {key}") for key in BLOBS}).write(server.root / "game")
    with pytest.raises(PackError, match=r"different builds|replaced|cut short"):
        game.prefetch("07")
    assert not game.resident("07")


@pytest.mark.parametrize("habit", [None, "no ranges"])
def test_blobs_of_another_build_of_the_same_size_never_give_a_wrong_byte(game, server, habit):
    server.habit = habit
    of_blobs(BLOBS | {"07": BLOBS["07"][:-1] + b"!"}).write(server.root / "game")
    with pytest.raises(PackError, match="replaced"):
        game.prefetch(*BLOBS)
    assert not game.resident("07")
    assert holds(game, filter(game.resident, BLOBS))


def test_stream_hands_over_nothing_of_a_blob_from_another_build(server):
    film, received = noise(5 << 20, 1), []
    of_blobs({"film": film}).write(server.root / "game")
    with open_pack(f"{server.url}/game") as pack:
        of_blobs({"film": b"!" + film[1:]}).write(server.root / "game")
        with pytest.raises(PackError, match="replaced"):
            pack.stream(["film"], lambda _, pieces: received.extend(pieces))
    assert received == []


def test_a_deploy_of_a_hashed_pack_leaves_a_running_player_working(reader, server):
    of_blobs(BLOBS).write(server.root / "game", hashed=True)
    reader.open(f"{server.url}/game")
    of_blobs({"07": b"new"}).write(server.root / "game", hashed=True)
    reader.prefetch("07")
    assert holds(reader, ["07"])


def test_a_stale_half_in_a_cache_is_passed_by(game, server):
    of_blobs({key: noise(4000, f"old {key}") for key in BLOBS}).write(server.root / "stale" / "game")
    server.habit = "stale"
    assert game.prefetch("07") == 2
    assert holds(game, ["07"])


def test_a_query_is_sent_but_kept_out_of_errors(reader, server):
    reader.open(f"{server.url}/game?token=secret")
    server.habit = 401
    with pytest.raises(PackError, match="401") as refusal:
        reader.prefetch("07")
    assert server.log[-1].path == "/game.blobs.store?token=secret"
    assert "secret" not in str(refusal.value)


def test_a_missing_pack_and_a_fallback_page_are_named(reader, server):
    with pytest.raises(PackError, match="no such pack"):
        reader.open(f"{server.url}/other")
    (server.root / "other.meta.store").write_text("<!doctype html>")
    with pytest.raises(PackError, match="not a pack"):
        reader.open(f"{server.url}/other")


def test_a_malformed_url_is_a_pack_error():
    with pytest.raises(PackError, match="not a valid URL"):
        open_pack("http://[unclosed/game")


def test_overlapping_prefetches_in_javascript_fetch_once(started, server):
    started("js").open(f"{server.url}/game")
    assert started("js").prefetch_twice("07", "08") == [1, 0]
