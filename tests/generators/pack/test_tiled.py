"""Tiled maps of our own, for all that the corpus does not hold."""

import base64
import gzip
import json
import random
import struct
import sys
import zlib

import pytest
from PIL import Image

from tests.game import Game
from tests.generators.pack.drawing import differing, draw, noise, pictures, rasterize, values
from tests.pictures import encoded

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

SHEET = """<tileset name="sheet" tilewidth="16" tileheight="16" margin="2" spacing="1" {}>
 <image source="../art/sheet.png" trans="ff00ff"/>{}</tileset>"""
TILES = """
 <properties><property name="biome" value="wood"/></properties>
 <tile id="0" type="wall" probability="0.5">
  <properties><property name="hp" type="int" value="5"/>
   <property name="solid" type="bool" value="true"/></properties>
  <objectgroup><object id="1" x="1" y="2" width="3" height="4"/>
   <object id="2" x="8" y="8"><polygon points="0,0 4,0 0,-4.5"/></object></objectgroup>
 </tile>
 <tile id="5">
  <animation><frame tileid="5" duration="100"/><frame tileid="1" duration="300"/></animation></tile>
 <wangsets><wangset name="land"><wangcolor name="sand"/>
  <wangtile tileid="0" wangid="0,1,0,1,0,0,0,0"/></wangset></wangsets>"""
TILESETS = """<tileset firstgid="1" source="sets/sheet.tsx"/>
<tileset firstgid="10" name="tall"><tileoffset x="3" y="-2"/>
 <tile id="4"><image source="art/tall.png"/></tile></tileset>"""
TALL = base64.b64encode(encoded(noise((8, 20)))).decode()
EMBEDDED = f'format="png"><data encoding="base64">{TALL}</data></image>'
GIDS = [0, 1, 2, 3, 4, 5, 6, 14]
OBJECTS = """<objectgroup name="things">
 <object id="1" gid="14" x="32" y="48" width="24" height="56"/>
 <object id="2" gid="2147483650" x="48" y="32" width="16" height="16" rotation="90"/>
 <object id="3" gid="1073741827" x="32" y="40" width="32" height="16"/>
 <object id="4" gid="3" x="16" y="16" width="16" height="16" visible="0"/>
</objectgroup>"""


def tmx(body, grid='orientation="orthogonal"', size=(16, 16), tilesets=TILESETS, rows=5):
    sizes = f'width="6" height="{rows}" tilewidth="{size[0]}" tileheight="{size[1]}"'
    return f"<map {grid} {sizes}>{tilesets}{body}</map>"


def layer(flags=range(8), attributes="", seed=0, step=1 << 29):
    chance = random.Random(seed)
    gids = (gid and gid | chance.choice(flags) * step for gid in chance.choices(GIDS, k=30))
    data = ",".join(map(str, gids))
    return f'<layer name="L" width="6" height="5" {attributes}><data encoding="csv">{data}</data></layer>'


def chunks(*corners):
    data = ",".join(map(str, random.Random(1).choices(GIDS, k=256)))
    each = "".join(f'<chunk x="{x}" y="{y}" width="16" height="16">{data}</chunk>' for x, y in corners)
    return f'<layer name="L" width="6" height="5"><data encoding="csv">{each}</data></layer>'


def staggered(orientation, axis, index):
    return f'orientation="{orientation}" staggeraxis="{axis}" staggerindex="{index}" hexsidelength="6"'


