"""Real Blender makes the scenes, and converts them."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest

from tests.game import REPOSITORY, Game
from tests.generators.media import idle_calls, messages
from tests.generators.models.glbs import Glb, run_blender, validate, wrapper
from tests.pictures import encoded

SETTINGS = '[[models]]\nfiles = ["*.{blend,fbx,dae,glb}"]\ntangents = true'


@pytest.fixture(scope="module")
def game(tmp_path_factory):
    game = Game(tmp_path_factory.mktemp("blender"))
    game.settings(SETTINGS)
    game.asset("maps/skin.png", encoded([[(200, 100, 50)]]))
    game.asset("maps/wood.png", encoded([[(90, 60, 30)]]))
    (game.source / "library").mkdir()
    run_blender(Path(__file__).with_name("scenes.py"), game.source)
    game.write("tools/blender.py", wrapper("blender"))
    game.write("user/startup/spoil.py", "import os; os._exit(1)")
    game.env["BLENDER_USER_SCRIPTS"] = str(game.root / "user")
    game.result = game.doit("-n", "1")
    return game


def copy_of(game, folder):
    other = Game(folder)
    other.settings(SETTINGS)
    shutil.copytree(game.source, other.source, dirs_exist_ok=True)
    return other


def test_one_blender_makes_a_valid_glb_of_each_and_runs_no_script(game):
    names = ["baked", "collada", "exported", "head", "hero", "lossy", "room"]
    assert list(game.shipped()) == [f"{name}.glb" for name in names]
    reports = dict(zip(names, validate(game.built / key for key in game.shipped()), strict=True))
    assert [report["errors"] for report in reports.values()] == [[]] * len(names)
    for name in ("hero", "exported", "collada"):
        facts = reports[name]["info"]
        assert facts["hasSkins"] and facts["hasTextures"] and facts["animationCount"], name
    assert (game.root / "starts").read_text("utf-8") == "x"
    assert not (game.source.parent / "script ran").exists()
    assert not {"linked_names", "numpy"} & idle_calls(game)


def test_a_scene_is_what_its_editor_shows(game):
    hero = Glb(game.built / "hero.glb")
    nodes = {node["name"]: node for node in hero.json["nodes"]}
    assert "Cutter" not in nodes and nodes["Hero"]["extras"] == {"health": 7} and "skin" in nodes["Hero"]
    assert hero.json["meshes"][nodes["Hero"]["mesh"]]["extras"]["targetNames"] == ["Smile"]
    assert len(hero.at_corners("POSITION", nodes["Twins"]["mesh"])) == 2 * 36
    ends = [hero.values(animation["samplers"][0]["input"]).max() for animation in hero.json["animations"]]
    assert ends == [20, 20]
    assert "KHR_lights_punctual" in hero.json["extensionsUsed"] and "extensionsRequired" not in hero.json
    takes = [each["name"] for each in Glb(game.built / "exported.glb").json["animations"]]
    assert sorted(takes) == ["Armature|Jump", "Armature|Walk"]
    assert Glb(game.built / "room.glb").image(0).tolist() == [[[90, 60, 30]]]


def test_what_is_left_out_is_named(game):
    said = messages(game.result, "lossy.blend", "warning")
    named = [
        "Noise Texture",
        "Forgotten",
        "(meta)",
        "Spare",
        "out: Lawn",
        "out: Paint",
        "applied: Rock",
        "Driver",
    ]
    assert [word for word in named if word not in said] == []
    assert game.result.output.count("warning:") == len(named)


def test_our_tangents_are_those_of_blenders_mikktspace(game):
    ours, theirs = Glb(game.built / "head.glb"), Glb(game.built / "baked.glb")
    assert len(Glb(game.source / "head.glb").attribute("POSITION")) < len(ours.attribute("POSITION"))
    assert (ours.at_corners("POSITION") == theirs.at_corners("POSITION")).all()
    assert set(ours.attribute("TANGENT")[:, 3]) == {-1, 1}
    assert np.abs(ours.at_corners("TANGENT") - theirs.at_corners("TANGENT")).max() < 0.005


def test_another_folder_gives_the_same_bytes_and_each_rule_depends_on_its_tool_and_linked_files(
    game, tmp_path
):
    other = copy_of(game, tmp_path)
    other.doit("-n", "2")
    assert other.shipped() == game.shipped()
    other.write(
        "tools/blender.py", wrapper("blender")
    )  # Another Blender is news to every rule that used one.
    assert len(other.doit("-n", "1").built) == 6
    assert other.shipped() == game.shipped()
    other.asset("maps/wood.png", encoded([[(1, 2, 3)]]))
    assert other.doit().built == ["models room.glb"]
    assert Glb(other.built / "room.glb").image(0).tolist() == [[[1, 2, 3]]]

    (other.source / "library/props.blend").unlink()
    (other.source / "maps/skin.png").unlink()
    other.asset("cut.blend", (game.source / "room.blend").read_bytes()[:1000])
    other.asset("text.fbx", "; FBX 7.4.0 project file\n" * 4)
    result = other.doit("-n", "1", fails=True)
    assert "props.blend', which does not exist" in messages(result, "room.blend")
    assert "skin.png', which does not exist" in messages(result, "hero.blend")
    for name in ("exported.fbx", "collada.dae"):
        assert "skin.png' does not exist" in messages(result, name, "warning")
    for name in ("cut.blend", "text.fbx"):
        assert "Blender c" in messages(result, name)


OLD_SCENE = """
import bpy, os, sys
os.chdir(sys.argv[-1])
bpy.ops.wm.read_homefile(use_empty=True)
bpy.ops.mesh.primitive_cube_add()
bpy.context.object.data.materials.append(bpy.data.materials.new("Plain"))
bpy.data.images.new("brick", 1, 1).use_fake_user = True
bpy.ops.wm.save_as_mainfile(filepath=os.path.abspath("new.blend"))
# No Blender of today saves an old file, so this one is taken for old.
sys.path.append({folder!r})
import scene_losses
scene_losses.NEW_MATERIALS = (99, 0)
with open("../said.txt", "w") as file:
    print(*scene_losses.before_export([], dict.fromkeys(bpy.data.materials, [])), file=file)
