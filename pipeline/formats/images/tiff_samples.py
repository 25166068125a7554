"""The numbers in a TIFF's strips or tiles, at any depth and with any number of channels."""

import io
import itertools
from pathlib import Path

import numpy as np
from PIL.TiffImagePlugin import ImageFileDirectory_v2

from .files import MAX_PIXELS, open_header, too_large, unsupported
from .samples import Array, undo_float_prediction
from .tiff_tags import Page, Tag

_REVERSED_BITS = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))
_MAX_SAMPLES = 5 * MAX_PIXELS
_BATCH = 1 << 20  # bytes decompressed at a time


def read_samples(path: Path, page: Page, data: bytes) -> Array:
    """Rows, columns and channels, as unsigned integers or float32."""
    width, height, channels = page.one(Tag.WIDTH), page.one(Tag.HEIGHT), page.one(Tag.CHANNELS, 1)
    tiled = Tag.TILE_WIDTH in page.tags
    across = page.one(Tag.TILE_WIDTH, width)
    down = page.one(Tag.TILE_HEIGHT) if tiled else min(page.one(Tag.STRIP_ROWS, height) or height, height)
    if max(width, across) * max(height, down) * channels > _MAX_SAMPLES:
        raise too_large(path, f"the image, with its {channels} channels,")
    starts = page.all(Tag.TILE_STARTS) or page.all(Tag.STRIP_STARTS)
    sizes = page.all(Tag.TILE_SIZES) or page.all(Tag.STRIP_SIZES, len(data))
    together = channels if page.one(Tag.PLANAR, 1) == 1 else 1
    planes, tops, lefts = range(0, channels, together), range(0, height, down), range(0, width, across)
    if min(len(starts), len(sizes)) < len(planes) * len(tops) * len(lefts):
        raise ValueError("some of its rows are missing")
    blocks = (data[start : start + size] for start, size in zip(starts, sizes, strict=False))
    length, result = (across * together * page.one(Tag.BITS, 1) + 7) // 8, None
    step = down if tiled else down * max(1, _BATCH // (length * down))  # a strip may be one row
    for plane, top, left in itertools.product(planes, range(0, height, step), lefts):
        count = min(step, height - top)
        rows = _expand(path, page, list(itertools.islice(blocks, -(-count // down))), length, down, count)
        piece = _numbers(path, page, rows, together, "<" if data.startswith(b"II") else ">")
        piece = piece[:, : across * together].reshape(count, across, together)
        if result is None:
            result = np.empty((height, width, channels), piece.dtype.newbyteorder("="))
        result[top : top + count, left : left + across, plane : plane + together] = piece[:, : width - left]
    assert result is not None
    return result


def _expand(path: Path, page: Page, strips: list[bytes], length: int, down: int, count: int) -> Array:
    """`count` rows of `length` bytes, from strips of `down` rows."""
    if page.one(Tag.FILL_ORDER, 1) == 2:
        strips = [strip.translate(_REVERSED_BITS) for strip in strips]
    if (coding := page.one(Tag.CODING, 1)) == 1:
        data = b"".join(strip[: length * down] for strip in strips)
        if len(data) < length * count:
            raise ValueError("some of its rows are missing")
        return np.frombuffer(data, np.uint8, length * count).reshape(count, length)
    # libtiff decompresses them, presented as a file of 8-bit grey. Pillow puts the strips after the tags.
    tags, sizes = ImageFileDirectory_v2(prefix=b"II"), [len(strip) for strip in strips]
    tags.update({Tag.WIDTH: length, Tag.HEIGHT: count, Tag.BITS: 8, Tag.CODING: coding, Tag.COLOURS: 1})
    tags.update({Tag.STRIP_ROWS: down, Tag.STRIP_SIZES: tuple(sizes)})
    tags[Tag.STRIP_STARTS] = tuple(itertools.accumulate(sizes[:-1], initial=0))
    tags.save(file := io.BytesIO())
    return np.asarray(open_header(path, b"".join([file.getvalue(), *strips]), "Tiff"))


def _numbers(path: Path, page: Page, rows: Array, channels: int, order: str) -> Array:
    bits, floats = page.one(Tag.BITS, 1), page.one(Tag.NUMBERS, 1) == 3
    predictor = page.one(Tag.PREDICTOR, 1) if page.one(Tag.CODING, 1) not in (1, 32773) else 1
    if predictor == 3:
        rows, order = undo_float_prediction(rows, bits // 8, channels), ">"
    elif predictor == 2 and bits in (8, 16, 32, 64):
        kind = np.dtype(f"{order}u{bits // 8}")
        sums = rows.view(kind).reshape(len(rows), -1, channels).cumsum(axis=1, dtype=kind.newbyteorder("="))
        rows = sums.astype(kind).reshape(len(rows), -1).view(np.uint8)
    elif predictor != 1:
        raise unsupported(path, f"a TIFF with predictor {predictor} at {bits} bits")
    if bits in (8, 16, 32, 64):
        numbers = rows.view(f"{order}{'f' if floats else 'u'}{bits // 8}")
        return numbers.astype(np.float32) if floats else numbers
    if bits == 24:
        triples = rows.reshape(len(rows), -1, 3)[..., :: 1 if order == ">" else -1].astype(np.uint32)
        return _from_float24(triples[..., 0] << 16 | triples[..., 1] << 8 | triples[..., 2])
    digits = np.unpackbits(rows, axis=1)[:, : rows.shape[1] * 8 // bits * bits].reshape(len(rows), -1, bits)
    numbers = np.zeros(digits.shape[:2], np.min_scalar_type((1 << bits) - 1))
    for place in range(bits):
        numbers = numbers << 1 | digits[..., place]
    return numbers


def _from_float24(numbers: Array) -> Array:
    """Photoshop's floats of a sign, 7 bits of exponent and 16 of fraction."""
    size = numbers & 0x7FFFFF
    wide = np.where(size >> 16, (size << 7) + (64 << 23), 0) | (numbers >> 23 << 31)
    return np.asarray(wide, np.uint32).view(np.float32)
