"""Sources and formats of more than 8 bits."""

import struct

import coloraide
import imagecodecs
import numpy as np
import png
import pytest

from tests.game import Game
from tests.generators.textures.project import add, add_table, deep_png, exr, scene
from tests.generators.textures.readers import pixels, read_ktx2

HEIGHTS = np.arange(65536).reshape(256, 256, 1)
DEEP = np.random.default_rng(4).integers(0, 65536, (6, 10, 4))
LIGHT = (scene(36, 22)[..., :3] / 255 * 2.0 ** np.linspace(-6, 12, 36)[:, None]).astype(np.float32)
LIGHT[:4] = LIGHT[0, 0]  # runs
CODES = np.array([[(128, 64, 32, 129), (0, 0, 0, 0), (255, 1, 9, 140)], [(1, 2, 200, 120)] * 3], np.uint8)
VALUES = CODES[..., :3] * 2.0 ** (CODES[..., 3:] - 136.0)
ACES = (0.713, 0.293, 0.165, 0.83, 0.128, 0.044, 0.32168, 0.33767)


def radiance(size, codes, lines=b""):
    return b"#?RADIANCE\n" + lines + b"FORMAT=32-bit_rle_rgbe\n\n" + size + b"\n" + np.uint8(codes).tobytes()


def dds(dxgi, word):
    """One pixel of 32 bits."""
    header = struct.pack("<4s7I44x2I4s20xI16x", b"DDS ", 124, 0x1007, 1, 1, 4, 0, 1, 32, 4, b"DX10", 0x1000)
    return header + struct.pack("<6I", dxgi, 3, 0, 1, 0, word)


def window(*corners):
    return tuple(np.array(corner, np.int32) for corner in corners)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    game = Game(tmp_path_factory.mktemp("depth"))
    game.asset("data/heights.png", deep_png(HEIGHTS))
    game.asset("data/rgb.png", deep_png(DEEP[..., :3]))
    game.asset("data/rgba.png", deep_png(DEEP))
    add_table(game, "textures", files="data/*", srgb=False)
    for format in "r16", "r8", "rg8":
        add_table(game, "textures", files="data/*", format=format, mipmaps=True, suffix=f"-{format}")
    add_table(game, "textures", files="data/rgb.png", format="rgba16f", normal_map=True, mipmaps=True)

    game.asset("light.exr", exr(LIGHT))
    for format in "rgba16f", "rgb9e5", "bc6h":
        add_table(
            game, "textures", files="light.exr", format=format, mipmaps=True, multiple_of=1, suffix=format
        )
    add_table(game, "textures", files="light.exr", clip=True)
    add(game, "srgb", [[(0, 128, 255, 128)]], format="rgba16f")
    add(game, "multiplied", [[(0, 128, 255, 128)]], format="rgba16f", premultiply=True)
    add(game, "fringe", [[(255, 0, 0, 255), (0, 255, 0, 0)]], format="rgba16f", mipmaps=True)

    red, one = np.array([[[1, 0, 0]]]), np.ones((1, 1))
    sources = {
        "runs.hdr": imagecodecs.rgbe_encode(LIGHT),
        "flat.hdr": radiance(b"-Y 2 +X 3", CODES, b"PRIMARIES=0 0 0 0 0 0 0 0\n"),
        "upwards.hdr": radiance(b"+Y 2 -X 3", CODES[::-1, ::-1]),
        "columns.hdr": radiance(b"+X 3 -Y 2", CODES.swapaxes(0, 1)),
        "repeats.hdr": radiance(b"-Y 2 +X 3", [*CODES[0], CODES[1, 0], (1, 1, 1, 2)]),
        "glass.exr": exr([[[1, 0.5, 0.25, 0.25]]]),
        "aces.exr": exr(red, chromaticities=ACES),
        "xyz.exr": exr([[[0.9505, 1, 1.0891]]], chromaticities=(1.0, 0.0, 0.0, 1.0, 0.0, 0.0, 1 / 3, 1 / 3)),
        "unfilled.exr": exr([[[1, 2, 3, 0]]]),
        "rgb10a2.dds": dds(24, 1023 | 341 << 20 | 3 << 30),
        "rg11b10f.dds": dds(26, 15 << 6 | (16 << 6 | 32) << 11 | 14 << 27),
        "grey.exr": exr({"Y": one * 3}),
        "layer.exr": exr({f"View.Combined.{letter}": one * n for n, letter in enumerate("RGB")}),
        "cropped.exr": exr(red, dataWindow=window((2, 1), (2, 1)), displayWindow=window((1, 0), (2, 1))),
    }
    for name, content in sources.items():
        game.asset(f"read/{name}", content)
    add_table(game, "textures", files="read/*", format="rgba16f")
    game.doit("strict=true")
    return game.built


@pytest.fixture(scope="module")
def textures(built):
    return read_ktx2(built)


@pytest.mark.parametrize(("name", "rows"), [("heights", HEIGHTS), ("rgb", DEEP[..., :3]), ("rgba", DEEP)])
def test_data_of_16_bits_keeps_them_in_png_and_r16(built, textures, name, rows):
    found = list(png.Reader(bytes=(built / "data" / f"{name}.png").read_bytes()).read()[2])
    assert np.array_equal(np.reshape(found, rows.shape), rows)
    assert np.array_equal(textures[f"data/{name}-r16"].level(0), rows[..., :1])
    assert abs(textures[f"data/{name}-r8"].level(0) - rows[..., :1] / 257).max() < 1


