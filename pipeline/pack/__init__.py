"""A game's content in two files, read by key from disk or any static web server.

`Pack` writes one. `open_pack` reads one, and offers:

- `blobs`, `pages`, `cells`, `seqs`, `defs`, `scenes`: mappings from names to records;
- `layers(scene)`, `objects(scene)`, `placed(scene)`, `anims(definition)`: lists of records;
- `keys_near`, `prefetch`, `blob` and `anim_of`.
"""

from .contents import Pack
from .errors import PackError
from .records import (
    FLIP_DIAGONAL,
    FLIP_X,
    FLIP_Y,
    TILE_MASK,
    TURN_120,
    Anim,
    Axis,
    Blob,
    BlobKind,
    Box,
    Cell,
    Compression,
    Def,
    DefKind,
    Layer,
    LayerKind,
    Object,
    Orientation,
    PageInfo,
    Parity,
    Placed,
    Point,
    Property,
    PropertyKind,
    RenderOrder,
    Scene,
    Seq,
    SeqMode,
    Shape,
    Stamp,
)

__all__ = [
    "FLIP_DIAGONAL", "FLIP_X", "FLIP_Y", "TILE_MASK", "TURN_120", "Anim", "Axis", "Blob", "BlobKind", "Box",
    "Cell", "Compression", "Def", "DefKind", "Layer", "LayerKind", "Object", "Orientation", "Pack",
    "PackError", "PageInfo", "Parity", "Placed", "Point", "Property", "PropertyKind", "RenderOrder", "Scene",
    "Seq", "SeqMode", "Shape", "Stamp",
]  # fmt: skip
