"""Radiance's HDR pictures: a header of text, and rows of three mantissas with a shared exponent."""

import math
import re
from pathlib import Path

import numpy as np

from pipeline.formats.images import claims
from pipeline.formats.images.files import check_size, warn_of_pixel_shape
from pipeline.pictures.chromaticities import XYZ
from pipeline.pictures.floats import Array, with_alpha
from pipeline.pictures.primaries import to_bt709

HEADER = re.compile(rb"#\?.*?\n\r?\n([-+])([XY]) +(\d+) +([-+])[XY] +(\d+) *\r?\n", re.DOTALL)
MAX_HEADER = 1 << 16
LONGEST_RUN = 127


def decode(path: Path, data: bytes, as_data: bool) -> Array:
    """Rows of floats from the top. EXPOSURE is left in them, as every viewer leaves it."""
    header = HEADER.match(data, 0, MAX_HEADER)
    if not header:
        raise ValueError("its header has no size")
    outer_sign, outer_axis, count, inner_sign, length = header.groups()
    check_size(path, int(length), int(count))
    if not as_data and (high := re.search(rb"^PIXASPECT= *(\d+\.?\d*)", header[0], re.MULTILINE)):
        warn_of_pixel_shape(path, claims.pixel_shape(1, float(high[1])))
    codes = _rows(data, header.end(), int(count), int(length))
    powers = np.ldexp(np.float32(1), np.arange(256) - 136)
    powers[0] = 0
    rows = with_alpha(codes[..., :3] * powers[codes[..., 3:]])

    x_sign, y_sign = inner_sign, outer_sign
    if outer_axis == b"X":
        rows, x_sign, y_sign = rows.swapaxes(0, 1), outer_sign, inner_sign
    rows = np.ascontiguousarray(rows[:: 1 if y_sign == b"-" else -1, :: 1 if x_sign == b"+" else -1])
    if b"FORMAT=32-bit_rle_xyze" in header[0]:
        return to_bt709(rows, XYZ)
    stated = re.search(rb"^PRIMARIES=((?: *[\d.]+){8})", header[0], re.MULTILINE)
    primaries = [float(number) for number in stated[1].split()] if stated else []
    # Photoshop writes eight zeros.
    return to_bt709(rows, primaries) if len(primaries) == 8 and primaries[7] and not as_data else rows


def _rows(data: bytes, at: int, count: int, length: int) -> Array:
    marker = bytes([2, 2, length >> 8 & 255, length & 255])
    if not (8 <= length < 1 << 15 and data.startswith(marker, at)):
        return _flat(data[at:], count * length).reshape(count, length, 4)
    if len(data) < count * 8 * math.ceil(length / LONGEST_RUN):
        raise ValueError("it is too short for the size in its header")
    rows = np.empty((count, length, 4), np.uint8)
    for row in rows:
        if not data.startswith(marker, at):
            raise ValueError("a row does not begin as it should")
        at += 4
        planes = bytearray()
        while len(planes) < 4 * length:
            code = data[at]
            if code > 128:
                planes += data[at + 1 : at + 2] * (code - 128)
                at += 2
            else:
                planes += data[at + 1 : at + 1 + code]
                at += 1 + code
        row[:] = np.frombuffer(planes, np.uint8).reshape(4, length).T
    return rows


def _flat(data: bytes, count: int) -> Array:
    """Whole pixels, where (1, 1, 1, n) repeats the one before, and each further one adds a byte to n."""
    pixels = np.frombuffer(data, np.uint8, len(data) // 4 * 4).reshape(-1, 4)
    if len(pixels) >= count:
        return pixels[:count]
    times = np.ones(len(pixels), np.int64)
    for place in np.flatnonzero((pixels[:, :3] == 1).all(axis=1)):
        shift = next((back for back in range(3) if times[place - 1 - back]), 3)
        times[place - 1 - shift] += int(pixels[place, 3]) << 8 * shift
        times[place] = 0
    if times.sum() != count:
        raise ValueError("some of its pixels are missing")
    return np.repeat(pixels, times, axis=0)
