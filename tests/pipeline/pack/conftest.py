import pytest

from tests.game import need
from tests.pipeline.pack.readers import SANITIZERS, PythonReader, c_reader, compile_driver, js_reader


@pytest.fixture(scope="session")
def started(tmp_path_factory):
    """`started(name)` gives a reader, which lives as long as the session."""
    running, programs = {}, []

    def start(name):
        if name == "python":
            return PythonReader()
        if name == "js":
            need("node")
            return js_reader()
        need("gcc")
        if not programs:
            programs.append(compile_driver(tmp_path_factory.mktemp("driver"), "gcc", "-std=c99", *SANITIZERS))
        return c_reader(programs[0], name.removeprefix("c-"))

    yield lambda name: running.get(name) or running.setdefault(name, start(name))
    for reader in running.values():
        reader.stop()


@pytest.fixture(params=["python", "js", "c-file", "c-memory", "c-callback"])
def reader(request, started):
    return started(request.param)
