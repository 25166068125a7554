"""A pack in the making: its records, and the pictures that are not yet on pages."""

from collections import defaultdict
from pathlib import Path

from pipeline import AssetError
from pipeline.errors import suggest
from pipeline.formats.references import existing
from pipeline.pack import BlobKind, Box, Def, Pack, Point, Property
from pipeline.sprites.batches import Part
from pipeline.sprites.frames import Frame, Pixels

from .documents import SAVE_AGAIN
from .images import read_pixels
from .limits import PIXELS, Tally
from .reading import ImageReference, ReadScene, drop, sprite_named

ORIGIN = Point()
MAX_GUESSES = 5  # a guess compares a mistyped name with every sprite's


class Draft:
    def __init__(self, pack: Pack, part: Part, trim: int | None) -> None:
        """`trim` is the highest alpha that is cut off a whole image's edges."""
        self.pack, self.part, self.trim = pack, part, trim
        self.images: dict[str, Pixels] = {}  # that maps use, by the names that `Reading.image` gives
        self.image_files: set[Path] = set()
        self.frames: dict[str, Frame] = {}  # the cells that are pictures of their own
        self.cuts: dict[str, tuple[str, Box]] = {}  # the cells that are parts of `images`
        self.defs: dict[str, Def] = {}
        self.sprites: dict[str, Def] = {}
        self.sprite_frames: set[str] = set()
        self.sprite_files: dict[str, Def] = {}  # by the key of the file
        self.sprite_cells: dict[str, Def] = {}  # by the cell of its first frame
        self.mentioned: dict[str, list[str]] = defaultdict(list)  # by scene, what its properties name
        self.objects_files: dict[str, list[Property]] = {}  # by scene: see `ReadScene`
        self.scene_files: dict[str, Path] = {}
        self.tally = Tally()
        self._guesses: dict[str, str] = {}

    def define(self, definition: Def) -> Def:
        self.defs[definition.name] = definition
        self.pack.defs.append(definition)
        return definition

    def add_scene(self, read: ReadScene, path: Path) -> None:
        scene = read.scene
        if other := self.scene_files.get(scene.name):
            problem = f"this file and {other.name} both give the scene '{scene.name}'"
            raise AssetError(problem, path, remedy="Rename one of them, or leave one out of `scenes`.")
        self.scene_files[scene.name] = path
        boxes = [(*scene.origin, scene.w, scene.h), *(layer.bounds for layer in read.layers)]
        if max(abs(number) for box in boxes for number in box) >= 2**31:
            problem = f"the scene '{scene.name}' reaches beyond {2**31:,} pixels"
            raise AssetError(problem, path, remedy="Check its size, and its layers' offsets.")
        self.pack.scenes.append(scene)
        self.pack.layers += read.layers
        self.pack.objects.append(read.objects)
        self.objects_files[scene.name] = read.objects_files
        for key, stored in read.blobs.items():
            self.pack.blob_put(key, BlobKind.BYTES, stored)

    def load_images(self, path: Path, images: dict[str, ImageReference]) -> None:
        """The images that the file at `path` uses."""
        for name, image in images.items():
            if name not in self.images:
                file = path if image.reference.startswith("data:") else existing(path, image.reference)
                self.image_files.add(file)
                self.images[name] = self.part(read_pixels, file, image)

    def check_part(self, path: Path, image: str, part: Box) -> None:
        """Refuse a part of an image that the file at `path` cannot have meant."""
        (x, y, w, h), (width, height) = part, self.images[image].size
        # LDtk counts a tile that its image covers only in part, so a part may stick out.
        if not (
            0 <= x < width and 0 <= y < height and 0 < min(w, h) <= max(w, h) <= max(width, height, 1024)
        ):
            problem = f"it uses {w}x{h} at {x},{y} of {image}, which is only {width}x{height}"
            raise AssetError(problem, path, remedy=SAVE_AGAIN)
        if part != (0, 0, width, height):
            self.tally.add(PIXELS, w * h, path)

    def cell(self, image: str, part: Box | None = None) -> str:
        """The cell for an image or a part of it."""
        pixels = self.images[image]
        if part and part != (0, 0, *pixels.size):
            key = f"{image}#{part.x},{part.y},{part.w},{part.h}"
            self.cuts[key] = image, part
            return key
        if (sprite := self.sprite_files.get(image)) and self.frames[sprite.cell].size == pixels.size:
            return sprite.cell
        if image not in self.frames:
            self.frames[image] = self.part(_whole, image, pixels, self.trim)
        return image

    def picture(self, definition: Def) -> tuple[Point, Point]:
        """The size and the origin of what a definition shows."""
        if frame := self.frames.get(definition.cell):
            return Point(*frame.size), Point(*frame.pivot or ORIGIN)
        return Point(*self.cuts[definition.cell][1][2:]), ORIGIN

    def chosen_sprite(self, properties: list[Property], path: Path) -> Def | None:
        """The sprite that an object's `sprite` property names, by its file or by its name."""
        text = sprite_named(properties)
        sprite = self.sprite_files.get(text) or self.sprites.get(text)
        if text and not sprite and self.sprites:
            if text not in self._guesses and len(self._guesses) < MAX_GUESSES:
                self._guesses[text] = suggest(text, self.sprites).partition("Allowed")[0]
            remedy = (
                self._guesses.get(text, "") + "Correct the property `sprite`, or add its file to `sprites`."
            )
            drop(f"the instances of '{text}', which is none of its sprites", path, remedy)
        return sprite


def _whole(name: str, pixels: Pixels, trim: int | None) -> Frame:
    return Frame.of(name, Path(), pixels.image(), trim)
