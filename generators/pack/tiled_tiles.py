"""Which tile a number in a Tiled map stands for."""

from bisect import bisect_right
from pathlib import Path

from pipeline import AssetError, Rule
from pipeline.formats.references import existing
from pipeline.pack import Def, DefKind, Point, Property

from .draft import Draft
from .tiled_tilesets import NamedTileset, read_templates_tileset, read_tileset_file
from .tilesets import ReadTileset, Tile, Tiles


class TiledTilesets:
    """The tilesets of one pack. Each is there once, however many maps name it or hold a copy of it."""

    def __init__(self, rule: Rule, draft: Draft, projects: list[Path]) -> None:
        self.rule, self.draft, self.projects = rule, draft, projects
        self.by_name: dict[str, Tiles] = {}
        self._by_content: dict[bytes, Tiles] = {}
        self._named: dict[tuple[Path, str], Path] = {}  # by a folder, and a path from there
        self._files: dict[Path, tuple[str, ReadTileset]] = {}
        self._templates: dict[Path, NamedTileset] = {}

    def of_file(self, path: Path, reference: str, place: Point) -> Tiles:
        """The tileset that the file at `path` names."""
        if (asked := (path.parent, reference)) not in self._named:
            self._named[asked] = existing(path, reference)
        file = self._named[asked]
        if file not in self._files:
            read = self.rule.part(read_tileset_file, self.rule, file, self.projects)
            self._files[file] = self.rule.key(file), read
        name, read = self._files[file]
        return self._checked(file, read, self._for_place(file, name, read, place))

    def of(self, path: Path, named: NamedTileset, place: Point) -> Tiles:
        """A tileset that the file at `path` names or holds."""
        read = named.source
        if isinstance(read, str):
            return self.of_file(path, read, place)
        name = f"{self.rule.key(path)}/{named.first_gid}"
        equal = self._by_content.get(read.content)
        tiles = self._for_place(path, equal.name if equal else name, read, place)
        if equal and equal.name != name and f"{name}#" not in self.draft.defs:
            same = [*tiles.tileset.properties, Property("@tileset", text=tiles.name)]
            class_name = tiles.tileset.class_name
            self.draft.define(Def(f"{name}#", kind=DefKind.TILE, class_name=class_name, properties=same))
        return self._checked(path, read, tiles)

    def of_template(self, path: Path, place: Point) -> tuple[int, Tiles]:
        """Its tileset, and the number that the template gives to the first tile."""
        if path not in self._templates:
            self._templates[path] = self.rule.part(read_templates_tileset, self.rule, path, self.projects)
        return self._templates[path].first_gid, self.of(path, self._templates[path], place)

    def _for_place(self, path: Path, name: str, read: ReadTileset, place: Point) -> Tiles:
        """Tiles that are fitted to a map's places are defined again for each size of those."""
        first = self.by_name.get(name)
        if first and first.tileset.fits_places and first.place != place:
            name += f"@{place.x}x{place.y}"
        if name not in self.by_name:
            self.by_name[name] = Tiles.add(self.draft, path, name, read, place)
            self._by_content.setdefault(read.content, self.by_name[name])
        return self.by_name[name]

    def _checked(self, path: Path, read: ReadTileset, tiles: Tiles) -> Tiles:
        if (grid := tiles.tileset.grid) and read.saved_columns not in (0, len(tiles.xs)):
            problem = f"'{read.title}' was saved with {read.saved_columns} columns"
            remedy = "Open its maps in Tiled, let it adjust the tiles, and save."
            raise AssetError(f"{problem}, but {grid.image} now has {len(tiles.xs)}", path, remedy=remedy)
        return tiles


class MapTiles:
    """A map's tiles, by the numbers that its layers and objects hold."""

    def __init__(self, tilesets: TiledTilesets, path: Path, named: list[NamedTileset], place: Point) -> None:
        self.tilesets, self.path, self.place = tilesets, path, place
        self._by_first = {each.first_gid: tilesets.of(path, each, place) for each in named}
        self._firsts = sorted(self._by_first)

    def get(self, gid: int) -> Tile | None:
        index = bisect_right(self._firsts, gid) - 1
        return self._by_first[self._firsts[index]].get(gid - self._firsts[index]) if index >= 0 else None
