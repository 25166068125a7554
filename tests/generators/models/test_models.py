"""One project holds every case. The Khronos validator and trimesh read what it builds."""

import json
import os
import shutil
import struct
import sys

import numpy as np
import pytest
import trimesh
from PIL import Image

from tests.game import Game, as_on_linux, need
from tests.generators.media import idle_calls, messages
from tests.generators.models.glbs import CORNERS, TRIANGLE, Glb, data_uri, gltf, mesh, run_gltfpack, validate
from tests.pictures import encoded

ROOM = """\
# two objects, a concave face, and indices that count back
mtllib my materials.mtl
o floor
v 2 0 0
v 2 1 0
v 1 1 0
v 1 2 0
v 0 2 0
v 0 0 0
usemtl glass
f -6 -5 -4 \\
  -3 -2 -1
o sign
v 0 0 5
v 1 0 5
v 0 1 5
vt 0 0.25
vn 0 0 2
usemtl leaf
f -3/1/1 -2/1/1 -1/1/1 # front
usemtl glass
f -1//1 -2//1 -3//1
"""
MATERIALS = """\
newmtl glass
Kd 0.1 0.2 0.3
d 0.5
Ns 250
newmtl leaf
Kd 0 0 0
map_Kd -s 2 4 1 -clamp on maps\\old leaf.tga
map_d maps\\mask.png
map_Bump -bm 1.0 maps/normal.bmp
map_Pr maps/mask.png
map_Ks maps/mask.png
"""
ROOF = "v 0 0 0 1 0.5 0\nv 0 0 1 1 1 1\nv 1 1 0 1 1 1\nv -1 1 0 1 1 1\ns {}\nf 1 2 3\nf 2 1 4\n"
PLY = """ply
format {} 1.0
element vertex 5
property float x
property float y
property float z
property uchar red
property uchar green
property uchar blue
element face {}
property list uchar int vertex_indices
end_header
"""
HOUSE = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0), (0.5, 2, 0)]


def ply(encoding, faces):
    rows = [("3f3B", *corner, 255, 128, 0) for corner in HOUSE] + [(f"B{len(f)}i", len(f), *f) for f in faces]
    head = PLY.format(encoding, len(faces)).encode()
    if encoding == "ascii":
        return head + "".join(" ".join(map(str, row[1:])) + "\r\n" for row in rows).encode()
    return head + b"".join(
        struct.pack((">" if "big" in encoding else "<") + row[0], *row[1:]) for row in rows
    )


SPARSE = {"count": 3, "indices": {"bufferView": 0, "componentType": 5125}, "values": {"bufferView": 1}}
EXTENDED = {
    "extensionsUsed": ["KHR_materials_clearcoat", "STUDIO_sounds"],
    "materials": [{"extensions": {"KHR_materials_clearcoat": {"clearcoatFactor": 0.5}}}],
    "extensions": {"STUDIO_sounds": {"clips": [{"uri": "../shared/hum.wav"}]}},
}


