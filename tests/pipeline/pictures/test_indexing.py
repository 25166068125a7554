import numpy as np
import pytest
from PIL import Image

from pipeline.pictures import palettes


@pytest.mark.parametrize("divisors", [palettes.DIVISORS, []], ids=["as text", "when no divisor will do"])
def test_indices_give_back_every_pixel(monkeypatch, divisors):
    monkeypatch.setattr(palettes, "DIVISORS", divisors)
    chance = np.random.default_rng(1)
    extremes = [[0, 0, 0, 0], [0, 0, 0, 128], [255, 255, 255, 127], [255, 255, 255, 255]]
    for count in (1, 2, 4, *range(8, 257, 8)):
        colours = np.concatenate([extremes, chance.integers(0, 256, (252, 4))]).astype(np.uint8)[:count]
        rows = colours[chance.permutation(1024) % count].reshape(32, 32, 4)
        indices, palette = palettes.exactly_indexed(Image.fromarray(rows), 256)
        assert b"".join(palette[index] for index in indices.tobytes()) == rows.tobytes()
