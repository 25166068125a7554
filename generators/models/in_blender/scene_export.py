"""Opens a file, and exports what it shows as a GLB."""

import json
import os
import re
from typing import Any

import bpy
import scene_files
import scene_losses

# The exporter's options come and go with its versions, so it gets those that it knows.
OPTIONS = {
    "export_format": "GLB",
    "export_cameras": True,
    "export_lights": True,
    "export_extras": True,  # custom properties
    "export_frame_range": False,  # whole animations, however little of them the timeline plays
}


def convert(request: dict[str, Any], reply: dict[str, Any]) -> None:
    """Fills in `reply` as it goes, so that a failure still tells which files it depends on."""
    reply["program"] = bpy.app.binary_path or bpy.__file__
    _open(request["source"])
    blocks = scene_files.blocks_in_use()
    hidden = _drop_hidden_objects()
    reply["warnings"] += scene_losses.naming("these are hidden, but not in renders, and are left out", hidden)
    objects = _exported_objects()
    materials = {slot.material for each in objects for slot in each.material_slots if slot.material}
    nodes = {material: scene_losses.nodes_in_use(material) for material in materials}
    every_node = [node for found in nodes.values() for node in found]
    pictures = [node for node in every_node if node.type == "TEX_IMAGE" and node.image]
    reply["links"] = scene_files.links(blocks, {node.image for node in pictures})
    if missing := [each.name for each in blocks if getattr(each, "is_missing", False)]:
        raise RuntimeError(f"these are not in the files that it links: {', '.join(sorted(missing))}")
    if not objects:
        raise RuntimeError("it shows no objects")
    reply["warnings"] += scene_losses.before_export(objects, nodes)

    # Blender's tangents are those that it bakes with, as it still knows which triangles were quads.
    tangents = request["tangents"] and any(node.type == "NORMAL_MAP" for node in every_node)
    options = OPTIONS | {"export_tangents": tangents, "export_apply": _has_modifiers(objects)}
    if not bpy.data.filepath:  # An import's materials are only Blender's guess at them.
        options["export_vertex_color"] = "ACTIVE"
        _drop_missing_textures(pictures)
    known = bpy.ops.export_scene.gltf.get_rna_type().properties.keys()
    bpy.ops.export_scene.gltf(filepath=request["output"], **{k: v for k, v in options.items() if k in known})
    with open(request["output"], "rb") as file:
        document = json.loads(file.read(int.from_bytes(file.read(20)[12:16], "little")))
    reply["warnings"] += scene_losses.after_export(objects, document)


def _open(path: str) -> None:
    suffix = os.path.splitext(path)[1].lower()
    if suffix == ".blend":
        bpy.ops.wm.open_mainfile(filepath=path, load_ui=False, use_scripts=False)
        return
    bpy.ops.wm.read_homefile(use_empty=True)
    if suffix == ".dae":
        if "collada_import" not in dir(bpy.ops.wm):
            raise RuntimeError(f"version {bpy.app.version_string} has no Collada importer; 4.5 has one")
        done = bpy.ops.wm.collada_import(filepath=path)
        for light in bpy.data.lights:  # Blender makes an old "hemi" lamp a sun, but only in a .blend file.
            light.type = light.type or "SUN"
    elif "fbx_import" in dir(bpy.ops.wm):  # It reads many files that the older importer refuses.
        done = bpy.ops.wm.fbx_import(filepath=path, anim_offset=0)
        # It adds the objects in the order of their addresses, which differs from run to run.
        scene = bpy.context.scene
        _keep_only(scene.collection, sorted(scene.objects, key=lambda each: each.name))
    else:  # Searching folders for textures would depend on files that nobody named.
        done = bpy.ops.import_scene.fbx(filepath=path, anim_offset=0, use_image_search=False)
        _stash_takes()
    if "FINISHED" not in done:
        raise RuntimeError("its importer gave up")


def _stash_takes() -> None:
    """The importer makes an action "OWNER|TAKE" for each thing that a take moves, and uses only the first.

    The exporter makes one animation of all the NLA tracks of one name.
    """
    owners = {each.name: each for each in (*bpy.data.shape_keys, *bpy.data.objects)}
    for action in bpy.data.actions:
        name = max((name for name in owners if action.name.startswith(f"{name}|")), key=len, default=None)
        if name is not None:
            animation = owners[name].animation_data_create()
            animation.action = None
            track = animation.nla_tracks.new()
            track.name = re.sub(r"\|(Base ?Layer|Layer\d+)$", "", action.name[len(name) + 1 :])
            track.strips.new(track.name, int(action.frame_range[0]), action)
            track.mute = True


def _drop_hidden_objects() -> set[str]:
    """Returns the names of those that a render would show.

    The exporter's own option for this would also drop hidden armatures, and instances of collections.
    """
    doubtful = set()
    for scene in bpy.data.scenes:
        layer = scene.view_layers[0]
        layer.update()
        needed = [each for each in scene.objects if each.visible_get(view_layer=layer)]
        kept = set(needed)
        for each in needed:
            armatures = [modifier.object for modifier in each.modifiers if modifier.type == "ARMATURE"]
            needed += (more := {each.parent, *armatures} - kept - {None})
            kept |= more
        if not (hidden := set(scene.objects) - kept):
            continue
        doubtful |= {each.name for each in hidden & set(layer.objects) if _would_render(each)}
        for each in hidden:
            if each.parent in kept:  # The exporter takes a child even if it is in no scene.
                place, each.parent = each.matrix_world.copy(), None
                each.matrix_world = place
        _keep_only(scene.collection, [each for each in scene.objects if each in kept])
    return doubtful


def _would_render(each: Any) -> bool:
    hidden = each.hide_render or all(collection.hide_render for collection in each.users_collection)
    return each.type in scene_losses.SOLID and not hidden


def _keep_only(root: Any, objects: list[Any]) -> None:
    for members in (root.children, root.objects):
        for member in list(members):
            members.unlink(member)
    for each in objects:
        root.objects.link(each)
        each.hide_viewport = False  # or Blender does not work out its pose


def _exported_objects() -> list[Any]:
    objects = list(dict.fromkeys(each for scene in bpy.data.scenes for each in scene.objects))
    seen = set(objects)
    for each in objects:
        if each.instance_type == "COLLECTION" and each.instance_collection:
            objects += (more := set(each.instance_collection.all_objects) - seen)
            seen |= more
    return objects


def _drop_missing_textures(nodes: list[Any]) -> None:
    """The exporter would fill in for them, and so hide the material's plain values."""
    for node in nodes:
        if not (node.image.packed_file or os.path.isfile(scene_files.place_of(node.image))):
            node.id_data.nodes.remove(node)


def _has_modifiers(objects: list[Any]) -> bool:
    return any(modifier.type != "ARMATURE" for each in objects for modifier in each.modifiers)
