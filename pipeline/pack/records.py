"""The records of a pack. These definitions are its layout: fields are stored in the order written here.

The C structs, the JavaScript offsets, the descriptor and the fingerprint all derive from them; run
`python -m tools.pack_layout` to bring those in step. The comment after a field is its documentation there.

Lengths are pixels, y points down, angles are degrees clockwise, and colours are 0xRRGGBBAA.
"""

from enum import StrEnum
from typing import Annotated, NamedTuple

from msgspec import Struct

U8 = Annotated[int, "u8"]
U32 = Annotated[int, "u32"]
I32 = Annotated[int, "i32"]
U64 = Annotated[int, "u64"]
I64 = Annotated[int, "i64"]
F32 = Annotated[float, "f32"]
F64 = Annotated[float, "f64"]
Hash = Annotated[int, "hash"]

# A reference is a name in Python and an index in the file. With "?", the name "" refers to nothing.
BlobKey = Annotated[str, "->blobs"]
PageName = Annotated[str, "->pages"]
CellKey = Annotated[str, "->cells"]
SeqName = Annotated[str, "->seqs"]
DefName = Annotated[str, "->defs"]
SceneName = Annotated[str, "->scenes"]
MaybeBlob = Annotated[str, "->blobs?"]
MaybeCell = Annotated[str, "->cells?"]
MaybeSeq = Annotated[str, "->seqs?"]
MaybeScene = Annotated[str, "->scenes?"]

WHITE = 0xFFFFFFFF

# A tile is a u32: these flags, as in Tiled, and below them 0 for none or 1 + an index into `Layer.tiles`.
FLIP_X = 0x80000000
FLIP_Y = 0x40000000
FLIP_DIAGONAL = 0x20000000  # swaps x and y before the other flips; on a hexagonal layer, turns by 60 degrees
TURN_120 = 0x10000000  # hexagonal layers only
TILE_MASK = 0x0FFFFFFF

# An enumeration is stored as its member's position. Its text ("ping-pong") is accepted in place of a member.


class BlobKind(StrEnum):
    BYTES = "bytes"
    RGBA = "rgba"  # premultiplied, 8 bits a channel, rows from the top, no header
    PNG = "png"
    OGG = "ogg"
    WAV = "wav"
    TTF = "ttf"
    WOFF2 = "woff2"


class Compression(StrEnum):
    NONE = "none"
    LZ4 = "lz4"


class Form(StrEnum):
    SPLIT = "split"  # NAME.meta.store and NAME.blobs.store
    HASHED = "hashed"  # NAME.meta.store and NAME.ID.blobs.store
    SINGLE = "single"  # NAME.store: the metadata, then the blobs


class SeqMode(StrEnum):
    LOOP = "loop"
    ONCE = "once"
    PING_PONG = "ping-pong"


class DefKind(StrEnum):
    SPRITE = "sprite"
    LIGHT = "light"
    TILE = "tile"


class LayerKind(StrEnum):
    TILES = "tiles"  # `blob` holds columns x rows tiles, row by row
    INTEGERS = "integers"  # `blob` holds columns x rows i32, row by row
    STAMPS = "stamps"  # `blob` holds Stamp records in drawing order: tiles that stack or lie off the grid
    OBJECTS = "objects"  # holds the Object and Placed records whose `layer` is its `order`
    IMAGE = "image"  # `cell`, with its top left corner at `offset`
    GROUP = "group"  # draws nothing: its members already include its offset, parallax, opacity and tint


class Orientation(StrEnum):
    ORTHOGONAL = "orthogonal"
    ISOMETRIC = "isometric"
    STAGGERED = "staggered"
    HEXAGONAL = "hexagonal"
    OBLIQUE = "oblique"


class RenderOrder(StrEnum):
    RIGHT_DOWN = "right-down"
    RIGHT_UP = "right-up"
    LEFT_DOWN = "left-down"
    LEFT_UP = "left-up"


class Axis(StrEnum):
    X = "x"
    Y = "y"


class Parity(StrEnum):
    ODD = "odd"
    EVEN = "even"


class Shape(StrEnum):
    RECTANGLE = "rectangle"
    ELLIPSE = "ellipse"
    POINT = "point"
    POLYGON = "polygon"
    POLYLINE = "polyline"
    TEXT = "text"
    CAPSULE = "capsule"


