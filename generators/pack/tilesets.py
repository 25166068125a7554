"""A tileset of either editor as plain data, and its tiles as definitions: made only when one is asked for."""

from pathlib import Path

import msgspec
import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from pipeline.pack import Box, Def, DefKind, Object, Point, Property, Seq

from .draft import ORIGIN, Draft
from .images import crop_all
from .limits import PIXELS, TILES
from .reading import ImageReference, drop


class Grid(Struct):
    """How an image is cut into tiles, which are numbered row by row."""

    image: str
    w: int
    h: int
    margin: int
    spacing: int
    columns: int | None = None  # LDtk's, which also counts tiles that the image covers only in part


class Notes(Struct, omit_defaults=True):
    """What the editor says of one tile."""

    class_name: str = ""
    properties: list[Property] = []
    own: list[Property] = []  # those that a tile object inherits
    shapes: list[Object] = []
    animation: list[tuple[int, int]] = []  # tiles and milliseconds


class Tileset(Struct):
    grid: Grid | None = None
    pictures: dict[int, tuple[str, Box]] = {}  # of tiles with their own images; no size is the image's
    notes: dict[int, Notes] = {}
    terrain: dict[int, list[Property]] = {}
    class_name: str = ""
    properties: list[Property] = []
    offset: Point = Point()
    alignment: str = "unspecified"
    fits_places: bool = False  # a tile is drawn at the size of the map's places
    keeps_aspect: bool = False
    shapes_from_bottom: bool = False  # their y counts from a tile's bottom edge


class ReadTileset(Struct):
    content: bytes  # the `Tileset`, encoded: equal for equal tilesets, and quick to compare and to store
    images: dict[str, ImageReference]
    title: str  # for messages
    saved_columns: int = 0


class Tile(Struct):
    definition: Def
    tileset: Tileset
    properties: list[Property]  # its own, which a tile object inherits
    size: tuple[float, float]  # as it is drawn in a layer


NO_NOTES = Notes()


