"""What an Aseprite file holds."""

import zlib
from bisect import bisect_right
from dataclasses import dataclass, field
from pathlib import Path

from pipeline.errors import AssetError

Box = tuple[int, int, int, int]  # x, y, width, height


def damaged(path: Path, problem: str) -> AssetError:
    remedy = "Save it again from Aseprite, or restore it from version control."
    return AssetError(f"this Aseprite file is damaged: {problem}", path, remedy=remedy)


@dataclass
class Layer:
    index: int
    name: str
    visible: bool  # false for a reference layer too, which Aseprite never exports
    hidden: bool  # by itself, whatever its groups are
    background: bool
    group: bool
    blend: str
    opacity: int
    tileset: int | None
    parent: "Layer | None"


@dataclass(frozen=True)
class Grid:
    """Pixels or tile numbers. They stay compressed until they are drawn."""

    width: int
    height: int
    unit: int  # bytes for each
    data: bytes
    compressed: bool = True

    def unpack(self, path: Path) -> bytes:
        size = self.width * self.height * self.unit
        try:
            # One byte more, so that zlib reaches its checksum.
            data = zlib.decompressobj().decompress(self.data, size + 1) if self.compressed else self.data
        except zlib.error:
            raise damaged(path, "its pixels do not decompress") from None
        if len(data) < size:
            raise damaged(path, "some of its pixels are missing")
        return data[:size]


@dataclass(frozen=True)
class Cel:
    x: int
    y: int
    opacity: int
    z_index: int
    grid: Grid
    tile_masks: tuple[int, ...] = ()  # in a tilemap: number, flip x, flip y, flip diagonally


@dataclass(frozen=True)
class Tileset:
    width: int
    height: int
    tiles: Grid  # one above the other
    zero_is_empty: bool


@dataclass(frozen=True)
class Tag:
    name: str
    first: int
    last: int
    reverse: bool
    ping_pong: bool
    repeat: int  # 0: for ever


@dataclass(frozen=True)
class Slice:
    """A named rectangle, from `frame` on. `centre` and `pivot` are relative to its corner."""

    frame: int
    bounds: Box
    centre: Box | None
    pivot: tuple[int, int] | None


@dataclass
class Frame:
    duration: int  # milliseconds
    palette: bytes  # 256 times RGBA
    cels: dict[int, Cel] = field(default_factory=dict)  # by layer


@dataclass
class Document:
    path: Path
    width: int
    height: int
    depth: int  # bytes for each pixel: 1 indexed, 2 grey, 4 RGBA
    transparent_index: int
    composes_groups: bool  # whether a group is drawn by itself first, and has a blend mode and opacity
    old: bool = False  # saved before Aseprite 1.3.5, which stopped writing the palette in two forms
    profile: bytes | None = None  # ICC; without one, the colours are sRGB
    layers: list[Layer] = field(default_factory=list)
    frames: list[Frame] = field(default_factory=list)
    tags: list[Tag] = field(default_factory=list)
    slices: list[tuple[str, list[Slice]]] = field(default_factory=list)
    tilesets: dict[int, Tileset] = field(default_factory=dict)

    def slices_in(self, frame: int) -> list[tuple[str, Slice]]:
        """The slices that show in a frame, with their names."""
        found = []
        for name, keys in self.slices:
            begun = bisect_right(keys, frame, key=lambda key: key.frame)
            if begun and all(keys[begun - 1].bounds[2:]):
                found.append((name, keys[begun - 1]))
        return found