class PropertyKind(StrEnum):
    TEXT = "text"  # in `text`
    INT = "int"  # in `integer`
    FLOAT = "float"  # in `number`
    BOOL = "bool"  # in `integer`
    COLOUR = "colour"  # in `integer`
    FILE = "file"  # a key, in `text`
    OBJECT = "object"  # an `id` in the same scene, in `integer`


class Header(NamedTuple):
    """The start of the metadata. An offset and a count follow it for each table."""

    magic: Hash
    version: U32
    checksum: U32  # XXH32 of the metadata after this field
    fingerprint: Hash
    id: Hash  # pairs the halves
    blobs_size: U64
    meta_size: U32
    form: Form


class Point(NamedTuple):
    """A position or a size."""

    x: F32 = 0
    y: F32 = 0


class Box(NamedTuple):
    """A rectangle of whole pixels."""

    x: I32 = 0
    y: I32 = 0
    w: U32 = 0
    h: U32 = 0


class Bounds(NamedTuple):
    """A part of a scene, edges included. They may be infinite."""

    left: F32
    top: F32
    right: F32
    bottom: F32


class Stamp(NamedTuple):
    """One tile in the blob of a layer of stamps."""

    x: I32  # the tile's top left corner, from the layer's offset
    y: I32
    tile: U32
    alpha: F32 = 1


class Property(Struct):
    """A typed value. Members of a class or a list are flattened to names such as `stats.hp` and `path.0`."""

    name: str
    kind: PropertyKind = PropertyKind.TEXT
    text: str = ""
    type_name: str = ""  # the editor's custom type or enumeration
    integer: I64 = 0
    number: F64 = 0

    @classmethod
    def of(cls, name: str, value: str | float, kind: PropertyKind | None = None) -> "Property":
        """A property whose kind, unless given, follows from the type of `value`."""
        if isinstance(value, str):
            return cls(name, kind or PropertyKind.TEXT, text=value)
        if isinstance(value, float) or kind == PropertyKind.FLOAT:
            return cls(name, PropertyKind.FLOAT, number=value)
        natural = PropertyKind.BOOL if isinstance(value, bool) else PropertyKind.INT
        return cls(name, kind or natural, integer=int(value))

    @property
    def value(self) -> str | float:
        if self.kind in (PropertyKind.TEXT, PropertyKind.FILE):
            return self.text
        if self.kind == PropertyKind.FLOAT:
            return self.number
        return bool(self.integer) if self.kind == PropertyKind.BOOL else self.integer


class Blob(Struct):
    """Where a key's bytes lie. The writer makes these; keys with equal bytes share one place."""

    key: str
    kind: BlobKind
    compression: Compression
    offset: U64  # from the start of the blobs half
    stored_size: U64
    size: U64  # once decoded
    hash: Hash  # the low half of XXH3-128 of the decoded bytes: names the content, for a game's own caches
    checksum: U32  # XXH32 of the stored bytes: what readers check


class PageInfo(Struct):
    """A texture."""

    name: str
    w: U32
    h: U32
    blob: BlobKey


class Cell(Struct):
    """A picture. Its transparent margins may be trimmed off; what is left is a rectangle of a page."""

    key: str
    page: PageName
    x: U32
    y: U32
    w: U32
    h: U32
    origin: Point = Point()  # the point of the whole picture that is put at an instance's position
    trim: Point = Point()  # where the rectangle's top left corner lies in the whole picture
    full_w: U32 = 0  # the whole picture's size; the rectangle's if not given
    full_h: U32 = 0
    boxes: list[Box] = []  # for collisions, in the whole picture

    def __post_init__(self) -> None:
        self.full_w = self.full_w or self.w
        self.full_h = self.full_h or self.h


class Seq(Struct):
    """Cells shown one after another."""

    name: str
    cells: list[CellKey]
    fps: F32 = 12
    durations: list[U32] = []  # milliseconds for each cell, in place of `fps`
    mode: SeqMode = SeqMode.LOOP


