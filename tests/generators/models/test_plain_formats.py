"""OBJ, PLY and STL as real programs save them."""

import struct

import numpy as np
import pytest
import trimesh

from tests.game import Game
from tests.generators.media import messages
from tests.generators.models.glbs import CORNERS, TRIANGLE, Glb, mesh, validate
from tests.pictures import encoded

SQUARE = ["0 0 0", "1 0 0", "0 1 0", "1 1 0"]
FACE = "element face 1\nproperty list uchar int vertex_indices\n"
ORANGE = pytest.approx([1, 0.216, 0], abs=0.003)  # 255, 128, 0 in linear light


def ply(properties="", values="", rest=FACE, rows="3 0 1 2\n", remark=""):
    head = f"ply\nformat ascii 1.0\n{remark}element vertex 4\n"
    head += "".join(
        f"property {each}\n" for each in f"float x,float y,float z,{properties}".split(",") if each
    )
    return head + rest + "end_header\n" + "".join(f"{corner} {values}\n" for corner in SQUARE) + rows


def typed(kind, names):
    return ",".join(f"{kind} {name}" for name in names.split())


def stl(header=b"", colour=0, count=1):
    return header.ljust(80) + struct.pack("<I12x", count) + CORNERS + struct.pack("<H", colour)


def solid(name):
    corners = "".join(f"vertex {corner}\n" for corner in SQUARE[:3])
    return f"solid {name}\nfacet normal 0 0 0\nouter loop\n{corners}endloop\nendfacet\nendsolid {name}\n"


RGB = "red green blue"
ORANGES = {
    "diffuse.ply": ply(typed("uchar", "diffuse_red diffuse_green diffuse_blue"), "255 128 0"),
    "short names.ply": ply(typed("float", "r g b"), "1 0.502 0"),
    "integers.ply": ply(typed("int", "Red Green Blue"), "255 128 0"),
    "large floats.ply": ply(typed("double", RGB), "255 128 0"),
    "deep.ply": ply(typed("ushort", RGB), "65535 32896 0"),
    "no alpha.ply": ply(typed("uchar", f"{RGB} alpha"), "255 128 0 0"),
    "materials.ply": ply(
        rest=f"{FACE}property int material_index\nelement material 2\n"
        + "".join(f"property uchar diffuse_{name}\n" for name in RGB.split()),
        rows="3 0 1 2 1\n0 0 0\n255 128 0\n",
    ),
    "zbrush.obj": TRIANGLE + "#MRGB ffff8000ffff8000\n#MRGB ffff8000\n",
    "default colour.stl": stl(b"COLOR=\xff\x80\x00\xff", 0x8000),
}
QUIET = {
    "old blender.ply": ply(remark="Created by Blender3D 247\n"),
    "no normals.ply": ply(typed("float", "nx ny nz flags"), "0 0 0 0"),
    "glass.ply": ply(typed("uchar", f"{RGB} alpha"), "255 255 255 51"),
    "strips.ply": ply(rest=FACE.replace("face", "tristrips"), rows="8 0 1 2 3 -1 0 1 2\n"),
    "edges.ply": ply(rest="element edge 1\nproperty int vertex1\nproperty int vertex2\n", rows="0 3\n"),
    "scan.ply": ply(
        remark="comment TextureFile 0.png\ncomment TextureFile 1.png\n",
        rest=FACE.replace("1", "2") + "property list uchar float texcoord\nproperty int texnumber\n",
        rows="3 0 1 2 6 0 0 1 0 0 1 1\n3 2 1 3 0 0\n",
    ),
    "danish.obj": f"mtllib dæk.mtl\nusemtl dæk\n{TRIANGLE}".encode("latin-1"),
    "no last break.obj": "v 9 9 9\nf 1 1 1\n" + TRIANGLE.replace("1/1 2/2 3/3\n", "2/1 3/2 4/3"),
    "nan.obj": "v 0 0 0\nv 1 0 0\nv 0 1 0\nvt -nan(ind) 0\nvn -1.#IND00 1.#QNAN0 0\nf 1/1/1 2/1/1 3/1/1\n",
    "lost normals.obj": "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1//1 2//2 3//3\n",
    "viscam.stl": stl(colour=0x8000 | 31 << 10),
    "magics.stl": stl(b"COLOR=\0\0\0\0", 31),
    "uncounted.stl": stl(count=0),
    "parts.stl": (solid("Lid") + solid("Tür")).encode("latin-1"),
}
WARNED = {
    "extras.ply": (
        ply("float confidence", "1", f"{FACE}element camera 1\nproperty float focal\n", "3 0 1 2\n35\n"),
        "vertex (confidence), camera (focal)",
    ),
    "unmapped.ply": (ply(remark="comment TextureFile 0.png\n"), "0.png"),
    "longer.ply": (ply(rows="3 0 1 2\n3 2 1 3\n"), "more than its header lists"),
    "sliver.ply": (ply(rest=FACE.replace("1", "2"), rows="2 0 1\n3 0 1 2\n"), "fewer than three corners"),
    "longer.stl": (stl() + stl()[84:], "header counts 1 faces"),
    "wires.obj": (TRIANGLE + "l 1 2\ncall other.obj\n", "lines 'l', statements 'call'"),
    "survey.obj": ("v 5e6 0 0\nv 5000001 0 0\nv 5e6 1 0\nf 1 2 3\n", "far from the origin"),
    "meshlab.obj": ("# Vertices: 3\n# Faces: 2\n" + TRIANGLE, "1 of the 2 faces"),
}


