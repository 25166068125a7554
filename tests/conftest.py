import functools
import http.server
import os
import shutil
import threading

import pytest
from hypothesis import settings

from tests import processes, systems  # noqa: F401 - the first lets commands hear Ctrl-C
from tests.game import CORPUS, WINDOWS, Game, need

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture
def game(tmp_path):
    return Game(tmp_path / "game")


@pytest.fixture(scope="session")
def corpus():
    if not CORPUS.is_dir():
        pytest.skip("the corpus of real assets is not in ../shared/corpus")
    return CORPUS


@pytest.fixture(scope="session")
def browser():
    need("chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-quic", "--enable-unsafe-swiftshader"]
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        yield context.new_page()


@pytest.fixture
def serve():
    """`serve(folder)` gives the URL of a static server on loopback, one that ignores `Range`."""
    servers = []

    def start(folder):
        handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
        servers.append(http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler))
        threading.Thread(target=servers[-1].serve_forever, args=[0.01], daemon=True).start()
        return f"http://127.0.0.1:{servers[-1].server_port}"

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


def pytest_addoption(parser):
    parser.addoption("--set", choices=systems.SETS, help="run only one of the sets in tests/systems.py")


def pytest_collection_modifyitems(config, items):
    if chosen := config.getoption("--set"):
        config.hook.pytest_deselected(
            items=[item for item in items if not systems.is_in(chosen, item.nodeid)]
        )
        items[:] = [item for item in items if systems.is_in(chosen, item.nodeid)]
    for item in items:
        if reason := systems.why_not_here(item.nodeid):
            item.add_marker(pytest.mark.skip(systems.NOT_HERE + reason))


@pytest.fixture(autouse=WINDOWS)
def without_symbolic_links(monkeypatch):
    def skip(target, link, *arguments, **keywords):
        if not str(link).endswith("current"):  # pytest's own, to each temporary folder
            pytest.skip(f"{systems.NOT_HERE}links take a privilege on Windows, and Wine makes none")

    monkeypatch.setattr(os, "symlink", skip)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI installs every tool, so there only a test that is for another system may skip."""
    report = yield
    if (
        report.skipped
        and os.environ.get("DOIT_ASSETS_NO_SKIPS")
        and systems.NOT_HERE not in report.longrepr[2]
    ):
        report.outcome = "failed"
        report.longrepr = f"skipped, which CI does not allow: {report.longrepr[2]}"
    return report
