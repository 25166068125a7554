"""The KTX 2.0 container, with the data format descriptor of the Khronos Data Format Specification."""

import math
import struct
from typing import NamedTuple, get_args

from pipeline.formats.textures.options import FLOATS, Format, Options
from pipeline.formats.textures.strips import on_all_cores
from pipeline.formats.textures.texture import Texture

IDENTIFIER = b"\xabKTX 20\xbb\r\n\x1a\n"
HEADER = struct.Struct("<12s13I2Q")
LEVEL_ENTRY = struct.Struct("<3Q")  # its offset, its length, and its length once it is inflated
PLAIN, BASIS_LZ, ZSTD, ZLIB = range(4)
UASTC_ZSTD = 9  # without it, a uastc file is as large as bc7

ALPHA = 15
LINEAR, EXPONENT, SIGNED, FLOAT = 0x10, 0x20, 0x40, 0x80  # what a sample may add to its channel
ONE, MINUS_ONE = 0x3F800000, 0xBF800000  # as floats


class Header(NamedTuple):
    identifier: bytes
    vulkan: int
    type_size: int
    width: int
    height: int
    depth: int
    layers: int
    faces: int
    levels: int
    scheme: int
    descriptor_at: int
    descriptor_bytes: int
    metadata_at: int
    metadata_bytes: int
    codebooks_at: int
    codebooks_bytes: int


class Kind(NamedTuple):
    vulkan: int  # the VkFormat; a block format's SRGB form is the next
    model: int
    channels: tuple[int, ...]  # the model's channel of each sample; they share a block equally
    block_bytes: int
    type_size: int = 1


ASTC = [name for name in get_args(Format) if name.startswith("astc")]  # in Vulkan's order
KINDS = {
    "r8": Kind(9, 1, (0,), 1),
    "rg8": Kind(16, 1, (0, 1), 2),
    "rgba8": Kind(37, 1, (0, 1, 2, ALPHA), 4),
    "r16": Kind(70, 1, (0,), 2, 2),
    "rgba16f": Kind(97, 1, (0, 1, 2, ALPHA), 8, 2),
    "rgb9e5": Kind(123, 1, (0, 1, 2), 4, 4),
    "bc1": Kind(131, 128, (0,), 8),
    "bc3": Kind(137, 130, (ALPHA, 0), 16),
    "bc4": Kind(139, 131, (0,), 8),
    "bc5": Kind(141, 132, (0, 1), 16),
    "bc6h": Kind(143, 133, (0,), 16),
    "bc7": Kind(145, 134, (0,), 16),
    "etc2": Kind(147, 161, (2,), 8),
    **{name: Kind(157 + 2 * index, 162, (0,), 16) for index, name in enumerate(ASTC)},
    "uastc": Kind(0, 166, (0,), 16),
    "etc1s": Kind(0, 163, (0,), 8),
}
KINDS_WITH_ALPHA = KINDS | {
    "bc1": Kind(133, 128, (1,), 8),
    "etc2": Kind(151, 161, (ALPHA, 2), 16),
    "uastc": Kind(0, 166, (3,), 16),
    "etc1s": Kind(0, 163, (0, ALPHA), 16),
}


