"""Real maps and sprites, made by other people."""

import json
import re
import struct

import numpy as np
import pytest
from PIL import Image

from pipeline.pack import TILE_MASK, open_pack
from tests.game import Game
from tests.generators.pack.drawing import differing, draw, premultiplied, rasterize, run_tiled, texels

# The town is saved in both of Tiled's formats under one name, so one copy goes into a pack of its own.
SETTINGS = """
    [[pack]]
    name = "maps"
    scenes = ["tiled/**/*.{tmx,tsx,json}", "ldtk/*.ldtk"]
    [[pack]]
    name = "json"
    scenes = ["tiled/**/*.tmj"]
"""
# The share of pixels that may differ: each renderer rounds a scaled or turned picture in its own way.
TILED = {
    "arcade/tiled_maps/level_1.json": 0,
    "arcade/tiled_maps/map_with_ladders.json": 0,
    "arcade/tiled_maps/test_objects.json": 0.0001,
    "city/example-city-external-tsx.tmx": 0,
    "city/example-city-zlib.tmx": 0,
    "hexagonal/hexagonal-mini.tmx": 0,
    "outside/orthogonal-outside.tmx": 0,
    "sticker-knight/map/sandbox.tmx": 0.0001,
    "sticker-knight/map/sandbox2.tmx": 0,
    "sticker-knight/ui/title.json": 0,
    "town-infinite/orthogonal-infinite.tmx": 0,
    "town-infinite/orthogonal-infinite.tmj": 0,
}


@pytest.fixture(scope="module")
def maps(corpus, tmp_path_factory):
    game = Game(tmp_path_factory.mktemp("maps"))
    game.copy(corpus / "tiled", "tiled")
    game.copy(corpus / "ldtk", "ldtk")
    game.settings(SETTINGS)
    game.said = game.doit("-n", "1").output
    return game


def for_rasterizer(path, folder):
    """A copy of a map without shapes, which the rasterizer outlines, or templates, which it cannot read."""
    copy, text = path.with_name(f"bare-{path.name}"), path.read_text("utf-8")
    if "template" in text:
        copy = copy.with_name(f"{copy.name}.tmx")
        run_tiled("tiled", folder, "--export-map", "tmx", "--detach-templates", path, copy)
        text = copy.read_text("utf-8")
    if copy.suffix == ".tmx":
        copy.write_text(re.sub(r"<object (?![^>]*(gid|visible)=)", '<object visible="0" ', text), "utf-8")
    else:
        document = json.loads(text)
        for layer in document["layers"]:
            layer["objects"] = [each for each in layer.get("objects", []) if "gid" in each]
        copy.write_text(json.dumps(document), "utf-8")
    return copy


def test_every_map_packs_and_only_editor_icons_are_lost(maps):
    with open_pack(maps.built / "maps") as pack:
        assert sum(name.startswith("tiled/") for name in pack.scenes) == len(TILED) - 1
        assert sum(name.startswith("ldtk/") for name in pack.scenes) == 9
        assert "ldtk/SeparateLevelFiles/World_Level_2" in pack.scenes
    warnings = [line for line in maps.said.splitlines() if "warning:" in line]
    assert len(warnings) == 1 and "Internal_Icons" in warnings[0], warnings
    assert not [
        name for name in maps.shipped() if name.endswith((".tmx", ".tsx", ".tx", ".ldtkl", "/hero.png"))
    ]


@pytest.mark.parametrize("name", TILED)
def test_a_tiled_scene_drawn_from_the_pack_is_tmxrasterizers_picture(maps, name, tmp_path):
    pack = maps.built / ("json" if name.endswith(".tmj") else "maps")
    ours = draw(pack, f"tiled/{name.rpartition('.')[0]}")
    theirs = rasterize(for_rasterizer(maps.source / "tiled" / name, tmp_path), tmp_path)
    assert differing(ours, theirs) <= TILED[name]


