"""Each MTL statement and option is converted, or named in a warning."""

import shutil

import numpy as np
import pytest

from tests.game import Game
from tests.generators.media import messages
from tests.generators.models.glbs import TRIANGLE, Glb, validate
from tests.pictures import encoded

FLAT, TILTED = (128, 128, 255), (200, 128, 232)
PICTURES = {
    "colour.png": [[(200, 0, 0), (0, 100, 0)]],
    "grey.png": [[0, 255]],
    "normals.png": [[FLAT, TILTED, (0, 0, 0)]],
    "two channels.png": [[(128, 128, 0)]],
    "curved.png": [[(188, 188, 255)]],
    "rock.png": [[(149, 121, 93)]],
    "sky.png": [[(135, 206, 235)]],
    "light grey.png": [[(200, 200, 201)]],
    "object space.png": [[FLAT, (128, 128, 0), (255, 128, 128), (0, 128, 128)]],
}
BLENDER = "# Blender 4.2.0 MTL File: 'None'\n"
# An MTL's lines, and some of what the material must then hold. None is for what it must not.
CONVERTED = {
    "scanned": ("Tr 1", {"baseColorFactor": [0.8, 0.8, 0.8, 1], "alphaMode": None}),
    "see-through": ("Tr 0.25", {"baseColorFactor": [0.8, 0.8, 0.8, 0.75], "alphaMode": "BLEND"}),
    "max": ("Kd 1\nd 0.5\nTr 0.5\nTf 0.5 0.5 0.5", {"baseColorFactor": [1, 1, 1, 0.5]}),
    "bright": ("Ke 5 2.5 0.5", {"emissiveFactor": [1, 0.5, 0.1], "emissiveStrength": 5}),
    "xyz": ("Ke xyz 0.2062 0.1063 0.00965", {"emissiveFactor": [0.5, 0, 0]}),
    "shiny": ("Ks 0.25 0.5 1\nNi 1.33", {"specularColorFactor": [0.5, 1, 2], "ior": 1.33}),
    "matte": ("Ks 1 1 1\nillum 1", {"specularFactor": 0}),
    "unlit": ("illum 0", {"KHR_materials_unlit": {}}),
    "lit after all": ("illum 0\nPr 0.5", {"extensions": None, "roughnessFactor": 0.5}),
    "velvet": ("Ps 0.5\nPc 1\nPcr 0.25", {"sheenColorFactor": [0.5] * 3, "clearcoatRoughnessFactor": 0.25}),
    "blender metal": (f"{BLENDER}Ka 0.75 0.75 0.75\nillum 3", {"metallicFactor": 0.75}),
    "bumpy": ("map_Bump -bm 0.5 normals.png", {"scale": 0.5}),
    "maya": ("illum 4\nTf 1.00 1.00 1.00\nbump normals.png -bm 2", {"scale": 2}),
    "both": ("bump normals.png\nnorm normals.png # baked", {"index": 0}),
    "defaults": (
        "Ka 1 1 1\nKs 0.5\nNi 1\nNs\nsharpness 60\nPs 0\nPc 0\nPcr 0.03\naniso 0\nanisor 0\nmap_aat on\n"
        "map_Ks .\nmap_Ka colour.png\nmap_Kd -blendu on -cc off -mm 0 1 -t 0 0 0 -boost 0 colour.png",
        {"extensions": None, "index": 0},
    ),
}
MERGED = {
    "channel": "map_d -imfchan g -mm 0.2 2 colour.png",
    "exponent": "Ns 250\nmap_Ns grey.png",
    "blender maps": f"{BLENDER}Ns 250\nmap_Ns grey.png\nmap_refl -imfchan r colour.png",
    "two channels": "norm two channels.png",
}
LEFT_OUT = [
    *(f"map_Bump {name}.png" for name in ("rock", "sky", "light grey", "grey", "object space")),
    *("norm grey.png", "disp grey.png", "decal grey.png", "refl -type sphere gone.png", "map_Ka grey.png"),
    *("Tf 1 0.5 0.5", "illum 7", "sharpness 200", "aniso 0.5", "Kd spectral ident.rfl 1", "map_AO grey.png"),
    "studio_shader toon",
]
OPTIONS = ["-blendu off", "-boost 2", "-cc on", "-mm 0.5 0.5", "-t 0.1 0.1 0", "-texres 64", "-imfchan r"]
WARNED = {f"statement {n}": (line, f"'{line}' is left out") for n, line in enumerate(LEFT_OUT)}
WARNED |= {f"option {n}": (f"map_Kd {o} colour.png", f"'{o}' of colour.png") for n, o in enumerate(OPTIONS)}
WARNED |= {"halo": ("d -halo 0.5", "'-halo'"), "gone": ("d 0", "invisible"), "over": ("Kd 2 1 0", "above 1")}
WARNED["apart"] = ("map_Kd colour.png\nmap_d -s 2 2 grey.png", "-o and -s are left out")


