"""A pack in the making: its records, and the pictures that are not yet on pages."""

import base64
from collections import defaultdict
from pathlib import Path

import xxhash
from PIL import Image, ImageChops

from pipeline import AssetError, Rule
from pipeline.errors import suggest
from pipeline.formats.images import decode_image, is_aseprite, read_image
from pipeline.formats.references import beside, existing
from pipeline.pack import BlobKind, Box, Def, Layer, Pack, Point, Property, PropertyKind, Scene
from pipeline.sprites import Frame, trimmed

from .documents import SAVE_AGAIN, rgba
from .limits import PIXELS, Tally
from .tiled_files import TiledClass


class Draft:
    def __init__(self, rule: Rule, pack: Pack, trim: bool) -> None:
        self.rule = rule
        self.pack = pack
        self.trim = trim
        self.frames: dict[str, Frame] = {}  # by cell
        self.sheet_of: dict[str, str] = {}  # for a cell that is cut from a larger image, that image
        self.defs: dict[str, Def] = {}
        self.sprites: dict[str, Def] = {}
        self.sprite_files: dict[str, Def] = {}  # by the key of the file
        self.sprite_cells: dict[str, Def] = {}  # by the cell of its first frame
        self.mentioned: dict[str, list[str]] = defaultdict(list)  # by scene, what its properties name
        self.image_files: set[Path] = set()
        self.classes: dict[str, tuple[Path, TiledClass]] = {}  # by name, each with its Tiled project
        self.class_defaults: dict[str, list[Property]] = {}
        self.tally = Tally()
        self._scratch = rule.scratch()
        self._images: dict[str, Image.Image] = {}
        self._scene_files: dict[str, Path] = {}
        self._warned: set[tuple[Path, str]] = set()

    def drop(self, what: str, path: Path, remedy: str = "") -> None:
        """Warn, once for each file, of something that the pack does not hold."""
        if (path, what) not in self._warned:
            self._warned.add((path, what))
            self.rule.warn(f"the pack leaves out {what}", path, remedy=remedy)

    def define(self, definition: Def) -> Def:
        self.defs[definition.name] = definition
        self.pack.defs.append(definition)
        return definition

    def claim_scene(self, name: str, path: Path) -> None:
        if other := self._scene_files.get(name):
            problem = f"this file and {self.rule.key(other)} both give the scene '{name}'"
            raise AssetError(problem, path, remedy="Rename one of them, or leave one out of `scenes`.")
        self._scene_files[name] = path

    def add_scene(self, scene: Scene, layers: list[Layer], path: Path) -> None:
        boxes = [(*scene.origin, scene.w, scene.h), *(layer.bounds for layer in layers)]
        if max(abs(number) for box in boxes for number in box) >= 2**31:
            problem = f"the scene '{scene.name}' reaches beyond {2**31:,} pixels"
            raise AssetError(problem, path, remedy="Check its size, and its layers' offsets.")
        self.pack.layers += layers
        self.pack.scenes.append(scene)

    def put_layer(self, layer: Layer, data: bytes) -> None:
        """Give a layer its blob, which waits on disk so that memory holds one layer at a time."""
        layer.blob = f"layer/{layer.scene}/{layer.order}"
        file = self._scratch / str(len(self.pack.sources))
        file.write_bytes(data)
        self.pack.blob_put(layer.blob, BlobKind.BYTES, file)

    def image(self, path: Path, reference: str, transparent: str = "") -> str:
        """Load an image that the file at `path` refers to, and name it for `cell` and `size`."""
        if embedded := reference.startswith("data:"):
            name = f"embedded/{xxhash.xxh3_64_hexdigest(reference.encode())}"
        else:
            self.image_files.add(file := existing(path, reference))
            name = self.rule.key(file)
        if transparent:
            name += f"#{rgba(transparent) >> 8:06x}"
        if name not in self._images:
            image = _embedded(path, reference) if embedded else _read_picture(file)
            self._images[name] = _keyed(image, rgba(transparent)) if transparent else image
        return name

    def size(self, image: str) -> tuple[int, int]:
        return self._images[image].size

    def cell(self, path: Path, image: str, part: Box | None = None) -> str:
        """The cell for an image or a part of it. `path` is the file to blame."""
        pixels = self._images[image]
        if part is None or part == (0, 0, *pixels.size):
            if sprite := self.sprite_files.get(image):
                return sprite.cell
            if image not in self.frames:
                frame = Frame(image, path, pixels, pixels.size)
                self.frames[image] = trimmed(frame) if self.trim else frame
            return image
        (x, y, w, h), most = part, max(*pixels.size, 1024)
        # LDtk counts a tile that its image covers only in part, so a part may stick out.
        if not (0 <= x < pixels.width and 0 <= y < pixels.height and 0 < min(w, h) <= max(w, h) <= most):
            problem = f"it uses {w}x{h} at {x},{y} of {image}, which is only {pixels.width}x{pixels.height}"
            raise AssetError(problem, path, remedy=SAVE_AGAIN)
        key = f"{image}#{x},{y},{w},{h}"
        if key not in self.frames:
            self.tally.add(PIXELS, w * h, path)
            self.frames[key] = Frame(key, path, pixels.crop((x, y, x + w, y + h)), (w, h))
            self.sheet_of[key] = image
        return key

    def picture(self, definition: Def) -> tuple[Point, Point]:
        """The size and the origin of what a definition shows."""
        frame = self.frames[definition.cell]
        return Point(*frame.size), Point(*frame.pivot or (0, 0))

    def chosen_sprite(self, properties: list[Property], path: Path) -> Def | None:
        """The sprite that an object's `sprite` property names, by its file or by its name."""
        text = next((each.text for each in properties if each.name == "sprite"), "")
        sprite = self.sprite_files.get(text) or self.sprites.get(text)
        if text and not sprite and self.sprites:
            remedy = suggest(text, self.sprites).partition("Allowed")[0] + "Is its file in `sprites`?"
            self.drop(f"the instances of '{text}', which is none of its sprites", path, remedy)
        return sprite


def file_property(draft: Draft, path: Path, name: str, reference: str) -> Property:
    local = reference and "://" not in reference
    return Property(
        name, PropertyKind.FILE, text=draft.rule.key(beside(path, reference)) if local else reference
    )


def _embedded(path: Path, uri: str) -> Image.Image:
    try:
        return decode_image(base64.b64decode(uri.partition(",")[2]), path, embedded=True)
    except (ValueError, AssetError):
        raise AssetError("an image inside this file is damaged", path, remedy=SAVE_AGAIN) from None


def _read_picture(path: Path) -> Image.Image:
    if not is_aseprite(path):
        return read_image(path)
    from pipeline.formats.aseprite import read_aseprite, render_frame

    return render_frame(read_aseprite(path), 0)


def _keyed(image: Image.Image, colour: int) -> Image.Image:
    """With every pixel of one colour made transparent."""
    differs = Image.new("L", image.size)
    for band, level in zip(image.split(), colour.to_bytes(4)[:3], strict=False):
        differs = ImageChops.lighter(differs, band.point([255 * (value != level) for value in range(256)]))
    return Image.composite(image, Image.new("RGBA", image.size), differs)
