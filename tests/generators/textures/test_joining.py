"""Arrays, volumes and packed channels; and KTX2 and DDS files as sources."""

import struct

import numpy as np
import pytest
from PIL import Image

from tests.game import Game
from tests.generators.textures.project import add, add_table, deep_png, exr, scene
from tests.generators.textures.readers import pixels, psnr, read_ktx2
from tests.pictures import encoded

LAYERS = np.array([scene(8, 4) - [11 * layer, 0, 0, 0] for layer in range(12)])
GREYS = np.random.default_rng(5).integers(0, 256, (3, 4, 8))
# A format, and the channels that it keeps.
ROUND_TRIPS = {"rgba8": 4, "r8": 1, "rg8": 2, "r16": 1, "rgba16f": 4, "rgb9e5": 3, "bc1": 3, "bc3": 4}
ROUND_TRIPS |= {"bc4": 1, "bc5": 2, "bc6h": 3, "bc7": 4}
SHAPES = {"cube": {}, "array": {"layers": 6}, "3d": {"layers": 6}}


def grey(levels):
    return np.dstack([levels] * 3)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    game = Game(tmp_path_factory.mktemp("joining"))
    for number, layer in enumerate(LAYERS):
        game.asset(f"numbered/grass_{number + 1}.png", encoded(layer))
    add_table(game, "textures", files="numbered/*", type="array", format="rgba8", mipmaps=True)
    add(game, "across", np.hstack(LAYERS), type="array", format="rgba8", layers=12)
    add(game, "fog", np.vstack(LAYERS), type="3d", format="rgba8", layers=12, mipmaps=True, srgb=False)

    for ending, levels in zip(["_ao", "_Roughness", "_metallic"], GREYS, strict=True):
        game.asset(f"maps/wall{ending}.png", encoded(grey(levels)))
    orm = {"r": "_ao", "g": "_roughness", "b": "_metallic"}
    add_table(game, "textures", files="maps/*", channels=orm, format="rgba8", suffix="_orm")
    game.asset("leaf_colour.png", encoded(scene(8, 4)))
    game.asset("leaf_mask.png", encoded(grey(GREYS[0])))
    leaf = dict.fromkeys("rgb", "_colour") | {"a": "_mask"}
    add_table(game, "textures", files="leaf*", channels=leaf, srgb=True)
    game.asset("rock_normal.png", encoded(scene(8, 4)))
    game.asset("rock_height.png", deep_png(np.full((2, 4, 1), 1234)))
    add_table(game, "textures", files="rock*", channels={"r": "_normal:g", "g": 0.5, "a": "_height"})

    add(game, "flipped", scene(8, 4), format="rgba8", flip=True, mipmaps=True)
    add(game, "green", scene(8, 4), normal_map=True, flip_green=True)

    # Each form is written in both containers, and is then the source of a texture of half floats.
    game.asset("six.png", encoded(np.vstack([scene(8, 8) - [9 * face, 0, 0, 0] for face in range(6)])))
    forms = [("cube", format) for format in ROUND_TRIPS] + [
        ("array", "bc1"),
        ("array", "rgba8"),
        ("3d", "r16"),
    ]
    forms += [("3d", "rgba8")]
    for type, format in forms:
        for container in "ktx2", "dds":
            keys = {"type": type, "format": format, "container": container, **SHAPES[type]}
            keys |= {"zstd": 3} if (type, container) == ("array", "ktx2") else {}
            suffix = f"-{type}-{format}-{container}"
            add_table(game, "textures", files="six.png", mipmaps=True, srgb=False, suffix=suffix, **keys)
    again = {"format": "rgba16f", "mipmaps": True, "suffix": "-again"}
    add_table(game, "textures", files="built:six-*", srgb=False, **again)
    add_table(game, "textures", files=["built:flipped.ktx2", "built:maps/*"], format="rgba8", suffix="-again")
    game.doit("strict=true")
    return game.built


@pytest.fixture(scope="module")
def textures(built):
    return read_ktx2(built)


def test_numbered_files_and_a_strip_make_an_array_in_the_order_of_their_numbers(textures):
    for name in "numbered/grass", "across":
        assert textures[name].shape == (1, 12, 0)
        assert np.array_equal(textures[name].pictures(), LAYERS)
    assert textures["numbered/grass"].pictures(3).shape == (12, 1, 1, 4)


def test_a_volumes_mipmaps_halve_its_depth_too(textures):
    fog = textures["fog"]
    assert [fog.pictures(level).shape[:3] for level in range(len(fog.data))] == [
        (12, 4, 8), (6, 2, 4), (3, 1, 2), (1, 1, 1)
    ]  # fmt: skip
    assert np.array_equal(fog.pictures(), LAYERS)
    assert abs(fog.pictures(1) - LAYERS.reshape(6, 2, 2, 2, 4, 2, 4).mean(axis=(1, 3, 5))).max() <= 0.51


def test_channels_come_from_their_files_as_data(built, textures):
    orm = textures["maps/wall_orm"]
    assert orm.format == "rgba8"
    assert np.array_equal(orm.level(0), np.dstack([*GREYS, np.full((4, 8), 255)]))
    assert np.array_equal(pixels(built / "leaf.png"), np.dstack([scene(8, 4)[..., :3], GREYS[0]]))