DRAWN = {
    **{
        order: tmx(layer() + OBJECTS, f'orientation="orthogonal" renderorder="{order}"')
        for order in ("right-down", "right-up", "left-down", "left-up")
    },
    "isometric": tmx(layer() + OBJECTS, 'orientation="isometric"', (16, 8)),
    # Tiled 1.8 frames an infinite isometric map rightly only if its chunks span the map's `height`.
    "isometric-infinite": tmx(
        chunks((-16, 0), (16, 16)), 'orientation="isometric" infinite="1"', (16, 8), rows=32
    ),
    "hexagonal-infinite": tmx(chunks((-16, -16)), staggered("hexagonal", "x", "even") + ' infinite="1"'),
    **{
        f"{kind}-{axis}-{index}": tmx(layer([0, 2, 4, 6]) + OBJECTS, staggered(kind, axis, index), (16, 12))
        for kind in ("staggered", "hexagonal")
        for axis, index in (("x", "odd"), ("x", "even"), ("y", "odd"), ("y", "even"))
    },
    "half-turns": tmx(layer([0, 3], step=1 << 28), staggered("hexagonal", "y", "odd")),
    "groups": tmx(
        layer()
        + '<group opacity="0.5" offsetx="4" offsety="6" tintcolor="#ff8040">'
        + '<group opacity="0.8" offsety="-6">'
        + layer(attributes='offsetx="-4" tintcolor="#80ffff"', seed=1)
        + f'{OBJECTS}</group></group><group visible="0">{layer(seed=2)}</group>'
    ),
    "images": tmx(
        '<imagelayer offsetx="5" offsety="7" repeatx="1"><image source="art/tall.png"/></imagelayer>'
        '<imagelayer offsetx="9" offsety="30"><image source="art/sheet.png" trans="ff00ff"/></imagelayer>',
        'orientation="isometric"',
        (32, 16),
    ),
    "embedded": tmx(layer(), tilesets=TILESETS.replace('source="art/tall.png"/>', EMBEDDED)),
    "aligned": tmx(OBJECTS, tilesets=TILESETS.replace('name="tall"', 'name="tall" objectalignment="center"')),
}
ROW = struct.pack("<30I", *[1, 0, 2 | 1 << 31] * 10)
ENCODED = {
    'encoding="base64"': base64.b64encode(ROW).decode(),
    'encoding="base64" compression="zlib"': base64.b64encode(zlib.compress(ROW)).decode(),
    'encoding="base64" compression="gzip"': base64.b64encode(gzip.compress(ROW)).decode(),
    'encoding="base64" compression="zstd"': base64.b64encode(zstd.compress(ROW)).decode(),
    'encoding="csv"': "1,0,2147483650,\n" * 9 + "1,0,2147483650",
    "": '<tile gid="1"/><tile/><tile gid="2147483650"/>' * 10,
}
DATA = """<properties>
 <property name="title">two
lines</property><property name="zip" value="007"/><property name="big" type="int" value="9007199254740993"/>
 <property name="gravity" type="float" value="9"/><property name="dark" type="bool" value="false"/>
 <property name="fog" type="color" value="#80102030"/>
 <property name="music" type="file" value="sets/../tune.ogg"/>
 <property name="boss" type="object" value="7"/>
 <property name="stats" type="class" propertytype="Stats">
  <properties><property name="hp" type="int" value="3"/></properties></property>
 <property name="path" type="list"><item type="float" value="1.5"/><item value="x"/></property>
</properties>
<group name="G" offsetx="100" parallaxx="0.5"><objectgroup name="O" offsety="10" parallaxx="0.5" mode="add">
 <object id="1" name="zone" type="trigger" x="1" y="2" width="3" height="4" rotation="30"/>
 <object id="2" class="old" x="1" y="2" width="3" height="4"><ellipse/></object>
 <object id="3"><point/></object><object id="4"><polyline points="0,0 1,2"/></object>
 <object id="5"><text bold="1" color="#ff0000">Hi &amp; bye</text></object><object id="6"><capsule/></object>
 <object id="7" template="sets/crate.tx" x="8" y="40">
  <properties><property name="loot" value="gold"/></properties></object>
</objectgroup></group>"""
JSON_MAP = {
    "orientation": "oblique", "skewx": 4, "width": 2, "height": 2, "tilewidth": 8, "tileheight": 16,
    "properties": [{"name": "stats", "type": "class", "value": {"hp": 3, "in": {"on": True}}}],
    "tilesets": [{
        "firstgid": 1, "tilerendersize": "grid", "fillmode": "preserve-aspect-fit",
        "grid": {"orientation": "isometric", "width": 16, "height": 8},
        "tiles": [{"id": 0, "image": "art/sheet.png", "x": 2, "y": 2, "width": 16, "height": 16,
                   "objectgroup": {"objects": [{"width": 8, "height": 8}]}}],
    }],
    "layers": [
        {"type": "tilelayer", "width": 2, "height": 2, "data": [1, 0, 0, 1]},
        {"type": "objectgroup", "objects": [{"id": 1, "x": 8, "y": 16, "width": 8, "height": 16}]},
    ],
}  # fmt: skip
LOSSY = tmx(
    '<properties><property name="odd" type="matrix" value="1"/></properties><shader/>'
    '<layer width="1" height="1" wobble="3"><data encoding="csv">99</data></layer>'
    '<objectgroup><object id="8" gid="12"/></objectgroup>'
)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    game = Game(tmp_path_factory.mktemp("tiled"))
    sheet = noise((54, 37))
    sheet.paste("#ff00ff", (4, 4, 45, 9))
    game.asset("art/sheet.png", encoded(sheet))
    tall = Image.new("RGBA", (12, 28))
    tall.paste(noise((8, 22), 1), (1, 4))
    game.asset("art/tall.png", encoded(tall))
    game.asset("sets/sheet.tsx", SHEET.format("", TILES))
    game.asset(
        "sets/crate.tx",
        """<template><tileset firstgid="7" source="sheet.tsx"/>
        <object name="crate" gid="7" width="16" height="16">
        <properties><property name="loot" value="none"/><property name="hp" type="int" value="9"/>
        <property name="sound" type="file" value="crack.wav"/></properties></object></template>""",
    )
    for name, text in DRAWN.items():
        game.asset(f"{name}.tmx", text)
    by_encoding = "".join(
        f'<layer width="6" height="5"><data {how}>{data}</data></layer>' for how, data in ENCODED.items()
    )
    game.asset("encodings.tmx", tmx(by_encoding).encode("utf-16"))
    game.asset("data.tmx", tmx(DATA).replace("\n", "\r\n").encode("utf-8-sig"))
    game.asset("slanted.tmx", tmx(DATA, 'orientation="isometric"', (32, 16)))
    game.asset("oblique.tmj", json.dumps(JSON_MAP))
    game.asset("lossy.tmx", LOSSY)
    game.asset("notes.txt", "not a map")
    game.asset("tune.ogg", b"OggS")
    game.settings('[[pack]]\nname = "game"\nscenes = ["**", "!*.ogg"]\nfiles = ["*.ogg"]')
    game.said = game.doit().output
    return game


