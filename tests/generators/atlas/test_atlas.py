import io
import json

import numpy as np
import pytest
from PIL import Image

from pipeline.pack import open_pack
from tests import aseprite as ase
from tests.game import Game
from tests.generators.atlas.pictures import Loaded, add, assortment, noise, tables, visible
from tests.generators.fonts.specimens import pixel_font
from tests.pictures import encoded


def test_every_sprite_of_the_corpus_comes_back_from_pages_that_are_94_percent_full(game, corpus):
    game.copy(corpus / "sprites", "art")
    game.settings(tables(sprites='files = ["art/**/*.png"]'))
    game.doit()
    assert [*game.shipped()][1:] == ["sprites-1.json", "sprites-1.png", "sprites.json", "sprites.png"]
    atlas, paths = Loaded(game.built, "sprites"), game.source.rglob("*.png")
    atlas.assert_holds({path.relative_to(game.source).as_posix()[:-4]: Image.open(path) for path in paths})
    boxes = {(frame["page"], *frame["frame"].values()) for frame in atlas.frames.values()}
    assert sum(w * h for *_, w, h in boxes) / sum(w * h for w, h in atlas.sizes) >= 0.94


LAYOUTS = {
    "plain": "",
    "turned": "rotate = true\nextrude = 2\nborder = 1",
    "twos": "power_of_two = true",
    "squares": "square = true\nmultiple_of = 5",
    "cells": "align = 8",
    "whole": "trim = false\ndedupe = false\npadding = 0",
    "blocks": 'format = "bc3"\ncontainer = "dds"\nmipmaps = true',
}
SOFT = Image.new("RGBA", (1, 1), (200, 100, 50, 128))


@pytest.fixture(scope="module")
def atlas(tmp_path_factory):
    """Loads one of many atlases that were built together."""
    game = Game(tmp_path_factory.mktemp("atlases"))
    add(game, assortment())
    ring = Image.new("RGBA", (9, 9), (255, 255, 255, 0))
    ring.paste(SOFT, (4, 4))
    patch = noise(5, 6, 6, (1, 1, 1, 1))
    for guide in ((3, 0), (4, 0), (0, 2), (2, 7), (7, 4)):
        patch.putpixel(guide, (0, 0, 0, 255))
    add(game, {"dot/ring": ring, "ui/panel": noise(2, 8, 6, (2, 2, 2, 2)), "ui/patch.9": patch})
    add(
        game,
        {
            f"run/{name}": noise(name, 4, 4)
            for name in ("a_10", "a_2", "a_1", "b/0", "b/1", "c (1)", "c (2)", "d7")
        },
    )
    chunks = [
        ase.layer(),
        ase.tags(("walk/left", 0, 2, 2, 0)),
        ase.slice_("feet", (1, 4, 2, 2), pivot=(1, 2)),
    ]
    cels = [ase.cel(0, noise(n, 2, 2), x=n) for n in range(3)]
    game.asset(
        "run/hero.ASEPRITE",
        ase.aseprite((8, 8), chunks + cels[:1], cels[1:2], cels[2:], durations=[50, 60, 70]),
    )
    game.asset(
        "art/box.svg",
        '<svg xmlns="http://www.w3.org/2000/svg" width="2" height="2"><rect width=".5" height="2"/></svg>',
    )
    add(game, {"far/white": Image.new("RGBA", (16, 32), "white").crop((-16, 0, 16, 32))})
    add(game, {"flat/white": Image.new("RGBA", (9, 9), "white")})
    dot = 'files = ["dot/*"]\n'
    game.settings(
        tables(
            **{name: f'files = ["s/*"]\nmax_size = 70\n{keys}' for name, keys in LAYOUTS.items()},
            bled=dot + "trim = false",
            raw=dot + "trim = false\nbleed = false",
            multiplied=dot + "trim = false\npremultiply = true",
            lossy='files = ["far/*"]\ntrim = false\nformat = "webp"',
            levels='files = ["far/*"]\ntrim = false\nformat = "rgba8"\ncontainer = "dds"\nmipmaps = true',
            faint=dot + "trim_threshold = 128",
            smooth=dot + "scales = [2]",
            photo='files = ["flat/*"]\nformat = "jpeg"\nquality = 30\nborder = 2',
            loose='files = ["s/*"]\nmax_size = 88',
            joined='files = ["s/*"]\nmax_size = 88\nwhole_animations = true',
            vector='files = ["art/*"]\nscales = [4]',
            ui="""files = ["ui/*", "dot/*"]
                scales = [1, 2]
                filter = "nearest"
                pivot = [0.5, 0.5]
                pivots = { "ui" = [0, 0], "ui/pan*" = [0.25, 1] }
                nine_slices = { "ui/panel" = [1, 2, 3, 4] }""",
            run="""files = ["run/**"]
                base = "run"
                fps = 20
                untrimmed = ["hero/1"]
                animations = { b = { fps = 4, mode = "once" } }""",
        )
    )
    assert "warning" not in game.doit().output
    return lambda name: Loaded(game.built, name)