def test_channels_take_constants_a_named_channel_and_a_smaller_deeper_file(built):
    import png

    rows = np.array(list(png.Reader(bytes=(built / "rock.png").read_bytes()).read()[2])).reshape(4, 8, 4)
    assert np.array_equal(rows[..., 0], scene(8, 4)[..., 1] * 257)
    assert (rows[..., 1:] == (32768, 0, 1234)).all()


def test_flip_stores_the_bottom_row_first_and_says_so(textures):
    assert np.array_equal(textures["flipped"].level(0), scene(8, 4)[::-1])
    assert textures["flipped"].found["keyValue"]["KTXorientation"] == "ru"
    assert np.array_equal(textures["flipped-again"].level(0), scene(8, 4))


def test_flip_green_inverts_green_alone(built):
    assert np.array_equal(pixels(built / "green.png"), abs(scene(8, 4) - [0, 255, 0, 0]))


def test_a_ktx2_source_of_data_stays_data(textures):
    assert (textures["maps/wall_orm-again"].format, textures["flipped-again"].format) == (
        "rgba8",
        "rgba8 srgb",
    )


def test_ktx2_and_dds_sources_keep_every_face_layer_slice_and_level(textures):
    names = [name.removesuffix("-ktx2") for name in textures if name.endswith("-ktx2")]
    assert len(names) == 16
    for name in names:
        first, format = textures[f"{name}-ktx2"], name.split("-")[2]
        full = {"r16": 65535, "rgba16f": 1, "rgb9e5": 1, "bc6h": 1}.get(format, 255)
        for container in "ktx2", "dds":
            again = textures[f"{name}-{container}-again"]
            assert (again.shape, len(again.data)) == (first.shape, 4)
            for level in range(4):
                wanted, found = (each.pictures(level)[..., : ROUND_TRIPS[format]] for each in (first, again))
                assert abs(found - wanted / full).max() < 0.005, (name, container, level)


def test_a_dds_cube_has_the_layout_that_direct3d_documents(built):
    data = (built / "six-cube-rgba8-dds.dds").read_bytes()
    assert struct.unpack_from("<2I", data, 108) == (0x401008, 0xFE00)
    third = np.frombuffer(data, np.uint8, 256, 128 + 2 * 4 * (64 + 16 + 4 + 1)).reshape(8, 8, 4)
    assert np.array_equal(third[..., [2, 1, 0, 3]], scene(8, 8) - [18, 0, 0, 0])
    with Image.open(built / "six-array-bc1-dds.dds") as array:
        assert psnr(pixels(array), scene(8, 8)) > 35


def test_raylib_loads_an_rgba8_dds_and_knows_when_bc1_has_holes(game):
    import pyray

    add(game, "plain", scene(12, 8, alpha=True), format="rgba8", container="dds")
    add(game, "mipped", scene(16, 16, alpha=True), format="rgba8", container="dds", mipmaps=True)
    add(game, "holes", np.zeros((4, 4, 4)), format="bc1", container="dds")
    game.doit()
    holes = pyray.load_image(str(game.built / "holes.dds"))
    assert holes.format == pyray.PixelFormat.PIXELFORMAT_COMPRESSED_DXT1_RGBA
    for name, size, levels in ("plain", (12, 8), 1), ("mipped", (16, 16), 5):
        image = pyray.load_image(str(game.built / f"{name}.dds"))
        assert (image.width, image.height, image.mipmaps) == (*size, levels)
        assert (
            pyray.ffi.buffer(image.data, size[0] * size[1] * 4)[:]
            == scene(*size, True).astype("u1").tobytes()
        )


def test_parts_that_do_not_fit_fail_by_name(game):
    cube = struct.pack("<4s7I44x8I5I", b"DDS ", 124, 0x100F, 4, 4, 16, 0, 0, 32, 0x41, 0, 32, 255, 255 << 8,
                       255 << 16, 255 << 24, 0x1008, 0xFE00, 0, 0, 0) + bytes(6 * 64)  # fmt: skip
    for name in "picture", "flat":
        game.asset(f"{name}.dds", cube)
    game.asset("short.dds", cube[:-1])
    game.asset("huge.dds", cube[:12] + struct.pack("<2I", 16384, 16384) + cube[20:])
    add_table(game, "textures", files="picture.dds")
    add_table(game, "textures", files="flat.dds", type="2d", format="bc7")
    add_table(game, "textures", files=["short.dds", "huge.dds"], format="bc7")
    add(game, "alone", scene(8, 8), type="array", format="rgba8")
    add(game, "strip", scene(8, 20), type="array", format="rgba8", layers=3)
    for name in "gap1", "gap3", "a_ao", "b_other":
        game.asset(f"{name}.exr", exr(np.zeros((4, 4, 3))))
    add_table(game, "textures", files="gap*", type="3d", format="rgba8")
    add_table(game, "textures", files="?_*", channels={"r": "_ao", "g": "_rough"})
    output = game.doit(fails=True).output
    for said in [
        "picture.dds: error: png cannot hold this file's 6 faces",
        'flat.dds: error: this file is of type "cube", and its table says "2d"',
        "short.dds: error: the image is damaged or cut short",
        "huge.dds: error: 6 pictures of 16384x16384 are more than one texture may hold",
        "alone.png: error: this file's name does not end in the number of a layer",
        "strip.png: error: a strip of 8x20 cannot be cut into 3 equal layers",
        "gap1.exr: warning: number 2 is missing",
        "a_ao.exr: error: this file's texture lacks the files that end in _rough",
        "b_other.exr: error: this file's name has none of the endings",
    ]:
        assert said in output