@pytest.fixture(scope="module")
def game(tmp_path_factory):
    game = Game(tmp_path_factory.mktemp("models"))
    game.settings('[[models]]\nfiles = "m/*"\n[[models]]\nfiles = "small/*.gltf"\nmax_texture_size = 1')
    box = trimesh.creation.box()
    slots = {
        "pbrMetallicRoughness": {"baseColorTexture": {"index": 0}, "metallicRoughnessTexture": {"index": 1}},
        "normalTexture": {"index": 2},
    }
    stripes = encoded([[(0, 0, 0), (255, 255, 255)]])
    files = {
        "m/parts.gltf": gltf(
            "shape%20one.bin", ["../shared/wood.png", data_uri(stripes), "../shared/wood.png"], **EXTENDED
        ),
        "m/shape one.bin": CORNERS,
        "shared/wood.png": encoded([[(9, 9, 9)]], "jpeg"),
        "shared/hum.wav": b"RIFF",
        "m/room.obj": ROOM,
        "m/room windows.OBJ": ROOM.replace("\nv ", "\n \n v\t").replace("\n", " \r\n", 5).encode("utf-16"),
        "m/room max.obj": "# 创建的文件\n".encode("gbk") + ROOM.encode(),
        "m/my materials.mtl": MATERIALS,
        "m/trees.obj": "mtllib trees.mtl\n" + "".join(f"usemtl {n}\n{TRIANGLE}" for n in range(3)),
        "m/trees.mtl": "".join(f"newmtl {n}\nmap_d maps/mask.png\n" for n in range(3)),
        "m/painted.obj": "v 0 0 0 255 0 0\nvt 0.25\nv 1 0 0 1\nvt 1 1 0\nv 0 1 0 # white\nf 1/1 2/2/ +3/1",
        "m/maps/old leaf.tga": encoded([[(0, 200, 0)] * 2], "tga"),
        "m/maps/mask.png": encoded([[0, 255]]),
        "m/maps/normal.bmp": encoded([[(128, 128, 255)]], "bmp"),
        "m/smooth.obj": ROOF.format(1),
        "m/flat.obj": ROOF.format("off"),
        "m/binary.stl": b"solid" + box.export(file_type="stl")[5:],
        "m/text.stl": box.export(file_type="stl_ascii"),
        "m/even.ply": ply("binary_little_endian", [(0, 1, 2), (0, 2, 3), (3, 2, 4)]),
        "m/mixed.ply": ply("binary_big_endian", [(0, 1, 2, 3), (3, 2, 4)]),
        "m/ascii.ply": ply("ascii", [(3, 2, 4), (0, 1, 2, 3)]),
        "m/cloud.ply": ply("ascii", []),
        "small/maps.gltf": gltf(
            images=[data_uri(stripes), data_uri(stripes), "normal.png"], materials=[slots]
        ),
        "small/normal.png": encoded([[(218, 128, 218), (37, 128, 218)]]),
        "loose.png": stripes,
    }
    for key, content in files.items():
        game.asset(key, content)
    game.result = game.doit()
    return game


def test_each_model_is_one_valid_glb_and_its_parts_are_not_shipped(game):
    models = [key for key in game.shipped() if key != "loose.png"]
    assert len(models) == 15 == len(game.shipped()) - 1 and all(key.endswith(".glb") for key in models)
    for key, report in zip(models, validate(game.built / key for key in models), strict=True):
        assert report["errors"] == [], key
        assert {resource["storage"] for resource in report["info"]["resources"]} <= {"glb", "buffer-view"}


def test_gltf_keeps_its_extensions_extras_and_image_bytes(game):
    glb = Glb(game.built / "m/parts.glb")
    assert glb.json["materials"] == EXTENDED["materials"]
    assert glb.json["nodes"] == json.loads(gltf())["nodes"]
    assert glb.view(glb.json["extensions"]["STUDIO_sounds"]["clips"][0]) == b"RIFF"
    assert [glb.view(accessor) for accessor in glb.json["accessors"]] == [CORNERS, CORNERS[:24]]
    assert [image["mimeType"] for image in glb.json["images"]] == ["image/jpeg", "image/png", "image/jpeg"]
    assert glb.data.count((game.source / "shared/wood.png").read_bytes()) == 1


def test_obj_keeps_its_objects_concave_faces_and_relative_indices(game):
    glb = Glb(game.built / "m/room.glb")
    assert [node["name"] for node in glb.json["nodes"]] == ["floor", "sign"]
    room = mesh(game.built / "m/room.glb")
    floor = room.triangles_center[:, 2] == 0
    assert room.area_faces[floor].sum() == 3 and (room.triangles_cross[floor, 2] > 0).all()
    assert room.triangles_center[~floor, 2].tolist() == [5, 5]
    assert game.shipped()["m/room windows.glb"] == game.shipped()["m/room max.glb"] == glb.data