def write(texture: Texture) -> bytes:
    options, shape = texture.options, texture.shape
    kind = (KINDS_WITH_ALPHA if texture.has_alpha else KINDS)[options.format]
    plain = [b"".join(level) for level in texture.levels]
    effort = UASTC_ZSTD if options.format == "uastc" and options.zstd is None else options.zstd
    scheme = BASIS_LZ if options.format == "etc1s" else ZSTD if effort else PLAIN
    levels = on_all_cores(lambda level: _compressed(level, effort), plain) if effort else plain

    descriptor, metadata = _descriptor(options, kind), _metadata(texture)
    descriptor_at = HEADER.size + LEVEL_ENTRY.size * len(levels)
    metadata_at = descriptor_at + len(descriptor)
    body = bytearray(metadata_at + len(metadata))
    body[descriptor_at:] = descriptor + metadata

    def append(data: bytes, alignment: int) -> int:
        body.extend(bytes(-len(body) % alignment))
        body.extend(data)
        return len(body) - len(data)

    codebooks_at = append(texture.codebooks, 8) if texture.codebooks else 0
    for number in reversed(range(len(levels))):  # the smallest comes first in the file, and last in the index
        offset = append(levels[number], math.lcm(kind.block_bytes, 4) if scheme == PLAIN else 1)
        lengths = len(levels[number]), 0 if scheme == BASIS_LZ else len(plain[number])
        LEVEL_ENTRY.pack_into(body, HEADER.size + LEVEL_ENTRY.size * number, offset, *lengths)
    HEADER.pack_into(
        body, 0, IDENTIFIER, _vulkan_format(options, kind), kind.type_size, *texture.size,
        shape.depth, shape.layers, shape.faces, len(levels), scheme,
        descriptor_at, len(descriptor), metadata_at, len(metadata), codebooks_at, len(texture.codebooks),
    )  # fmt: skip
    return bytes(body)


def split(data: bytes) -> tuple[Header, list[tuple[bytes, int]]]:
    """A file's header, and each level as it is stored, with its length once it is inflated."""
    header = Header(*HEADER.unpack_from(data))
    index = data[HEADER.size : HEADER.size + LEVEL_ENTRY.size * max(1, min(header.levels, 32))]
    return header, [(data[at : at + size], full) for at, size, full in LEVEL_ENTRY.iter_unpack(index)]


def _compressed(level: bytes, effort: int) -> bytes:
    from pipeline.formats.zstandard import zstd

    return zstd.compress(level, effort)


def _vulkan_format(options: Options, kind: Kind) -> int:
    return kind.vulkan and kind.vulkan + options.is_srgb * (6 if options.format == "rgba8" else 1)


def _metadata(texture: Texture) -> bytes:
    entries = [b"KTXwriter\0doit-assets\0"]
    if texture.options.flip:
        entries.insert(0, b"KTXorientation\0%s\0" % (b"rui" if texture.shape.depth else b"ru"))
    return b"".join(struct.pack("<I", len(entry)) + entry + bytes(-len(entry) % 4) for entry in entries)


def _descriptor(options: Options, kind: Kind) -> bytes:
    samples = b"".join(
        struct.pack("<HBB4x2I", offset, bits - 1, *rest) for offset, bits, *rest in _samples(options, kind)
    )
    version, block_bytes = 2, 24 + len(samples)
    primaries = 1 if options.is_colour else 0  # BT.709, or none
    transfer = 2 if options.is_srgb else 1  # sRGB, or linear
    start = struct.pack("<I4xHH", 4 + block_bytes, version, block_bytes)
    colour = bytes([kind.model, primaries, transfer, options.premultiply])
    planes = bytes([8] * len(kind.channels) if options.format == "etc1s" else [kind.block_bytes])
    return start + colour + struct.pack("<BB2x8s", *(side - 1 for side in options.block), planes) + samples


def _samples(options: Options, kind: Kind) -> list[tuple[int, int, int, int, int]]:
    """Each one's offset and length in bits, its channel, and the values that stand for least and most."""
    if options.format == "rgb9e5":
        pairs = (((9 * each, 9, each, 0, 8448), (27, 5, each | EXPONENT, 15, 31)) for each in kind.channels)
        return [sample for pair in pairs for sample in pair]
    bits = kind.block_bytes * 8 // len(kind.channels)
    flags, lower, upper = 0, 0, 2 ** min(bits, 32) - 1
    if options.format in FLOATS:
        flags, lower, upper = (
            (FLOAT, 0, ONE) if options.format == "bc6h" else (FLOAT | SIGNED, MINUS_ONE, ONE)
        )
    return [
        (
            place * bits,
            bits,
            channel | flags | (LINEAR * (channel == ALPHA and options.is_srgb)),
            lower,
            upper,
        )
        for place, channel in enumerate(kind.channels)
    ]
