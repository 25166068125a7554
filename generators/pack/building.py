"""From a rule's inputs to the written pack."""

import posixpath
from pathlib import Path

from pipeline import AssetError, Rule
from pipeline.pack import BlobKind, Pack

from .documents import checking
from .references import SUFFIXES, kind_of, load
from .settings import PackTable

KINDS = {
    f".{kind}": kind for kind in (BlobKind.PNG, BlobKind.OGG, BlobKind.WAV, BlobKind.TTF, BlobKind.WOFF2)
}


def build_pack(rule: Rule, table: PackTable) -> None:
    files, sprites, scenes = (_by_key(rule, role) for role in PackTable.takes)
    pack = Pack()
    for key, path in files.items():
        pack.blob_put(key, KINDS.get(posixpath.splitext(key)[1].lower(), BlobKind.BYTES), path)
    if sprites or scenes:
        _add_pictures(rule, table, pack, sprites, scenes)
    stem = rule.outputs[0].parent / posixpath.basename(table.name)
    pack.write(stem, single=table.single, hashed=table.hashed, compression=table.compression)


def _by_key(rule: Rule, role: str) -> dict[str, Path]:
    found: dict[str, Path] = {}
    for index in rule.params[role]:
        path = rule.inputs[index]
        if found.setdefault(rule.key(path), path) is not path:
            problem = f"`{role}` matches both a source and an output with the key '{rule.key(path)}'"
            raise AssetError(problem, path, remedy="Leave one of them out with a `!` glob.")
    return found


def _add_pictures(
    rule: Rule, table: PackTable, pack: Pack, sprites: dict[str, Path], scenes: dict[str, Path]
) -> None:
    # A pack of plain files needs neither Pillow nor numpy, which take longer to load than it does to build.
    from pipeline.sprites import Layout

    from .draft import Draft
    from .ldtk import add_project
    from .pages import add_pages
    from .sprites import add_sprites
    from .tiled import add_map
    from .tiled_properties import add_classes
    from .tiled_tiles import TiledParts

    draft = Draft(rule, pack, table.trim)
    add_sprites(draft, sprites, table.fps)
    projects = [rule.inputs[index] for index in rule.params["projects"]]
    add_classes(draft, projects)
    tiled, others = TiledParts(draft), []
    for path in scenes.values():
        document = load(path) if path.suffix.lower() in SUFFIXES else {}
        with checking(path):
            match kind_of(document):
                case "map":
                    add_map(tiled, path, document)
                case "ldtk":
                    add_project(draft, path, document)
                case "" if path.suffix.lower() in (".tmx", ".tmj", ".ldtk"):
                    raise AssetError(
                        "this is not a Tiled or LDtk map", path, remedy="Save it from its editor."
                    )
                case "":
                    others.append(path)
    for path in others:
        if path not in draft.image_files and path not in projects:
            draft.drop("this file, which is not a map", path, "Leave it out of `scenes`.")
    layout = Layout(max_size=table.max_size, padding=table.padding, extrude=table.extrude, premultiply=True)
    add_pages(draft, layout)