@pytest.fixture(scope="module")
def game(tmp_path_factory):
    game = Game(tmp_path_factory.mktemp("plain"))
    game.settings('[[models]]\nfiles = "*/*.{obj,ply,stl}"')
    files = ORANGES | QUIET | {name: case[0] for name, case in WARNED.items()}
    for name, content in files.items():
        game.asset(f"{name[-3:]}/{name}", content)
    for number in range(2):
        game.asset(f"ply/{number}.png", encoded([[number]]))
    game.asset("obj/dæk.mtl", "newmtl dæk\nKd 1 0 0\n".encode("latin-1"))
    game.result = game.doit()
    game.glb = lambda name: Glb(game.built / name[-3:] / f"{name[:-4]}.glb")
    return game


def test_each_is_valid_and_warns_of_just_what_it_leaves_out(game):
    keys = list(game.shipped())
    assert [report["errors"] for report in validate(game.built / key for key in keys)] == [[]] * len(keys)
    assert [name for name in ORANGES | QUIET if messages(game.result, name, "warning")] == []
    for name, (_, words) in WARNED.items():
        assert words in messages(game.result, name, "warning"), name


def test_colours_are_read_in_every_spelling(game):
    for name in ORANGES:
        assert game.glb(name).attribute("COLOR_0")[0] == ORANGE, name
    for name in ("viscam.stl", "magics.stl"):
        assert game.glb(name).attribute("COLOR_0")[0].tolist() == [1, 0, 0]
    glass = game.glb("glass.ply")
    assert glass.attribute("COLOR_0")[0, 3] == pytest.approx(0.2)
    assert glass.json["materials"][0]["alphaMode"] == "BLEND"


def test_strips_edges_and_several_textures_of_a_ply(game):
    assert mesh(game.built / "ply/strips.glb").triangles_cross.tolist() == [[0, 0, 1]] * 3
    edges = game.glb("edges.ply")
    assert edges.primitive()["mode"] == 1 and edges.at_corners("POSITION").tolist() == [[0, 0, 0], [1, 1, 0]]
    assert "NORMAL" not in game.glb("no normals.ply").primitive()["attributes"]
    scan, shown = game.glb("scan.ply"), {}
    for primitive in scan.json["meshes"][0]["primitives"]:
        surface = scan.json["materials"][primitive["material"]]["pbrMetallicRoughness"]
        shown[scan.texture(surface["baseColorTexture"]).item()] = scan.values(
            primitive["attributes"]["POSITION"]
        )
    assert shown[1].tobytes() == CORNERS and shown[0].sum() == 4