@pytest.mark.parametrize("name", [name for name in LAYOUTS if name != "blocks"])
def test_sprites_come_back_from_any_layout(atlas, name):
    atlas(name).assert_holds(assortment())
    assert len(atlas(name).sizes) > 1


def test_pages_have_the_shape_that_is_asked_for(atlas):
    assert all(w.bit_count() == h.bit_count() == 1 for w, h in atlas("twos").sizes)
    assert all(w == h and w % 5 == 0 for w, h in atlas("squares").sizes)
    assert all(
        each["frame"]["x"] % 8 == each["frame"]["y"] % 8 == 0 for each in atlas("cells").frames.values()
    )
    plain = atlas("plain")
    assert all(plain.page(n).getbbox() == (0, 0, *size) for n, size in enumerate(plain.sizes))


def test_pages_in_a_block_format_hold_whole_blocks(atlas):
    blocks = atlas("blocks")
    assert blocks.files[1].name == "blocks-1.dds"
    assert all(w % 4 == h % 4 == 0 for w, h in blocks.sizes)
    for name, image in assortment().items():
        assert blocks.restored(name).getchannel("A") == image.getchannel("A")


def test_a_format_without_alpha_does_not_darken_a_sprites_edges(atlas):
    assert np.min(atlas("photo").cut("flat/white", 1)) >= 250


def test_animations_stay_on_one_page_at_a_cost_only_if_that_is_asked_for(atlas):
    def pages(name):
        loaded = atlas(name)
        return [len({loaded.frames[frame]["page"] for frame in run}) for run in loaded.animations.values()]

    assert pages("loose") != pages("joined") == [1, 1]
    assert "s/wide" in atlas("joined").sheets[atlas("joined").frames["s/wide1"]["page"]]["animations"]


def test_duplicates_share_pixels_but_keep_their_own_offsets(atlas):
    for name, shared in (("plain", True), ("whole", False)):
        twin, other = (atlas(name).frames[frame] for frame in ("s/twin", "s/tall_1"))
        assert (twin["frame"] == other["frame"]) == shared
    assert not any(frame["trimmed"] for frame in atlas("whole").frames.values())


def test_padding_is_clear_and_extrusion_repeats_the_edges(atlas):
    plain, turned = atlas("plain"), atlas("turned")
    assert any(frame["rotated"] for frame in turned.frames.values())
    for name in plain.frames:
        assert np.array_equal(
            visible(plain.cut(name, 2)), np.pad(visible(plain.cut(name)), [(2,), (2,), (0,)])
        )
        extruded = np.pad(visible(turned.cut(name)), [(2,), (2,), (0,)], "edge")
        assert np.array_equal(visible(turned.cut(name, 2)), extruded)
    assert min(frame["frame"][axis] for frame in turned.frames.values() for axis in "xy") == 3


def test_transparent_pixels_take_the_nearest_colour_unless_told_otherwise(atlas):
    def row(name):
        return [atlas(name).page().getpixel((x, x)) for x in range(1, 5)]

    assert row("bled") == [(0, 0, 0, 0), (200, 100, 50, 0), (200, 100, 50, 0), (200, 100, 50, 128)]
    assert row("raw") == [(255, 255, 255, 0)] * 3 + [(200, 100, 50, 128)]
    assert row("multiplied") == [(0, 0, 0, 0)] * 3 + [(100, 50, 25, 128)]
    assert atlas("faint").page().getbbox() is None


def test_bled_colour_survives_lossy_webp_and_reaches_every_mip(atlas):
    assert np.min(atlas("lossy").page().crop((15, 0, 16, 32)).convert("RGB")) > 240
    two_by_two = atlas("levels").files[0].read_bytes()[-20:-4]
    assert [*two_by_two] == [255, 255, 255, 0, 255, 255, 255, 255] * 2