bpy.ops.object.light_add(type="SUN")
bpy.ops.wm.collada_export(filepath=os.path.abspath("hemi.dae"))
"""


def test_blender_2_7s_textures_are_named_as_lost_and_its_hemi_lamp_is_a_sun(tmp_path):
    game = Game(tmp_path)
    game.settings(SETTINGS)
    game.source.mkdir(parents=True, exist_ok=True)
    script = OLD_SCENE.format(folder=str(REPOSITORY / "generators/models/in_blender"))
    run_blender(game.write("old.py", script), game.source)
    assert "so these are left out: brick" in (game.source.parent / "said.txt").read_text("utf-8")
    scene, count = re.subn(r">1</type>", ">3</type>", (game.source / "hemi.dae").read_text("utf-8"))
    game.asset("hemi.dae", scene)
    assert count == 1 and "warning" not in game.doit("-n", "1").output
    (light,) = Glb(game.built / "hemi.glb").json["extensions"]["KHR_lights_punctual"]["lights"]
    assert light["type"] == "directional"


def test_a_crash_fails_one_file_and_a_missing_blender_says_how_to_get_it(tmp_path):
    game = Game(tmp_path)
    game.settings(SETTINGS)
    game.asset("a.blend", "BLENDER")
    tool = game.write("tools/blender.py", "raise SystemExit('out of memory')")
    result = game.doit(fails=True)
    assert "Blender crashed" in messages(result, "a.blend") and "out of memory" in result.output
    tool.unlink()
    game.env["PATH"] = ""
    assert "Install Blender: `" in game.doit(fails=True).output
