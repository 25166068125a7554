"""The sprite model of docs/sprites.md, as an atlas shows it."""

import io
import json

import numpy as np
import pytest
from PIL import Image

from tests import aseprite as ase
from tests.game import Game
from tests.generators.atlas.pictures import Loaded, add, noise, tables, visible

CELLS = [noise(n, 3, 4, (1, 0, 0, 1)) for n in range(6)]
COLOURS = [Image.new("RGBA", (4, 4), colour) for colour in ("red", "lime", "blue")]
NAMING = ["{name}_{facing}_{action}.{frame}", "{name}_{facing}", "{name}_{facing}_{action}"]
DOT = noise(0, 2, 2)


def sheet(cells, columns, margin=0, spacing=0):
    width, height = (side + spacing for side in cells[0].size)
    size = columns * width, -(-len(cells) // columns) * height
    image = Image.new("RGBA", [side - spacing + 2 * margin for side in size])
    for number, cell in enumerate(cells):
        image.paste(cell, (margin + number % columns * width, margin + number // columns * height))
    return image


def animated(format, **how):
    file = io.BytesIO()
    COLOURS[0].save(file, format, save_all=True, append_images=COLOURS[1:], duration=[20, 50, 90], **how)
    return file.getvalue()


def box(x, y, w, h):
    return {"x": x, "y": y, "w": w, "h": h}


def patch(*guides):
    image = noise(5, 12, 6, (1, 1, 1, 1))
    for place in guides:
        image.putpixel(place, (0, 0, 0, 255))
    return image


def from_aseprite(names, **meta):
    """The JSON for a row of CELLS, as Aseprite's "Export Sprite Sheet" writes it."""
    frames = {
        name: {"frame": box(4 * n, 0, 4, 5), "rotated": False, "trimmed": False, "duration": 10 * (n + 1)}
        | {"spriteSourceSize": box(0, 0, 4, 5), "sourceSize": {"w": 4, "h": 5}}
        for n, name in sorted(enumerate(names), key=lambda each: each[1])  # as a formatter leaves them
    }
    return json.dumps({"frames": frames, "meta": {"image": "C:\\art\\old name.png", "scale": "1", **meta}})


def layered():
    layers = [ase.layer("body"), ase.layer("head", kind=1), ase.layer("eyes", level=1)]
    layers += [ase.layer("hair", level=1), ase.layer("hat", flags=0)]
    layers += [
        ase.layer("gear", kind=1, flags=0),
        ase.layer("axe", level=1),
        ase.layer("bow", level=1, flags=0),
    ]
    cels = [ase.cel(index, noise(index, 1, 1), x=index) for index in (0, 2, 3, 4, 6, 7)]
    return ase.aseprite((8, 1), [*layers, ase.tags(("nod", 0, 1, 0, 0)), *cels], cels)


@pytest.fixture(scope="module")
def atlas(tmp_path_factory):
    """Loads one of many atlases that were built together."""
    game = Game(tmp_path_factory.mktemp("sources"))
    add(game, {"grid/hero": sheet(CELLS[:5], 3), "grid/bat": sheet(CELLS, 2, margin=1, spacing=2)})
    add(game, {"grid/fx/blast_4x5": sheet(CELLS[:3], 2), "grid/fx/plain": DOT, "grid/hero/face": DOT})
    names = ["big_orc_left_walk.010", "big_orc_left_walk.002", "big_orc_left", "big_orc_up_left", "a_e_left"]
    add(game, {f"named/{name}": DOT for name in [*names, "rat_SE", "rock", "coin1", "coin2"]})
    game.asset("named/rat_down_die.gif", animated("GIF", loop=0))
    runs = ["hit1_%d", "hit2/%d", "hit3 (%d)", "hit4[%d]", "1_%d", "tile_16x3%d", "%d"]
    add(game, {f"runs/{name % n}": DOT for name in runs for n in (1, 2)} | {"runs/idle/0": DOT})
    game.asset("moving/gif.gif", animated("GIF", loop=0))
    game.asset("moving/once.gif", animated("GIF"))
    game.asset("moving/twice.png", animated("PNG", loop=2))
    game.asset("moving/webp.webp", animated("WEBP", lossless=True))
    game.asset("knight.aseprite", layered())

    add(game, {f"json/{name}": sheet(CELLS[:4], 4) for name in ("tagged", "split", "many")})
    tags = [{"name": "walk", "from": 1, "to": 3, "direction": "pingpong"}]
    tags += [{"name": "die", "from": 0, "to": 1, "direction": "reverse", "repeat": "2"}]
    slices = [{"name": "feet", "keys": [{"frame": 0, "bounds": box(1, 3, 2, 2), "pivot": {"x": 1, "y": 2}}]}]
    numbered = [f"hero {n}.aseprite" for n in range(8, 12)]
    game.asset("json/tagged.json", from_aseprite(numbered, frameTags=tags, slices=slices).encode("utf-16"))
    game.asset("json/split.json", from_aseprite([f"a ({layer}) {n}.ase" for layer in "xy" for n in (0, 1)]))
    game.asset("json/many.json", from_aseprite(["bee 0.ase", "bee 1.ase", "fly 0.ase", "fly 1.ase"]))
    add(game, {"json/ui-page": sheet([noise(1, 3, 4).rotate(-90, expand=True), noise(2, 4, 3)], 2)})
    turned = {"filename": "run/1.png", "frame": box(0, 0, 3, 4), "rotated": True, "pivot": {"x": 0.5, "y": 1}}
    turned |= {"spriteSourceSize": box(1, 0, 3, 4), "sourceSize": {"w": 4, "h": 5}}
    panel = {"filename": "run/2.png", "frame": box(4, 0, 4, 3), "scale9Borders": box(1, 1, 1, 1)}
    game.asset("json/ui.json", json.dumps({"frames": [turned, panel], "meta": {"image": "ui-page.png"}}))

    def folder(name, keys=""):
        return f'files = ["{name}/**"]\nbase = "{name}"\n{keys}'

    knight = 'files = ["knight.aseprite"]\n'
    game.settings(
        tables(
            named=folder("named", f"naming = {NAMING}"),
            runs=folder("runs"),
            apart=folder("runs", "numbered = false"),
            moving=folder("moving"),
            json=folder("json"),
            chosen=knight + 'layers = ["head", "hat", "gear", "!eyes"]',
            starred=knight + 'layers = ["h*"]',
            split=knight + "split_layers = true",
            grid=folder("grid", 'pivots = { hero = [0.5, 1] }\nanimations = { "bat/hit" = { fps = 5 } }')
            + """
            [atlas.sheets]
            hero = { cell = [4, 5], rows = ["walk/down", "walk/left"] }
            bat = { cell = [4, 5], margin = 1, spacing = 2, animations = { fly = [0, 3], hit = [5, 4] } }
            "fx/*" = { cell = "name" }""",
        )
    )
    assert "warning" not in game.doit().output
    return lambda name: Loaded(game.built, name)


def numbered(name, *numbers):
    return [f"{name}/{number}" for number in numbers]


def test_sheets_are_cut_row_by_row_and_blank_ends_are_not_played(atlas):
    grid, blank = atlas("grid"), [Image.new("RGBA", (4, 5))]
    cut = {"hero": CELLS[:5] + blank, "bat": CELLS, "fx/blast_4x5": CELLS[:3] + blank}
    frames = {f"{name}/{n}": cell for name, cells in cut.items() for n, cell in enumerate(cells)}
    grid.assert_holds(frames | {"fx/plain": DOT, "hero/face": DOT})
    assert grid.animations == {
        "hero/walk/down": numbered("hero", 0, 1, 2),
        "hero/walk/left": numbered("hero", 3, 4),
        "bat/fly": numbered("bat", 0, 1, 2, 3),
        "bat/hit": numbered("bat", 5, 4),
        "fx/blast_4x5": numbered("fx/blast_4x5", 0, 1, 2),
    }
    assert grid.timing["bat/hit"]["durations"] == [200, 200]
    assert grid.frames["hero/4"]["pivot"] == {"x": 0.5, "y": 1}


def test_patterns_read_the_action_the_facing_and_the_frame_from_a_name(atlas):
    assert atlas("named").animations == {
        "big_orc/walk/left": ["big_orc_left_walk.002", "big_orc_left_walk.010"],
        "big_orc/idle/left": ["big_orc_left"],
        "big_orc/idle/up_left": ["big_orc_up_left"],
        "a_e/idle/left": ["a_e_left"],
        "rat/idle/SE": ["rat_SE"],
        "rat/die/down": numbered("rat_down_die", 0, 1, 2),
        "coin": ["coin1", "coin2"],
    }


def test_an_animation_whose_name_ends_in_a_digit_keeps_no_separator(atlas):
    assert {*atlas("runs").animations} == {"hit1", "hit2", "hit3", "hit4", "1", "idle"}
    assert atlas("apart").animations == {}


def test_animated_pictures_keep_their_frames_times_and_play_counts(atlas):
    moving = atlas("moving")
    files = ("gif", "once", "twice", "webp")
    moving.assert_holds({f"{name}/{n}": image for name in files for n, image in enumerate(COLOURS)})
    assert moving.timing == {
        name: {"loop": name in ("gif", "webp"), "durations": [20, 50, 90] * (1 + (name == "twice"))}
        for name in files
    }


def test_layers_are_chosen_by_globs_or_become_sprites(atlas):
    def drawn(name, frame):
        return np.flatnonzero(visible(atlas(name).restored(frame))[0, :, 3]).tolist()

    assert drawn("chosen", "knight/0") == [3, 4, 6]
    assert drawn("starred", "knight/0") == [2, 3]
    assert (drawn("split", "knight/body/1"), drawn("split", "knight/head/1")) == ([0], [2, 3])
    assert [*atlas("split").animations] == ["knight/body/nod", "knight/head/nod"]


def test_a_picture_is_cut_as_its_json_says(atlas):
    exported = atlas("json")
    names = {
        "tagged": ["0", "1", "2", "3"],
        "split": ["x/0", "x/1", "y/0", "y/1"],
        "many": ["bee 0", "bee 1", "fly 0", "fly 1"],
    }
    frames = {f"{file}/{name}": CELLS[n] for file, own in names.items() for n, name in enumerate(own)}
    exported.assert_holds(frames | {"ui-page/run/1": CELLS[1], "ui-page/run/2": noise(2, 4, 3)})
    assert {name: each["durations"] for name, each in exported.timing.items()} == {
        "tagged/walk": [20, 30, 40, 30],
        "tagged/die": [20, 10, 20, 10],
        "split/x": [10, 20],
        "split/y": [30, 40],
        "many/bee": [10, 20],
        "many/fly": [30, 40],
        "ui-page/run": [83, 83],
    }
    pivots = [exported.frames[name]["pivot"] for name in ("tagged/2", "ui-page/run/1")]
    assert pivots == [{"x": 0.5, "y": 1}] * 2
    assert exported.frames["ui-page/run/2"]["borders"] == {"left": 1, "top": 1, "right": 2, "bottom": 1}


def test_what_is_left_out_or_cannot_be_held_is_a_warning_on_every_build_of_the_atlas(game):
    grey = patch((3, 0))
    grey.putpixel((0, 3), (9, 9, 9, 255))
    add(game, {"two.9": patch((3, 0), (9, 0), (10, 0), (0, 2)), "grey.9": grey, "odd": noise(1, 9, 4)})
    add(game, {"w_1": DOT, "w-01": DOT, "gap": sheet([DOT], 1).crop((0, 0, 2, 4))})
    game.asset("knight.aseprite", layered())
    game.asset("stats.json", '{"frames": 3}')
    game.asset("lost.json", from_aseprite(["a"]))
    keys = """files = ["*"]
        layers = ["Body"]
        naming = ["{name}~{frame}"]
        sheets = { odd = { cell = 4 }, gap = { cell = 2, rows = ["a", "b"] }, nothing = { cell = 1 } }
        format = "webp"
        export = ["libgdx", "phaser"]"""
    game.settings(tables(**{"he\u0301ros": keys}))
    for shade in (1, 2):
        add(game, {"edited": noise(shade, 2, 2)})
        output = game.doit().output
        for message in (
            "two.9.png: warning: this nine-patch marks 2 runs along its top",
            "grey.9.png: warning: this nine-patch's guides have pixels that are not opaque black",
            "odd.png: warning: this sheet of 9x4 holds 2 by 1 cells of 4x4, and the visible pixels",
            "gap.png: warning: the row of 'b' is blank",
            "'w-01' and 'w_1' are both frame 1",
            "knight.aseprite: warning: nothing of this file is drawn",
            "stats.json: warning: this file is left out: it is not the JSON of",
            "lost.json: warning: this file is left out: its picture",
            "'Body' in `layers` matches nothing",
            "'nothing' in `sheets` matches nothing",
            "'{name}~{frame}' in `naming` matches nothing",
            "libGDX cannot load the webp pages",
        ):
            assert message in output
        assert "Phaser cannot" not in output
    borders = Loaded(game.built, "h\xe9ros").frames["two"]["borders"]
    assert (borders["left"], borders["right"]) == (8, 2)


def test_false_keeps_a_picture_whole_among_sheets(game):
    add(game, {name: noise(1, 4, 2) for name in ("strip", "portrait")})
    game.settings(tables(a='files = ["*"]\nsheets = { "*" = { cell = 2 }, portrait = false }'))
    game.doit("strict=true")
    assert sorted(Loaded(game.built, "a").frames) == ["portrait", "strip/0", "strip/1"]


def test_a_sheet_that_does_not_fit_its_description_is_an_error_at_its_file(game):
    add(game, {name: noise(1, 4, 5) for name in ("a", "beyond", "wrong", "x_up", "x-up")})
    game.asset("beyond.json", from_aseprite(["a 0", "a 1"]))
    game.asset("wrong.json", from_aseprite(["a"]).replace('"w": 4', '"w": "wide"'))
    one = 'files = ["a.png"]\nsheets = {{ a = {{ {} }} }}'.format
    game.settings(
        tables(
            large=one("cell = 5"),
            rows=one('cell = [2, 5], rows = ["a", "b"]'),
            last=one("cell = [2, 5], animations = { fly = [0, 2] }"),
            beyond='files = ["beyond.*"]',
            wrong='files = ["wrong.*"]',
            twice='files = ["x*"]\nnaming = ["{name}_{facing}", "{name}-{facing}"]',
        )
    )
    output = game.doit(fails=True).output
    for message in (
        "a.png: error: this sheet of 4x5 holds 0 by 1 cells of 5x5",
        "but `rows` names 2",
        "but 'fly' plays frame 2",
        "beyond.json: error: the frame 'a 1' reaches beyond its picture",
        "wrong.json: error: this is not a sheet's JSON",
        "x_up.png: error: by `naming`, this file and x-up.png both give 'x/idle/up'",
    ):
        assert message in output
    assert not game.built.exists() or not game.shipped()
