"""An LDtk project's tilesets as definitions."""

from pathlib import Path

from pipeline.pack import Box, Def, DefKind, Property

from .draft import Draft
from .ldtk_files import TileRect, TilesetDefinition
from .limits import TILES


class Tilesets:
    """Each tile is `PROJECT/TILESET#ID`. Any other rectangle that a level uses is `...#X,Y,W,H`."""

    def __init__(self, draft: Draft, path: Path, tilesets: list[TilesetDefinition]) -> None:
        self.draft, self.path = draft, path
        self.by_uid = {tileset.uid: tileset for tileset in tilesets}
        self._images: dict[int, str] = {}
        self._defined: dict[tuple[int, Box], Def] = {}
        for tileset in tilesets:
            if tileset.rel_path:
                self._images[tileset.uid] = draft.image(path, tileset.rel_path)
                self._cut(tileset)
            if tags := [Property(f"@tags.{index}", text=tag) for index, tag in enumerate(tileset.tags)]:
                draft.define(Def(self._name(tileset, ""), kind=DefKind.TILE, properties=tags))

    def _name(self, tileset: TilesetDefinition, label: str) -> str:
        return f"{self.draft.rule.key(self.path)}/{tileset.identifier}#{label}"

    def _cut(self, tileset: TilesetDefinition) -> None:
        width, height = self.draft.size(self._images[tileset.uid])
        size, step = tileset.tile_grid_size, tileset.tile_grid_size + tileset.spacing
        xs, ys = range(tileset.padding, width, step)[: tileset.columns], range(tileset.padding, height, step)
        self.draft.tally.add(TILES, len(xs) * len(ys), self.path)
        tiles = {}
        for row, y in enumerate(ys):
            for column, x in enumerate(xs):
                number = row * tileset.columns + column
                tiles[number] = self._define(tileset, Box(x, y, size, size), str(number))
        notes = [(each.tile_id, Property("@data", text=each.data)) for each in tileset.custom_data]
        for tag in tileset.enum_tags:
            notes += [(number, Property.of(tag.enum_value_id, True)) for number in tag.tile_ids]
        for number, note in notes:
            if number in tiles:
                tiles[number].properties.append(note)
            else:
                self.draft.drop(f"the notes on tiles outside the image of '{tileset.identifier}'", self.path)

    def _define(self, tileset: TilesetDefinition, part: Box, label: str) -> Def:
        name = self._name(tileset, label)
        cell = self.draft.cell(self.path, self._images[tileset.uid], part)
        self._defined[tileset.uid, part] = self.draft.define(Def(name, cell, kind=DefKind.TILE))
        return self._defined[tileset.uid, part]

    def definition(self, rect: TileRect) -> Def | None:
        part, tileset = Box(rect.x, rect.y, rect.w, rect.h), self.by_uid.get(rect.tileset_uid)
        if not tileset or not tileset.rel_path:
            name = tileset.identifier if tileset else rect.tileset_uid
            remedy = "Use a tileset with an image of your own: LDtk's internal icons are not in the project."
            self.draft.drop(
                f"the pictures from the tileset '{name}', which has no image file", self.path, remedy
            )
            return None
        return self._defined.get((tileset.uid, part)) or self._define(tileset, part, ",".join(map(str, part)))