def test_obj_statements_may_differ_in_their_optional_numbers(game):
    glb = Glb(game.built / "m/painted.glb")
    assert glb.attribute("POSITION").tobytes() == CORNERS
    assert glb.attribute("COLOR_0").tolist() == [[1, 0, 0], [1, 1, 1], [1, 1, 1]]
    assert glb.attribute("TEXCOORD_0").tolist() == [[0.25, 1], [1, 0], [0.25, 1]]


def test_materials_that_share_their_maps_share_one_image(game):
    glb = Glb(game.built / "m/trees.glb")
    assert (len(glb.json["materials"]), glb.data.count(b"\x89PNG")) == (3, 1)


def test_mtl_becomes_metal_and_roughness(game):
    glb = Glb(game.built / "m/room.glb")
    glass, leaf = glb.json["materials"]
    surface = {"baseColorFactor": [0.1, 0.2, 0.3, 0.5], "metallicFactor": 0, "roughnessFactor": 0.5}
    assert glass == {"name": "glass", "pbrMetallicRoughness": surface, "alphaMode": "BLEND"}
    surface = leaf["pbrMetallicRoughness"]
    assert surface["baseColorFactor"] == [1, 1, 1, 1]
    assert glb.texture(surface["baseColorTexture"]).tolist() == [[[0, 200, 0, 0], [0, 200, 0, 255]]]
    assert surface["baseColorTexture"]["extensions"]["KHR_texture_transform"] == {
        "offset": [0, -3],
        "scale": [2, 4],
    }
    assert glb.texture(surface["metallicRoughnessTexture"])[0, :, 1].tolist() == [0, 255]
    assert glb.texture(leaf["normalTexture"]).tolist() == [[[128, 128, 255]]]
    uvs = glb.json["meshes"][1]["primitives"][1]["attributes"]["TEXCOORD_0"]
    assert glb.view(glb.json["accessors"][uvs]) == struct.pack("<2f", 0, 0.75) * 3
    assert "specularColorTexture" in leaf["extensions"]["KHR_materials_specular"]


def test_missing_normals_follow_the_smoothing_groups_and_vertex_colours_become_linear(game):
    smooth, flat = Glb(game.built / "m/smooth.glb"), Glb(game.built / "m/flat.glb")
    assert smooth.attribute("NORMAL")[:2].tolist() == [[0, 1, 0]] * 2
    assert flat.attribute("NORMAL")[:, 0] == pytest.approx([-(0.5**0.5)] * 3 + [0.5**0.5] * 3)
    assert smooth.attribute("COLOR_0")[0] == pytest.approx([1, 0.214, 0], abs=0.001)


def test_stl_and_ply_keep_their_shape(game):
    for name in ("binary", "text"):
        box = mesh(game.built / f"m/{name}.glb")
        assert (box.volume, len(box.vertices)) == (pytest.approx(1), 24)
    for name in ("even", "mixed", "ascii"):
        assert mesh(game.built / f"m/{name}.glb").triangles_cross.tolist() == [[0, 0, 1]] * 3
        assert Glb(game.built / f"m/{name}.glb").attribute("COLOR_0")[4] == pytest.approx(
            [1, 0.216, 0], abs=0.001
        )
    assert Glb(game.built / "m/cloud.glb").json["meshes"][0]["primitives"][0]["mode"] == 0


def test_textures_shrink_as_colour_data_or_normals(game):
    glb = Glb(game.built / "small/maps.glb")
    for index, expected in enumerate([(188, 188, 188), (128, 128, 128), (128, 128, 255)]):
        assert glb.image(index).shape == (1, 1, 3) and abs(glb.image(index) - expected).max() <= 1
    assert glb.data.count(b"\x89PNG") == 3


