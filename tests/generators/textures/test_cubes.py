"""Cubes and their lighting. Directions come from the table of faces in Vulkan's specification."""

import imagecodecs
import numpy as np
import pytest

from tests.game import REPOSITORY, Game
from tests.generators.textures.project import add, add_table, exr, scene
from tests.generators.textures.readers import read_ktx2
from tests.pictures import encoded

FACES = np.array([np.roll(scene(8, 8), face, axis=1) - [9 * face, 0, 0, 0] for face in range(6)])
ENDINGS = {
    "short": ["_px", "_nx", "_py", "_ny", "_pz", "_nz"],
    "long": ["-PosX", "-NegX", "-PosY", "-NegY", "-PosZ", "-NegZ"],
    "folder": ["/right", "/left", "/top", "/bottom", "/front", "/back"],
}
SUNS = {"corner": (0, 0, 0), "pole": (2, 32, 32), "seam": (5, 20, 31)}  # on the panorama's seam
LIGHTING = {"type": "cube", "format": "rgba16f"}


def directions(size):
    """The unit vector and the solid angle of each texel, by face, row and column."""
    t, s = (np.mgrid[:size, :size] + 0.5) * 2 / size - 1
    one = np.ones_like(s)
    faces = [(one, -t, -s), (-one, -t, s), (s, one, t), (s, -one, -t), (s, -t, one), (-s, -t, -one)]
    vectors = np.moveaxis(np.array(faces), 1, -1)
    length = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return vectors / length, 4 / size**2 / length[..., 0] ** 3


def integral(sky, normals, roughness):
    """Every texel of the sky, weighted by GGX's D and by the cosine."""
    lights, areas = (each.reshape(sky[..., 0].size, -1) for each in directions(sky.shape[1]))
    found = []
    for normal in normals:
        halves = lights + normal
        cosine = halves @ normal / np.linalg.norm(halves, axis=1).clip(1e-9)
        weights = areas[:, 0] * (lights @ normal).clip(0) / (cosine**2 * (roughness**4 - 1) + 1) ** 2
        found.append(weights @ sky.reshape(len(weights), -1) / weights.sum())
    return np.array(found)


