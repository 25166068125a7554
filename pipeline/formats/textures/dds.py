"""The DirectDraw Surface container."""

import struct

from pipeline.formats.textures.blocks import Texture

# Many loaders know these two by their old names alone, which say nothing of the colour space.
FOUR_CC = {"bc1": b"DXT1", "bc3": b"DXT5"}
DXGI_UNORM = {"rgba8": 28, "bc4": 80, "bc5": 83, "bc7": 98}  # the SRGB form is the next

HAS_SIZE_AND_FORMAT, HAS_PITCH, HAS_LEVEL_COUNT, HAS_LINEAR_SIZE = 0x1007, 0x8, 0x20000, 0x80000
IS_TEXTURE, IS_MIPMAPPED = 0x1000, 0x400008
HAS_FOUR_CC = 0x4
TEXTURE_2D = 3
STRAIGHT, PREMULTIPLIED, NOT_OPACITY = 1, 2, 4


def write(texture: Texture) -> bytes:
    encoding, levels, (width, height) = texture.encoding, texture.levels, texture.size
    flag, pitch = (HAS_PITCH, width * 4) if encoding.format == "rgba8" else (HAS_LINEAR_SIZE, len(levels[0]))
    flags = HAS_SIZE_AND_FORMAT | HAS_LEVEL_COUNT | flag
    header = struct.pack("<4s7I44x", b"DDS ", 124, flags, height, width, pitch, 0, len(levels))
    header += struct.pack("<2I4s20x", 32, HAS_FOUR_CC, FOUR_CC.get(encoding.format, b"DX10"))
    header += struct.pack("<I16x", IS_TEXTURE | (IS_MIPMAPPED if len(levels) > 1 else 0))
    if encoding.format not in FOUR_CC:
        alpha = (
            PREMULTIPLIED if encoding.premultiply else STRAIGHT if encoding.alpha_is_opacity else NOT_OPACITY
        )
        header += struct.pack(
            "<5I", DXGI_UNORM[encoding.format] + encoding.is_colour, TEXTURE_2D, 0, 1, alpha
        )
    return b"".join([header, *levels])