def test_a_shrunk_texture_is_not_turned_by_its_exif_tag(tmp_path):
    game = Game(tmp_path)
    game.settings('[[models]]\nfiles = "*.gltf"\nmax_texture_size = 16')
    sideways = Image.Exif()
    sideways[274] = 6
    game.asset("a.gltf", gltf(images=[data_uri(encoded([[0] * 16 + [255] * 16] * 8, "jpeg", exif=sideways))]))
    game.doit()
    image = Glb(game.built / "a.glb").image(0)
    assert image.shape == (4, 16, 3) and image[0, 0, 0] < 5 < 250 < image[0, 15, 0]


def test_another_build_gives_the_same_bytes_and_an_edited_part_rebuilds_its_models_alone(game, tmp_path):
    other = Game(tmp_path)
    shutil.copytree(game.source, other.source, dirs_exist_ok=True)
    shutil.copy(game.root / "assets.toml", other.root)
    other.doit("-n", "1")
    assert other.shipped() == game.shipped()

    other.asset("m/shape one.bin", CORNERS[12:] + CORNERS[:12])
    other.asset("small/normal.png", encoded([[(128, 255, 128)]]))
    assert other.doit().built == ["models m/parts.glb", "models small/maps.glb"]
    other.asset("m/my materials.mtl", MATERIALS.replace("maps/normal.bmp", "../loose.png"))
    assert other.doit().built == [
        "mirror m/maps/normal.bmp",
        "models m/room max.glb",
        "models m/room windows.glb",
        "models m/room.glb",
    ]
    assert "loose.png" not in other.shipped()


def test_an_idle_build_parses_no_model_and_loads_no_library(game):
    calls = idle_calls(game)
    assert "referenced_files" in calls and not {"names_in", "numpy", "PIL"} & calls


def test_models_may_come_from_another_rule_or_from_sources_outside_the_root(tmp_path):
    game = Game(tmp_path / "game")
    game.settings('project.source = "../art"\n[[models]]\nfiles = ["own/*.gltf", "built:made/**"]')
    for folder in ("own", "made"):
        game.write(f"../art/{folder}/a.gltf", gltf("parts/a.bin"))
        game.write(f"../art/{folder}/parts/a.bin", CORNERS)
    game.doit()
    assert CORNERS in game.shipped()["own/a.glb"] == game.shipped()["made/a.glb"]
    assert game.doit().built == []


def test_a_glbs_own_chunk_is_kept_or_named(game, tmp_path):
    other = Game(tmp_path)
    other.settings('[[models]]\nfiles = "kept.glb"\n[[models]]\nfiles = "lost.glb"\nmax_texture_size = 1')
    data = game.shipped()["m/parts.glb"] + struct.pack("<I8s", 4, b"GAMEdata")
    for name in ("kept.glb", "lost.glb"):
        other.asset(name, data[:8] + struct.pack("<I", len(data)) + data[12:])
    assert "'GAME'" in messages(other.doit(), "lost.glb", "warning")
    assert other.shipped()["kept.glb"].endswith(b"GAMEdata")


def test_a_matched_texture_that_no_model_uses_is_a_warning(tmp_path):
    game = Game(tmp_path)
    game.settings('[[models]]\nfiles = "**"')
    game.asset("a.gltf", gltf(images=["used.png"]))
    for name in ("used.png", "spare.png"):
        game.asset(name, encoded([[0]]))
    result = game.doit()
    assert "not shipped" in messages(result, "spare.png", "warning") and "used.png" not in result.output


