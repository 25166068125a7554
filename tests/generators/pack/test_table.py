"""The `[[pack]]` table: files, forms, rebuilding, and bad input."""

import base64
import json
import re
import shutil
import zlib

from pipeline.pack import open_pack
from tests.game import Game
from tests.generators.pack.drawing import draw, noise, texels
from tests.pictures import encoded

TILESET = '<tileset name="t" tilewidth="8" tileheight="8"{}><image source="{}"/></tileset>'
PACK = '[[pack]]\nname = "game"\nscenes = ["*.tmx"]\n'


def tmx(body):
    return f'<map orientation="orthogonal" width="1" height="1" tilewidth="8" tileheight="8">{body}</map>'


def layer(data, how='encoding="csv"', size=1):
    return f'<layer name="L" width="{size}" height="{size}"><data {how}>{data}</data></layer>'


CONFLICT = "<<<<<<< HEAD\n1\n=======\n2\n>>>>>>> theirs\n"
LEVEL = tmx('<tileset firstgid="1" source="t.tsx"/>' + layer(1))


def test_files_are_blobs_under_their_keys_in_each_form(game):
    files = {"a.png": b"not decoded", "music/b.OGG": b"la" * 500, "é 50%.txt": b""}
    for key, content in files.items():
        game.asset(key, content)
    game.asset("loose.bin", b"1")
    game.asset("music/b.blend", b"held back")
    game.settings("""
        [[pack]]
        name = "game"
        files = ["*.png", "music/*"]
        [[pack]]
        name = "game"
        files = ["*.txt", "built:loose.bin"]
        [[pack]]
        name = "packs/one"
        files = ["music/*"]
        single = true
        compression = "none"
        [[pack]]
        name = "web"
        files = ["music/*"]
        hashed = true
    """)
    game.doit()
    with open_pack(game.built / "game") as pack:
        assert {key: pack.blob(key) for key in pack.blobs} == files | {"loose.bin": b"1"}
        assert [blob.kind for blob in pack.blobs.values()] == ["png", "bytes", "ogg", "bytes"]
        assert pack.blobs["music/b.OGG"].compression == "lz4"
    assert files["music/b.OGG"] in game.shipped()["packs/one.store"]
    [first] = game.built.glob("web.*.blobs.store")
    assert len(game.shipped()) == 6

    game.asset("music/b.OGG", b"new")
    game.doit()
    [second] = game.built.glob("web.*.blobs.store")
    assert second != first
    with open_pack(game.built / "web") as pack:
        assert pack.blob("music/b.OGG") == b"new"


def test_a_map_in_files_is_stored_as_it_is_and_its_tileset_still_ships(game):
    game.asset("level.tmx", LEVEL)
    game.asset("t.tsx", TILESET.format("", "t.png"))
    game.settings(PACK.replace("scenes", "files"))
    game.doit()
    assert list(game.shipped()) == ["game.blobs.store", "game.meta.store", "t.tsx"]


def test_the_pack_follows_what_its_maps_refer_to_and_equals_a_clean_build(game, tmp_path):
    game.asset("level.tmx", LEVEL)
    game.asset("t.tsx", TILESET.format("", "t.png"))
    game.asset("t.png", encoded(noise((8, 8))))
    game.write("art/outside.png", encoded(noise((8, 8), 1)))
    game.settings(PACK)
    assert game.doit().built == ["pack game.meta.store"]
    game.env["PYTHONPROFILEIMPORTTIME"] = "1"
    idle = game.doit()
    del game.env["PYTHONPROFILEIMPORTTIME"]
    imported = set(re.findall(r"(?m)\| +([\w.]+)$", idle.output))
    assert idle.built == [] and "doit" in imported
    assert not imported & {"PIL", "numpy", "xml.etree.ElementTree"}  # so no map was parsed

    game.asset("t.tsx", TILESET.format("", "../../art/outside.png"))
    assert game.doit().built == ["mirror t.png", "pack game.meta.store"]
    game.write("art/outside.png", encoded(noise((8, 8), 2)))
    assert game.doit().built == ["pack game.meta.store"]
    with open_pack(game.built / "game") as pack:
        assert texels(pack, pack.defs["t.tsx#0"].cell).tobytes() == noise((8, 8), 2).tobytes()

    shutil.copytree(game.root, tmp_path / "other", ignore=shutil.ignore_patterns("built", ".doit*"))
    other = Game(tmp_path / "other")
    other.doit()
    assert other.shipped() == game.shipped()


def test_maps_and_their_images_may_be_other_rules_outputs(game):
    game.asset("copied/level.tmx", LEVEL)
    game.asset("copied/t.tsx", TILESET.format("", "t.png"))
    game.asset("copied/t.png", encoded(noise((8, 8))))
    game.asset("own.tmx", tmx(TILESET.format("", "../built/copied/t.png") + layer(1)))
    game.settings(PACK + '[[pack]]\nname = "chained"\nscenes = ["built:copied/*"]')
    game.doit("strict=true")
    assert game.doit().built == []
    for name, scene in (("game", "own"), ("chained", "copied/level")):
        assert draw(game.built / name, scene).tobytes() == noise((8, 8)).tobytes()