@pytest.mark.parametrize("name", DRAWN)
def test_a_scene_drawn_from_the_pack_is_tmxrasterizers_picture(built, name, tmp_path):
    ours, theirs = draw(built.built / "game", name), rasterize(built.source / f"{name}.tmx", tmp_path)
    if name in ("groups", "images"):  # the rasterizer widens its picture by the layers' offsets
        theirs = theirs.crop((0, 0, *ours.size))
    assert differing(ours, theirs) == 0


def test_an_animated_tile_changes_as_it_does_in_tiled(built, tmp_path):
    theirs = rasterize(built.source / "right-down.tmx", tmp_path, "--advance-animations", "150")
    assert differing(draw(built.built / "game", "right-down", 150), theirs) == 0
    assert differing(draw(built.built / "game", "right-down"), theirs) > 0


@pytest.mark.parametrize("name", ["isometric-infinite", "hexagonal-infinite", "half-turns"])
def test_a_layer_is_near_wherever_it_draws_and_not_far_off(built, pack, name):
    [layer] = pack.layers(name)
    for key, x, y, *_ in pictures(built.built / "game")[name]:
        w, h = pack.cells[key].full_w / 2, pack.cells[key].full_h / 2
        assert layer.blob in pack.keys_near(name, x - w, y - h, 0)
        assert layer.blob in pack.keys_near(name, x + w, y + h, 0)
    assert pack.keys_near(name, 900, 0, 10) == []


def test_every_encoding_gives_the_same_tiles(pack):
    layers = pack.layers("encodings")
    assert [pack.blob(each.blob) for each in layers] == [ROW] * len(ENCODED)
    assert layers[0].tiles == ["sets/sheet.tsx#0", "sets/sheet.tsx#1"]


def test_properties_keep_their_types(pack):
    scene = pack.scenes["data"]
    assert [(each.name, each.kind, each.value) for each in scene.properties] == [
        ("title", "text", "two\nlines"), ("zip", "text", "007"), ("big", "int", 2**53 + 1),
        ("gravity", "float", 9), ("dark", "bool", False), ("fog", "colour", 0x10203080),
        ("music", "file", "tune.ogg"), ("boss", "object", 7), ("stats", "text", ""), ("stats.hp", "int", 3),
        ("path", "int", 2), ("path.0", "float", 1.5), ("path.1", "text", "x"),
    ]  # fmt: skip
    assert values(pack.scenes["oblique"]) == {"stats": "", "stats.hp": 3, "stats.in": "", "stats.in.on": True}