def test_bad_models_are_errors_that_name_them_and_the_rest_is_built(game, tmp_path):
    other = Game(tmp_path / "game")
    other.settings('[[models]]\nfiles = "*"')
    (tmp_path / "outside.bin").write_bytes(CORNERS)
    glb = (game.built / "m/parts.glb").read_bytes()
    stl = (game.source / "m/text.stl").read_bytes()
    bad = {
        "missing.gltf": (gltf("gone.bin"), "'gone.bin', which does not exist"),
        "outside.gltf": (gltf("..%2F../../outside.bin"), "outside.bin', which is outside the project"),
        "absolute.gltf": (gltf(str(tmp_path / "outside.bin")), "outside.bin', which is not a relative path"),
        "short.gltf": (gltf("short.bin"), "short.bin has 4 bytes of 36"),
        "texture.gltf": (gltf(images=["cut.png"]), "its texture cut.png"),
        "overrun.gltf": (gltf().replace(b'"count": 3', b'"count": 4'), "accessor 0 ends beyond"),
        "sparse.gltf": (
            gltf().replace(b'"count": 3', b'"count": 3, "sparse": ' + json.dumps(SPARSE).encode()),
            "accessor 0 ends beyond",
        ),
        "types.gltf": (gltf(buffers=[7]), "$.buffers[0]"),
        "deep.gltf": (b'{"extras":' + b"[" * 100_000, "cannot read"),
        "really glb.gltf": (glb, "holds a GLB"),
        "really gltf.glb": (gltf(), "does not start as GLB"),
        "cut.glb": (glb[:-8], "cut short"),
        "empty.obj": (b"", "empty"),
        "pointer.stl": (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
        "no library.obj": ("mtllib gone.mtl\n" + TRIANGLE, ":1: error: this refers to 'gone.mtl'"),
        "index.obj": (
            TRIANGLE + "f 1 \\\n2 3\n\nf 1 2 4\n",
            ":11: error: cannot read this model: a face refers",
        ),
        "comma.obj": (TRIANGLE + "v 0,5 0 0\n", ":8: error: expected 3 numbers"),
        "corner.obj": (TRIANGLE + "f 1 2 3\nf 1 2 3x\n", ":9: error: expected corners"),
        "slash.obj": (TRIANGLE + "f 1 2 3 /1\n", ":8: error: expected corners"),
        "edge.obj": (TRIANGLE + "f 1 2\n", ":8: error: cannot read this model: a face has fewer"),
        "merged.obj": (f"<<<<<<< HEAD\n{TRIANGLE}=======\n>>>>>>> theirs\n", ":1: error: this is the marker"),
        "merged rows.ply": (ply("ascii", []) + b"<<<<<<< HEAD\n", ":18: error: this is the marker"),
        "old.gltf": (gltf(asset={"version": "1.0"}), "this is glTF 1.0, and only glTF 2 is read"),
        "points.obj": ("v 0 0 0\n", "has no faces"),
        "cycle.gltf": (gltf(nodes=[{"children": [1]}, {"children": [0]}]), "inside itself"),
        "no mesh.gltf": (gltf(nodes=[{"mesh": 1}]), "no mesh 1"),
        "nan.obj": (TRIANGLE + "v nan 0 0\n", "not numbers"),
        "cut binary.stl": ((game.source / "m/binary.stl").read_bytes()[:300], "cut short"),
        "cut text.stl": (stl[: stl.index(b"endfacet") + 9], "cut short"),
        "cut rows.ply": (ply("binary_little_endian", [(0, 1, 2)])[:-2], "cut short"),
        "huge.ply": (ply("ascii", []).replace(b"vertex 5", b"vertex 999999999999"), "cut short"),
        "scene.max": (b"scene", "not a kind of model"),
    }
    for key, (content, _) in bad.items():
        other.asset(key, content)
    other.asset("short.bin", bytes(4))
    other.asset("cut.png", encoded(np.arange(256).reshape(16, 16))[:50])
    other.asset("painted.obj", "mtllib paint.mtl\nusemtl paint\n" + TRIANGLE)
    other.asset("paint.mtl", "newmtl paint\nmap_Kd C:\\art\\paint.png\n")
    other.asset("fine.obj", TRIANGLE)
    result = other.doit(fails=True)
    for key, (_, problem) in bad.items():
        assert problem in messages(result, key), key
    assert as_on_linux(":2: error: this refers to 'C:\\art\\paint.png'") in messages(result, "paint.mtl")
    assert list(other.shipped()) == ["fine.glb"]


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's cap on memory")
def test_a_model_too_large_for_memory_or_for_the_limit_fails_its_own_rule(tmp_path):
    game = Game(tmp_path)
    game.settings('[[models]]\nfiles = "*"')
    os.truncate(game.asset("vast.gltf", "{"), 1 << 30)
    os.truncate(game.asset("vaster.obj", "v"), (1 << 30) + 1)
    game.asset("fine.gltf", gltf())
    result = game.run("sh", "-c", "ulimit -v 1000000 && doit", fails=True)
    assert "not enough memory" in messages(result, "vast.gltf") and list(game.shipped()) == ["fine.glb"]
    assert "larger than the limit of 1 GB" in messages(result, "vaster.obj")


def test_meshopt_buffers_survive_and_optimize_loses_no_attribute_in_silence(tmp_path):
    need("gltfpack")
    game = Game(tmp_path)
    game.settings('[[models]]\nfiles = "*.gltf"\n[[models]]\nfiles = "*.obj"\noptimize = true')
    game.asset("untextured.obj", TRIANGLE)
    run_gltfpack(game, "-c", "-i", game.write("a.obj", TRIANGLE), "-o", game.source / "a.gltf")
    warned = "left out TEXCOORD_0" in messages(game.doit(), "untextured.obj", "warning")
    assert warned != (b"TEXCOORD_0" in game.shipped()["untextured.glb"])  # by gltfpack's version
    glb, data = Glb(game.built / "a.glb"), (game.source / "a.bin").read_bytes()
    views = json.loads((game.source / "a.gltf").read_bytes())["bufferViews"]
    for before, after in zip(views, glb.json["bufferViews"], strict=True):
        before, after = (view["extensions"]["EXT_meshopt_compression"] for view in (before, after))
        assert glb.bytes(after) == data[before["byteOffset"] :][: before["byteLength"]]
    assert validate([game.built / "a.glb"])[0]["errors"] == []


def test_corpus_models_stay_valid_and_whole_with_each_setting(tmp_path, corpus):
    need("gltfpack")
    game = Game(tmp_path)
    settings = {"plain": "", "small": "max_texture_size = 64", "packed": "optimize = true"}
    settings["tiny"] = "optimize = true\nquantize = true"
    game.settings("".join(f'[[models]]\nfiles = ["{k}/**", "!**/*.txt"]\n{v}\n' for k, v in settings.items()))
    for name in settings:
        game.copy(corpus / "models", name)
    game.doit()
    sources = sorted(p for p in (game.source / "plain").rglob("*") if p.suffix in (".gltf", ".glb", ".obj"))
    keys = [path.relative_to(game.source / "plain").with_suffix(".glb") for path in sources]
    assert len(game.shipped()) == len(settings) * (len(keys) + 1) and len(keys) == 7

    originals = [path for path in sources if path.suffix != ".obj"]
    paths = originals + [game.built / name / key for name in settings for key in keys]
    reports = dict(zip(paths, validate(paths), strict=True))
    for source, key in zip(sources, keys, strict=True):
        plain = reports[game.built / "plain" / key]["info"]
        before = reports.get(source, {"errors": [], "info": plain})
        for name in settings:
            after = reports[game.built / name / key]
            assert set(after["errors"]) <= set(before["errors"]), (name, key)
            for fact in ("animationCount", "materialCount", "hasSkins", "hasTextures"):
                assert after["info"][fact] == before["info"][fact], (name, key, fact)
        assert plain["totalTriangleCount"] == len(trimesh.load_scene(source, process=False).triangles)
        images = [found["image"] for found in reports[game.built / "small" / key]["info"]["resources"][1:]]
        assert all(max(image["width"], image["height"]) <= 64 for image in images)
    fox = {name: Glb(game.built / name / "fox/Fox.glb") for name in settings}
    assert fox["plain"].data == (corpus / "models/fox/Fox.glb").read_bytes()
    assert len(fox["tiny"].data) < len(fox["packed"].data) < len(fox["plain"].data)
    assert "extensionsRequired" not in fox["packed"].json
