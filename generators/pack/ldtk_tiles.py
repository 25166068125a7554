"""An LDtk project's tilesets, and the names of their tiles."""

from pathlib import Path
from typing import NamedTuple

import msgspec

from pipeline.pack import Box, Property

from .ldtk_files import TileRect, TilesetDefinition
from .reading import Reading, drop
from .tilesets import Grid, Notes, ReadTileset, Tileset


class TileUse(NamedTuple):
    uid: int  # of the tileset
    number: int | None  # if it is one of that grid's tiles
    part: Box


def read_tileset(reading: Reading, path: Path, source: TilesetDefinition) -> ReadTileset:
    tileset = Tileset(
        properties=[Property(f"@tags.{index}", text=tag) for index, tag in enumerate(source.tags)]
    )
    images = {}
    if source.rel_path:
        image, size = reading.image(path, source.rel_path, all_frames=True), source.tile_grid_size
        images[image] = reading.images[image]
        tileset.grid = Grid(image, size, size, source.padding, source.spacing, source.columns)
        notes = [(each.tile_id, Property("@data", text=each.data)) for each in source.custom_data]
        for tag in source.enum_tags:
            notes += [(number, Property.of(tag.enum_value_id, True)) for number in tag.tile_ids]
        for number, note in notes:
            tileset.notes.setdefault(number, Notes()).properties.append(note)
    return ReadTileset(msgspec.msgpack.encode(tileset), images, source.identifier)


class TileNames:
    """Each tile is `PROJECT/TILESET#ID`. Any other rectangle that a level uses is `...#X,Y,W,H`."""

    def __init__(self, path: Path, key: str, tilesets: list[TilesetDefinition]) -> None:
        self.path, self.key = path, key
        self.by_uid = {tileset.uid: tileset for tileset in tilesets}
        self.used: dict[str, TileUse] = {}

    def of(self, rect: TileRect) -> str:
        """The name of its definition, or "" if it has no picture."""
        part, tileset = Box(rect.x, rect.y, rect.w, rect.h), self.by_uid.get(rect.tileset_uid)
        if not tileset or not tileset.rel_path:
            title = tileset.identifier if tileset else rect.tileset_uid
            remedy = "Use a tileset with an image of your own: LDtk's internal icons are not in the project."
            drop(f"the pictures from the tileset '{title}', which has no image file", self.path, remedy)
            return ""
        size, number = tileset.tile_grid_size, None
        column, off_x = divmod(rect.x - tileset.padding, size + tileset.spacing)
        row, off_y = divmod(rect.y - tileset.padding, size + tileset.spacing)
        if (
            (off_x, off_y, rect.w, rect.h) == (0, 0, size, size)
            and row >= 0
            and 0 <= column < tileset.columns
        ):
            number = row * tileset.columns + column
        name = f"{self.key}/{tileset.identifier}#{','.join(map(str, part)) if number is None else number}"
        self.used[name] = TileUse(tileset.uid, number, part)
        return name
