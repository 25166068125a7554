"""Sprites in a pack: definitions, animations, and which pages they share."""

import numpy as np
import pytest
from PIL import Image

from pipeline.pack import open_pack
from tests import aseprite as ase
from tests.game import Game
from tests.generators.pack.drawing import noise, premultiplied, texels, values
from tests.pictures import encoded

STILLS = [
    "goblin/walk/left/2", "goblin/walk/left/10", "goblin/walk/right/frame_1", "goblin/walk/right/frame_2",
    "goblin/idle/0", "goblin/hurt/up/ouch", "deep/bat/fly/0", "deep/bat/fly/1", "deep/bat/run_1",
    "deep/bat/run_2", "crab", "crab/scuttle/sideways/0", "crab/scuttle/sideways/1", "orc/walk/2/0",
    "orc/walk/2/1", "coin_1", "coin_2", "tree", "rock", "bullet",
]  # fmt: skip
SIZES = {name: (6 + number, 5) for number, name in enumerate(STILLS)}


def tmx(objects):
    return f"""<map orientation="orthogonal" width="99" height="9" tilewidth="8" tileheight="8">
    <tileset firstgid="1"><tile id="0"><image source="crab.png"/>
      <objectgroup><object id="1" width="2" height="3"/></objectgroup></tile></tileset>
    <objectgroup>{objects}</objectgroup></map>"""


def spawn(x, value, name="sprite", kind="string"):
    one = f'<property name="{name}" type="{kind}" value="{value}"/>'
    return f'<object x="{x}"><properties>{one}</properties></object>'


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    game = Game(tmp_path_factory.mktemp("sprites"))
    for name, size in SIZES.items():
        game.asset(f"{name}.png", encoded(noise(size)))
    ghost = Image.new("RGBA", (10, 10))
    ghost.paste((200, 100, 50, 128), (2, 3, 6, 9))
    game.asset("ghost.png", encoded(ghost))
    game.asset("blank.png", encoded(Image.new("RGBA", (4, 4))))
    game.asset("backdrop.png", encoded(noise((100, 3))))
    frames = [[ase.cel(0, noise((4, 4), seed))] for seed in range(3)]
    frames[0][:0] = [ase.layer(), ase.slice_("hit", (1, 1, 2, 2), pivot=(1, 2))]
    game.asset("spark.aseprite", ase.aseprite((4, 4), *frames))
    frames[0].append(ase.tags(("walk/left", 0, 2, 2, 0), ("die", 1, 2, 1, 1)))
    game.asset("knight.aseprite", ase.aseprite((4, 4), *frames, durations=[50, 60, 70]))
    game.asset(
        "wood.tmx",
        tmx(spawn(0, "tree") + spawn(500, "knight.aseprite", kind="file") + '<object gid="1" y="5"/>'),
    )
    game.asset(
        "cave.tmx", tmx(spawn(0, "tree") + spawn(0, "rock.png", "throws", "file") + spawn(0, "goblim"))
    )
    game.settings("""
        [[pack]]
        name = "game"
        sprites = ["**/*.{png,aseprite}"]
        scenes = ["*.tmx"]
        max_size = 64
        fps = 8
    """)
    game.said = game.doit().output
    return game


def test_folders_give_actions_and_facings(pack):
    def frames(*role):
        return pack.seqs[pack.anim_of(*role)].cells

    assert frames("goblin", "walk", "left") == ["goblin/walk/left/2", "goblin/walk/left/10"]
    assert frames("goblin", "walk", "right") == ["goblin/walk/right/frame_1", "goblin/walk/right/frame_2"]
    assert frames("goblin", "idle", "") == ["goblin/idle/0"]
    assert frames("goblin", "hurt", "up") == ["goblin/hurt/up/ouch"]
    assert frames("deep/bat", "fly", "") == ["deep/bat/fly/0", "deep/bat/fly/1"]
    assert frames("deep/bat", "run", "") == ["deep/bat/run_1", "deep/bat/run_2"]
    assert frames("crab", "scuttle", "sideways") == ["crab/scuttle/sideways/0", "crab/scuttle/sideways/1"]
    assert frames("orc", "walk", 2) == ["orc/walk/2/0", "orc/walk/2/1"]
    assert pack.seqs["goblin/walk/left"].fps == 8


def test_aseprite_tags_give_actions_facings_durations_and_modes(pack):
    walk, die = (
        pack.seqs[pack.anim_of("knight", "walk", "left")],
        pack.seqs[pack.anim_of("knight", "die", "")],
    )
    assert (walk.cells, walk.durations, walk.mode) == (
        ["knight/0", "knight/1", "knight/2"],
        [50, 60, 70],
        "ping-pong",
    )
    assert (die.cells, die.durations, die.mode) == (["knight/2", "knight/1"], [70, 60], "once")
    assert pack.cells["knight/1"].origin == (2, 3)
    assert values(pack.defs["knight"])["@slices.hit.w"] == 2


