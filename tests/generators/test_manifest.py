import io
import json
import re
import shutil
import wave
from urllib.parse import unquote

import numpy as np
import pytest
from PIL import Image

from pipeline.pack import open_pack
from tests.game import need_npm
from tests.generators.atlas.pictures import add, assortment, noise
from tests.generators.fonts.specimens import pixel_font

WEB_GAME = """
[[atlas]]
name = "sprites"
files = ["s/*"]
max_size = 64
intermediate = true

[[fonts]]
files = ["pixel.ttf"]
sizes = [8]
characters = "L"
intermediate = true

[[manifest]]
name = "manifest"
files = ["built:sprites*", "built:pixel*", "music/*"]
hashed = true
bundles = { boot = ["sprites*"] }
"""
THEME = "music/50% {a,b} #1 é.wav"

SCRIPT = """async ([names, theme]) => {
    const app = new PIXI.Application();
    await app.init({width: 80 * names.length + 80, height: 80, autoStart: false});
    document.body.append(app.canvas);
    await PIXI.Assets.init({manifest: "manifest.json", basePath: "assets/built"});
    const boot = await PIXI.Assets.loadBundle("boot");
    const rest = await PIXI.Assets.loadBundle("default");
    names.forEach((name, n) => app.stage.addChild(PIXI.Sprite.from(name)).x = 80 * n);
    const style = {fontFamily: "pixel-8", fontSize: 8, fill: "white"};
    app.stage.addChild(new PIXI.BitmapText({text: "LL", style, x: 80 * names.length}));
    app.render();
    return [boot["sprites.json"].linkedSheets.length, rest[theme].duration];
}"""


def half_a_second():
    with wave.open(file := io.BytesIO(), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(8000))
    return file.getvalue()


def listed(game, name="manifest"):
    """Each key's file. All that is listed must ship, at the size that is given."""
    files = {}
    for bundle in json.loads((game.built / f"{name}.json").read_bytes())["bundles"]:
        for asset in bundle["assets"]:
            files[asset["alias"][0]] = file = unquote(asset["src"])
            assert (game.built / file).stat().st_size == asset["progressSize"]
    return files


@pytest.fixture
def web_game(game):
    add(game, assortment())
    game.asset("pixel.ttf", pixel_font())
    game.asset(THEME, half_a_second())
    game.settings(WEB_GAME)
    assert "warning" not in game.doit().output
    return game


def test_pixijs_loads_a_hashed_atlas_of_several_pages_a_font_and_a_sound(web_game, page, serve):
    game, images, fetched = web_game, assortment(), set()
    shutil.copyfile(need_npm("pixi.js") / "dist" / "pixi.min.js", game.root / "pixi.js")
    shutil.copyfile(need_npm("@pixi/sound") / "dist" / "pixi-sound.js", game.root / "sound.js")
    scripts = '<script src="pixi.js"></script><script src="sound.js"></script>'
    game.write("index.html", f'<body style="margin:0;background:#000">{scripts}')
    page.set_viewport_size({"width": 80 * len(images) + 80, "height": 80})
    page.context.on(
        "request", lambda request: fetched.add(unquote(request.url).partition("assets/built/")[2])
    )
    page.goto(serve(game.root))
    other_pages, seconds = page.evaluate(SCRIPT, [list(images), THEME])
    assert other_pages >= 2 and seconds == pytest.approx(0.5, abs=0.01)

    shown = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
    expected = Image.new("RGB", (80 * len(images), 80))
    for number, image in enumerate(images.values()):
        expected.paste(image, (80 * number, 0), image)
    assert np.array_equal(shown.crop((0, 0, *expected.size)), expected)
    assert np.max(shown.crop((expected.width, 0, *shown.size))) > 200
    assert fetched - {""} == game.shipped().keys() == {"manifest.json", *listed(game).values()}


def test_an_edit_renames_its_page_and_what_leads_to_it_and_the_old_files_go(web_game):
    game, before = web_game, listed(web_game)
    assert re.fullmatch(r"music/50% \{a,b\} #1 é\.[0-9a-f]{16}\.wav", before[THEME])
    second = json.loads((game.built / before["sprites-1.json"]).read_bytes())
    assert second["meta"]["image"] == before["sprites-1.png"]
    name = next(name for name in second["frames"] if name.startswith("s/wide"))
    image = assortment()[name]
    image.putpixel((9, 2), (1, 2, 3, 255))
    add(game, {name: image})
    game.doit()
    after = listed(game)
    assert {key for key in after if after[key] != before[key]} == {
        "sprites-1.png",
        "sprites-1.json",
        "sprites.json",
    }
    assert game.shipped().keys() == {"manifest.json", *after.values()}


