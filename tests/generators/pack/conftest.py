import pytest

from pipeline.pack import open_pack


@pytest.fixture
def pack(built):
    """What the module's own `built` fixture wrote."""
    with open_pack(built.built / "game") as pack:
        yield pack