def test_scaling_leaves_no_fringe_and_redraws_vectors(atlas):
    pixels = np.array(atlas("smooth@2x").restored("dot/ring"))
    assert pixels.shape == (18, 18, 4) and np.count_nonzero(pixels[..., 3]) == 16
    assert np.abs(pixels[pixels[..., 3] > 0][:, :3] - np.array([200, 100, 50])).max() <= 1
    assert atlas("vector@4x").cut("art/box") == Image.new("RGBA", (2, 8), "black")
    assert atlas("ui@2x").cut("dot/ring") == SOFT.resize((2, 2), Image.Resampling.NEAREST)


def test_pivots_and_nine_slices_survive_trimming_and_scaling(atlas):
    for name, scale in (("ui", 1), ("ui@2x", 2)):
        ring, panel, patch = (atlas(name).frames[frame] for frame in ("dot/ring", "ui/panel", "ui/patch"))
        assert ring["trimmed"] and not panel["trimmed"]
        assert [[*frame["anchor"].values()] for frame in (ring, panel, patch)] == [
            [0.5, 0.5],
            [0.25, 1],
            [0, 0],
        ]
        assert panel["borders"] == {"left": 1, "top": 2, "right": 3, "bottom": 4}
        assert panel["scale9Borders"] == {"x": scale, "y": 2 * scale, "w": 8 * scale, "h": 4 * scale}
        assert patch["borders"] == {"left": 2, "top": 1, "right": 2, "bottom": 4}
    assert atlas("ui").restored("ui/patch") == noise(5, 6, 6)


def test_numbered_frames_and_tags_become_animations(atlas):
    run = atlas("run")
    assert run.animations == {
        "a": ["a_1", "a_2", "a_10"],
        "b": ["b/0", "b/1"],
        "c": ["c (1)", "c (2)"],
        "hero/walk/left": ["hero/0", "hero/1", "hero/2", "hero/1"],
    }
    assert run.timing["a"] == {"loop": True, "durations": [50, 50, 50]}
    assert run.timing["b"] == {"loop": False, "durations": [250, 250]}
    assert run.timing["hero/walk/left"] == {"loop": True, "durations": [50, 60, 70, 60]}
    assert [run.frames[f"hero/{n}"]["trimmed"] for n in range(3)] == [True, False, True]
    assert run.frames["hero/2"]["pivot"] == {"x": 0.25, "y": 0.75}
    assert run.frames["hero/2"]["slices"] == [{"name": "feet", "x": 1, "y": 4, "w": 2, "h": 2}]
    assert run.restored("hero/2") == noise(2, 2, 2, (2, 0, 4, 6))


def test_pixel_art_gets_a_palette_where_that_loses_nothing_or_is_asked_for(game):
    chance = np.random.default_rng(1)
    colours = np.c_[chance.integers(256, size=(200, 3)), [0, *[255] * 199]].astype(np.uint8)
    images = add(
        game, {f"s/{name}": Image.fromarray(colours[chance.integers(200, size=(48, 48))]) for name in "abcd"}
    )
    art = 'files = ["s/*"]\n'
    game.settings(tables(exact=art + "bleed = false", asked=art + "palette = 256", few=art + "palette = 16"))
    game.doit()
    for name in ("exact", "asked"):
        Loaded(game.built, name).assert_holds(images)
        assert Image.open(game.built / f"{name}.png").mode == "P"
        assert len(game.shipped()[f"{name}.png"]) < sum(
            path.stat().st_size for path in game.source.rglob("*.png")
        )
    assert len(Loaded(game.built, "few").page().getcolors()) <= 16


def test_an_edit_rewrites_only_its_page_and_pages_that_are_no_longer_needed_go(game):
    add(game, {f"s/{name}": noise(name, 32, 32) for name in "abc"} | {"dot": noise(0, 1, 1)})
    game.settings(tables(**{"ui/s": 'files = ["s/*"]\nmax_size = 32', "ui/s-dot": 'files = ["dot.png"]'}))
    game.doit()
    before = {path: path.stat().st_mtime_ns for path in game.built.rglob("*.*")}
    add(game, {"s/b": noise("edited", 32, 32)})
    game.doit()
    atlas = Loaded(game.built, "ui/s")
    changed = [path for path, time in before.items() if path.stat().st_mtime_ns != time]
    assert changed == [atlas.files[atlas.frames["s/b"]["page"]]]
    (game.source / "s/a.png").unlink()
    game.doit()
    assert {*game.shipped()} == {
        f"ui/s{page}.{kind}" for page in ("", "-1", "-dot") for kind in ("png", "json")
    }


