"""The defaults that a Tiled project gives its classes, which maps do not save."""

import json

from pipeline.pack import open_pack
from tests.generators.pack.drawing import noise, values
from tests.pictures import encoded


def tiled_class(name, use_as, **members):
    listed = [dict(zip(("name", "type", "value", "propertyType"), (key, *rest), strict=False))
              for key, rest in members.items()]  # fmt: skip
    return {"type": "class", "name": name, "useAs": use_as, "members": listed}


def project(*classes, folders=(".",)):
    return json.dumps({"folders": folders, "propertyTypes": classes})


STATS = tiled_class("Stats", ["property"], hp=("int", 1), speed=("float", 2), cry=("file", "sounds/a.ogg"))
ENEMY = tiled_class(
    "Enemy", ["object", "tile"], stats=("class", {"hp": 5}, "Stats"), mood=("string", "calm", "Mood")
)
ROOM = tiled_class("Room", ["map", "layer", "tileset"], dark=("bool", True))
CHEST = tiled_class("Chest", ["object"], gold=("int", 9), mood=("string", "shut"))
GRID = {"orientation": "orthogonal", "width": 1, "height": 1, "tilewidth": 8, "tileheight": 8}
TMX = """<map class="Room" orientation="orthogonal" width="1" height="1" tilewidth="8" tileheight="8">
<tileset firstgid="1" class="Room" tilewidth="8" tileheight="8"><image source="t.png"/>
 <tile id="0" type="Enemy"><properties><property name="gold" type="int" value="2"/></properties></tile>
</tileset>
<objectgroup class="Room">
 <object id="1" type="Enemy"><properties><property name="mood" value="angry"/></properties></object>
 <object id="2" type="Room"/><object id="3" gid="1"/><object id="4" gid="1" type="Chest"/>
</objectgroup></map>"""
OWN_STATS = {"name": "own", "type": "class", "propertytype": "Stats", "value": {"speed": 3, "cry": "b.ogg"}}
PACK = '[[pack]]\nname = "game"\nscenes = ["maps/*.tm?"]\n'


def test_classes_give_their_defaults_and_types_and_the_pack_follows_them(game):
    game.asset("maps/t.png", encoded(noise((8, 8))))
    game.asset("maps/a.tmx", TMX)
    game.asset("maps/b.tmj", json.dumps(GRID | {"layers": [], "properties": [OWN_STATS]}))
    game.asset("game.tiled-project", project(STATS, ENEMY, {"type": "enum", "name": "Mood"}))
    game.asset("editor/beside.tiled-project", project(CHEST, folders=["../maps"]))
    game.asset("other/unrelated.tiled-project", project(tiled_class("Chest", [])))
    game.settings(PACK)
    game.command("build", "strict=true")
    game.write("above.tiled-project", project(ROOM))
    assert game.command("build", "strict=true").built == ["pack game.meta.store"]

    enemy = {"stats": "", "stats.hp": 5, "stats.speed": 2, "stats.cry": "sounds/a.ogg", "mood": "calm"}
    with open_pack(game.built / "game") as pack:
        rooms = [pack.scenes["maps/a"], *pack.layers("maps/a"), pack.defs["maps/a.tmx/1#"]]
        assert list(map(values, rooms)) == [{"dark": True}] * 3
        assert list(map(values, pack.objects("maps/a"))) == [enemy | {"mood": "angry"}, {}]
        assert values(pack.defs["maps/a.tmx/1#0"]) == enemy | {"gold": 2}
        assert list(map(values, pack.placed("maps/a"))) == [enemy | {"gold": 2}, {"gold": 2, "mood": "shut"}]
        assert [(each.name, each.kind, each.value) for each in pack.scenes["maps/b"].properties[1:]] == [
            ("own.hp", "int", 1),
            ("own.speed", "float", 3),
            ("own.cry", "file", "maps/b.ogg"),
        ]


def test_a_project_that_cannot_be_followed_is_named(game):
    doubling = [
        tiled_class(f"C{n}", [], **dict.fromkeys("ab", ("class", {}, f"C{n + 1}"))) for n in range(60)
    ]
    cases = {
        "cut": ("{", "error: this is not valid JSON"),
        "ring": (project(tiled_class("A", [], a=("class", {}, "A"))), "error: the file is nested too deeply"),
        "bomb": (project(*doubling), "error: the class 'C0' holds more than 4,096 values"),
        "two": (
            project(CHEST),
            "error: this project and two/other.tiled-project differ in the class 'Chest'",
        ),
        "old": ('{"objectTypesFile": "o.xml"}', "warning: the pack leaves out the defaults in 'o.xml'"),
    }
    game.asset("two/other.tiled-project", project(tiled_class("Chest", [])))
    for name, (content, _) in cases.items():
        game.asset(f"{name}/p.tiled-project", content)
        game.asset(f"{name}/m.tmj", json.dumps(GRID | {"layers": []}))
    game.settings("".join(f'[[pack]]\nname = "{name}"\nscenes = ["{name}/*.tmj"]\n' for name in cases))
    said = game.doit("-n", "1", fails=True).output.replace(":1:", ":")
    for name, (_, problem) in cases.items():
        assert f"{name}/p.tiled-project: {problem}" in said