def test_a_definition_plays_by_itself_only_what_is_idle_or_has_no_name(pack):
    playing = {name: pack.defs[name].seq for name in ("goblin", "spark", "coin", "coin_1", "knight", "crab")}
    assert playing == {
        "goblin": "goblin/idle",
        "spark": "spark",
        "coin": "coin",
        "coin_1": "",
        "knight": "",
        "crab": "",
    }


def test_pages_are_premultiplied_and_cells_trimmed(built, pack):
    for name in (*STILLS, "ghost", "blank", "backdrop"):
        assert np.array_equal(texels(pack, name), premultiplied(Image.open(built.source / f"{name}.png")))
    ghost = pack.cells["ghost"]
    assert tuple(texels(pack, "ghost")[3, 2]) == (100, 50, 25, 128)
    assert (ghost.trim, ghost.w, ghost.h, ghost.boxes) == ((2, 3), 4, 6, [(2, 3, 4, 6)])
    assert pack.cells["blank"].boxes == []


def test_only_a_picture_above_max_size_makes_a_larger_page(pack):
    assert [(page.w, page.h) for page in pack.pages.values() if max(page.w, page.h) > 64] == [(100, 3)]


def test_a_scene_fetches_the_sprites_that_it_uses_and_no_others(pack):
    def fetched(*where):
        keys = pack.keys_near(*where)
        return {cell.key.split("/")[0] for cell in pack.cells.values() if pack.pages[cell.page].blob in keys}

    assert fetched("wood", 0, 0, -1) == {"tree", "knight", "crab"}
    assert fetched("cave", 0, 0, -1) == {"tree", "rock"}
    assert fetched("wood", 500, 0, 5) == {"knight", "crab"}
    assert pack.pages[pack.cells["bullet"].page].name.startswith("sprites/")


def test_a_tile_that_shows_a_sprites_file_places_that_sprite(pack):
    assert [each.definition for each in pack.placed("wood")] == ["tree", "knight", "crab"]
    assert pack.defs["crab"].shapes[0].h == 3


def test_a_mistyped_sprite_is_a_warning_with_a_suggestion(built):
    assert "cave.tmx: warning: the pack leaves out the instances of 'goblim'" in built.said
    assert "Did you mean 'goblin'?" in built.said


def test_the_keys_of_an_atlas_give_definitions_actions_and_facings(game):
    for number, name in enumerate(["orc_left", "orc_left_walk.001", "orc_left_walk.002", "panel"]):
        game.asset(f"art/npc/{name}.png", encoded(noise((8, 8), number)))
    game.asset("art/hero.png", encoded(noise((32, 44))))
    game.settings("""
        [[pack]]
        name = "game"
        sprites = ["art/**"]
        base = "art"
        naming = ["{name}_{facing}_{action}.{frame}", "{name}_{facing}"]
        pivots = { hero = [0.5, 1] }
        nine_slices = { "npc/panel" = [1, 2, 3, 4] }
        animations = { "hero/walk/left" = { fps = 5, mode = "once" } }
        sheets = { hero = { cell = [16, 22], rows = ["walk/down", "walk/left"] } }
    """)
    game.doit("strict=true")
    with open_pack(game.built / "game") as pack:
        walk = pack.seqs[pack.anim_of("npc/orc", "walk", "left")]
        assert walk.cells == ["npc/orc_left_walk.001", "npc/orc_left_walk.002"]
        assert pack.seqs[pack.defs["npc/orc"].seq].cells == ["npc/orc_left"]
        left = pack.seqs[pack.anim_of("hero", "walk", "left")]
        assert (left.cells, left.fps, left.mode) == (["hero/2", "hero/3"], 5, "once")
        assert pack.cells["hero/3"].origin == (8, 22)
        assert texels(pack, "hero/3").tobytes() == noise((32, 44)).crop((16, 22, 32, 44)).tobytes()
        assert values(pack.defs["npc/panel"])["@borders.bottom"] == 4


def test_of_many_unknown_sprites_all_are_named_and_only_the_first_get_a_guess(game):
    game.asset("crab.png", encoded(noise((4, 4))))
    game.asset("cave.tmx", tmx("".join(spawn(0, f"crab{letter}") for letter in "abcdefgha")))
    game.settings('[[pack]]\nname = "game"\nsprites = "*.png"\nscenes = "*.tmx"')
    said = game.doit().output
    assert said.count("warning: the pack leaves out the instances") == 8
    assert said.count("Did you mean 'crab'?") == 5
