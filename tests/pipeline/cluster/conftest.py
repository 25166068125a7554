import pytest

from tests.pipeline.cluster.clusters import Cluster


@pytest.fixture(scope="session")
def shared_cluster(tmp_path_factory):
    cluster = Cluster(tmp_path_factory)
    yield cluster.add("alpha", ONLY_THERE="theirs")
    cluster.end()


@pytest.fixture
def sent(game, shared_cluster):
    """A game whose rules all go to the worker `alpha`, if they can."""
    return shared_cluster.serve(game)
