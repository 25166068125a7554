"""A PNG writer for speed. Pillow tries every filter on every row, on one core. This one tries them on a
few rows of each strip, by their real size: flat art comes out a quarter smaller with no filter at all."""

import struct
from collections.abc import Sequence
from typing import TYPE_CHECKING

from PIL import Image, ImageChops
from zlib_ng import zlib_ng

from pipeline.formats.textures.options import Options
from pipeline.formats.textures.strips import Strip, map_strips, whole
from pipeline.formats.textures.texture import Helper
from pipeline.pictures.palettes import Indexed, exactly_indexed
from pipeline.pictures.pixels import Size, is_opaque

if TYPE_CHECKING:
    from pipeline.pictures.floats import Array

GREY, RGB, INDEXED, RGBA = 0, 2, 3, 6
NONE, SUB, UP, AVERAGE = range(4)
STRIP_PIXELS = 1 << 19
# Trying the filters takes longer than all else for a small sprite, and can save little of so few bytes.
SMALL_PIXELS, SMALL_BYTES = 1 << 15, 1 << 12

Deflated = tuple[bytes, int, int]  # rows, and the checksum and the length of what they inflate to


def encode_png(image: Image.Image, options: Options, rule: Helper | None) -> bytes:
    """An RGBA image as a PNG file: with a palette if that is asked for, or loses nothing and is smaller."""
    indexed = None if options.palette == 0 else exactly_indexed(image, options.palette or 256)
    if options.palette and not indexed:
        from pipeline.pictures.quantising import quantise

        return with_palette(quantise(image, options.palette, options.alpha_is_opacity), options, rule)
    files = [with_palette(indexed, options, rule)] if indexed else []
    if not options.palette:
        kind, pixels = (RGB, image.convert("RGB")) if is_opaque(image) else (RGBA, image)
        files.append(_file(image.size, 8, kind, _stream(pixels, len(pixels.mode), options, rule)))
    return min(files, key=len)


def encode_deep_png(samples: "Array", options: Options) -> bytes:
    """Rows of 16-bit RGBA, without the channels that say nothing."""
    kind, channels = RGBA, 4
    if samples[..., 3].min() == 65535:
        kind, channels = (GREY, 1) if (samples[..., 1:3] == samples[..., :1]).all() else (RGB, 3)
    height, width = samples.shape[:2]
    rows = Image.frombytes(
        "L", (width * channels * 2, height), samples[..., :channels].astype(">u2").tobytes()
    )
    return _file((width, height), 16, kind, _stream(rows, channels * 2, options, None))


def with_palette(indexed: Indexed, options: Options, rule: Helper | None) -> bytes:
    indices, colours = indexed
    depth = next(bits for bits in (1, 2, 4, 8) if len(colours) <= 1 << bits)
    rows = indices
    if depth < 8:
        packed = Image.frombytes("P", indices.size, indices.tobytes()).tobytes("raw", f"P;{depth}")
        rows = Image.frombytes("L", (len(packed) // indices.height, indices.height), packed)
    tables = _chunk(b"PLTE", b"".join(colour[:3] for colour in colours))
    if alphas := bytes(colour[3] for colour in colours).rstrip(b"\xff"):
        tables += _chunk(b"tRNS", alphas)
    return _file(indices.size, depth, INDEXED, _stream(rows, 1, options, rule), tables)


def of_strips(size: Size, strips: Sequence[Deflated]) -> bytes:
    """The file of an RGBA image whose strips have been through `deflate`."""
    return _file(size, 8, RGBA, _joined(strips))


def strip_rows(width: int) -> int:
    return max(1, STRIP_PIXELS // width)


def level_of(options: Options) -> int:
    return 6 if options.quality is None else min(9, max(2, options.quality // 10))


def _file(size: Size, depth: int, kind: int, stream: bytes, tables: bytes = b"") -> bytes:
    header = _chunk(b"IHDR", struct.pack(">2I5B", *size, depth, kind, 0, 0, 0))
    return b"".join([b"\x89PNG\r\n\x1a\n", header, tables, _chunk(b"IDAT", stream), _chunk(b"IEND", b"")])


def _stream(image: Image.Image, pixel_bytes: int, options: Options, rule: Helper | None) -> bytes:
    """The filtered rows as one zlib stream. A deep pixel spans several pixels of `image`."""
    rows, span = strip_rows(image.width), pixel_bytes // len(image.mode)
    return _joined(map_strips(deflate, image, rows, rule, span, level_of(options)))


def _joined(strips: Sequence[Deflated]) -> bytes:
    low, high = 1, 0  # the two halves of the whole stream's Adler-32
    for _, checksum, length in strips:
        high = (high + (checksum >> 16) + length * (low - 1)) % 65521
        low = (low + (checksum & 0xFFFF) - 1) % 65521
    last_block = b"\3\0"
    return b"".join([b"\x78\x9c", *(strip[0] for strip in strips), last_block, struct.pack(">2H", high, low)])


def deflate(strip: Strip, span: int, level: int) -> Deflated:
    image = whole(strip)

    def deflated(kind: int) -> Deflated:
        rows, stream = _filtered(image, kind, span), zlib_ng.compressobj(level, wbits=-15)
        # A sync flush ends on a whole byte, so the strips join into one stream.
        return stream.compress(rows) + stream.flush(zlib_ng.Z_SYNC_FLUSH), zlib_ng.adler32(rows), len(rows)

    if image.width * image.height <= SMALL_PIXELS and len((plain := deflated(NONE))[0]) <= SMALL_BYTES:
        return plain
    return deflated(_best_filter(image, span))


def _best_filter(strip: Image.Image, span: int) -> int:
    middle = strip.height // 2
    sample = strip.crop((0, max(0, middle - 4), strip.width, min(strip.height, middle + 4)))
    kinds = NONE, SUB, UP, AVERAGE
    return min(kinds, key=lambda kind: len(zlib_ng.compress(_filtered(sample, kind, span), 3)))


def _filtered(strip: Image.Image, kind: int, span: int) -> bytearray:
    """The rows, each after its filter's byte. The first has none, as the row above is another strip's."""

    def shifted(x: int, y: int) -> Image.Image:
        return strip.crop((-x * span, -y, strip.width - x * span, strip.height - y))

    residue = strip
    if kind == AVERAGE:
        residue = ImageChops.subtract_modulo(strip, ImageChops.add(shifted(1, 0), shifted(0, 1), scale=2))
    elif kind != NONE:
        residue = ImageChops.subtract_modulo(strip, shifted(kind == SUB, kind == UP))
    stride = strip.width * len(strip.mode) + 1
    rows = bytearray(1) + residue.tobytes("raw", strip.mode, stride)  # each row's padding begins the next
    rows.pop()
    if kind != NONE:
        rows[1:stride] = strip.crop((0, 0, strip.width, 1)).tobytes()
        rows[stride::stride] = [kind] * (strip.height - 1)
    return rows


def _chunk(name: bytes, data: bytes) -> bytes:
    return struct.pack(">I4s", len(data), name) + data + struct.pack(">I", zlib_ng.crc32(name + data))
