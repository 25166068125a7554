"""The other files that an open scene depends on."""

import os
from typing import Any

import bpy

Link = tuple[str, str, bool]  # how a file is named, where that is, and whether the export needs it


def blocks_in_use() -> set[Any]:
    """The data that the scenes' objects use. A file also links brushes and the like, which do not matter."""
    uses: dict[Any, list[Any]] = {}
    for block, users in bpy.data.user_map().items():
        for user in users:
            uses.setdefault(user, []).append(block)
    roots = [scene.collection for scene in bpy.data.scenes]
    pending = [each for root in roots for each in (*root.children, *root.objects)]
    found = set()
    while pending:
        if (block := pending.pop()) not in found and not isinstance(block, bpy.types.Scene):
            found.add(block)
            pending += uses.get(block, ())
    return found


def links(blocks: set[Any], images: set[Any]) -> list[Link]:
    """`images` are those that exported materials show."""
    needed = {
        each.library for each in blocks if each.library and not getattr(each, "is_linked_packed", False)
    }
    needed |= {each for each in blocks if isinstance(each, (bpy.types.VectorFont, bpy.types.CacheFile))}
    needed |= {each for each in images if each.source == "FILE"}
    paths = bpy.utils.blend_paths(absolute=True, packed=False)
    for image in (each for each in images if each.source == "TILED"):
        paths += [place_of(image).replace("<UDIM>", str(tile.number)) for tile in image.tiles]
    found = {path: (path, path, False) for path in paths}
    for each in needed:
        if each.filepath not in ("", "<builtin>") and not getattr(each, "packed_file", None):
            found[place_of(each)] = (each.filepath, place_of(each), True)
    # Blender's own assets come with the program.
    folders = filter(None, map(bpy.utils.resource_path, ("LOCAL", "SYSTEM")))
    own = tuple(os.path.join(folder, "") for folder in folders)
    return sorted(link for path, link in found.items() if not os.path.normpath(path).startswith(own))


def place_of(block: Any) -> str:
    return str(bpy.path.abspath(block.filepath.replace("\\", "/"), library=block.library))
