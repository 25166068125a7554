"""KTX2 and DDS files as sources, with all their faces, layers, slices and levels."""

import struct
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from pipeline.errors import AssetError
from pipeline.formats.images import decode_image
from pipeline.formats.images.files import check_size, unsupported
from pipeline.formats.textures import dds, ktx2
from pipeline.formats.textures.decoding import decode_picture, picture_bytes
from pipeline.formats.textures.texture import Picture, Shape, check_total, size_at, upside_down
from pipeline.pictures.floats import times_alpha, to_floats, to_image
from pipeline.pictures.pixels import Size

# Our forms by VkFormat. A form's SRGB twin has the same pixels.
VULKAN = {64: "rgb10a2", 122: "rg11b10f", 123: "rgb9e5", 139: "bc4", 141: "bc5", 143: "bc6h"}
VULKAN |= {144: "bc6h signed", 153: "etc eacr", 155: "etc eacrg"}
for number, order in enumerate(["r", "rg", "rgb", "bgr", "rgba", "bgra"]):
    VULKAN |= dict.fromkeys((9 + 7 * number, 15 + 7 * number), f"{order} u1")
for number, order in enumerate(["r", "rg", "rgb", "rgba"]):
    VULKAN |= {
        70 + 7 * number: f"{order} u2",
        76 + 7 * number: f"{order} f2",
        100 + 3 * number: f"{order} f4",
    }