def test_an_ldtk_scene_drawn_from_the_pack_is_its_tiles_pasted_in_order(maps):
    for path in [
        maps.source / "ldtk/AutoLayers_5_Advanced.ldtk",
        maps.source / "ldtk/AutoLayers_1_basic.ldtk",
    ]:
        [level] = json.loads(path.read_bytes())["levels"]
        expected = Image.new("RGBA", (level["pxWid"], level["pxHei"]))
        for layer in reversed(level["layerInstances"]):
            sheet, size = (
                Image.open(path.parent / layer["__tilesetRelPath"]).convert("RGBA"),
                layer["__gridSize"],
            )
            sheet.putalpha(sheet.getchannel("A").point([round(a * layer["__opacity"]) for a in range(256)]))
            for tile in layer["autoLayerTiles"]:
                (x, y), flips = tile["src"], tile["f"]
                pixels = np.asarray(sheet.crop((x, y, x + size, y + size)))
                pixels = pixels[:: -1 if flips & 2 else 1, :: -1 if flips & 1 else 1]
                at = tile["px"][0] + layer["__pxTotalOffsetX"], tile["px"][1] + layer["__pxTotalOffsetY"]
                expected.alpha_composite(Image.fromarray(pixels), at)
        assert differing(draw(maps.built / "maps", f"ldtk/{path.stem}/{level['identifier']}"), expected) == 0


def test_every_ldtk_tile_has_the_number_and_the_pixels_that_ldtk_recorded(maps):
    """The pack goes by a tile's `src` alone. LDtk also saves its number, and which tiles are opaque."""
    checked = 0
    with open_pack(maps.built / "maps") as pack:
        for path in (maps.source / "ldtk").glob("*.ldtk"):
            project = json.loads(path.read_bytes())
            for tileset in (each for each in project["defs"]["tilesets"] if each["relPath"]):
                name = f"ldtk/{path.name}/{tileset['identifier']}"
                spare = pack.open_blob(f"spare/{name}")
                for number, opaque in enumerate(tileset["cachedPixelData"]["opaqueTiles"]):
                    tile = f"{name}#{number}"
                    found = [
                        texels(each, each.defs[tile].cell) for each in (pack, spare) if tile in each.defs
                    ]
                    assert [(pixels[..., 3] == 255).all() for pixels in found] in (
                        [[True]] if opaque == "1" else [[False], []]  # a blank tile is in neither
                    ), tile
            for level in project["levels"]:
                layers = pack.layers(f"ldtk/{path.stem}/{level['identifier']}")
                ours = [
                    (x, y, int(layer.tiles[(tile & TILE_MASK) - 1].rpartition("#")[2]))
                    for layer in layers
                    if layer.kind == "stamps" and layer.blob
                    for x, y, tile, _ in struct.iter_unpack("<iiIf", pack.blob(layer.blob))
                ]
                theirs = [
                    (*tile["px"], tile["t"])
                    for layer in reversed(level["layerInstances"] or [])
                    for tile in layer["gridTiles"] + layer["autoLayerTiles"]
                ]
                assert ours == theirs
                checked += len(theirs)
    assert checked > 5000


def test_any_scene_takes_two_reads_at_most_and_little_more_than_its_bytes(maps):
    with open_pack(maps.built / "maps") as pack:
        for scene in pack.scenes:
            keys, before = pack.keys_near(scene, 0, 0, -1), pack.bytes_read
            assert pack.prefetch(keys) <= 2, scene
            needed = sum({pack.blobs[key].offset: pack.blobs[key].stored_size for key in keys}.values())
            assert pack.bytes_read - before <= 1.25 * needed, scene
            pack.release(keys)


def test_sprites_keep_their_pixels_and_get_tight_collision_boxes(game, corpus):
    game.copy(corpus / "sprites", "sprites")
    game.settings('[[pack]]\nname = "game"\nsprites = ["sprites/**/*.png"]')
    game.doit()
    overshoots = []
    with open_pack(game.built / "game") as pack:
        for path in (corpus / "sprites").rglob("*.png"):
            cell = pack.cells[pack.defs[path.relative_to(corpus).with_suffix("").as_posix()].cell]
            pixels = premultiplied(Image.open(path))
            assert np.array_equal(texels(pack, cell.key), pixels), path
            covered, solid = np.zeros(pixels.shape[:2], "u1"), pixels[..., 3] > 8
            for x, y, w, h in cell.boxes:
                covered[y : y + h, x : x + w] += 1
            assert len(cell.boxes) <= 16 and covered.max() <= 1 and covered[solid].all(), path
            overshoots += [covered.sum() / solid.sum() - 1] if solid.any() else []
    assert len(overshoots) > 1000
    assert np.mean(overshoots) < 0.035
