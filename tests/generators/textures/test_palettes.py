import numpy as np
import pytest
from PIL import Image

from tests.game import Game
from tests.generators.textures.project import add, scene
from tests.generators.textures.readers import pixels, psnr

RANDOM = np.random.default_rng(6)
COUNTS = [2, 3, 16, 17, 256]


def speckled(count, width=61, height=90):
    colours = RANDOM.integers(0, 256, (count, 4))
    return colours[np.resize(RANDOM.permutation(width * height) % count, (height, width))]


FEW = {count: speckled(count) for count in COUNTS} | {"large": speckled(200, 700, 800)}
SPRITE = scene(80, 60)
SPRITE[:, 50:, 3] = np.linspace(255, -100, 30).clip(0)
HIDDEN = np.where(
    np.arange(80)[:, None] < 40, speckled(15, 80, 60) | [0, 0, 0, 1], scene(80, 60) * [1, 1, 1, 0]
)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    game = Game(tmp_path_factory.mktemp("palettes"))
    for name, rows in FEW.items():
        add(game, f"few-{name}", rows)
    add(game, "never", FEW[16], palette=0)
    add(game, "tiny", speckled(64, 8, 8))
    add(game, "hidden", HIDDEN, palette=16)
    for count in COUNTS:
        add(game, f"sprite-{count}", SPRITE, palette=count)
    game.doit("strict=true")
    return game.built


def mode(path):
    with Image.open(path) as image:
        return image.mode


@pytest.mark.parametrize("name", FEW)
def test_a_picture_of_few_colours_gets_a_palette_and_keeps_every_pixel(built, name):
    assert mode(built / f"few-{name}.png") == "P"
    assert np.array_equal(pixels(built / f"few-{name}.png"), FEW[name])


def test_there_is_no_palette_where_it_is_larger_or_unwanted(built):
    assert mode(built / "tiny.png") == mode(built / "never.png") == "RGBA"
    assert (built / "few-16.png").stat().st_size < (built / "never.png").stat().st_size


@pytest.mark.parametrize(("count", "least"), [(2, 15), (3, 17), (16, 24), (256, 36)])
def test_a_palette_limits_the_colours_and_keeps_what_is_opaque_or_transparent_so(built, count, least):
    found = pixels(built / f"sprite-{count}.png")
    assert len(np.unique(found.reshape(-1, 4), axis=0)) == count
    for alpha in 0, 255:
        assert (found[SPRITE[..., 3] == alpha, 3] == alpha).all()
    assert psnr(found * found[..., 3:] / 255, SPRITE * SPRITE[..., 3:] / 255) > least


def test_visible_colours_that_fit_stay_exact_whatever_is_hidden(built):
    found = pixels(built / "hidden.png")
    assert np.array_equal(found[:, :40], HIDDEN[:, :40])
    assert not found[:, 40:, 3].any()
