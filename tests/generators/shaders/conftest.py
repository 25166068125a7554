import pytest

from tests.game import need
from tests.generators.shaders.samples import build_samples


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    need("glslangValidator", "spirv-cross")
    return build_samples(tmp_path_factory.mktemp("shaders"))
