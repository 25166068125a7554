"""DDS files as sources, with all their faces, layers, slices and levels."""

import struct
from pathlib import Path

from pipeline.formats import dds_header as dds
from pipeline.formats.images import decode_image
from pipeline.formats.images.files import unsupported
from pipeline.formats.textures.decoding import decode_picture, picture_bytes
from pipeline.formats.textures.packed import Packed, checked, count_levels, cut, straight
from pipeline.formats.textures.texture import Picture, Shape, size_at

# The DDS forms of more than 8 bits, by DXGI format, by Direct3D 9's number, or by bits and masks.
DEEP_DXGI = {2: "rgba f4", 6: "rgb f4", 10: "rgba f2", 11: "rgba u2", 16: "rg f4", 24: "rgb10a2"}
DEEP_DXGI |= {26: "rg11b10f", 34: "rg f2", 35: "rg u2", 41: "r f4", 54: "r f2", 56: "r u2", 67: "rgb9e5"}
DEEP_DXGI |= {94: "bc6h", 95: "bc6h", 96: "bc6h signed"}
DEEP_D3D = {36: "rgba u2", 111: "r f2", 112: "rg f2", 113: "rgba f2"}
DEEP_D3D |= {114: "r f4", 115: "rg f4", 116: "rgba f4"}
DEEP_MASKS = {(16, 0xFFFF): "r u2", (32, 0xFFFF): "rg u2"}
# `formats.images` decodes the other forms. To find their pictures, each is given a form of the same size.
LIKE_CODE = dict.fromkeys(b"DXT1 ATI1 BC4U".split(), "bc1")
LIKE_CODE |= dict.fromkeys(b"DXT2 DXT3 DXT4 DXT5 ATI2 BC5U BC5S".split(), "bc7")
LIKE_DXGI = dict.fromkeys([*range(73, 85), 97, 98, 99], "bc7")
LIKE_DXGI |= dict.fromkeys((70, 71, 72, 79, 80, 81), "bc1")
LIKE_DXGI |= dict.fromkeys((27, 28, 29, 87, 88, 90, 91, 92, 93), "rgba u1")
LIKE_DXGI |= {49: "rg u1", 85: "rg u1", 86: "rg u1", 61: "r u1", 65: "r u1"}


def open_dds(path: Path, data: bytes, as_data: bool) -> Packed:
    size, count, faces, layers, depth, flags, code, bits, masks, dxgi, alpha, start = dds.read_header(data)
    if faces not in (1, 6):
        raise unsupported(path, f"a cube map of {faces} faces")
    shape, is_new = checked(path, Shape(faces, layers, depth), size), code == b"DX10"

    if is_new:
        deep, like = DEEP_DXGI.get(dxgi), LIKE_DXGI.get(dxgi)
    elif flags & dds.HAS_CODE:
        deep = DEEP_D3D.get(int.from_bytes(code, "little"))
        like = LIKE_CODE.get(code)
    else:
        deep = DEEP_MASKS.get((bits, masks[0]))
        like = f"{'rgba'[: bits // 8]} u1" if 8 <= bits <= 32 else None
    if not (form := deep or like):
        name = code.decode().strip() if code.strip().isalnum() else int.from_bytes(code, "little")
        raise unsupported(path, "a DDS file in " + (f"DXGI format {dxgi}" if is_new else f"format {name}"))
    levels = count_levels(count, shape, size)
    lengths = [picture_bytes(form, size_at(size, level)) for level in range(levels)]

    def picture(level: int, place: int) -> Picture:
        # A volume is stored by level; anything else has each face's or layer's levels together.
        at = place * sum(lengths) + sum(lengths[:level])
        if shape.depth:
            at = place * lengths[level] + sum(lengths[n] * shape.pictures_at(n) for n in range(level))
        pixels, level_size = cut(data, start + at, lengths[level]), size_at(size, level)
        if deep:
            found = decode_picture(deep, pixels, level_size)
            return straight(found, is_srgb=False) if alpha == dds.PREMULTIPLIED and not as_data else found
        alone = bytearray(data[:start])  # the header of a file that holds this picture and no other
        struct.pack_into("<2I4x2I", alone, 12, level_size[1], level_size[0], 0, 1)
        alone[84:88], alone[112:116] = code, bytes(4)
        if is_new:
            dds.EXTENSION.pack_into(alone, 128, dxgi, dds.TEXTURE_2D, 0, 1, alpha)
        return decode_image(bytes(alone) + pixels, path, as_data=as_data)

    return Packed(shape, size, levels, picture)
