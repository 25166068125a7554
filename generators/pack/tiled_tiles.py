"""Which tile a number in a Tiled map stands for."""

from bisect import bisect_right
from pathlib import Path

from pipeline import AssetError
from pipeline.formats.references import existing
from pipeline.pack import (
    Point,
)

from .documents import SAVE_AGAIN, typed
from .draft import Draft
from .tiled_files import TiledMap, TiledTileset
from .tiled_objects import Templates, load_tiled
from .tiled_tilesets import Tile, read_tileset


class TiledParts:
    """The tilesets and templates of one pack, each read once however many maps use it."""

    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        self.templates = Templates(draft)
        self._files: dict[Path, TiledTileset] = {}
        self._tiles: dict[str, dict[int, Tile]] = {}
        self._first_place: dict[str, Point] = {}

    def tiles(self, path: Path, tileset: TiledTileset, place: Point) -> dict[int, Tile]:
        """The tiles of a tileset that the file at `path` holds or names."""
        name = f"{self.draft.rule.key(path)}/{tileset.firstgid}"
        if tileset.source:
            path = existing(path, tileset.source)
            if path not in self._files:
                self._files[path] = typed(load_tiled(self.draft, path, "tileset"), TiledTileset, path)
                if self._files[path].source:
                    raise AssetError("this tileset's file only names another", path, remedy=SAVE_AGAIN)
            name, tileset = self.draft.rule.key(path), self._files[path]
        if tileset.tilerendersize == "grid" and self._first_place.setdefault(name, place) != place:
            name += f"@{place.x}x{place.y}"
        if name not in self._tiles:
            self._tiles[name] = read_tileset(self.draft, self.templates, path, name, tileset, place)
        return self._tiles[name]


class MapTiles:
    """A map's tiles, by the numbers that its layers and objects hold."""

    def __init__(self, parts: TiledParts, path: Path, source: TiledMap) -> None:
        self.parts, self.draft, self.path = parts, parts.draft, path
        self.place = Point(source.tilewidth, source.tileheight)
        self.tilesets = {each.firstgid: parts.tiles(path, each, self.place) for each in source.tilesets}
        self.first_gids = sorted(self.tilesets)

    def get(self, gid: int) -> Tile | None:
        index = bisect_right(self.first_gids, gid) - 1
        tile = self.tilesets[self.first_gids[index]].get(gid - self.first_gids[index]) if index >= 0 else None
        if not tile:
            remedy = "Erase those tiles in Tiled, or restore their tileset."
            self.draft.drop("tiles that none of the map's tilesets has", self.path, remedy)
        return tile
