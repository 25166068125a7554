"""What Blender shows, but its exporter leaves out without a word."""

from collections.abc import Iterable, Iterator
from typing import Any

import bpy

NEW_MATERIALS = (2, 80)  # this version dropped texture slots, and does not convert them
SOLID = {"MESH", "CURVE", "SURFACE", "FONT"}
HELPERS = {"EMPTY", "ARMATURE", "CAMERA", "LIGHT", "LATTICE", "LIGHT_PROBE"}
# The shader nodes that the exporter's manual builds its materials from.
UNDERSTOOD = {
    "OUTPUT_MATERIAL",
    "BSDF_PRINCIPLED",
    "EMISSION",
    "BACKGROUND",
    "BSDF_TRANSPARENT",
    "BSDF_VELVET",
}
UNDERSTOOD |= {
    "MIX_SHADER",
    "ADD_SHADER",
    "LIGHT_PATH",
    "VOLUME_ABSORPTION",
    "REROUTE",
    "RGB",
    "VALUE",
    "MATH",
}
UNDERSTOOD |= {"TEX_IMAGE", "NORMAL_MAP", "UVMAP", "MAPPING", "TEX_COORD", "TANGENT", "VERTEX_COLOR"}
UNDERSTOOD |= {"ATTRIBUTE", "SEPRGB", "SEPARATE_COLOR"}


def nodes_in_use(material: Any) -> list[Any]:
    """Those that lead to the material's output, or to the group that holds glTF's occlusion."""
    if not (material.use_nodes and material.node_tree):
        return []
    trees, found = [material.node_tree], []
    for tree in trees:
        sources: dict[Any, list[Any]] = {}
        for link in tree.links:
            sources.setdefault(link.to_node, []).append(link.from_node)
        nodes = [node for node in tree.nodes if getattr(node, "is_active_output", False) or _is_gltfs(node)]
        for node in nodes:
            nodes += [each for each in dict.fromkeys(sources.get(node, ())) if each not in nodes]
            if (
                node.type == "GROUP"
                and node.node_tree
                and node.node_tree not in trees
                and not _is_gltfs(node)
            ):
                trees.append(node.node_tree)
        found += nodes
    return found


def before_export(objects: list[Any], nodes: dict[Any, list[Any]]) -> Iterator[str]:
    if bpy.data.filepath and tuple(bpy.data.version[:2]) > tuple(bpy.app.version[:2]):
        saved = ".".join(map(str, bpy.data.version[:2]))
        yield f"it was saved by Blender {saved}, so Blender {bpy.app.version_string} may misread it"
    if bpy.data.filepath and bpy.app.autoexec_fail and bpy.app.autoexec_fail_message.startswith("Driver"):
        yield f"a file's own scripts do not run, so this has no effect: {bpy.app.autoexec_fail_message}"
    if bpy.data.filepath and tuple(bpy.data.version[:2]) < NEW_MATERIALS and not all(nodes.values()):
        shown = {getattr(node, "image", None) for found in nodes.values() for node in found}
        images = (each.name for each in bpy.data.images if each.source != "VIEWER" and each not in shown)
        yield from naming(
            "materials from before Blender 2.80 lose their textures, so these are left out", images
        )
    odd = (f"{each.name} ({each.type.lower()})" for each in objects if each.type not in SOLID | HELPERS)
    yield from naming("glTF cannot hold these objects", odd)
    yield from naming("the particles of these are left out", (o.name for o in objects if o.particle_systems))
    yield from naming("the instances that these make are left out", _instancers())
    others = [each.data for each in objects if each.type in ("CAMERA", "LIGHT")]
    animated = [
        each.name
        for each in (*others, *nodes)
        if _has_action(each) or _has_action(getattr(each, "node_tree", None))
    ]
    yield from naming("the animated settings of these materials, lights or cameras are left out", animated)
    for material in sorted(nodes, key=lambda material: material.name):
        unknown = (_title(node) for node in nodes[material] if not _is_understood(node))
        yield from naming(f"glTF cannot hold these nodes of the material '{material.name}'", unknown)


def after_export(objects: list[Any], document: dict[str, Any]) -> Iterator[str]:
    meshes = document.get("meshes", [])
    holders = [node for node in document.get("nodes", []) if "mesh" in node]
    morphing = {node.get("name") for node in holders if "targets" in meshes[node["mesh"]]["primitives"][0]}
    shaped = (each for each in objects if getattr(each.data, "shape_keys", None))
    lost = {each.name for each in shaped if len(each.data.shape_keys.key_blocks) > 1} - morphing
    yield from naming("the shape keys of these are left out, as their modifiers are applied", lost)

    # An action that is in use may be exported under the name of its track.
    played = {animation.get("name", "") for animation in document.get("animations", [])}
    unused = {each for each in bpy.data.actions if each.users <= each.use_fake_user and not each.library}
    tracks = [track for each in objects if each.animation_data for track in each.animation_data.nla_tracks]
    unused |= {strip.action for track in tracks if len(track.strips) > 1 for strip in track.strips} - {None}
    lost = {each.name for each in unused if not any(name.startswith(each.name) for name in played)}
    yield from naming("these actions are left out, as they have no object or NLA track of their own", lost)


def naming(problem: str, names: Iterable[str]) -> list[str]:
    """One warning, or none if there are no names."""
    listed = ", ".join(sorted(set(names)))
    return [f"{problem}: {listed}"] if listed else []


def _instancers() -> Iterator[str]:
    """Those that make instances on their vertices or faces, or by geometry nodes."""
    for each in bpy.context.evaluated_depsgraph_get().object_instances:
        owner = each.parent.original if each.is_instance else None
        # A curve or a text shows its own mesh as an instance.
        if (
            owner
            and owner.type == "MESH"
            and owner.instance_type != "COLLECTION"
            and not owner.particle_systems
        ):
            yield owner.name


def _has_action(block: Any) -> bool:
    return bool(block and block.animation_data and block.animation_data.action)


def _is_gltfs(node: Any) -> bool:
    return bool(node.type == "GROUP" and node.node_tree and node.node_tree.name.lower().startswith("gltf"))


def _is_understood(node: Any) -> bool:
    if node.type in ("MIX", "MIX_RGB"):
        return bool(node.blend_type == "MULTIPLY")
    if node.type == "TEX_IMAGE":
        return not node.image or node.image.source in ("FILE", "GENERATED")
    if node.type == "GROUP" or node.type.startswith("GROUP_"):  # The exporter looks into them from 4.2 on.
        return _is_gltfs(node) or bool(bpy.app.version >= (4, 2))
    return node.type in UNDERSTOOD


def _title(node: Any) -> str:
    return (
        f"{node.bl_label} ({node.image.source.lower().replace('tiled', 'UDIM')})"
        if node.type == "TEX_IMAGE"
        else str(node.bl_label)
    )