class Object(Struct):
    """A shape in a scene, or a collision shape of a definition."""

    scene: MaybeScene = ""  # none for a definition's shape, which lies in its whole picture
    layer: I32 = 0  # a layer's `order`
    id: U32 = 0
    name: str = ""
    class_name: str = ""
    uid: str = ""  # an identifier that is text, such as LDtk's iid
    shape: Shape = Shape.RECTANGLE
    visible: bool = True
    x: F32 = 0  # the top left corner, in the scene: the layer's offset is included
    y: F32 = 0
    w: F32 = 0
    h: F32 = 0
    rotation: F32 = 0  # about x, y
    points: list[Point] = []  # from x, y
    text: str = ""
    properties: list[Property] = []


class Def(Struct):
    """Something that can be placed, or used as a tile. It shows `seq` if it has one, or else `cell`."""

    name: str
    cell: MaybeCell = ""
    seq: MaybeSeq = ""
    kind: DefKind = DefKind.SPRITE
    class_name: str = ""
    tile_offset: Point = Point()  # in a layer of tiles: moves the picture, after any flips
    tile_size: Point = Point()  # in a layer of tiles: the size to draw the whole picture at; 0, 0 for its own
    shapes: list[Object] = []
    properties: list[Property] = []


class Anim(Struct):
    """The sequence that a definition plays for an action and a facing."""

    definition: DefName
    action: str
    facing: str | int  # stored as text: 2 means "2"
    seq: SeqName


class Scene(Struct):
    """A map or a level."""

    name: str
    w: U32
    h: U32
    origin: Point = Point()  # the top left corner of its w x h; not 0, 0 where a map is infinite
    world: Point = Point()  # where it lies among other scenes
    parallax_origin: Point = Point()
    background: U32 = 0  # a colour; 0 for none
    class_name: str = ""
    uid: str = ""
    blobs: list[BlobKey] = []  # others that it needs everywhere, such as music
    properties: list[Property] = []


class Layer(Struct):
    """One layer of a scene. A grid's tile stands on the bottom left corner of its place, as in Tiled."""

    scene: SceneName
    name: str
    order: I32 = 0  # lowest is drawn first
    parent: I32 = -1  # the `order` of its group; -1 for none
    id: U32 = 0
    class_name: str = ""
    kind: LayerKind = LayerKind.TILES
    visible: bool = True
    repeat_x: bool = False
    repeat_y: bool = False
    offset: Point = Point()  # in the scene
    parallax: Point = Point(1, 1)
    scale: Point = Point(1, 1)  # of an image
    opacity: F32 = 1
    tint: U32 = WHITE
    blend: str = ""  # the editor's blend mode; empty for normal
    orientation: Orientation = Orientation.ORTHOGONAL
    render_order: RenderOrder = RenderOrder.RIGHT_DOWN
    stagger_axis: Axis = Axis.Y
    stagger_index: Parity = Parity.ODD
    hex_side: U32 = 0
    skew: Point = Point()  # of an oblique grid: x for each row, y for each column
    tile_w: U32 = 0  # the size of one place in the grid
    tile_h: U32 = 0
    first_column: I32 = 0  # the place of the blob's first value; not 0, 0 where a map is infinite
    first_row: I32 = 0
    columns: U32 = 0
    rows: U32 = 0
    bounds: Box = Box()  # all that it draws, in the scene, for `keys_near`; empty for everywhere
    blob: MaybeBlob = ""
    cell: MaybeCell = ""
    tiles: list[DefName] = []  # the definitions that its blob's tiles stand for
    properties: list[Property] = []


class Placed(Struct):
    """An instance of a definition: its picture is scaled, then turned, about its origin, which is at x, y."""

    scene: SceneName
    order: I32  # within a layer, lowest is drawn first
    definition: DefName
    x: F32 = 0  # in the scene: the layer's offset is included
    y: F32 = 0
    depth: F32 = 0
    layer: I32 = 0  # a layer's `order`; that layer's parallax, opacity, tint and visibility apply too
    rotation: F32 = 0
    sx: F32 = 1  # negative flips
    sy: F32 = 1
    alpha: F32 = 1
    colour: U32 = WHITE
    visible: bool = True
    id: U32 = 0
    name: str = ""
    class_name: str = ""
    properties: list[Property] = []


class Need(Struct):
    """Blobs that a scene needs in some areas. The writer derives these, and `keys_near` reads only them."""

    scene: SceneName
    bounds: Bounds  # encloses `areas`
    areas: list[Bounds]
    blobs: list[BlobKey]
