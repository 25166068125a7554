import pytest

from pipeline import errors
from pipeline.formats.images import read_image


@pytest.fixture
def said(monkeypatch):
    """The messages of the warnings so far."""
    messages = []
    monkeypatch.setattr(errors, "listeners", [lambda warning: messages.append(warning.message)])
    return messages


@pytest.fixture
def save(tmp_path):
    def write(name, content):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return write


@pytest.fixture
def read(save):
    return lambda name, content, *arguments, **how: read_image(save(name, content), *arguments, **how)
