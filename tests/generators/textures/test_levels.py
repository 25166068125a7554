import numpy as np
import pytest

from tests.game import Game
from tests.generators.textures.project import add, scene
from tests.generators.textures.readers import pixels, read_ktx2

CHECKS = [[(0, 0, 0, 255), (255, 255, 255, 255)]] * 2
HALF_HIDDEN = [[(200, 0, 0, 255), (0, 255, 0, 0)]] * 2
RIDGE = [[(37, 128, 218, 255), (218, 128, 218, 255)]] * 2  # normals 45 degrees to the left and the right
NOISE = np.random.default_rng(2).integers(0, 256, (256, 256, 4))


def leaves():
    """Specks that cover a fifth of the image, so that averaging takes them below a cutoff of a half."""
    return np.dstack([np.full((256, 256, 3), 90), (NOISE[..., 0] < 51) * 255])


def dot():
    rows = np.full((64, 64, 4), (255, 255, 255, 0))
    rows[24:40, 24:40] = (200, 10, 10, 255)
    return rows


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    game = Game(tmp_path_factory.mktemp("levels"))
    for name, rows, keys in [
        ("checks", CHECKS, {}),
        ("checks-data", CHECKS, {"srgb": False}),
        ("hidden", HALF_HIDDEN, {}),
        ("hidden-data", HALF_HIDDEN, {"srgb": False}),
        ("hidden-roughness", HALF_HIDDEN, {"alpha_is_data": True}),
        ("hidden-premultiplied", HALF_HIDDEN, {"premultiply": True}),
        ("hidden-premultiplied-data", HALF_HIDDEN, {"premultiply": True, "srgb": False}),
        ("ridge", RIDGE, {"normal_map": True}),
        ("ridge-without-blue", np.multiply(RIDGE, [1, 1, 0, 1]), {"normal_map": True}),
        ("bumps", NOISE | [0, 0, 128, 255], {"normal_map": True}),
        ("noise", NOISE, {"srgb": False}),
        ("odd", [[(0, 0, 0, 255)] * 2 + [(250, 250, 250, 255)] + [(0, 0, 0, 255)] * 2], {"srgb": False}),
        ("leaves", leaves(), {}),
        ("leaves-cut", leaves(), {"alpha_cutoff": 0.5}),
        ("dot", dot(), {}),
        ("dot-unbled", dot(), {"bleed": False}),
        ("shrunk", scene(100, 40), {"max_size": 20}),
    ]:
        add(game, name, rows, format="rgba8", mipmaps=True, **keys)
    add(game, "dot-png", dot(), bleed=True)
    add(game, "hidden-png", HALF_HIDDEN, max_size=1, premultiply=True)
    add(game, "ridge-png", RIDGE, max_size=1, normal_map=True)
    game.doit("strict=true")
    return game.built


@pytest.fixture(scope="module")
def textures(built):
    return read_ktx2(built)


def last(texture):
    return tuple(texture.level(-1)[0, 0])


def test_colour_is_averaged_as_light_and_data_as_numbers(textures):
    assert last(textures["checks"]) == (188, 188, 188, 255)
    assert last(textures["checks-data"]) == (128, 128, 128, 255)


def test_hidden_colour_stays_hidden_unless_alpha_is_data(textures):
    assert last(textures["hidden"]) == (200, 0, 0, 128)
    assert last(textures["hidden-data"]) == (100, 128, 0, 128)
    assert last(textures["hidden-roughness"]) == (146, 188, 0, 128)
    assert np.array_equal(textures["hidden-roughness"].level(0), HALF_HIDDEN)


def test_premultiplying_is_in_linear_light_only_where_the_gpu_decodes_srgb(built, textures):
    assert last(textures["hidden-premultiplied"]) == (147, 0, 0, 128)
    assert last(textures["hidden-premultiplied-data"]) == (100, 0, 0, 128)
    assert pixels(built / "hidden-png.png").tolist() == [[[100, 0, 0, 128]]]


def test_averaged_normals_have_unit_length_and_are_never_srgb(built, textures):
    assert last(textures["ridge"]) == last(textures["ridge-without-blue"]) == (128, 128, 255, 255)
    assert pixels(built / "ridge-png.png").tolist() == [[[128, 128, 255, 255]]]
    assert textures["bumps"].format == "rgba8"
    for level in range(1, 9):
        lengths = np.linalg.norm(textures["bumps"].level(level)[..., :3] / 127.5 - 1, axis=2)
        assert abs(lengths - 1).max() < 0.01


def test_every_level_is_the_exact_mean_of_the_source_however_long_the_chain(textures):
    for level in range(9):
        side, step = 256 >> level, 1 << level
        means = NOISE.reshape(side, step, side, step, 4).mean(axis=(1, 3))
        assert abs(textures["noise"].level(level) - means).max() <= 0.501


def test_the_middle_pixel_of_an_odd_side_is_shared(textures):
    left, right = textures["odd"].level(1)[0, :, 0]
    assert left == right > 0


def test_a_cutoff_keeps_leaves_from_thinning_out(textures):
    for level in 2, 3, 4:
        assert (textures["leaves"].level(level)[..., 3] > 127).mean() < 0.05
        assert (textures["leaves-cut"].level(level)[..., 3] > 127).mean() == pytest.approx(0.2, abs=0.06)


def test_colour_is_bled_around_a_shape_at_every_level_and_left_alone_far_from_it(built, textures):
    for level in range(4):
        start, end = (24 >> level) - 2, (40 >> level) + 2
        assert (textures["dot"].level(level)[start:end, start:end, :3] == (200, 10, 10)).all()
    assert tuple(textures["dot"].level(0)[0, 0]) == (255, 255, 255, 0)
    assert np.array_equal(textures["dot"].level(0)[..., 3], dot()[..., 3])
    assert np.array_equal(pixels(built / "dot-png.png"), textures["dot"].level(0))
    assert np.array_equal(textures["dot-unbled"].level(0), dot())


def test_mipmaps_start_from_the_shrunk_size(textures):
    assert textures["shrunk"].sizes == [(20, 8), (10, 4), (5, 2), (2, 1), (1, 1)]
