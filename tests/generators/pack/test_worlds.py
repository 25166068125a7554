"""Tiled's `.world` files."""

import json

from pipeline.pack import open_pack
from tests.generators.pack.drawing import noise, values
from tests.pictures import encoded

MAP = """<map orientation="orthogonal" width="1" height="1" tilewidth="8" tileheight="8">
<imagelayer><image source="sky.png"/></imagelayer></map>"""
WORLD = {
    "maps": [
        {"fileName": "maps/town.tmx", "x": -16, "y": 32},
        {"fileName": "maps/secret.tmx", "x": 1, "y": 1},
    ],
    "patterns": [{"regexp": r"x(-?\d+)_y0*(\d+)\.tmx", "multiplierX": 100, "multiplierY": 50, "offsetY": 7}],
    "properties": [{"name": "season", "type": "string", "value": "winter"}],
    "type": "world",
}


def build(game, scenes, **how):
    for name in ("maps/town", "maps/secret", "maps/inn", "x-2_y03"):
        game.asset(f"{name}.tmx", MAP)
    for name in ("sky.png", "maps/sky.png"):
        game.asset(name, encoded(noise((4, 4))))
    game.settings(f'[[pack]]\nname = "game"\nscenes = {json.dumps(scenes)}')
    return game.doit(**how).output


def places(game):
    with open_pack(game.built / "game") as pack:
        return {name: (*scene.world, values(scene)) for name, scene in pack.scenes.items()}


def test_a_world_in_scenes_brings_its_maps_and_places_them(game):
    game.asset("land.world", json.dumps(WORLD).encode("utf-8-sig"))
    assert "warning" not in build(game, ["*.world", "!**/secret.tmx"])
    notes = {"@world": "land", "@world.season": "winter"}
    assert places(game) == {"maps/town": (-16, 32, notes), "x-2_y03": (-200, 157, notes)}
    assert not {"land.world", "maps/town.tmx", "sky.png"} & game.shipped().keys()


def test_a_world_that_lists_one_of_the_maps_is_found_and_followed(game):
    game.asset("land.world", json.dumps(WORLD))
    game.asset("physics.world", "<sdf/>")
    assert "warning" not in build(game, ["maps/{town,inn}.tmx"])
    assert [place[:2] for place in places(game).values()] == [(0, 0), (-16, 32)]
    game.asset("land.world", json.dumps(WORLD).replace("-16", "48"))
    game.doit()
    assert places(game)["maps/town"][:2] == (48, 32)


def test_a_missing_map_and_a_map_with_two_places_are_warnings(game):
    game.asset("land.world", json.dumps(WORLD))
    game.asset("maps/old.world", json.dumps({"maps": [{"fileName": "town.tmx"}, {"fileName": "gone.tmx"}]}))
    said = build(game, ["**/*.world"])
    assert "old.world: warning: 'town.tmx' lies elsewhere in land.world" in said
    assert "old.world: warning: the pack leaves out the map 'gone.tmx', which does not exist" in said
    assert places(game)["maps/town"][:2] == (-16, 32)


def test_a_pattern_needs_two_numbers(game):
    game.asset("land.world", json.dumps({"patterns": [{"regexp": r"x(\d+)"}]}))
    assert "land.world: error: the pattern" in build(game, ["*.world"], fails=True)