for first, names in (131, ["bc1 opaque", "bc1", "bc2", "bc3"]), (145, ["bc7", "etc2", "etc2a1", "etc2a8"]):
    VULKAN |= {first + offset: names[offset // 2] for offset in range(8)}
VULKAN |= {157 + offset: ktx2.ASTC[offset // 2] for offset in range(2 * len(ktx2.ASTC))}

# The DDS forms of more than 8 bits, by DXGI format, by Direct3D 9's number, or by bits and masks.
DEEP_DXGI = {2: "rgba f4", 6: "rgb f4", 10: "rgba f2", 11: "rgba u2", 16: "rg f4", 24: "rgb10a2"}
DEEP_DXGI |= {26: "rg11b10f", 34: "rg f2", 35: "rg u2", 41: "r f4", 54: "r f2", 56: "r u2", 67: "rgb9e5"}
DEEP_DXGI |= {94: "bc6h", 95: "bc6h", 96: "bc6h signed"}
DEEP_D3D = {
    36: "rgba u2",
    111: "r f2",
    112: "rg f2",
    113: "rgba f2",
    114: "r f4",
    115: "rg f4",
    116: "rgba f4",
}
DEEP_MASKS = {(16, 0xFFFF): "r u2", (32, 0xFFFF): "rg u2"}
# Of the other forms we need the size alone, as `formats.images` decodes them: one of the same size.
LIKE_DXGI = dict.fromkeys(range(70, 100), "bc7") | dict.fromkeys((70, 71, 72, 79, 80, 81), "bc1")
LIKE_DXGI |= dict.fromkeys((27, 28, 29, 87, 88, 90, 91, 92, 93), "rgba u1")
LIKE_DXGI |= {49: "rg u1", 85: "rg u1", 86: "rg u1", 61: "r u1", 65: "r u1"}


@dataclass(frozen=True)
class Packed:
    """A file's pictures, not yet decoded."""

    shape: Shape
    size: Size
    levels: int
    picture: Callable[[int, int], Picture]  # by level, and by place in a Stack's order
    is_linear: bool = False  # the file says that its integers are not sRGB


def open_ktx2(path: Path, data: bytes, as_data: bool) -> Packed:
    header, stored = ktx2.split(data)
    model, _, transfer, flags = data[header.descriptor_at + 12 : header.descriptor_at + 16]
    if model in (163, 166, 167):
        remedy = "Give the table the picture that it was made from, or leave it out: it then ships as it is."
        raise AssetError("a Basis Universal texture cannot be a source", path, remedy=remedy)
    if header.vulkan not in VULKAN or header.scheme not in (ktx2.PLAIN, ktx2.ZSTD, ktx2.ZLIB):
        raise unsupported(
            path, f"a KTX2 file of VkFormat {header.vulkan} and supercompression {header.scheme}"
        )
    form, size = VULKAN[header.vulkan], (header.width, header.height or 1)
    shape = _checked(path, Shape(header.faces, header.layers, header.depth), size)
    metadata = _metadata(data[header.metadata_at :][: header.metadata_bytes])
    swizzle = metadata.get(b"KTXswizzle", b"rgba")
    orientation = metadata.get(b"KTXorientation", b"rd")
    if b"l" in orientation or b"o" in orientation:
        raise unsupported(path, f"a KTX2 file with the orientation '{orientation.decode()}'")
    inflated: dict[int, bytes] = {}

    def picture(level: int, place: int) -> Picture:
        length = picture_bytes(form, size_at(size, level))
        if level not in inflated:
            inflated[level] = _inflate(stored[level][0], header.scheme, length * shape.pictures_at(level))
        found = decode_picture(form, _cut(inflated[level], place * length, length), size_at(size, level))
        found = _swizzled(found, swizzle) if swizzle != b"rgba" else found
        found = _straight(found, is_srgb=transfer == 2) if flags & 1 and not as_data else found
        return upside_down(found) if b"u" in orientation else found

    is_float = form.endswith(("f2", "f4")) or form.startswith(("bc6h", "rgb9e5", "rg11b10f"))
    return Packed(shape, size, _levels(len(stored), shape, size), picture, transfer == 1 and not is_float)


def open_dds(path: Path, data: bytes, as_data: bool) -> Packed:
    _, _, _, height, width, _, depth, count, _, flags, code, bits, red, *_, parts = dds.HEADER.unpack_from(
        data
    )
    is_new = code == b"DX10"
    dxgi, dimension, traits, layers, alpha = dds.EXTENSION.unpack_from(data, 128) if is_new else [0] * 5
    faces = 6 if traits & dds.NEW_CUBE else (parts & 0xFC00).bit_count() if parts & 0x200 else 1
    if faces not in (1, 6):
        raise unsupported(path, f"a cube map of {faces} faces")
    is_volume = parts & dds.VOLUME or dimension == dds.TEXTURE_3D
    size, start = (width, height), 148 if is_new else 128
    shape = _checked(path, Shape(faces, layers if layers > 1 else 0, depth if is_volume else 0), size)

    if is_new:
        deep, like = DEEP_DXGI.get(dxgi), LIKE_DXGI.get(dxgi)
    elif flags & 0x4:  # it has a name of four letters, or a number in its place
        deep = DEEP_D3D.get(int.from_bytes(code, "little"))
        like = "bc1" if code in (b"DXT1", b"ATI1", b"BC4U", b"BC4S") else "bc7" if code.isalnum() else None
    else:
        deep, like = DEEP_MASKS.get((bits, red)), f"{'rgba'[: bits // 8]} u1" if 8 <= bits <= 32 else None
    if not (form := deep or like):
        name = f"DXGI format {dxgi}" if is_new else f"format {int.from_bytes(code, 'little')}"
        raise unsupported(path, f"a DDS file in {name}")
    levels = _levels(count, shape, size)
    lengths = [picture_bytes(form, size_at(size, level)) for level in range(levels)]

    def picture(level: int, place: int) -> Picture:
        # A volume is stored by level; anything else has each face's or layer's levels together.
        at = place * sum(lengths) + sum(lengths[:level])
        if shape.depth:
            at = place * lengths[level] + sum(lengths[n] * shape.pictures_at(n) for n in range(level))
        pixels, level_size = _cut(data, start + at, lengths[level]), size_at(size, level)
        if deep:
            found = decode_picture(deep, pixels, level_size)
            return (
                _straight(found, is_srgb=False) if alpha & 7 == dds.PREMULTIPLIED and not as_data else found
            )
        alone = bytearray(data[:start])  # the header of a file that holds this picture and no other
        struct.pack_into("<2I4x2I", alone, 12, level_size[1], level_size[0], 0, 1)
        alone[112:116] = bytes(4)
        if is_new:
            dds.EXTENSION.pack_into(alone, 128, dxgi, dds.TEXTURE_2D, 0, 1, alpha)
        return decode_image(bytes(alone) + pixels, path, as_data=as_data)

    return Packed(shape, size, levels, picture)


def _checked(path: Path, shape: Shape, size: Size) -> Shape:
    check_size(path, *size)
    check_total(path, shape.pictures_at(0), size)
    if shape.faces not in (1, 6) or (shape.faces == 6 and (size[0] != size[1] or shape.depth)):
        raise ValueError("its faces do not make a cube")
    if shape.depth and shape.layers:
        raise unsupported(path, "an array of volumes")
    return shape


def _levels(stated: int, shape: Shape, size: Size) -> int:
    return max(1, min(stated, max(*size, shape.depth).bit_length()))


def _cut(data: bytes, start: int, length: int) -> bytes:
    if start + length > len(data):
        raise ValueError("some of its pixels are missing")
    return data[start : start + length]


def _inflate(data: bytes, scheme: int, length: int) -> bytes:
    if scheme == ktx2.PLAIN:
        return data
    stream = zlib.decompressobj() if scheme == ktx2.ZLIB else ktx2.zstd().ZstdDecompressor()
    inflated: bytes = stream.decompress(data, length)
    return inflated


def _metadata(data: bytes) -> dict[bytes, bytes]:
    entries, at = {}, 0
    while at + 4 <= len(data):
        length = int.from_bytes(data[at : at + 4], "little")
        key, _, value = data[at + 4 : at + 4 + length].partition(b"\0")
        entries[key] = value.rstrip(b"\0")
        at += 4 + length + -length % 4
    return entries


def _swizzled(picture: Picture, swizzle: bytes) -> Picture:
    rows = np.asarray(picture)
    full = 1 if rows.dtype.kind == "f" else np.iinfo(rows.dtype).max
    choices = np.dstack([rows, np.zeros_like(rows[..., 0]), np.full_like(rows[..., 0], full)])
    rows = choices[..., [b"rgba01".index(letter) for letter in swizzle]]
    return Image.fromarray(rows) if isinstance(picture, Image.Image) else rows


def _straight(picture: Picture, is_srgb: bool) -> Picture:
    rows = times_alpha(to_floats(picture, is_srgb), -1)
    return to_image(rows, is_srgb) if isinstance(picture, Image.Image) else rows
