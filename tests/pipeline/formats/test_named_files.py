import json
import struct

import pytest

from pipeline.formats.named_files import mentions, named_files

GLTF = json.dumps({"asset": {}, "images": [{"uri": "a%20b.png"}, {"uri": "data:image/png;base64,AA"}]})
TEXTS = {
    "text.fnt": 'info face="c.png"\npage id=0 file="a b.png"\n',
    "xml.fnt": "<font><pages><page id='0' file='a b.png'/></pages></font>",
    "json.fnt": '{"pages": ["a b.png"], "chars": [{"xadvance": 1}]}',
    "gdx.atlas": "\na b.png\nsize: 8,8\nc.png\n  xy: 0, 0\n",
    "spine.atlas": "a b.png\n\tsize: 8,8\nc.png\n\tbounds: 0,0,1,1\n",
    "packer.json": '{"frames": {"c.png": {"frame": {"w": 1}}}, "meta": {"image": "a b.png"}}',
    "phaser.json": '{"textures": [{"image": "a b.png", "frames": [{"name": "c.png", "frame": {"w": 1}}]}]}',
    "sparrow.xml": '<TextureAtlas imagePath="a b.png"><SubTexture name="c.png"/></TextureAtlas>',
    "cocos.plist": "<plist><key>c.png</key><dict/><key>textureFileName</key>\n<string>a b.png</string>",
    "map.tmx": '<map><tileset name="c.png"/><imagelayer><image width="1" source="a&#32;b.png"/>',
    "map.tmj": '{"tilewidth": 8, "tilesets": [{"tiles": [{"image": "a b.png"}]}]}',
    "world.ldtk": '{"defs": {"tilesets": [{"relPath": "a b.png"}, {"relPath": null}]}}',
    "wall.MTL": "newmtl c.png\nmap_Kd -s 1 -2.5 1 -clamp on a b.png\n\tbump -imfchan l a b.png \n",
    "maya.mtl": 'map_aat on\nbump a b.png -bm 2\nmap_Kd "a b.png"\nmap_Ks a b.png # c.png\n',
    "wall.gltf": GLTF,
}
BINARIES = {
    "binary.fnt": b"BMF\3" + struct.pack("<BI2xBI", 1, 2, 3, 8) + b"a b.png\0",
    "wall.glb": b"glTF" + struct.pack("<8xI4s", len(GLTF), b"JSON") + GLTF.encode(),
}


@pytest.mark.parametrize("name", TEXTS)
def test_each_format_names_its_files_and_nothing_else_however_it_was_saved(tmp_path, name):
    for encoding, newline in ("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"):
        (tmp_path / name).write_text(TEXTS[name], encoding, newline=newline)
        assert named_files(tmp_path / name) == ["a b.png"]


@pytest.mark.parametrize("name", BINARIES)
def test_binary_files_name_theirs_and_none_when_cut_short(tmp_path, name):
    (tmp_path / name).write_bytes(BINARIES[name])
    assert named_files(tmp_path / name) == ["a b.png"]
    (tmp_path / name).write_bytes(BINARIES[name][:13])
    assert named_files(tmp_path / name) == []


@pytest.mark.parametrize("text", ['{"name": "orc", "image": "orc.png"}', '{"image": ', '["image"]', ""])
def test_a_games_own_data_names_none(tmp_path, text):
    (tmp_path / "orc.json").write_text(text, "utf-8")
    assert named_files(tmp_path / "orc.json") == []


def test_each_library_of_an_obj_file_is_found_in_its_place():
    text = 'mtllib old wall.mtl wall.mtl "a b.mtl"\r\n'
    found = [(each.name, text[each.stem_end :].rstrip()) for each in mentions(text, ".obj")]
    assert found == [
        ("old wall.mtl", '.mtl wall.mtl "a b.mtl"'),
        ("wall.mtl", '.mtl "a b.mtl"'),
        ("a b.mtl", '.mtl"'),
    ]