def test_bc7_pages_follow_their_sprites_into_a_pack_and_an_idle_build_loads_no_image_library(game):
    colours = {"a": (255, 0, 0, 255), "b": (0, 255, 0, 255), "c": (0, 0, 255, 128)}
    add(game, {f"s/{name}": Image.new("RGBA", (8, 8), colours[name]) for name in "ab"})
    game.asset("font.ttf", pixel_font())
    game.asset("icon.svg", '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 1 1"/>')
    game.settings(
        tables(s='files = ["s/*"]\nmax_size = 8\nformat = "bc7"\ncontainer = "dds"\nintermediate = true')
        + '[[pack]]\nname = "game"\nfiles = ["built:s*"]\n[[fonts]]\nfiles = ["*.ttf"]\ncharacters = "L"\n'
        + '[[icon]]\nfiles = ["*.svg"]\nsizes = [1]\n[[textures]]\nfiles = ["*.svg"]'
    )
    game.doit()
    add(game, {"s/c": Image.new("RGBA", (8, 8), colours["c"])})
    game.doit()
    with open_pack(game.built / "game") as pack:
        for page, (name, colour) in zip(("s", "s-1", "s-2"), colours.items(), strict=True):
            sheet = json.loads(bytes(pack.blob(f"{page}.json")))
            assert [*sheet["frames"]] == [f"s/{name}"]
            assert np.allclose(Image.open(io.BytesIO(pack.blob(sheet["meta"]["image"]))), colour, atol=1)
    game.env["PYTHONPROFILEIMPORTTIME"] = "1"
    imported = {line.rpartition("|")[2].strip() for line in game.doit().output.splitlines()}
    assert "doit" in imported
    assert not imported & {"PIL", "numpy", "zlib_ng", "resvg_py", "freetype", "uharfbuzz", "fontTools"}


def test_each_mistake_fails_its_own_atlas_and_names_the_file(game):
    add(game, {"big": noise(1, 65, 3), "same/a": noise(1, 2, 2), "glass": SOFT, "bare.9": noise(1, 4, 4)})
    add(
        game, {"c/a-b": SOFT, "c/a_b": SOFT, "gdx/a ": SOFT, "two/a": noise(1, 2, 2), "two/b": noise(2, 2, 2)}
    )
    game.asset("same/a.gif", encoded(SOFT))
    game.asset("cut.ase", ase.aseprite((1, 1), [ase.layer()])[:-1])
    game.asset("two/notes.txt", "not a picture")
    game.settings(
        tables(
            big='files = ["big.png"]\nmax_size = 64',
            same='files = ["same/*"]',
            cut='files = ["cut.ase"]',
            glass='files = ["glass.png"]\nformat = "jpeg"',
            bare='files = ["bare.9.png"]',
            based='files = ["glass.png"]\nbase = "ui"',
            nine='files = ["glass.png"]\nnine_slices = { glass = [1, 0, 1, 0] }',
            c='files = ["c/*"]\nexport = ["c"]',
            gdx='files = ["gdx/*"]\nexport = ["libgdx"]',
            full='files = ["two/*.png"]\nmax_size = 2\nmax_pages = 1',
            good='files = ["two/*"]\npivots = { "too" = [0, 0] }',
        )
    )
    output = game.doit(fails=True).output
    for message in (
        "big.png: error: 'big' is 65x3, and a page has room for 64x64",
        "a.png: error: this file and a.gif both give the frame 'same/a'",
        "cut.ase: error: this Aseprite file is damaged: it is cut short",
        "glass.png: error: 'glass' has transparent pixels",
        "bare.9.png: error: this nine-patch has no guide",
        "glass.png: error: this file is not below the table's base",
        "glass.png: error: the borders [1, 0, 1, 0] do not fit",
        "both have the C name C_C_A_B",
        "a .png: error: a libGDX atlas cannot hold the name",
        "the atlas 'full' needs 2 pages",
        "notes.txt: warning: the atlas 'good' leaves this out",
        "'too' in `pivots` matches nothing",
    ):
        assert message in output
    assert [*game.shipped()] == ["good.json", "good.png"]


@pytest.mark.parametrize(
    ("name", "keys", "message"),
    [
        ("../up", "", "plain name"),
        ("a", "padding = -1", "padding"),
        ("a", 'naming = ["{name}_{dir}"]', "must hold some of {name}"),
        ("a", 'palette = 16\nformat = "webp"', "palette is for png"),
        ("a", "mipmaps = true", "png cannot hold mipmaps"),
    ],
)
def test_settings_that_cannot_work_are_refused_at_their_table(game, name, keys, message):
    add(game, {"dot": SOFT})
    game.settings(tables(**{name: f'files = ["dot.png"]\n{keys}'}))
    output = game.doit(fails=True).output
    assert "assets.toml:" in output and message in output
