"""The JavaScript reader in browsers: blobs that are kept between visits, and servers of another origin."""

import http.server
import json
import os
import queue
import shutil
import subprocess
import threading

import pytest

from tests.game import need
from tests.pipeline.pack.readers import INCLUDE
from tests.pipeline.pack.samples import noise, of_blobs
from tests.pipeline.pack.servers import Misbehaving

BLOBS = {key: noise(20_000, key).hex().encode() for key in "abc"} | {"zeros": bytes(5000)}
VISIT = """async ([url, keys, options]) => {
    const pack = await (await import("./asset_pack.js")).open_pack(url, options);
    const trips = await pack.prefetch(keys);
    const texts = keys.map((key) => new TextDecoder().decode(pack.blob(key)));
    pack.close();
    return [trips, texts];
}"""
WITH_STORE = """async () => {
    const answer = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
    const database = await answer(indexedDB.open("asset_pack"));
    const store = database.transaction("blobs", "readwrite").objectStore("blobs");
    const keys = await answer(store.getAllKeys());
    ACTION;
    return keys.length;
}"""


def texts(blobs, keys):
    return [blobs[key].decode() for key in keys]


@pytest.fixture
def host(tmp_path):
    """The pack's server, which is of another origin than the page's."""
    of_blobs(BLOBS).write(tmp_path / "host/game")
    server = Misbehaving(tmp_path / "host")
    yield server
    server.stop()


@pytest.fixture
def site(tmp_path):
    (tmp_path / "site").mkdir()
    shutil.copy(INCLUDE / "asset_pack.js", tmp_path / "site")
    (tmp_path / "site/index.html").write_text("<link rel=icon href=data:,>", "utf-8")
    return tmp_path / "site"


@pytest.fixture
def visit(page, serve, site, host):
    """`visit(keys)` loads the page anew, and gives the round trips that those blobs cost."""
    url = serve(site)

    def visit(keys=tuple(BLOBS), blobs=BLOBS, name="game", **options):
        page.goto(url)
        trips, found = page.evaluate(VISIT, [f"{host.url}/{name}", list(keys), options])
        assert found == texts(blobs, keys)
        return trips

    return visit


def test_a_returning_browser_fetches_only_what_changed_and_forgets_what_is_gone(visit, page, host):
    assert (visit(), visit()) == (1, 0)
    edited = {"renamed": BLOBS["a"], "b": b"edited", "c": BLOBS["c"]}
    of_blobs(edited).write(host.root / "game", hashed=True)
    host.log.clear()
    assert visit(edited, edited) == 1
    assert (len(host.log), host.log[-1].headers["Range"]) == (2, "bytes=16-21")
    assert page.evaluate(WITH_STORE.replace("ACTION", "")) == 3


def test_keeping_can_be_turned_off_or_follow_a_pack_to_another_address(visit, host):
    assert (visit(keep=False), visit(keep=False)) == (1, 1)
    of_blobs(BLOBS).write(host.root / "v2/game")
    assert (visit(keep="mine"), visit(name="v2/game", keep="mine")) == (1, 0)


def test_a_kept_blob_that_is_damaged_is_fetched_again(visit, page):
    visit()
    page.evaluate(WITH_STORE.replace("ACTION", "await answer(store.put(new Uint8Array(9), keys[0]))"))
    assert (visit(), visit()) == (1, 0)


@pytest.mark.parametrize(
    "fault",
    [
        "IDBFactory.prototype.open = () => { throw new DOMException('', 'SecurityError') }",
        "Object.defineProperty(window, 'indexedDB', { get() { throw new DOMException() } })",
        "IDBObjectStore.prototype.put = () => { throw new DOMException('', 'QuotaExceededError') }",
    ],
)
def test_storage_that_is_forbidden_or_full_only_costs_requests(visit, page, fault):
    page.add_init_script(fault)
    assert (visit(), visit()) == (1, 1)


@pytest.mark.parametrize("key", ["a", "c"])
def test_chromium_reads_from_a_host_that_takes_ranges_of_the_gzipped_file(visit, host, key):
    host.habit = "ranges of gzip"
    assert visit([key]) <= 3


def test_firefox_reads_keeps_and_copes_with_ranges_of_gzip(site, host, tmp_path):
    need("firefox-esr")
    of_blobs(BLOBS).write(tmp_path / "gzipped/game", single=True)
    gzipped, reports = Misbehaving(tmp_path / "gzipped"), queue.Queue()
    gzipped.habit = "ranges of gzip"
    visits = [[f"{host.url}/game", list(BLOBS)]] * 2 + [[f"{gzipped.url}/game.store", [key]] for key in "ac"]
    script = f"""<script type="module">
        const found = [];
        for (const each of {json.dumps(visits)}) found.push(await ({VISIT})(each).catch(String));
        fetch("/", {{ method: "POST", body: JSON.stringify(found) }});
    </script>"""
    (site / "index.html").write_text(script, "utf-8")

    class Site(http.server.SimpleHTTPRequestHandler):
        def do_POST(self):
            reports.put(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))

    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), lambda *each: Site(*each, directory=site))
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    # Firefox calls home as it starts. The test's own server is its proxy, and fails those requests.
    settings = {"network.proxy.type": 1, "network.proxy.failover_direct": False, "network.trr.mode": 5}
    settings |= {"network.proxy.allow_bypass": False, "network.dns.disabled": True}
    for scheme in ("http", "ssl"):
        settings |= {f"network.proxy.{scheme}": "127.0.0.1", f"network.proxy.{scheme}_port": host.server_port}
    profile = tmp_path / "profile"
    profile.mkdir()
    lines = [f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in settings.items()]
    (profile / "user.js").write_text("".join(lines), "utf-8")
    command = ["firefox-esr", "--headless", "--no-remote", "--profile", profile]
    url, home = f"http://127.0.0.1:{server.server_port}/", os.environ | {"HOME": str(tmp_path)}
    with subprocess.Popen([*command, url], env=home) as firefox:
        try:
            first, second, *from_gzip = reports.get(timeout=120)
        finally:
            firefox.terminate()
            gzipped.stop()
            server.shutdown()
            server.server_close()
    assert (first, second) == ([1, texts(BLOBS, BLOBS)], [0, texts(BLOBS, BLOBS)])
    assert [found[1] for found in from_gzip] == [texts(BLOBS, key) for key in "ac"], from_gzip