def test_without_hashes_files_ship_under_their_keys_in_the_first_bundle_that_matches(game):
    add(game, {"dot": noise(1, 1, 1)})
    for key in ("ui/a.txt", "ui/b.txt", "ui/deep/c.txt", "LICENSE"):
        game.asset(key, key)
    game.settings("""
        [[atlas]]
        name = "s"
        files = ["dot.png"]

        [[manifest]]
        name = "web/list"
        files = ["ui/**", "LICENSE", "built:s.*"]
        bundles = { boot = ["!ui/b.txt", "ui/", "built:s.*"], menu = "ui/*.txt", late = ["x"] }
    """)
    assert "'x' in the bundle 'late' matches no file" in game.doit().output
    assert all(key == file for key, file in listed(game, "web/list").items())
    bundles = json.loads(game.shipped()["web/list.json"])["bundles"]
    assert {bundle["name"]: [asset["src"] for asset in bundle["assets"]] for bundle in bundles} == {
        "boot": ["s.json", "s.png", "ui/a.txt", "ui/deep/c.txt"],
        "menu": ["ui/b.txt"],
        "late": [],
        "default": ["LICENSE"],
    }


SHEET = '{"frames": {"a.png": {"frame": {"w": 1}}}, "meta": {"image": "<>", "related_multi_packs": ["%s"]}}'
# In each, <> stands where the picture's name does.
DESCRIPTIONS = {
    "text.fnt": '\ufeffinfo face="a.png"\r\npage id=0 file="<>"\r\n',
    "xml.fnt": "<?xml version='1.0'?><font><pages><page id='0' file='./<>'/></pages></font>",
    "msdf.json": '{"pages": ["<>"], "chars": [{"xadvance": 1, "char": "\\""}]}',
    "starling.xml": '<TextureAtlas imagePath="<>"><SubTexture name="a.png"/></TextureAtlas>',
    "spine.atlas": "\r\n<>\r\nsize: 1, 1\r\na.png\r\n  xy: 0, 0\r\n\r\n<>\r\nsize: 1, 1\r\n",
    "multi.json": '{"textures": [{"image": "<>", "frames": [{"filename": "a.png", "frame": {"w": 1}}]}]}',
    "m/map.tmx": '<map><tileset name="a.png"><image width="1" source="../<>"/></tileset></map>',
    "m/map.json": '{"tiledversion": "1.10", "tilesets": [{"image": "..\\/<>"}]}',
    "world.ldtk": '{"defs": {"tilesets": [{"relPath": "<>"}, {"relPath": null}]}}',
    "box.gltf": '{"images": [{"uri": "<>"}, {"uri": "data:image/png;base64,a.b"}]}',
    "box.mtl": "newmtl a.png\r\nmap_Kd -s 1 1 1 <> \r\n",
    "box.dae": "<COLLADA><image id='a.png'><init_from> <> </init_from></image></COLLADA>",
    "cocos.plist": "<plist><key>a.png</key><key>textureFileName</key><string><></string></plist>",
    "monsters.json": '{"orc": {"image": "a.png", "frames": 3}}',
}


def test_names_inside_descriptions_follow_and_nothing_else_changes(game):
    add(game, {"a": noise(1, 1, 1)})
    for key, text in DESCRIPTIONS.items():
        game.asset(key, text.replace("<>", "a.png").encode())
    game.asset("one.json", SHEET.replace("<>", "a.png") % "two.json")
    game.asset("box.obj", "mtllib box.mtl\nv 0 0 0\n")
    game.asset("two.json", SHEET.replace("<>", "gone.png") % "one.json")
    game.settings('[[pack]]\nname = "p"\nfiles = ["a.png"]\nintermediate = true\n'
                  '[[manifest]]\nfiles = ["**", "built:p.*"]\nhashed = true')  # fmt: skip
    output = game.doit().output
    assert (
        output.count("warning:") == 1
        and "two.json names gone.png, which the manifest does not list" in output
    )
    files, shipped = listed(game), game.shipped()
    for key, text in DESCRIPTIONS.items():
        assert shipped[files[key]] == text.replace("<>", files["a.png"]).encode(), key
    assert shipped[files["box.obj"]].startswith(f"mtllib {files['box.mtl']}\n".encode())
    for key, other in (("one.json", "two.json"), ("two.json", "one.json")):
        assert json.loads(shipped[files[key]])["meta"]["related_multi_packs"] == [files[other]]
    assert shipped["manifest.json"].count(b"ignoreMultiPack") == 1
    with open_pack(game.built / "p") as pack:
        assert bytes(pack.blob("a.png")) == shipped[files["a.png"]]


def test_a_glb_whose_picture_would_get_a_hash_is_refused(game):
    add(game, {"a": noise(1, 1, 1)})
    text = b'{"images": [{"uri": "a.png"}]}'
    game.asset("box.glb", b"glTF" + bytes(8) + len(text).to_bytes(4, "little") + b"JSON" + text)
    game.settings('[[manifest]]\nfiles = ["*"]\nhashed = true')
    assert "box.glb: error: this names a.png" in game.doit(fails=True).output
