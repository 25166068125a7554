"""What a pack holds of its tilesets: each once, with the tiles that no scene uses kept apart."""

import json
import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from PIL import Image

from pipeline.pack import open_pack
from tests import aseprite as ase
from tests.game import REPOSITORY, Game
from tests.generators.pack.drawing import noise, texels, values
from tests.pictures import encoded
from tests.pipeline.pack.servers import Misbehaving

SHEET = Image.new("RGBA", (256, 256))  # of 1,024 tiles, the first 64 painted
SHEET.paste(noise((256, 16)))
NOTES = """<tile id="9" type="door">
<animation><frame tileid="9" duration="5"/><frame tileid="0" duration="7"/></animation></tile>
<tile id="500"><properties><property name="solid" type="bool" value="true"/></properties></tile>"""
PACK = '[[pack]]\nname = "{}"\nscenes = ["**/*.tmx"]\n'


def tileset(first=1, image="t.png", notes=NOTES, title="t"):
    sizes = f'firstgid="{first}" name="{title}" tilewidth="8" tileheight="8"'
    return f'<tileset {sizes}><image source="{image}"/>{notes}</tileset>'


def tmx(tilesets, *gids):
    size, data = f'width="{len(gids)}" height="1"', ",".join(map(str, gids))
    layer = f'<layer {size}><data encoding="csv">{data}</data></layer>'
    return f'<map orientation="orthogonal" {size} tilewidth="8" tileheight="8">{tilesets}{layer}</map>'


