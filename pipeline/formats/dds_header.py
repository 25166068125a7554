"""The header of a DirectDraw Surface file, for its writer and its two readers."""

import struct
from typing import NamedTuple

HEADER = struct.Struct("<4s7I44x2I4s5I2I12x")
EXTENSION = struct.Struct("<5I")  # follows the name DX10
HAS_CODE = 0x4  # a name of four letters, or a number in its place
IS_CUBE, FACES, VOLUME = 0x200, 0xFC00, 0x200000
TEXTURE_2D, TEXTURE_3D, NEW_CUBE = 3, 4, 0x4
STRAIGHT, PREMULTIPLIED, NOT_OPACITY = 1, 2, 4


class Header(NamedTuple):
    size: tuple[int, int]
    levels: int
    faces: int
    layers: int  # 0 unless it is an array
    depth: int  # 0 unless it is a volume
    flags: int  # of the pixel format
    code: bytes
    bits: int
    masks: list[int]
    dxgi: int
    alpha_mode: int
    length: int  # in bytes


def read_header(data: bytes) -> Header:
    height, width, _, depth, levels, _, flags, code, bits, *masks, _, parts = HEADER.unpack_from(data)[3:]
    code = code if flags & HAS_CODE else bytes(4)  # some writers leave one there all the same
    is_new = code == b"DX10"
    dxgi, dimension, traits, layers, alpha = EXTENSION.unpack_from(data, HEADER.size) if is_new else [0] * 5
    faces = 6 if traits & NEW_CUBE else (parts & FACES).bit_count() if parts & IS_CUBE else 1
    depth = depth if parts & VOLUME or dimension == TEXTURE_3D else 0
    shape = faces, layers if layers > 1 else 0, depth
    length = HEADER.size + is_new * EXTENSION.size
    return Header((width, height), levels, *shape, flags, code, bits, masks, dxgi, alpha & 7, length)