def panorama(width):
    """Each pixel's colour is its direction, plus 1."""
    down, across = np.mgrid[: width // 2, :width] + 0.5
    turn, tilt = (across / width - 0.5) * 2 * np.pi, down / width * 2 * np.pi
    return np.dstack([np.sin(tilt) * np.sin(turn), np.cos(tilt), np.sin(tilt) * np.cos(turn)]) + 1


def sun(place):
    sky = np.zeros((6, 64, 64, 3))
    sky[place] = 60000
    return sky


CLOUDS = np.random.default_rng(2).random((6, 8, 8, 3)).repeat(8, axis=1).repeat(8, axis=2) ** 4 * 20


@pytest.fixture(scope="module")
def textures(tmp_path_factory):
    game = Game(tmp_path_factory.mktemp("cubes"))
    for name, endings in ENDINGS.items():
        for ending, face in zip(endings, FACES, strict=True):
            game.asset(f"six/{name}{ending}.png", encoded(face))
    px, nx, py, ny, pz, nz = FACES
    o = px * 0
    layouts = {
        "cross": [[o, py, o, o], [nx, pz, px, nz], [o, ny, o, o]],
        "upright": [[o, py, o], [nx, pz, px], [o, ny, o], [o, nz[::-1, ::-1], o]],
        "row": [list(FACES)],
        "column": [[face] for face in FACES],
    }
    for name, cells in layouts.items():
        game.asset(f"six/{name}.png", encoded(np.vstack([np.hstack(row) for row in cells])))
    add_table(game, "textures", files="six/**", type="cube", format="rgba8", mipmaps=True)

    game.asset("waterfront.exr", exr(panorama(128)))
    add_table(game, "textures", files="waterfront.exr", **LIGHTING)
    add_table(game, "textures", files="waterfront.exr", **LIGHTING, max_size=4, suffix="_small")
    add_table(game, "textures", files="waterfront.exr", **LIGHTING, prefilter="diffuse", suffix="_diffuse")
    star = np.zeros((128, 256, 3))
    star[40, 101] = 50000
    game.asset("star.exr", exr(star))
    add_table(game, "textures", files="star.exr", **LIGHTING, max_size=8)

    skies = {name: sun(place) for name, place in SUNS.items()} | {"clouds": CLOUDS}
    for name, sky in skies.items():
        game.asset(f"lit/{name}.exr", exr(np.vstack(sky)))
    add_table(game, "textures", files="lit/*", **LIGHTING, prefilter="specular", brdf_lut=16)
    add_table(
        game, "textures", files="lit/clouds.exr", **LIGHTING, prefilter="specular", levels=3, suffix="3"
    )
    add(game, "grey", np.full((16, 32, 3), 137), type="cube", format="rgba8", prefilter="specular")
    game.asset("plain.exr", exr(np.full((32, 64, 3), (0.25, 3, 900))))
    add_table(game, "textures", files="plain.exr", **LIGHTING, prefilter="specular")
    game.doit("strict=true")
    return read_ktx2(game.built)


@pytest.mark.parametrize("name", [*ENDINGS, "cross", "upright", "row", "column"])
def test_six_files_a_cross_and_a_strip_give_the_same_cube(textures, name):
    cube = textures[f"six/{name}"]
    assert (cube.shape, len(cube.data)) == ((6, 0, 0), 4)
    assert np.array_equal(cube.pictures(), FACES)


def test_each_texel_shows_the_panorama_in_its_direction(textures):
    assert abs(textures["waterfront"].pictures()[..., :3] - 1 - directions(32)[0]).max() < 0.005
    assert abs(textures["waterfront_small"].pictures()[..., :3] - 1 - directions(4)[0]).max() < 0.04


def test_a_star_smaller_than_a_texel_keeps_its_light(textures):
    light = (textures["star"].pictures()[..., 0] * directions(8)[1]).sum()
    assert light == pytest.approx(50000 * np.sin(40.5 / 128 * np.pi) * (np.pi / 128) ** 2, rel=0.1)


def test_a_constant_sky_stays_constant_at_every_level(textures):
    for level in range(5):
        assert (textures["plain"].pictures(level) == (0.25, 3, 900, 1)).all()
    for level in range(4):
        assert (textures["grey"].pictures(level) == (137, 137, 137, 255)).all()


def test_irradiance_of_a_linear_sky_is_two_thirds_as_steep(textures):
    wanted = 1 + directions(32)[0] * 2 / 3
    assert abs(textures["waterfront_diffuse"].pictures()[..., :3] - wanted).max() < 0.004


@pytest.mark.parametrize(("name", "levels"), [("clouds", 7), ("clouds3", 3)])
def test_levels_are_the_integral_at_evenly_rising_roughness(textures, name, levels):
    texture = textures[f"lit/{name}"]
    assert len(texture.data) == levels
    for level in range(1, levels):
        some = slice(None, None, 1 + 6 * (64 >> level) ** 2 // 50)
        wanted = integral(CLOUDS, directions(64 >> level)[0].reshape(-1, 3)[some], level / (levels - 1))
        found = texture.pictures(level)[..., :3].reshape(-1, 3)[some]
        assert abs(np.log2(found / wanted)).max() < 0.05, level


@pytest.mark.parametrize("name", SUNS)
def test_one_bright_texel_spreads_as_the_lobe_does_across_edges_and_poles(textures, name):
    light, area = (each[SUNS[name]] for each in directions(64))
    for level in range(1, 7):
        roughness, cosine = level / 6, directions(64 >> level)[0] @ light

        def lobe(cosine, roughness=roughness):
            return cosine.clip(0) / ((1 + cosine) / 2 * (roughness**4 - 1) + 1) ** 2

        total = lobe((np.arange(200_000) + 0.5) / 200_000).mean() * 2 * np.pi
        wanted, found = 60000 * area * lobe(cosine) / total, textures[f"lit/{name}"].pictures(level)[..., 0]
        assert abs(np.log2(found[cosine > 0.1] / wanted[cosine > 0.1])).max() < 0.2, level
        assert found[cosine < -0.15].max() < 1e-4


def test_the_brdf_table_is_the_integral_of_the_brdf(textures):
    table = textures["lit/brdf_lut"].level(0)
    lights, areas = directions(96)
    lights, areas = lights[lights[..., 2] > 0], areas[lights[..., 2] > 0]
    for row, column in (6, 3), (8, 8), (15, 1), (12, 15), (7, 13):
        square, view_z = ((row + 0.5) / 16) ** 4, (column + 0.5) / 16
        view, light_z = np.array([(1 - view_z**2) ** 0.5, 0, view_z]), lights[:, 2]
        halves = (lights + view) / np.linalg.norm(lights + view, axis=1, keepdims=True)
        density = square / np.pi / (halves[:, 2] ** 2 * (square - 1) + 1) ** 2
        masks = [a * np.sqrt(square + (1 - square) * b**2) for a, b in ((view_z, light_z), (light_z, view_z))]
        reflected, fresnel = density * 0.5 / sum(masks) * light_z * areas, (1 - halves @ view) ** 5
        assert table[row, column, :2] == pytest.approx(
            [reflected @ (1 - fresnel), reflected @ fresnel], abs=0.004
        )


def test_a_real_sky_keeps_its_light_in_each_float_format(game, corpus):
    game.copy(corpus / "hdr" / "dresden_square_1k.hdr", "sky.hdr")
    for format in "rgba16f", "rgb9e5", "bc6h":
        add_table(game, "textures", files="sky.hdr", type="cube", format=format, max_size=64, suffix=format)
    game.doit("strict=true")
    cubes = {name: each.pictures()[..., :3] for name, each in read_ktx2(game.built).items()}
    for name, most in ("skyrgb9e5", 0.003), ("skybc6h", 0.08):
        assert abs(np.log2((cubes[name] + 0.001) / (cubes["skyrgba16f"] + 0.001))).mean() < most


def test_what_makes_no_cube_fails_by_name_and_alone(game):
    for ending in "px", "nx", "py", "ny", "pz":
        game.asset(f"short_{ending}.png", encoded(FACES[0]))
        game.asset(f"uneven_{ending}.png", encoded(FACES[0]))
    game.asset("uneven_nz.png", encoded(scene(4, 4)))
    game.asset("twice_px.png", encoded(FACES[0]))
    game.asset("twice_right.png", encoded(FACES[0]))
    game.asset("square.png", encoded(FACES[0]))
    game.asset("good.png", encoded(np.hstack(FACES)))
    add_table(game, "textures", files="*", type="cube", format="rgba8")
    add_table(game, "textures", files="good.png", type="cube", format="rgba8", flip=True, suffix="_flipped")
    output = game.doit(fails=True).output
    assert "short_nx.png: error: this file's texture lacks the files that are the faces nz" in output
    assert "uneven_nz.png: error: this is 4x4, but uneven_px.png is 8x8" in output
    assert "twice_right.png: error: this file and twice_px.png are the same part" in output
    assert "square.png: error: a picture of 8x8 does not make a cube" in output
    assert "good.png: error: a cube cannot be flipped" in output
    assert list(game.shipped()) == ["good.ktx2"]


def test_the_manuals_example_gives_the_files_that_it_names_and_an_edit_rebuilds_its_texture_alone(game):
    page = (REPOSITORY / "docs" / "cubes.md").read_text("utf-8")
    game.settings(page.partition("```toml\n")[2].partition("```")[0])
    game.asset("skies/noon.hdr", imagecodecs.rgbe_encode(panorama(64).astype(np.float32)))
    for number in 0, 1:
        game.asset(f"terrain/ground_{number}.png", encoded(FACES[number]))
    game.doit("strict=true")
    assert len(game.shipped()) == 4
    assert all(f"`{name}`" in page for name in game.shipped())

    game.asset("terrain/ground_2.png", encoded(FACES[2]))
    assert game.doit().built == ["textures terrain/ground.ktx2"]
    assert read_ktx2(game.built)["terrain/ground"].shape == (1, 3, 0)


def test_a_sun_too_bright_to_store_is_warned_of_and_still_lights_the_rough_levels(game):
    game.asset("sun.exr", exr(np.vstack(sun(SUNS["pole"]) * 10)))
    add_table(game, "textures", files="sun.exr", **LIGHTING, prefilter="specular")
    assert "sun.exr: warning: values run from 0 to 6e+05, and rgba16f clips" in game.doit().output
    roughest = read_ktx2(game.built)["sun"].pictures(6)[2, 0, 0, 0]
    assert roughest == pytest.approx(600000 * directions(64)[1][SUNS["pole"]] / np.pi, rel=0.01)
