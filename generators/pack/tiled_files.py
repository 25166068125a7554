"""Tiled's maps, tilesets, templates and projects as typed data, named as in its JSON format."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Literal

from msgspec import Struct, field

from .documents import Colour, Count, Fraction, Number, Size, Unsigned, Whole

Alignment = Literal[
    "unspecified", "topleft", "top", "topright", "left", "center", "right",
    "bottomleft", "bottom", "bottomright"
]  # fmt: skip


class TiledProperty(Struct):
    name: str = ""
    type: str = ""
    propertytype: str = ""
    value: Any = None
    members: list[TiledProperty] = []


class ClassMember(TiledProperty, rename={"propertytype": "propertyType"}):
    propertytype: str = ""


class TiledClass(Struct, rename="camel"):
    """A custom type: a class, or an enumeration, which has no members."""

    name: str
    members: list[ClassMember] = []
    use_as: list[str] | None = None  # anything, before Tiled 1.9


class TiledProject(Struct, rename="camel"):
    property_types: list[TiledClass] = []
    object_types_file: str = ""


class Classed(Struct, kw_only=True):
    class_name: str = field(default="", name="class")
    properties: list[TiledProperty] = []


class Offset(Struct):
    x: Number = 0
    y: Number = 0


class TiledObject(Classed):
    id: Unsigned = 0
    name: str = ""
    type: str = ""
    gid: Unsigned = 0
    x: Number = 0
    y: Number = 0
    width: Number = 0
    height: Number = 0
    rotation: Number = 0
    opacity: Fraction = 1
    visible: bool = True
    ellipse: bool = False
    capsule: bool = False
    point: bool = False
    polygon: list[Offset] | None = None
    polyline: list[Offset] | None = None
    text: Text | None = None
    template: str = ""


class Text(Struct):
    text: str = ""
    fontfamily: str = "sans-serif"
    pixelsize: Count = 16
    color: Colour = "#000000"
    wrap: bool = False
    bold: bool = False
    italic: bool = False
    underline: bool = False
    strikeout: bool = False
    kerning: bool = True
    halign: str = "left"
    valign: str = "top"


class Chunk(Struct):
    x: Whole
    y: Whole
    width: Count
    height: Count
    data: str | list[Unsigned]


class TiledLayer(Classed):
    type: Literal["tilelayer", "objectgroup", "imagelayer", "group"] = "objectgroup"
    id: Unsigned = 0
    name: str = ""
    visible: bool = True
    opacity: Fraction = 1
    tintcolor: Colour = ""
    mode: str = "normal"
    x: Whole = 0
    y: Whole = 0
    offsetx: Number = 0
    offsety: Number = 0
    parallaxx: Number = 1
    parallaxy: Number = 1
    width: Count = 0
    height: Count = 0
    encoding: Literal["csv", "base64"] = "csv"
    compression: Literal["", "zlib", "gzip", "zstd"] = ""
    data: str | list[Unsigned] = ""
    chunks: list[Chunk] = []
    draworder: Literal["topdown", "index"] = "topdown"
    objects: list[dict[str, Any]] = []  # typed once each is merged with its template
    image: str = ""
    transparentcolor: Colour = ""
    repeatx: bool = False
    repeaty: bool = False
    layers: list[TiledLayer] = []


class TileFrame(Struct):
    tileid: Count
    duration: Unsigned


class TiledTile(Classed):
    id: Count
    type: str = ""
    probability: Number = 1
    image: str = ""
    transparentcolor: Colour = ""
    x: Count = 0
    y: Count = 0
    width: Count = 0
    height: Count = 0
    animation: list[TileFrame] = []
    objectgroup: TiledLayer | None = None


class WangColour(Classed):
    name: str = ""


class WangTile(Struct):
    tileid: Count
    wangid: str | list[Count]


class WangSet(Classed):
    name: str = ""
    colors: list[WangColour] = []
    wangtiles: list[WangTile] = []


class TilesetGrid(Struct):
    orientation: str = "orthogonal"
    width: Size = 1
    height: Size = 1


class TiledTileset(Classed):
    firstgid: Unsigned = 1
    source: str = ""
    name: str = ""
    image: str = ""
    transparentcolor: Colour = ""
    tilewidth: Count = 0
    tileheight: Count = 0
    margin: Count = 0
    spacing: Count = 0
    columns: Count = 0
    tileoffset: Offset = field(default_factory=Offset)
    grid: TilesetGrid = field(default_factory=TilesetGrid)
    objectalignment: Alignment = "unspecified"
    tilerendersize: Literal["tile", "grid"] = "tile"
    fillmode: Literal["stretch", "preserve-aspect-fit"] = "stretch"
    tiles: list[TiledTile] = []
    wangsets: list[WangSet] = []


class TiledTemplate(Struct):
    object: dict[str, Any]
    tileset: TiledTileset | None = None


class TiledMap(Classed):
    orientation: Literal["orthogonal", "isometric", "staggered", "hexagonal", "oblique"]
    width: Count
    height: Count
    tilewidth: Size
    tileheight: Size
    infinite: bool = False
    renderorder: Literal["right-down", "right-up", "left-down", "left-up"] = "right-down"
    staggeraxis: Literal["x", "y"] = "y"
    staggerindex: Literal["odd", "even"] = "odd"
    hexsidelength: Count = 0
    skewx: Whole = 0
    skewy: Whole = 0
    parallaxoriginx: Number = 0
    parallaxoriginy: Number = 0
    backgroundcolor: Colour = ""
    tilesets: list[TiledTileset] = []
    layers: list[TiledLayer] = []


# What serves the editor alone, or follows from the rest: leaving it out loses nothing.
UNNEEDED = {
    "version", "tiledversion", "compressionlevel", "nextlayerid", "nextobjectid", "editorsettings", "locked",
    "startx", "starty", "imagewidth", "imageheight", "tilecount", "transformations", "tile",
}  # fmt: skip
READ = (
    TiledMap, TiledTileset, TiledTemplate, TiledLayer, TiledTile, TiledObject, Text,
    TileFrame, WangSet, WangTile
)  # fmt: skip
KNOWN = UNNEEDED.union(*(kind.__struct_encode_fields__ for kind in READ))


def unknown_keys(node: object) -> Iterator[str]:
    """The keys of a file that nothing here reads, such as those of a newer Tiled."""
    if isinstance(node, list):
        for item in node:
            yield from unknown_keys(item)
    elif isinstance(node, dict):
        for key, value in node.items():
            if key not in KNOWN:
                yield key
            elif key not in UNNEEDED and key not in ("properties", "data"):
                yield from unknown_keys(value)
