"""The KTX 2.0 container, with the data format descriptor of the Khronos Data Format Specification."""

import struct
from typing import NamedTuple, get_args

from pipeline.formats.textures import Encoding, Format
from pipeline.formats.textures.blocks import Texture

IDENTIFIER = b"\xabKTX 20\xbb\r\n\x1a\n"
HEADER_BYTES, LEVEL_ENTRY_BYTES = 80, 24
WRITER = b"KTXwriter\0doit-assets\0"
ALPHA = 15


class Kind(NamedTuple):
    vulkan: int  # the UNORM VkFormat; a block format's SRGB form is the next
    model: int
    channels: tuple[int, ...]  # the model's channel of each sample; they share a block equally


ASTC = [name for name in get_args(Format) if name.startswith("astc")]  # in Vulkan's order
KINDS = {
    "rgba8": Kind(37, 1, (0, 1, 2, ALPHA)),
    "bc1": Kind(131, 128, (0,)),
    "bc3": Kind(137, 130, (ALPHA, 0)),
    "bc4": Kind(139, 131, (0,)),
    "bc5": Kind(141, 132, (0, 1)),
    "bc7": Kind(145, 134, (0,)),
    "etc2": Kind(147, 161, (2,)),
    **{name: Kind(157 + 2 * index, 162, (0,)) for index, name in enumerate(ASTC)},
}
KINDS_WITH_ALPHA = KINDS | {"bc1": Kind(133, 128, (1,)), "etc2": Kind(151, 161, (ALPHA, 2))}


def write(texture: Texture) -> bytes:
    encoding, levels = texture.encoding, texture.levels
    kind = (KINDS_WITH_ALPHA if texture.has_alpha else KINDS)[encoding.format]
    descriptor = _descriptor(texture, kind)
    metadata = struct.pack("<I", len(WRITER)) + WRITER + bytes(-len(WRITER) % 4)
    descriptor_at = HEADER_BYTES + LEVEL_ENTRY_BYTES * len(levels)
    metadata_at = descriptor_at + len(descriptor)
    metadata_end = metadata_at + len(metadata)
    padding = bytes(-metadata_end % texture.block_bytes)  # whole blocks follow, so later levels need none

    # The smallest level comes first in the file, and last in the index.
    index, offset = [], metadata_end + len(padding) + sum(map(len, levels))
    for level in levels:
        offset -= len(level)
        index.append(struct.pack("<3Q", offset, len(level), len(level)))

    vulkan = vulkan_format(encoding, kind)
    type_size, depth, layers, faces, supercompression = 1, 0, 0, 1, 0
    header = struct.pack(
        "<9I", vulkan, type_size, *texture.size, depth, layers, faces, len(levels), supercompression
    )
    sections = struct.pack("<4I16x", descriptor_at, len(descriptor), metadata_at, len(metadata))
    return b"".join([IDENTIFIER, header, sections, *index, descriptor, metadata, padding, *reversed(levels)])


def vulkan_format(encoding: Encoding, kind: Kind) -> int:
    return kind.vulkan + encoding.is_colour * (6 if encoding.format == "rgba8" else 1)


def _descriptor(texture: Texture, kind: Kind) -> bytes:
    encoding = texture.encoding
    bits = texture.block_bytes * 8 // len(kind.channels)
    samples = b""
    for position, channel in enumerate(kind.channels):
        stays_linear = 0x10 if channel == ALPHA and encoding.is_colour else 0
        upper = 2 ** min(bits, 32) - 1
        samples += struct.pack("<HBB8xI", position * bits, bits - 1, channel | stays_linear, upper)

    version, block_bytes = 2, 24 + len(samples)
    primaries, transfer = (1, 2) if encoding.is_colour else (0, 1)  # BT.709 and sRGB, or none and linear
    start = struct.pack("<I4xHH", 4 + block_bytes, version, block_bytes)
    colour = bytes([kind.model, primaries, transfer, encoding.premultiply])
    shape = struct.pack("<BB2xB7x", encoding.block[0] - 1, encoding.block[1] - 1, texture.block_bytes)
    return start + colour + shape + samples
