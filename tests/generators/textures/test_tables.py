import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from tests.generators.textures.project import add, add_table, scene
from tests.generators.textures.readers import pixels
from tests.pictures import encoded

SVG = """<svg xmlns="http://www.w3.org/2000/svg" width="4" height="2">
<rect width="2" height="2" fill="#c80a14"/></svg>"""


def test_sizes_follow_the_table(game):
    cases = {
        "shrunk": ((100, 40), {"max_size": 50}, (50, 20)),
        "small": ((10, 4), {"max_size": 50}, (10, 4)),
        "thin": ((300, 1), {"max_size": 10}, (10, 1)),
        "powers": ((100, 40), {"power_of_two": True}, (128, 32)),
        "capped-powers": ((100, 40), {"power_of_two": True, "max_size": 100}, (64, 32)),
        "blocks": ((37, 1), {"multiple_of": 4}, (36, 4)),
        "capped-blocks": ((100, 100), {"multiple_of": 4, "max_size": 31}, (28, 28)),
    }
    for name, (size, keys, _) in cases.items():
        add(game, name, scene(*size), **keys)
    game.doit()
    assert {name: Image.open(game.built / f"{name}.png").size for name in cases} == {
        name: size for name, (_, _, size) in cases.items()
    }


def test_svg_and_psd_are_sources_and_are_not_shipped(game):
    from psd_tools import PSDImage

    game.asset("art/logo.svg", SVG)
    PSDImage.frompil(Image.fromarray(scene(9, 7).astype(np.uint8)).convert("RGB")).save(
        game.source / "art/wall.psd"
    )
    add_table(game, "textures", files=["art/*"], svg_size=400)
    game.doit()
    assert list(game.shipped()) == ["art/logo.png", "art/wall.png"]
    logo = pixels(game.built / "art/logo.png")
    assert (logo[:, :200] == (200, 10, 20, 255)).all()
    assert logo[:, 200:, 3].shape == (200, 200) and not logo[:, 200:, 3].any()
    assert np.array_equal(pixels(game.built / "art/wall.png"), scene(9, 7))


def test_only_an_edited_image_is_encoded_again_and_the_bytes_are_those_of_a_clean_build(game):
    for format in "bc7", "etc2", "astc5x5", "webp":
        add(game, format, scene(300, 240, alpha=True), format=format, quality=10)
    game.doit()
    game.asset("etc2.png", encoded(scene(300, 240)))
    assert game.doit().built == ["textures etc2.ktx2"]
    shipped = game.shipped()
    game.doit("-a", "-n", "1")
    assert game.shipped() == shipped


def test_what_a_format_loses_or_an_api_refuses_is_a_warning(game):
    add(game, "glass", [[(200, 100, 50, 255)] * 8 + [(0, 255, 0, 0)] * 8] * 8, format="jpeg")
    add(game, "mask", scene(4, 4, alpha=True), format="bc1", srgb=False)
    add(game, "odd", scene(6, 4), format="bc7")
    output = game.doit().output
    assert "glass.png: warning: jpeg drops this image's alpha" in output
    assert "mask.png: warning: bc1 drops this image's alpha" in output
    assert "odd.png: warning: Direct3D 11, WebGL and WebGPU refuse bc7 at 6x4" in output
    assert pixels(game.built / "glass.jpg")[:, 8:, :3].max() < 4


def test_a_bad_image_fails_alone_and_by_name(game):
    good = encoded(scene(8, 8))
    header = b"IHDR" + struct.pack(">2I5B", 60000, 60000, 8, 6, 0, 0, 0)
    problems = {
        "empty": (b"", "empty"),
        "short": (good[:60], "cut short"),
        "text": (b"Not a picture at all.", "not an image"),
        "pointer": (b"version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "Git LFS"),
        "huge": (good[:12] + header + struct.pack(">I", zlib.crc32(header)) + good[33:], "limit"),
        "wide": (encoded(np.zeros((1, 16384, 3))), "webp holds at most 16383 pixels a side"),
    }
    for name, (content, _) in problems.items():
        game.asset(f"{name}.png", content)
    game.asset("good.png", good)
    add_table(game, "textures", files=["*.png"], format="webp")
    lines = game.doit(fails=True).output.splitlines()
    for name, (_, problem) in problems.items():
        assert any(f"{name}.png: error:" in line and problem in line for line in lines), name
    assert list(game.shipped()) == ["good.webp"]


@pytest.mark.parametrize(
    ("keys", "problem"),
    [
        ({"mipmaps": True}, "png cannot hold mipmaps"),
        ({"format": "etc2", "container": "dds"}, "a DDS file cannot hold etc2"),
        ({"quality": 101}, "quality goes from 0 to 100"),
        ({"normal_map": True, "premultiply": True}, "premultiply and bleed are for opacity"),
        ({"format": "bc4", "normal_map": True}, "choose bc5"),
        ({"format": "webp", "palette": 16}, "palette is for png"),
        ({"format": "etc1s", "zstd": 3}, "zstd is for KTX2 files"),
        ({"type": "cube"}, 'a picture file cannot hold type = "cube"'),
        ({"format": "bc6h", "prefilter": "diffuse"}, 'prefilter is for type = "cube"'),
        ({"suffix": "/../x"}, "suffix must be part of a file's name"),
        ({"channels": {"r": "_ao", "g": 255}}, "a constant in channels goes from 0 to 1"),
    ],
)
def test_keys_that_do_not_go_together_are_refused(game, keys, problem):
    add(game, "wall", scene(4, 4), **keys)
    output = game.doit(fails=True).output
    assert "assets.toml:1: error:" in output
    assert problem in output


def test_converting_an_atlass_pages_warns_that_its_json_does_not_follow(game):
    game.asset("s/a.png", encoded(scene(8, 8)))
    game.asset("s/b.png", encoded(scene(8, 4)))
    game.asset("loose.png", encoded(scene(8, 8)))
    add_table(game, "atlas", name="s", files="s/*", max_size=8, intermediate=True)
    add_table(game, "textures", files=["built:s*.png", "built:loose.png"], format="bc1")
    add_table(game, "atlas", name="t", files="s/*", intermediate=True)
    add_table(game, "textures", files="built:t*.png", quality=100)  # the same names and sizes
    assert [line for line in game.doit().output.splitlines() if "warning" in line] == [
        "assets.toml:7: warning: this converts pages of [[atlas]], "
        "whose other files still describe the originals"
    ]


def test_an_atlas_page_encoded_in_parts_has_the_bytes_of_a_clean_build_after_an_edit(game):
    for number in range(6):
        game.asset(f"s/{number}.png", encoded(scene(200, 100 + number, alpha=True)))
    for format in "bc7", "astc8x6":
        add_table(game, "atlas", name=format, files="s/*", format=format, quality=0, mipmaps=True)
    game.doit()
    before, edited = game.shipped(), scene(200, 103, alpha=True)
    edited[50, 50] = 0, 255, 0, 255
    game.asset("s/3.png", encoded(edited))
    game.doit()
    after = game.shipped()
    assert all(after[name] != before[name] for name in ("bc7.ktx2", "astc8x6.ktx2"))
    game.doit("-a")
    assert game.shipped() == after