@pytest.fixture(scope="module")
def game(tmp_path_factory):
    game = Game(tmp_path_factory.mktemp("materials"))
    game.settings('[[models]]\nfiles = "*.obj"')
    for name, rows in PICTURES.items():
        game.asset(name, encoded(rows))
    cases = {name: case[0] for name, case in (CONVERTED | WARNED).items()}
    for name, lines in (cases | MERGED | {"curved": "map_Bump curved.png"}).items():
        head = BLENDER if lines.startswith(BLENDER) else ""
        game.asset(f"{name}.mtl", f"{head}newmtl it\n{lines}\nnewmtl unused\nmap_Kd gone.png\nillum 7\n")
        game.asset(f"{name}.obj", f"mtllib {name}.mtl\nusemtl it\n{TRIANGLE}")
    game.result = game.doit()
    return game


def material(game, name):
    """Its keys and values at any depth."""
    found = list(Glb(game.built / f"{name}.glb").json["materials"][0].items())
    for _, value in found:
        found += value.items() if isinstance(value, dict) else ()
    return dict(found)


def test_each_is_valid(game):
    keys = list(game.shipped())
    assert [report["errors"] for report in validate(game.built / key for key in keys)] == [[]] * len(keys)


def test_what_gltf_can_hold_is_converted_without_a_warning(game):
    for name, (_, expected) in CONVERTED.items():
        for key, value in expected.items():
            assert material(game, name).get(key) == pytest.approx(value, abs=0.001), (name, key)
    assert [name for name in CONVERTED | MERGED if messages(game.result, f"{name}.mtl", "warning")] == []


def test_maps_go_into_the_channels_that_gltf_reads(game):
    def pixels(name, slot):
        return Glb(game.built / f"{name}.glb").texture(material(game, name)[slot])[0]

    assert pixels("channel", "baseColorTexture")[:, 3].tolist() == [51, 251]
    assert pixels("exponent", "metallicRoughnessTexture")[:, 1].tolist() == [255, 128]
    assert pixels("blender maps", "metallicRoughnessTexture")[:, 1:].tolist() == [[0, 200], [255, 0]]
    assert np.abs(pixels("two channels", "normalTexture") - FLAT).max() <= 1


def test_a_normal_map_that_was_saved_as_colour_is_mended(game):
    assert Glb(game.built / "curved.glb").image(0).tolist() == [[list(FLAT)]]
    assert "sRGB's curve" in messages(game.result, "curved.mtl", "warning")


def test_the_rest_is_named_and_only_a_normal_map_becomes_one(game):
    for name, (_, words) in WARNED.items():
        assert words in messages(game.result, f"{name}.mtl", "warning"), name
        assert "normalTexture" not in material(game, name)
    assert "/statement 0.mtl:2: warning" in game.result.output


def test_editing_a_material_parses_no_mesh_and_gives_a_clean_builds_bytes(tmp_path):
    game = Game(tmp_path)
    game.settings('[[models]]\nfiles = "*.obj"')
    game.asset("a.obj", "mtllib a.mtl\nusemtl it\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    game.asset("a.mtl", "newmtl it\n")
    game.asset("mask.png", encoded([[0, 255]]))
    game.env["PYTHONPROFILEIMPORTTIME"] = "1"  # which lists each import, the workers' too
    assert "obj_meshes" in game.doit().output
    game.asset("a.mtl", "newmtl it\nmap_d mask.png\n")
    assert "obj_meshes" not in game.doit().output
    game.asset("mask.png", encoded([[255, 0]]))
    game.doit()
    edited = game.shipped()
    assert validate([game.built / "a.glb"])[0]["errors"] == []
    shutil.rmtree(game.root / ".doit-assets"), shutil.rmtree(game.built)
    assert game.doit().built == ["models a.glb"] and game.shipped() == edited