class Tiles:
    """The tiles of a tileset whose images the draft has. `place` is the size of a place in a map's grid."""

    def __init__(self, draft: Draft, name: str, content: bytes, place: Point) -> None:
        self.draft, self.name, self.content, self.place = draft, name, content, place
        self.tileset = msgspec.msgpack.decode(content, type=Tileset)
        self.defined: dict[int, Tile] = {}
        self.xs = self.ys = range(0)
        self.columns = 1
        if grid := self.tileset.grid:
            width, height = draft.images[grid.image].size
            if grid.columns is None:  # as in Tiled, the image decides, whatever the file remembers of it
                width, height = width - grid.w + 1, height - grid.h + 1
            self.xs = range(grid.margin, width, grid.w + grid.spacing)[: grid.columns]
            self.ys = range(grid.margin, height, grid.h + grid.spacing)
            self.columns = grid.columns or len(self.xs) or 1

    @classmethod
    def add(cls, draft: Draft, path: Path, name: str, read: ReadTileset, place: Point) -> "Tiles":
        """Check all of the tileset that the file at `path` holds, and define what is not a tile's."""
        draft.load_images(path, read.images)
        tiles = cls(draft, name, read.content, place)
        tileset = tiles.tileset
        if grid := tileset.grid:
            draft.tally.add(TILES, len(tiles.xs) * len(tiles.ys), path)
            draft.tally.add(PIXELS, len(tiles.xs) * len(tiles.ys) * grid.w * grid.h, path)
        for number in tileset.pictures:
            draft.check_part(path, *tiles.picture(number))
        for number, notes in tileset.notes.items():
            if not tiles.has(number):
                drop(f"the tile {number} of '{read.title}', which has no picture", path)
            elif notes.animation:
                tiles._check_animation(path, number, [shown for shown, _ in notes.animation])
        if tileset.properties or tileset.class_name:
            own = Def(f"{name}#", kind=DefKind.TILE, class_name=tileset.class_name)
            draft.define(replace(own, properties=tileset.properties))
        return tiles

    def _check_animation(self, path: Path, number: int, shown: list[int]) -> None:
        if missing := [each for each in shown if not self.has(each)]:
            frames = f"the frames of the tile {number} that show a tile with no picture, such as {missing[0]}"
            drop(frames, path, "Remove them in Tiled's animation editor.")
            shown = [each for each in shown if self.has(each)]
        if self.tileset.pictures and len({self.picture(each)[1][2:] for each in (number, *shown)}) > 1:
            drop(f"the stretching of the tile {number}'s frames", path, "Give them all the tile's size.")

    def has(self, number: int) -> bool:
        row, column = divmod(number, self.columns)
        return (0 <= row < len(self.ys) and column < len(self.xs)) or number in self.tileset.pictures

    def picture(self, number: int) -> tuple[str, Box]:
        grid = self.tileset.grid
        if not grid or number in self.tileset.pictures:
            image, (x, y, w, h) = self.tileset.pictures[number]
            width, height = self.draft.images[image].size
            return image, Box(x, y, w or width, h or height)
        return grid.image, Box(
            self.xs[number % self.columns], self.ys[number // self.columns], grid.w, grid.h
        )

    def images(self) -> list[str]:
        grid = self.tileset.grid
        return [*([grid.image] if grid else []), *(image for image, _ in self.tileset.pictures.values())]

    def get(self, number: int) -> Tile | None:
        tile = self.defined.get(number)
        if tile is None and self.has(number):
            tile = self.defined[number] = self._define(number)
        return tile

    def define_all_but(self, numbers: set[int]) -> None:
        """A blank tile of which the editor says nothing is left out."""
        wanted = {*self.tileset.notes, *self.tileset.pictures}
        if (grid := self.tileset.grid) and self.xs and self.ys:
            xs, ys = (each.ravel() for each in np.meshgrid(self.xs, self.ys))
            alphas = crop_all(self.draft.images[grid.image], xs, ys, grid.w, grid.h)[..., 3]
            rows, columns = np.nonzero(alphas.any(axis=(1, 2)).reshape(len(self.ys), -1))
            wanted.update((rows * self.columns + columns).tolist())
        for number in sorted(wanted - numbers):
            self.get(number)

    def _define(self, number: int) -> Tile:
        draft, tileset, notes = self.draft, self.tileset, self.tileset.notes.get(number, NO_NOTES)
        image, part = self.picture(number)
        name = f"{self.name}#{number}"
        size: tuple[float, float] = part[2:]
        properties = notes.properties + tileset.terrain.get(number, [])
        definition = Def(
            name, draft.cell(image, part), "", DefKind.TILE, notes.class_name, tileset.offset, ORIGIN,
            notes.shapes, properties,
        )  # fmt: skip
        if tileset.shapes_from_bottom:
            definition.shapes = [replace(shape, y=shape.y + part.h) for shape in notes.shapes]
        if tileset.fits_places:
            (sx, sy), (x, y), place = scale_to(Point(*size), self.place, tileset), tileset.offset, self.place
            definition.tile_size = size = w, h = Point(part.w * sx, part.h * sy)
            definition.tile_offset = Point(x * sx + (place.x - w) / 2, y * sy - (place.y - h) / 2)
        if frames := [(shown, time) for shown, time in notes.animation if self.has(shown)]:
            cells = [draft.cell(*self.picture(shown)) for shown, _ in frames]
            definition.seq = name
            draft.pack.seqs.append(Seq(name, cells, durations=[time for _, time in frames]))
        return Tile(draft.define(definition), tileset, notes.own, size)


def scale_to(size: Point, box: Point, tileset: Tileset) -> Point:
    sx, sy = box.x / size.x, box.y / size.y
    return Point(min(sx, sy), min(sx, sy)) if tileset.keeps_aspect else Point(sx, sy)
