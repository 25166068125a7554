"""An LDtk project of our own, for all that the corpus does not hold."""

import json
import struct

import pytest
from PIL import Image

from pipeline.pack import FLIP_X, open_pack
from tests import aseprite as ase
from tests.game import Game
from tests.generators.pack.drawing import differing, draw, noise, texels, values
from tests.pictures import encoded

SHEET, SKY = noise((19, 10)), noise((12, 6), 1)


def layer(name, kind, **rest):
    return {
        "__identifier": name, "__type": kind, "__cWid": 2, "__cHei": 2, "__gridSize": 8, "__opacity": 1,
        "__pxTotalOffsetX": 0, "__pxTotalOffsetY": 0, "layerDefUid": 1, "iid": f"{name}-iid", **rest,
    }  # fmt: skip


def fields(**typed):
    return [{"__identifier": name, "__type": kind, "__value": value} for name, (kind, value) in typed.items()]


def entity(name, **rest):
    return {
        "__identifier": name, "__pivot": [0.5, 1], "iid": f"{name}-iid", "defUid": 1, "px": [8, 16],
        "width": 8, "height": 16, "fieldInstances": [], **rest,
    }  # fmt: skip


def level(name, **rest):
    return {
        "identifier": name,
        "iid": f"{name}-iid",
        "pxWid": 20,
        "pxHei": 16,
        "worldX": -1,
        "worldY": -1,
        **rest,
    }


SECOND_TILE = {"tilesetUid": 5, "x": 10, "y": 1, "w": 8, "h": 8}
DOOR = fields(
    hp=("Int", 3), speed=("Float", 2), unset=("String", None), glow=("Color", "#102030"),
    loot=("Array<LocalEnum.Item>", ["Gem", "Key"]), goal=("Point", {"cx": 1, "cy": 0}),
    to=("EntityRef", {"entityIid": "Hero-iid", "levelIid": "Far-iid"}), note=("FilePath", "../notes.txt"),
    icon=("Tile", SECOND_TILE), odd=("Matrix", 1),
)  # fmt: skip
TILES = [
    {"px": [0, 0], "src": [1, 1], "f": 0},
    {"px": [3, 2], "src": [10, 1], "f": 1, "a": 0.5},
]
NEAR = level(
    "Near", bgRelPath="sky.png", __bgPos={"cropRect": [1, 0, 10, 6], "scale": [2, 2], "topLeftPx": [0, 4]},
    __bgColor="#405060", __neighbours=[{"dir": "e", "levelIid": "Far-iid"}],
    layerInstances=[
        layer("Things", "Entities", __pxTotalOffsetX=4, entityInstances=[
            entity("Door", __tile=SECOND_TILE, __tags=["wood"], fieldInstances=DOOR)]),
        layer("Walls", "IntGrid", __tilesetDefUid=5, __pxTotalOffsetY=1, intGridCsv=[0, 2, 2, 0],
              autoLayerTiles=TILES),
    ],
)  # fmt: skip
HERO = entity("Hero", fieldInstances=fields(sprite=("FilePath", "hero.png")))
FAR = level("Far", layerInstances=[layer("Things", "Entities", layerDefUid=2, entityInstances=[HERO])])
DEFINITIONS = {
    "layers": [
        {"uid": 1, "intGridValues": [{"value": 2, "identifier": "stone", "color": "#010203"}]},
        {"uid": 2, "parallaxFactorX": 0.25},
    ],
    "entities": [{"uid": 1, "tileRenderMode": "FitInside"}],
    "tilesets": [{
        "uid": 5, "identifier": "Tiles", "relPath": "sheet.ase", "tileGridSize": 8, "__cWid": 2, "padding": 1,
        "spacing": 1, "tags": ["cold"], "customData": [{"tileId": 1, "data": "ice"}],
        "enumTags": [{"enumValueId": "Solid", "tileIds": [0, 1]}],
    }],
}  # fmt: skip


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    game = Game(tmp_path_factory.mktemp("ldtk"))
    game.asset("maps/sheet.ase", ase.aseprite(SHEET.size, [ase.layer(), ase.cel(0, SHEET)]))
    game.asset("maps/sky.png", encoded(SKY))
    game.asset("maps/hero.png", encoded(noise((6, 20))))
    game.asset("maps/isle/Far.ldtkl", json.dumps(FAR))
    levels = [NEAR, level("Far", externalRelPath="isle/Far.ldtkl", layerInstances=None)]
    game.asset(
        "maps/isle.ldtk",
        json.dumps({"defs": DEFINITIONS, "worldLayout": "LinearHorizontal", "levels": levels}),
    )
    worlds = [{"identifier": name, "levels": [level("Start", iid=name)]} for name in ("Day", "Night")]
    game.asset("maps/two.ldtk", json.dumps({"defs": DEFINITIONS, "levels": [], "worlds": worlds}))
    game.settings('[[pack]]\nname = "game"\nscenes = ["maps/*.ldtk"]\nsprites = ["maps/hero.png"]')
    game.said = game.doit().output
    return game