def test_a_scene_needs_the_files_that_its_properties_name(pack):
    assert "tune.ogg" in pack.keys_near("data", 9999, 0, 0)
    assert "tune.ogg" not in pack.keys_near("groups", 0, 0, -1)


def test_objects_keep_their_shapes_and_include_their_groups_offsets(pack):
    zone, ellipse, _, line, text, _ = shapes = pack.objects("data")
    assert [each.shape for each in shapes] == ["rectangle", "ellipse", "point", "polyline", "text", "capsule"]
    assert (zone.name, zone.class_name, ellipse.class_name) == ("zone", "trigger", "old")
    assert (zone.x, zone.y, zone.w, zone.h, zone.rotation, zone.layer) == (101, 12, 3, 4, 30, 1)
    assert line.points == [(0, 0), (1, 2)]
    assert (text.text, values(text)["@text.bold"], values(text)["@text.color"]) == (
        "Hi & bye",
        True,
        0xFF0000FF,
    )
    group, inner = pack.layers("data")
    assert (group.kind, inner.parent, inner.parallax, inner.blend) == ("group", 0, (0.25, 1), "add")


def test_an_instance_overrides_its_template_which_overrides_its_tile(pack):
    [crate] = pack.placed("data")
    assert (crate.definition, crate.name, crate.class_name) == ("sets/sheet.tsx#0", "crate", "wall")
    assert (crate.x, crate.y) == (108, 34)
    assert (
        values(crate).items() >= {"loot": "gold", "hp": 9, "solid": True, "sound": "sets/crack.wav"}.items()
    )


def test_a_tile_keeps_its_shapes_properties_and_terrain(pack):
    wall = pack.defs["sets/sheet.tsx#0"]
    assert values(wall) == {"hp": 5, "solid": True, "@probability": 0.5, "@terrain.land": ",sand,,sand,,,,"}
    box, wedge = wall.shapes
    assert (box.x, box.y, box.w, box.h, wedge.points) == (1, 2, 3, 4, [(0, 0), (4, 0), (0, -4.5)])
    assert values(pack.defs["sets/sheet.tsx#"]) == {"biome": "wood"}


def test_shapes_on_a_slanted_grid_are_in_the_scenes_pixels(pack):
    zone = pack.objects("slanted")[0]
    assert (zone.shape, zone.x, zone.y) == ("polygon", 80 + 100 - 1, 11.5)
    assert zone.points == [(0, 0), (3, 1.5), (-1, 3.5), (-4, 2)]
    [box] = pack.objects("oblique")
    assert (box.x, box.y, box.points) == (12, 16, [(0, 0), (8, 0), (12, 16), (4, 16)])
    assert (pack.scenes["oblique"].w, pack.scenes["oblique"].h) == (24, 32)


def test_an_isometric_tiles_shapes_lie_in_its_picture(pack):
    [floor] = pack.defs[pack.layers("oblique")[0].tiles[0]].shapes
    assert [(floor.x + x, floor.y + y) for x, y in floor.points] == [(8, 8), (16, 12), (8, 16), (0, 12)]


def test_a_tile_that_is_fitted_to_the_grid_is_centred_in_its_place(pack):
    tile = pack.defs[pack.layers("oblique")[0].tiles[0]]
    assert (tile.tile_size, tile.tile_offset) == ((8, 8), (0, -4))


def test_whatever_is_dropped_is_a_warning_and_nothing_else_is(built):
    warnings = sorted(
        line.removeprefix("assets/source/") for line in built.said.splitlines() if "warning:" in line
    )
    assert [line.replace(" warning: the pack leaves out", "") for line in warnings] == [
        "data.tmx: the defaults of the class 'Stats'",
        "lossy.tmx: 'shader', which it does not know",
        "lossy.tmx: 'wobble', which it does not know",
        "lossy.tmx: the object 8, whose tile does not exist",
        "lossy.tmx: the property 'odd', of the unknown type 'matrix'",
        "lossy.tmx: tiles that none of the map's tilesets has",
        "notes.txt: this file, which is not a map",
        "slanted.tmx: the defaults of the class 'Stats'",
    ]