def test_normals_that_are_no_directions_are_made_anew(game):
    for name in ("nan.obj", "lost normals.obj"):
        assert game.glb(name).attribute("NORMAL").tolist() == [[0, 0, 1]] * 3


def test_names_survive_in_latin_1(game):
    (material,) = game.glb("danish.obj").json["materials"]
    assert (material["name"], material["pbrMetallicRoughness"]["baseColorFactor"]) == ("dæk", [1, 0, 0, 1])
    assert [node["name"] for node in game.glb("parts.stl").json["nodes"]] == ["Lid", "Tür"]


def test_an_obj_that_is_cut_among_its_faces_does_not_pass_in_silence(tmp_path):
    game = Game(tmp_path)
    game.settings('[[models]]\nfiles = "*"')
    text = (
        trimesh.creation.uv_sphere(count=[8, 8]).export(file_type="obj", include_normals=True).rstrip() + "\n"
    )
    first = text.index("\nf ") + 30
    places = np.random.default_rng(1).integers(first, first + (len(text) - first) * 0.8, 12).tolist()
    places += [text.rindex("\nf ", 0, places[0]) + 1, text.rindex("//")]
    for place in places:
        game.asset(f"{place}.obj", text[:place])
    game.asset("zeros.obj", text[: places[-2]] + "\0" * 100)
    game.asset("whole.obj", text)
    result = game.doit(fails=True)
    for place in places:
        assert messages(result, f"{place}.obj", "warning" if text[place - 1] == "\n" else "error"), place
    assert "cut short" in messages(result, "zeros.obj") and "whole.obj" not in result.output


def test_a_blender_obj_that_is_cut_in_its_last_faces_is_refused_though_every_vertex_is_used(game):
    game.settings('[[models]]\nfiles = "*"')
    ball = trimesh.creation.icosphere(1)
    lines = ["# Blender 4.2.0", *("v {} {} {}".format(*each) for each in ball.vertices)]
    text = "\n".join(lines + ["f {} {} {}".format(*face) for face in ball.faces + 1])
    cuts = {"number": text[:-1], "face": text[: text.rindex("\n")], "object": text + "\no Next\nv 1 2 3"}
    for name, cut in (cuts | {"whole": text}).items():
        game.asset(f"{name}.obj", cut)
    result = game.doit(fails=True)
    assert all("cut short" in messages(result, f"{name}.obj") for name in cuts)
    assert "whole.obj" not in result.output


def test_a_large_obj_is_read_exactly_however_its_numbers_are_spelled(game):
    game.settings('[[models]]\nfiles = "*"')
    points = np.random.default_rng(1).uniform(-1, 1, (60000, 3)).round(4)
    rows = ["v  {}\t{} {} ".format(*point) for point in points]
    rows[20000:20100] = [row.replace("0.", ".") + "# no zeros" for row in rows[20000:20100]]
    faces = [f"f {n} {n + 1} {n + 2}" for n in range(1, len(points), 3)]
    game.asset("large.obj", "\n".join([*rows, *faces, ""]))
    game.asset("corner.obj", "\n".join([*rows, *faces, "f 1 2 x", ""]))
    game.asset("commas.obj", "\n".join([*rows, *faces, ""]).replace(".", ","))
    result = game.doit(fails=True)
    assert "corner.obj:80001" in result.output and "commas.obj:1:" in result.output
    built = trimesh.load(game.built / "large.glb", force="mesh", process=False)
    assert (built.triangles.reshape(-1, 3) == points.astype(np.float32)).all()
