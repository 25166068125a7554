"""A game's content in two files, read by key from disk or any static web server.

`Pack` writes one and `open_pack` reads one; docs/pack-format.md specifies the bytes.
"""

from .errors import PackError
from .layout import STAMP, layout_descriptor, layout_fingerprint
from .reader import PackReader, open_pack
from .records import (
    FLIP_DIAGONAL,
    FLIP_X,
    FLIP_Y,
    TILE_MASK,
    TURN_120,
    WHITE,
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
from .writer import Pack

__all__ = [
    "FLIP_DIAGONAL", "FLIP_X", "FLIP_Y", "STAMP", "TILE_MASK", "TURN_120", "WHITE", "Anim", "Axis", "Blob",
    "BlobKind", "Box", "Cell", "Compression", "Def", "DefKind", "Layer", "LayerKind", "Object", "Orientation",
    "Pack", "PackError", "PackReader", "PageInfo", "Parity", "Placed", "Point", "Property", "PropertyKind",
    "RenderOrder", "Scene", "Seq", "SeqMode", "Shape", "Stamp", "layout_descriptor", "layout_fingerprint",
    "open_pack",
]  # fmt: skip
