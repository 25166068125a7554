"""Run by Blender: saves the scenes of test_blender.py in the folder that follows `--`."""

import os
import re
import sys
from pathlib import Path

import bpy

os.chdir(sys.argv[-1])


def start():
    bpy.ops.wm.read_homefile(use_empty=True)


def save(name, **how):
    bpy.ops.wm.save_as_mainfile(filepath=os.path.abspath(name))
    bpy.ops.file.make_paths_relative()
    bpy.context.preferences.filepaths.save_version = 0
    bpy.ops.wm.save_mainfile(**how)


def cube(name):
    bpy.ops.mesh.primitive_cube_add()
    bpy.context.object.name = name
    return bpy.context.object


def paint(thing, kind, picture=None):
    material = bpy.data.materials.new("Paint")
    material.use_nodes = True
    node = material.node_tree.nodes.new(kind)
    if picture:
        node.image = bpy.data.images.load(os.path.abspath(picture))
    material.node_tree.links.new(node.outputs[0], material.node_tree.nodes["Principled BSDF"].inputs[0])
    thing.data.materials.append(material)


start()
hero = cube("Hero")
paint(hero, "ShaderNodeTexImage", "maps/skin.png")
hero["health"] = 7
hero.shape_key_add(name="Basis")
hero.shape_key_add(name="Smile").data[0].co.z += 1
bpy.ops.object.armature_add()
rig = bpy.context.object
hero.modifiers.new("Rig", "ARMATURE").object = hero.parent = rig
hero.vertex_groups.new(name="Bone").add(range(8), 1, "REPLACE")
for name in ("Walk", "Jump"):
    rig.animation_data_create().action = bpy.data.actions.new(name)
    rig.animation_data.action.use_fake_user = True
    for frame in (0, 480):  # beyond the timeline's end
        rig.pose.bones[0].location.x = frame / 100
        rig.pose.bones[0].keyframe_insert("location", frame=frame)
bpy.ops.export_scene.fbx(filepath="exported.fbx", path_mode="RELATIVE", bake_anim_step=60)
collada = Path("collada.dae").absolute()
bpy.ops.wm.collada_export(filepath=str(collada), use_texture_copies=False, sampling_rate=60)
collada.write_bytes(re.sub(rb"<init_from>[^<]*maps", b"<init_from>maps", collada.read_bytes()))
rig.hide_set(True)
cube("Twins").modifiers.new("Two", "ARRAY").relative_offset_displace[0] = 2
cutter = cube("Cutter")
cutter.parent, cutter.hide_render = rig, True
cutter.hide_set(True)
bpy.ops.object.light_add()
script = bpy.data.texts.new("greeting.py")
script.write(f"open({os.path.abspath('../script ran')!r}, 'w')")
script.use_module = True
save("hero.blend", compress=True)

start()
crate = cube("Crate")
paint(crate, "ShaderNodeTexImage", "maps/wood.png")
bpy.data.collections.new("Props").objects.link(crate)
bpy.context.scene.collection.children.link(bpy.data.collections["Props"])
save("library/props.blend")

start()
with bpy.data.libraries.load(os.path.abspath("library/props.blend"), link=True) as (_, linked):
    linked.collections = ["Props"]
bpy.ops.object.collection_instance_add(collection="Props")
bpy.data.libraries.write(os.path.abspath("../tools.blend"), {bpy.data.brushes.new("Clay")}, fake_user=True)
with bpy.data.libraries.load(os.path.abspath("../tools.blend"), link=True) as (_, linked):
    linked.brushes = ["Clay"]
bpy.context.scene["brush"] = linked.brushes[0]
save("room.blend")
os.remove("../tools.blend")  # as on a colleague's computer

start()
rock = cube("Rock")
paint(rock, "ShaderNodeTexNoise")
rock.active_material.keyframe_insert("roughness")
rock.shape_key_add(name="Basis"), rock.shape_key_add(name="Cracked")
rock.modifiers.new("Smooth", "SUBSURF")
rock.driver_add("location", 0).driver.expression = "len(str(frame))"
cube("Blade").parent = lawn = cube("Lawn")
lawn.instance_type = "VERTS"
cube("Forgotten").hide_set(True)
bpy.ops.object.metaball_add()
bpy.data.actions.new("Spare").use_fake_user = True
save("lossy.blend")

# A head whose texture is mirrored, with Blender's own MikkTSpace tangents and without.
start()
bpy.ops.mesh.primitive_monkey_add()
bpy.ops.object.shade_smooth()
head = bpy.context.object
for corner, mapped in zip(head.data.loops, head.data.uv_layers[0].data, strict=True):
    place = head.data.vertices[corner.vertex_index].co
    mapped.uv = abs(place.x) + place.y / 3, place.z + place.y / 5
head.modifiers.new("Triangles", "TRIANGULATE")
paint(head, "ShaderNodeTexImage", "maps/skin.png")
tree = head.data.materials[0].node_tree
bumps = tree.nodes.new("ShaderNodeNormalMap")
tree.links.new(tree.nodes["Image Texture"].outputs[0], bumps.inputs["Color"])
tree.links.new(bumps.outputs[0], tree.nodes["Principled BSDF"].inputs["Normal"])
bpy.ops.export_scene.gltf(filepath="head.glb", export_apply=True)
save("baked.blend")