def tile(number):
    return np.asarray(SHEET)[number // 32 * 8 :, number % 32 * 8 :][:8, :8]


def test_an_animations_frames_beyond_the_image_are_left_out_with_a_warning(game):
    lost = '<frame tileid="5000" duration="3"/>'
    notes = (
        NOTES.replace("<animation>", f"<animation>{lost}")
        + f'<tile id="1"><animation>{lost}</animation></tile>'
    )
    game.asset("t.png", encoded(SHEET))
    game.asset("a.tmx", tmx(tileset(notes=notes), 10, 2))
    game.settings(PACK.format("game"))
    assert "warning: the pack leaves out the frames of the tile 9 that show" in game.doit().output
    with open_pack(game.built / "game.meta.store") as pack:
        assert [list(pack.seqs[name].durations) for name in pack.seqs] == [[5, 7]]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    game = Game(tmp_path_factory.mktemp("tilesets"))
    game.asset("t.png", encoded(SHEET))
    game.asset("a.tmx", tmx(tileset(), 1, 2))
    game.asset("deep/b.tmx", tmx(tileset(7, "../t.png", title="renamed"), 8, 9, 7 + 99))
    game.asset("plain.tsx", tileset(notes=""))
    game.asset("c.tmx", tmx(tileset(notes=""), 4))
    game.asset("d.tmx", tmx('<tileset firstgid="1" source="plain.tsx"/>', 5))
    game.settings(
        PACK.format("game")
        + (PACK.format("all") + 'unused_tiles = "together"\nmax_size = 32\npadding = 1\nextrude = 2\n')
        + (PACK.format("least") + 'unused_tiles = "omit"\n')
    )
    game.doit("strict=true")
    return game


def test_equal_tilesets_are_one_and_the_metadata_has_only_used_tiles(pack):
    assert {scene: pack.layers(scene)[0].tiles for scene in pack.scenes} == {
        "a": ["a.tmx/1#0", "a.tmx/1#1"],
        "c": ["plain.tsx#3"],
        "d": ["plain.tsx#4"],
        "deep/b": ["a.tmx/1#1", "a.tmx/1#2", "a.tmx/1#99"],
    }
    copies = {name: values(each) for name, each in pack.defs.items() if name.endswith("#")}
    assert copies == {"c.tmx/1#": {"@tileset": "plain.tsx"}, "deep/b.tmx/7#": {"@tileset": "a.tmx/1"}}
    assert (len(pack.defs), len(pack.cells), len(pack.pages)) == (6 + 2, 6, 1)


def test_unused_tiles_are_in_their_tilesets_own_pack_unless_they_are_blank(pack):
    spare = pack.open_blob("spare/a.tmx/1")
    spare.verify()
    assert {name for name in spare.defs if "tmx" in name} == {f"a.tmx/1#{n}" for n in [*range(3, 64), 500]}
    assert pack.blobs["spare/plain.tsx"].offset == pack.blobs["spare/a.tmx/1"].offset  # they cut one image
    assert len(spare.cells) == 64 + 1
    for number in range(3, 64):
        assert np.array_equal(texels(spare, spare.defs[f"a.tmx/1#{number}"].cell), tile(number))
    door = spare.defs["a.tmx/1#9"]
    assert (door.class_name, spare.cells[door.cell].boxes) == ("door", [(0, 0, 8, 8)])
    assert np.array_equal(texels(spare, spare.cell_at(door.seq, 6)), tile(0))
    assert values(spare.defs["a.tmx/1#500"]) == {"solid": True}
    assert not any(key.startswith("spare/") for key in pack.keys_near("a", 0, 0, -1))


def test_unused_tiles_may_be_with_the_others_or_left_out(built):
    with open_pack(built.built / "least") as least:
        assert (len(least.defs), [key for key in least.blobs if "spare" in key]) == (8, [])
    with open_pack(built.built / "all") as pack:
        assert max(max(page.w, page.h) for page in pack.pages.values()) <= 32
        for number in range(64):
            cell = pack.cells[pack.defs[f"plain.tsx#{number}"].cell]
            page = pack.pages[cell.page]
            assert page.name.startswith("spare/") == (number > 4)
            pixels = np.frombuffer(pack.blob(page.blob), "u1").reshape(page.h, page.w, 4)
            extruded = np.pad(tile(number), ((2, 2), (2, 2), (0, 0)), "edge")
            assert np.array_equal(pixels[cell.y - 2 : cell.y + 10, cell.x - 2 : cell.x + 10], extruded)


def test_what_tiled_does_not_show_of_a_tileset_is_a_warning(game):
    frames = [[ase.layer(), ase.cel(0, noise((8, 8)))], [ase.cel(0, noise((8, 8), 1))]]
    game.asset("t.ase", ase.aseprite((8, 8), *frames))
    notes = '<tile id="0"><objectgroup><object gid="1"/></objectgroup></tile><tile id="3" type="lost"/>'
    game.asset("a.tmx", tmx(tileset(image="t.ase", notes=notes), 1))
    game.settings(PACK.format("game"))
    said = game.doit().output
    assert "t.ase: warning: the pack leaves out the frames after the first" in said
    assert "a.tmx: warning: the pack leaves out the tile object among the shapes of the tile 0" in said
    assert "a.tmx: warning: the pack leaves out the tile 3 of 't', which has no picture" in said


def test_after_a_one_pixel_edit_a_returning_browser_fetches_the_metadata_and_one_page(game, page):
    for number in range(3):
        game.asset(f"t{number}.png", encoded(noise((64, 64), number)))
        game.asset(f"m{number}.tmx", tmx(tileset(image=f"t{number}.png", notes=""), *range(1, 30)))
        game.asset(f"sprites/{number}.png", encoded(noise((20, 20), number)))
    game.asset("index.html", "<link rel=icon href=data:,>")
    game.copy(REPOSITORY / "pipeline/include/asset_pack.js", "asset_pack.js")
    game.settings(PACK.format("game") + 'sprites = ["sprites/*"]\nhashed = true')
    game.doit()
    server = Misbehaving(game.root / "site")

    def deploy_and_visit():
        shutil.copytree(game.built, server.root, dirs_exist_ok=True)
        page.goto(f"{server.url}/index.html")
        return page.evaluate("""async () => {
            const pack = await (await import("./asset_pack.js")).open_pack("game");
            await pack.prefetch(pack.blobs.keys());
            return [pack.requests, pack.bytes_read];
        }""")

    try:
        deploy_and_visit()
        shutil.copytree(game.built, game.root / "old")
        edited = noise((64, 64), 1)
        edited.putpixel((3, 3), (1, 2, 3, 255))
        game.asset("t1.png", encoded(edited))
        game.doit()
        requests, fetched = deploy_and_visit()
    finally:
        server.stop()
    _, *rows, total = map(
        str.split, game.command("pack", "diff", "old/game", game.built / "game").output.splitlines()
    )
    assert [row[2] for row in rows] == ["(metadata)", "page/scene/m1/0"]
    assert (requests, fetched) == (2, int(total[0]))


def test_an_edit_to_a_tileset_or_its_picture_reads_no_map_again(game):
    def parts():
        [store] = game.root.glob(".doit-assets/**/store-*.sqlite")
        with closing(sqlite3.connect(store)) as database:
            return set(database.execute("SELECT name, data FROM items WHERE name GLOB 'part/*'"))

    game.asset("t.png", encoded(SHEET))
    game.asset("t.tsx", tileset())
    for number in range(20):
        game.asset(f"holds{number}.tmx", tmx(tileset(), 1, 2))
        game.asset(f"names{number}.tmx", tmx('<tileset firstgid="1" source="t.tsx"/>', 1, 2))
    game.settings(PACK.format("game"))
    game.doit()
    for key, content in ("t.png", encoded(noise((256, 256)))), ("t.tsx", tileset(notes="")):
        before = parts()
        game.asset(key, content)
        game.doit()
        assert 0 < len(parts() - before) < 20


def test_after_each_kind_of_edit_the_pack_equals_a_clean_build(game, tmp_path):
    def project(hp):
        member = {"name": "hp", "type": "int", "value": hp}
        return json.dumps({"propertyTypes": [{"name": "door", "members": [member]}]})

    things = '<objectgroup><object template="door.tx"/></objectgroup></map>'
    game.asset("t.png", encoded(SHEET))
    game.asset("t.tsx", tileset())
    game.asset("door.tx", '<template><tileset firstgid="1" source="t.tsx"/><object gid="10"/></template>')
    game.asset("b.tmx", tmx(tileset(), 1, 2).replace("</map>", things))
    game.asset("game.tiled-project", project(1))
    game.asset("sprites/bat.png", encoded(noise((5, 5))))
    game.asset("sprites/cat.png", encoded(noise((5, 5))))
    game.asset("note.txt", "a")
    game.settings(PACK.format("game") + 'sprites = ["sprites/*"]\nfiles = ["*.txt"]')
    game.use_cache()
    game.doit()
    notched = noise((5, 5), 3)
    notched.putpixel((0, 0), (0, 0, 0, 0))
    edits = [
        {"sprites/bat.png": encoded(noise((5, 5), 2))},  # no longer the cat's twin
        {"sprites/bat.png": encoded(notched), "note.txt": "longer"},  # no record but its collision boxes
        {"t.png": encoded(noise((256, 128))), "sprites/bat.png": encoded(noise((6, 5), 1))},
        {"t.png": encoded(noise((256, 128), 4))},
        {"game.tiled-project": project(2), "a.tmx": tmx(tileset(5), 8, 9000)},
        {"door.tx": '<template><tileset firstgid="3" source="t.tsx"/><object gid="10"/></template>'},
        {"t.tsx": tileset(notes=""), "a.world": '{"maps": [{"fileName": "b.tmx", "x": 8}]}'},
    ]
    for number, files in enumerate(edits):
        before = game.shipped()
        for key, content in files.items():
            game.asset(key, content)
        said = game.doit().output
        shutil.copytree(game.root, tmp_path / str(number), ignore=shutil.ignore_patterns("built", ".doit*"))
        clean = Game(tmp_path / str(number))
        warnings = [line for line in clean.doit().output.splitlines() if "warning" in line]
        assert before != game.shipped() == clean.shipped()
        assert sorted(line for line in said.splitlines() if "warning" in line) == sorted(warnings)
