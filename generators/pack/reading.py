"""What the reader of one map or tileset has at hand, and the plain data that it gives.

Each such file is read in a part of the rule, which sees no other map, no tileset's file and no picture. It
does not even test that they exist, since that would depend on their bytes. So an edit reads only the edited
file again. `Draft` then joins what was read: it finds the tiles and sprites that a scene names.
"""

import functools
from pathlib import Path

import xxhash
from msgspec import Struct

from pipeline import AssetError, Rule
from pipeline.errors import warn
from pipeline.formats.images import is_aseprite
from pipeline.formats.references import beside
from pipeline.pack import Layer, Object, Property, PropertyKind, Scene
from pipeline.pack.blocks import Stored, store
from pipeline.pack.flat import FlatObjects

from .documents import rgba, typed
from .limits import Tally
from .references import load
from .tiled_files import TiledClass, TiledProject


class ImageReference(Struct, frozen=True):
    """An image as the file that uses it describes it."""

    reference: str  # a path from that file, or a data: URI
    transparent: str = ""  # a colour that stands for no colour
    all_frames: bool = False  # an Aseprite file's frames lie side by side, as in LDtk


class ReadScene(Struct):
    """A scene that still lacks its instances, and its layers' `tiles`."""

    scene: Scene
    layers: list[Layer]
    objects: FlatObjects
    objects_files: list[Property]  # those of the objects' properties that name a file
    blobs: dict[str, Stored]
    images: dict[str, ImageReference]


def drop(what: str, path: Path, remedy: str = "") -> None:
    """Warn of something that the pack does not hold."""
    warn(f"the pack leaves out {what}", path, remedy=remedy)


def sprite_named(properties: list[Property]) -> str:
    return next((each.text for each in properties if each.name == "sprite"), "")


class Reading:
    def __init__(self, rule: Rule, projects: list[Path], compression: str = "none") -> None:
        self.rule, self.projects, self.compression = rule, projects, compression
        self.tally = Tally()
        self.class_defaults: dict[str, list[Property]] = {}
        self.images: dict[str, ImageReference] = {}
        self.blobs: dict[str, Stored] = {}

    @functools.cached_property
    def classes(self) -> dict[str, tuple[Path, TiledClass]]:
        """Tiled's custom types by name, each with its project."""
        classes: dict[str, tuple[Path, TiledClass]] = {}
        for path in self.projects:
            project = typed(load(path), TiledProject, path)
            if project.object_types_file:
                remedy = "Open the project in Tiled 1.9 or newer, which makes classes of them, and save it."
                drop(f"the defaults in '{project.object_types_file}'", path, remedy)
            for each in project.property_types:
                other, known = classes.setdefault(each.name, (path, each))
                if known != each:
                    problem = f"this project and {self.rule.key(other)} differ in the class '{each.name}'"
                    raise AssetError(problem, path, remedy="Make them agree, or give each its own pack.")
        return classes

    def image(self, path: Path, reference: str, transparent: str = "", all_frames: bool = False) -> str:
        """Note an image that the file at `path` uses, and name it: the same whichever file does."""
        if reference.startswith("data:"):
            name = f"embedded/{xxhash.xxh3_64_hexdigest(reference.encode())}"
        else:
            name = self.rule.key(beside(path, reference))
        if transparent:
            name += f"#{rgba(transparent) >> 8:06x}"
        if all_frames := all_frames and is_aseprite(Path(reference)):
            name += "#frames"
        self.images[name] = ImageReference(reference, transparent, all_frames)
        return name

    def file_property(self, path: Path, name: str, reference: str) -> Property:
        local = reference and "://" not in reference
        key = self.rule.key(beside(path, reference)) if local else reference
        return Property(name, PropertyKind.FILE, text=key)

    def put_layer(self, layer: Layer, data: bytes) -> None:
        layer.blob = f"layer/{layer.scene}/{layer.order}"
        self.blobs[layer.blob] = store(data, self.compression)

    def finished(self, scene: Scene, layers: list[Layer], objects: list[Object]) -> ReadScene:
        files = [each for shape in objects for each in shape.properties if each.kind == PropertyKind.FILE]
        return ReadScene(scene, layers, FlatObjects.of(scene.name, objects), files, self.blobs, self.images)