def test_each_level_is_a_scene_and_nothing_that_it_uses_ships_loose(built, pack):
    assert list(pack.scenes) == [
        "maps/isle/Far",
        "maps/isle/Near",
        "maps/two/Day/Start",
        "maps/two/Night/Start",
    ]
    near, far = pack.scenes["maps/isle/Near"], pack.scenes["maps/isle/Far"]
    assert (near.w, near.h, near.background, near.world, far.world) == (20, 16, 0x405060FF, (0, 0), (20, 0))
    assert values(near)["@neighbours.0"] == "maps/isle/Far"
    assert list(built.shipped()) == ["game.blobs.store", "game.meta.store"]


def test_an_int_grid_with_rules_is_two_layers(pack):
    _, integers, stamps, _ = layers = pack.layers("maps/isle/Near")
    assert [each.kind for each in layers] == ["image", "integers", "stamps", "objects"]
    assert struct.unpack("<4i", pack.blob(integers.blob)) == (0, 2, 2, 0)
    assert values(integers) == {"@iid": "Walls-iid", "@values.2": "stone", "@values.2.color": 0x010203FF}
    assert values(pack.defs["maps/isle.ldtk/Tiles#"]) == {"@tags.0": "cold"}
    assert list(struct.iter_unpack("<iiIf", pack.blob(stamps.blob))) == [
        (0, 0, 1, 1),
        (3, 2, 2 | FLIP_X, 0.5),
    ]
    assert [values(pack.defs[name]) for name in stamps.tiles] == [
        {"Solid": True},
        {"@data": "ice", "Solid": True},
    ]


def test_a_level_is_drawn_with_its_backdrop_flips_and_entity_tiles(built):
    expected, second = Image.new("RGBA", (20, 16)), SHEET.crop((10, 1, 18, 9))
    expected.paste(SKY.crop((1, 0, 11, 6)).resize((20, 12), Image.Resampling.NEAREST), (0, 4))
    expected.paste(SHEET.crop((1, 1, 9, 9)), (0, 1))
    faint = second.transpose(Image.Transpose.FLIP_LEFT_RIGHT)
    faint.putalpha(128)
    expected.alpha_composite(faint, (3, 3))
    expected.paste(second, (8, 8))
    assert differing(draw(built.built / "game", "maps/isle/Near"), expected) == 0


def test_an_entity_is_an_object_with_its_fields(pack):
    [door] = pack.objects("maps/isle/Near")
    assert (door.class_name, door.uid, door.x, door.y, door.w, door.h) == ("Door", "Door-iid", 8, 0, 8, 16)
    assert values(door) == {
        "hp": 3, "speed": 2, "glow": 0x102030FF, "loot": 2, "loot.0": "Gem", "loot.1": "Key", "goal.cx": 1,
        "goal.cy": 0, "to": "Hero-iid", "to.scene": "maps/isle/Far", "note": "notes.txt",
        "icon": "maps/isle.ldtk/Tiles#1", "@pivot.x": 0.5, "@pivot.y": 1, "@tags.0": "wood",
    }  # fmt: skip
    assert door.properties[1].kind == "float"


def test_a_sprite_field_stands_that_sprite_on_the_entitys_pivot(pack):
    [hero] = pack.placed("maps/isle/Far")
    assert (hero.definition, hero.x, hero.y, hero.sx) == ("maps/hero", 5, -4, 1)
    assert pack.layers("maps/isle/Far")[0].parallax == (0.75, 1)


def test_whatever_is_dropped_is_a_warning(built):
    assert [line.partition("leaves out ")[2] for line in built.said.splitlines() if "warning:" in line] == [
        "the field 'odd', of the unknown type 'Matrix'",
        "the parallax scaling of the layer 'Things'",
    ]


def test_an_aseprite_tileset_has_its_frames_in_a_square_as_in_ldtk(game):
    frames = [[ase.cel(0, noise((8, 8), seed))] for seed in range(5)]
    frames[0].insert(0, ase.layer())
    game.asset("water.ase", ase.aseprite((8, 8), *frames))
    tileset = {"uid": 5, "identifier": "Water", "relPath": "water.ase", "tileGridSize": 8, "__cWid": 3}
    tiles = layer("Sea", "Tiles", __tilesetDefUid=5, gridTiles=[{"px": [0, 0], "src": [8, 8]}])
    levels = [level("One", layerInstances=[tiles, layer("Odd", "Voxels")])]
    game.asset("sea.ldtk", json.dumps({"defs": DEFINITIONS | {"tilesets": [tileset]}, "levels": levels}))
    game.settings('[[pack]]\nname = "game"\nscenes = ["*.ldtk"]')
    assert "leaves out the layer 'Odd', of the unknown type 'Voxels'" in game.doit().output
    with open_pack(game.built / "game") as pack:
        spare = pack.open_blob("spare/sea.ldtk/Water")
        assert (list(pack.defs), len(spare.defs)) == (["sea.ldtk/Water#4"], 4)
        for number, holder in enumerate([spare] * 4 + [pack]):
            pixels = texels(holder, holder.defs[f"sea.ldtk/Water#{number}"].cell)
            assert pixels.tobytes() == noise((8, 8), number).tobytes()