def test_deep_mipmaps_are_means_and_deep_normals_have_unit_length(textures):
    assert (
        abs(textures["data/heights-r16"].level(1) - HEIGHTS.reshape(128, 2, 128, 2, 1).mean((1, 3))).max()
        < 0.6
    )
    assert abs(textures["data/rgba-rg8"].level(0) - DEEP[..., :2] / 257).max() < 1
    assert abs(np.linalg.norm(textures["data/rgb"].level(1)[..., :3] * 2 - 1, axis=2) - 1).max() < 0.002


@pytest.mark.parametrize(("format", "stops"), [("rgba16f", 0.001), ("rgb9e5", 0.03), ("bc6h", 0.3)])
def test_float_formats_keep_light_over_18_stops(textures, format, stops):
    texture = textures[f"light{format}"]
    assert abs(np.log2(texture.level(0)[4:, :, :3] / LIGHT[4:])).max() < stops
    assert (texture.descriptor["colorPrimaries"], texture.descriptor["transferFunction"]) == (1, 1)


def test_floats_become_srgb_and_srgb_becomes_floats(built, textures):
    curve = np.where(LIGHT < 0.0031308, LIGHT * 12.92, 1.055 * LIGHT ** (1 / 2.4) - 0.055).clip(0, 1)
    assert abs(pixels(built / "light.png")[..., :3] - curve * 255).max() < 0.51
    assert textures["srgb"].level(0)[0, 0] == pytest.approx([0, 0.2159, 1, 0.502], abs=0.001)
    assert textures["multiplied"].level(0)[0, 0] == pytest.approx([0, 0.1084, 0.502, 0.502], abs=0.001)
    assert textures["fringe"].level(1)[0, 0] == pytest.approx([1, 0, 0, 0.5], abs=0.001)


def test_radiance_files_are_read_in_every_order_and_encoding(textures):
    wanted = imagecodecs.rgbe_decode(imagecodecs.rgbe_encode(LIGHT))
    assert np.allclose(textures["read/runs"].level(0)[..., :3], wanted, rtol=0.001)
    for name in "flat", "upwards", "columns", "repeats":
        assert np.array_equal(textures[f"read/{name}"].level(0)[..., :3], VALUES), name


def test_openexr_files_are_read_as_viewers_show_them(textures):
    found = {
        name: textures[f"read/{name}"].level(0) for name in ("glass", "aces", "grey", "layer", "cropped")
    }
    assert found["glass"].tolist() == [[[4, 2, 1, 0.25]]]
    assert found["aces"][0, 0, :3] == pytest.approx([1.705, -0.130, -0.024], abs=0.002)  # ACEScg's red
    assert textures["read/xyz"].level(0)[0, 0] == pytest.approx([1, 1, 1, 1], abs=0.001)  # D65
    assert textures["read/unfilled"].level(0).tolist() == [[[1, 2, 3, 1]]]
    assert found["grey"].tolist() == [[[3, 3, 3, 1]]]
    assert found["layer"].tolist() == [[[0, 1, 2, 1]]]
    assert found["cropped"][..., 0].tolist() == [[0, 0], [0, 1]]


def test_packed_pixels_are_read_by_their_bits(textures):
    assert textures["read/rgb10a2"].level(0)[0, 0] == pytest.approx([1, 0, 0.0908, 1], abs=0.001)
    assert textures["read/rg11b10f"].level(0).tolist() == [[[1, 3, 0.5, 1]]]


def test_a_ktx2_source_in_display_p3_is_converted(game):
    add(game, "wide", [[(200, 80, 60)]], format="rgba8")
    game.doit()
    data = bytearray((game.built / "wide.ktx2").read_bytes())
    data[struct.unpack_from("<I", data, 48)[0] + 13] = 10
    game.asset("p3.ktx2", bytes(data))
    add_table(game, "textures", files="p3.ktx2")
    game.doit("strict=true")
    wanted = coloraide.Color("display-p3", np.array([200, 80, 60]) / 255).convert("srgb").coords()
    assert pixels(game.built / "p3.png")[0, 0, :3] == pytest.approx(np.array(wanted) * 255, abs=0.6)


def test_what_is_lost_of_a_deep_picture_is_said(game):
    one, whole = np.ones((4, 4)), imagecodecs.rgbe_encode(LIGHT)
    files = {
        "bright.exr": (exr(LIGHT), "png", "warning: values run from 0.00"),
        "sun.exr": (exr({"Y": one * 1e5}), "bc6h", "warning: values run from 1e+05 to 1e+05, and bc6h clips"),
        "signed.exr": (exr({"Y": -one}), "rgb9e5", "warning: values run from -1"),
        "nan.exr": (exr({"Y": one * np.nan}), "rgba16f", "warning: some pixels are infinite or not a number"),
        "depth.exr": (exr(dict.fromkeys("RGBZ", one)), "rgba16f", "warning: these channels are left out: Z"),
        "glass.exr": (exr(dict.fromkeys("RGBA", one / 2)), "bc6h", "warning: bc6h drops this image's alpha"),
        "heights.png": (deep_png(HEIGHTS), "png", "warning: this 16-bit grey picture is taken as colour"),
        "cut.hdr": (whole[:-9], "rgba16f", "error: the image is damaged or cut short"),
        "short.exr": (exr(LIGHT)[:-50], "rgba16f", "error: the image is damaged or cut short"),
        "vast.hdr": (radiance(b"-Y 99999 +X 99999", CODES), "rgba16f", "error: the image, at 99999x99999"),
    }
    for name, (content, format, _) in files.items():
        game.asset(name, content)
        add_table(game, "textures", files=name, format=format)
    output = game.doit(fails=True).output
    for name, (_, _, said) in files.items():
        assert f"{name}: {said}" in output
