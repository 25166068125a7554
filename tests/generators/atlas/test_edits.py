"""What an edit costs, and that it gives what a clean build gives."""

import math
import random
import shutil
from pathlib import Path

import pytest
from PIL import Image

from pipeline.formats.textures.png import STRIP_PIXELS
from pipeline.sprites.frames import Frame
from pipeline.sprites.pages import Layout
from pipeline.sprites.sheet import Sheet
from tests.game import Game
from tests.generators.atlas.pictures import Loaded, add, noise, tables


def built_elsewhere(game, tmp_path):
    clean = Game(tmp_path / "elsewhere")
    shutil.copytree(game.source, clean.source, dirs_exist_ok=True)
    shutil.copy(game.root / "assets.toml", clean.root)
    clean.doit()
    return clean


def test_edited_atlases_equal_clean_ones(game, tmp_path):
    add(game, {f"s/thing{n // 4}_{n % 4}": noise(n, 4 + n % 9, 4 + n % 7) for n in range(90)})
    add(game, {"s/heavy": noise(0, 60, 60).convert("RGB")})
    game.asset("s/heavy.png", (game.source / "s/heavy.png").read_bytes() + bytes(20_000))  # a part by itself
    common = 'files = ["s/*"]\nmax_size = 64\n'
    game.settings(
        tables(
            plain=common + 'scales = [1, 0.5]\nexport = ["c", "libgdx"]',
            stable=common + "stable = true\npalette = 16",
            blocks=common + 'format = "bc7"',
        )
    )
    game.use_cache()
    game.doit()
    add(game, {"s/thing3_1": noise("repainted", 8, 10)})
    game.doit()
    add(game, {"s/thing5_0": noise("resized", 20, 3), "s/new": noise("new", 9, 9)})
    (game.source / "s/thing9_2.png").rename(game.source / "s/renamed.png")
    game.doit()

    clean = built_elsewhere(game, tmp_path)
    assert game.shipped() == clean.shipped()
    assert (game.generated / "plain.h").read_bytes() == (clean.generated / "plain.h").read_bytes()


def test_a_page_of_several_bands_equals_a_clean_one_after_repainting(game, tmp_path):
    """Wide padding makes the page large, with little to encode."""
    images = add(game, {f"s/{n}x": noise(n % 30, 20, 130) for n in range(32)})
    keys = 'files = ["s/*"]\npadding = 150\nextrude = 1\n'
    game.settings(tables(s=keys, blocks=keys + 'format = "bc7"'))
    game.use_cache()
    game.doit()
    for name in ("s/0x", "s/7x"):  # the first had a twin
        images |= add(game, {name: noise(name, 20, 130)})
        game.doit()
    atlas = Loaded(game.built, "s")
    assert math.prod(atlas.sizes[0]) > 2 * STRIP_PIXELS
    atlas.assert_holds(images)
    assert game.shipped() == built_elsewhere(game, tmp_path).shipped()


def test_a_new_sprite_rewrites_at_most_two_files_of_a_stable_atlas_s_pages(game):
    images = add(game, {f"s/{n}x": noise(n, 4 + n % 9, 4 + n % 7) for n in range(150)})
    game.settings(tables(s='files = ["s/*"]\nmax_size = 64\nstable = true'))
    game.doit()
    before = game.shipped()
    images |= add(game, {"s/a large one": noise("new", 30, 30)})
    game.doit()
    changed = [
        key for key, data in game.shipped().items() if key.endswith(".png") and before.get(key) != data
    ]
    atlas = Loaded(game.built, "s")
    assert 1 <= len(changed) <= 2 < 4 <= len(atlas.sheets)
    atlas.assert_holds(images)


def frame(name, chance, most):
    size = chance.randint(2, most), chance.randint(2, most)
    return Frame.of(name, Path(name), Image.new("RGBA", size, (*chance.randbytes(3), 255)))


def test_no_single_change_touches_more_than_two_stable_pages():
    chance, layout, kept = random.Random(1), Layout(max_size=48, stable=True), {}
    frames = {f"s{n}": frame(f"s{n}", chance, 12) for n in range(25)}

    def part(function, *arguments):
        if arguments not in kept:
            kept[arguments] = function(*arguments)
        return kept[arguments]

    def pages():
        sheet = Sheet([frames[name] for name in sorted(frames)], [], layout, part)
        assert sheet.numbers[0] == 0 and sheet.places.keys() == frames.keys()
        return {number: page.digest() for number, page in zip(sheet.numbers, sheet.pages, strict=True)}

    after, counts = pages(), set()
    for _ in range(60):
        before, name = after, f"s{chance.randrange(140)}"
        if not frames.pop(name, None) or chance.random() < 0.5:
            frames[name] = frame(name, chance, 12)
        after = pages()
        assert 1 <= sum(before.get(number) != after.get(number) for number in before | after) <= 2
        counts.add(len(after))
    assert len(counts) > 1


@pytest.mark.parametrize("whole", [False, True])
def test_stable_pages_hold_an_animation_that_needs_several(whole):
    chance = random.Random(2)
    frames = [frame(f"{name}_{n}", chance, 30) for name, count in (("a", 40), ("b", 2)) for n in range(count)]
    frames += [Frame.of(f"c_{n}", Path(), noise(n, 33, 33)) for n in range(3)]
    sheet = Sheet(frames, [], Layout(max_size=64, stable=True, whole_animations=whole))
    assert sum(len(page.pictures) for page in sheet.pages) == len(frames)
    assert not whole or sheet.places["b_0"].page == sheet.places["b_1"].page