def test_a_damaged_map_fails_its_own_pack_and_says_why(game):
    bomb = base64.b64encode(zlib.compress(bytes(20_000_000))).decode()
    far = "".join(f'<chunk x="{at}" y="{at}" width="1" height="1">0</chunk>' for at in (0, 90000))
    copies = '<object template="rich.tx"/>' * 2100
    rich = "".join(f'<property name="{n}"/>' for n in range(1000))
    game.asset("rich.tx", f"<template><object><properties>{rich}</properties></object></template>")
    game.asset("use-ring.tx.tmx", tmx('<objectgroup><object template="ring.tx"/></objectgroup>'))
    game.asset("use-ring.tsx.tmx", tmx('<tileset source="ring.tsx"/>'))
    globs = {"twice.tmx": "twice.*", "ring.tx": "use-ring.tx.tmx", "ring.tsx": "use-ring.tsx.tmx"}
    cases = {
        "empty.tmx": ("", "the file is empty"),
        "pointer.tmx": ("version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
        "cut.tmx": ("\n\n" + LEVEL[:-9], "3: error: this is not valid XML"),
        "merged.tmx": (tmx(f"\n{CONFLICT}"), "merge conflict"),
        "merged.ldtk": (f'{{"levels": [\n{CONFLICT}]}}', "merge conflict"),
        "cut.tmj": ('{\n"layers": [', "2: error: this is not valid JSON"),
        "picture.tmx": (encoded(noise((4, 4))), "not Unicode text"),
        "other.tmx": ("<svg/>", "not a Tiled or LDtk map"),
        "entity.tmx": ('<!DOCTYPE map [<!ENTITY a "b">]><map/>', "XML entities"),
        "default.tmx": ('<!DOCTYPE map [<!ATTLIST object name CDATA "b">]><map/>', "XML entities"),
        "tags.tmx": (tmx("<a/>" * 2**20), "more than 1,048,576 XML elements"),
        "ring.tx": ('<template><object template="ring.tx"/></template>', "uses the template 'ring.tx'"),
        "ring.tsx": ('<tileset source="ring.tsx"/>', "only names another"),
        "copies.tmx": (tmx(f"<objectgroup>{copies}</objectgroup>"), "more than 2,097,152 properties"),
        "deep.tmx": (tmx("<group>" * 50_000 + "</group>" * 50_000), "nested too deeply"),
        "deep.ldtk": ("[" * 100_000, "nested too deeply"),
        "huge.tmx": (tmx(layer(0, size=100_000)), "the layer 'L' cannot be read: it spans 100000x100000"),
        "sparse.tmx": (tmx(layer(far)), "it spans 90001x90001"),
        "bomb.tmx": (
            tmx(layer(bomb, 'encoding="base64" compression="zlib"')),
            "needs 1 tiles, and it has more",
        ),
        "short.tmx": (tmx(layer("1,2", size=2)), "needs 4 tiles, and it has 2"),
        "words.tmx": (tmx(layer("grass")), "not whole numbers"),
        "wide.tmx": (tmx("").replace('"1"', '"60000"').replace('"8"', '"60000"'), "reaches beyond"),
        "zero.tmj": (json.dumps({"name": "\0"}), "holds a NUL"),
        "nan.tmx": (tmx('<objectgroup><object x="nan"/></objectgroup>'), "invalid value"),
        "value.tmx": (
            tmx('<properties><property name="hp" type="int" value="x"/></properties>'),
            "'hp' is 'x'",
        ),
        "lost.tmx": (tmx('<tileset source="gone.tsx"/>'), "refers to 'gone.tsx', which does not exist"),
        "blank.tmx": (tmx(TILESET.format("", "gone.png")), "refers to 'gone.png', which does not exist"),
        "itself.tmx": (tmx('<tileset source="itself.tmx"/>'), "needs this to be a Tiled tileset"),
        "resized.tmx": (tmx(TILESET.format(' columns="3"', "t.png")), "saved with 3 columns"),
        "fine.tmx": (tmx(TILESET.format("", "t.png").replace('"8"', '"1"')), "more than 262,144 tiles"),
        "bare.ldtk": (json.dumps({"defs": {}, "levels": []}), "missing required field"),
        "old.ldtk": (json.dumps({"jsonVersion": "0.9.3", "defs": {}, "levels": []}), "of LDtk 0.9.3"),
        "twice.tmx": (tmx(layer(0)), "this file and twice.tmj both give the scene 'twice'"),
    }
    game.asset("t.png", encoded(noise((600, 600))))
    game.asset(
        "twice.tmj",
        json.dumps(
            {
                "type": "map",
                "orientation": "isometric",
                "width": 1,
                "height": 1,
                "tilewidth": 1,
                "tileheight": 1,
                "layers": [{"type": "tilelayer", "width": 1, "height": 1, "data": [0]}],
            }
        ),
    )
    game.asset("good.txt", "ships")
    for name, (content, _) in cases.items():
        game.asset(name, content)
    game.settings(
        "".join(f'[[pack]]\nname = "{name}"\nscenes = ["{globs.get(name, name)}"]\n' for name in cases)
    )
    said = game.doit("-n", "1", fails=True).output
    for name, (_, problem) in cases.items():
        assert re.search(f"assets/source/{name}:.*{re.escape(problem)}", said), (name, said)
    assert list(game.shipped()) == ["good.txt"]


def test_a_table_that_makes_no_sense_is_refused_at_its_line(game):
    game.asset("level.tmx", tmx(""))
    for settings, problem in {
        PACK + "single = true\nhashed = true": "with `single` there is none",
        PACK + PACK + "fps = 3": "assets.toml:7: error: the tables named 'game' differ in `fps`",
    }.items():
        game.settings(settings)
        assert problem in game.doit(fails=True).output
