"""KTX2 files as sources, with all their faces, layers, slices and levels."""

import zlib
from pathlib import Path

import numpy as np
from PIL import Image

from pipeline.errors import warn
from pipeline.formats.images.files import unsupported
from pipeline.formats.textures import ktx2
from pipeline.formats.textures.decoding import decode_picture, picture_bytes
from pipeline.formats.textures.packed import Packed, as_light, checked, count_levels, cut, straight
from pipeline.formats.textures.texture import Picture, Shape, size_at, upside_down
from pipeline.pictures.chromaticities import BT2020, DISPLAY_P3
from pipeline.pictures.primaries import to_bt709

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
PRIMARIES = {4: BT2020, 10: DISPLAY_P3}  # by their number in the descriptor; 0 is none, and 1 is BT.709


def open_ktx2(path: Path, data: bytes, as_data: bool) -> Packed:
    header, stored = ktx2.split(data)
    _, primaries, transfer, flags = data[header.descriptor_at + 12 : header.descriptor_at + 16]
    if header.vulkan not in VULKAN or header.scheme not in (ktx2.PLAIN, ktx2.ZSTD, ktx2.ZLIB):
        raise unsupported(
            path, f"a KTX2 file of VkFormat {header.vulkan} and supercompression {header.scheme}"
        )
    if not as_data and (primaries not in (0, 1, *PRIMARIES) or transfer > 2):
        problem = f"its colour space (primaries {primaries}, transfer {transfer}) is taken as sRGB's"
        warn(problem, path, remedy="Save it in sRGB or linear BT.709, or set srgb = false if it is data.")
    form, size = VULKAN[header.vulkan], (header.width, header.height or 1)
    shape = checked(path, Shape(header.faces, header.layers, header.depth), size)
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
        found = decode_picture(form, cut(inflated[level], place * length, length), size_at(size, level))
        found = _swizzled(found, swizzle) if swizzle != b"rgba" else found
        found = straight(found, is_srgb=transfer == 2) if flags & 1 and not as_data else found
        if primaries in PRIMARIES and not as_data:
            found = as_light(found, transfer == 2, lambda rows: to_bt709(rows, PRIMARIES[primaries]))
        return upside_down(found) if b"u" in orientation else found

    is_float = form.endswith(("f2", "f4")) or form.startswith(("bc6h", "rgb9e5", "rg11b10f"))
    return Packed(
        shape, size, count_levels(len(stored), shape, size), picture, transfer == 1 and not is_float
    )


def _inflate(data: bytes, scheme: int, length: int) -> bytes:
    if scheme == ktx2.PLAIN:
        return data
    from pipeline.formats.zstandard import zstd

    stream = zlib.decompressobj() if scheme == ktx2.ZLIB else zstd.ZstdDecompressor()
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
