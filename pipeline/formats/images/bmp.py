"""BMP, with the headers of every Windows and of OS/2."""

import struct
from pathlib import Path

from pipeline.errors import warn

from . import claims, packed
from .files import Stored, check_size, unsupported

_RLE8, _RLE4, _FIELDS, _ALPHA_FIELDS = 1, 2, 3, 6
_CALIBRATED = bytes(4)
_LACKING = {4: "a JPEG inside it", 5: "a PNG inside it", 11: "CMYK", 12: "CMYK", 13: "CMYK"}
_LACKING_OS2 = {3: "Huffman coding", 4: "24-bit run-length coding"}
_USUAL_MASKS = {16: (*packed.BGRA_5551[:3], 0), 24: (*packed.BGRA[:3], 0), 32: packed.BGRA}


def decode(path: Path, data: bytes, deep: bool) -> Stored:
    start, length = struct.unpack_from("<2I", data, 10)
    header = data[14 : 14 + length].ljust(124, b"\0")
    if length == 12:
        width, height, bits, coding = *struct.unpack_from("<2H2xH", header, 4), 0
    else:
        width, height, bits, coding = struct.unpack_from("<2i2xHI", header, 4)
    size = width, abs(height)
    check_size(path, *size)
    if lacking := (_LACKING if length in (40, 52, 56, 108, 124) else _LACKING_OS2).get(coding):
        raise unsupported(path, f"a BMP with {lacking}")
    if bits not in (1, 2, 4, 8, *_USUAL_MASKS) or coding not in (0, _RLE8, _RLE4, _FIELDS, _ALPHA_FIELDS):
        raise unsupported(path, f"a BMP of {bits} bits with compression {coding}")
    entry = 3 if length == 12 else 4
    if bits <= 8 and start <= 14 + length:  # some writers forget to count the palette
        start = 14 + length + entry * (int.from_bytes(header[32:36], "little") or 1 << bits)
    start, stride = start or 14 + length, (width * bits + 31) // 32 * 4
    if coding not in (_RLE8, _RLE4) and len(data) < start + stride * size[1]:
        data += bytes(stride - (width * bits + 7) // 8)  # some writers leave out the last row's padding
    rows, down = memoryview(data)[start:], -1 if height > 0 else 1
    if bits > 8:
        masks: tuple[int, ...] = _USUAL_MASKS[bits]
        if coding:  # the masks follow a short header, and are at the same place in a long one
            masks = struct.unpack_from("<3I", data, 54)
            masks += struct.unpack_from("<I", data, 66) if length >= 56 or coding == _ALPHA_FIELDS else (0,)
        masks = masks if any(masks) else _USUAL_MASKS[bits]
        image = packed.unpack(size, rows, bits // 8, masks, stride * down)
        if not coding and packed.is_invisible(image):  # the fourth byte is alpha only if something is in it
            image.putalpha(255)
    else:
        if coding in (_RLE8, _RLE4):
            indices = _expand_runs(size, data[start:], nibbles=coding == _RLE4)
            image = packed.raw("P", size, indices, "P", width * down)
        else:
            image = packed.raw("P", size, rows, "P" if bits == 8 else f"P;{bits}", stride * down)
        palette = data[14 + length : start][: entry << bits]
        image.putpalette(palette[: len(palette) // entry * entry], "BGRX"[:entry])
        image = image.convert("RGBA")
    across, up = struct.unpack_from("<2i", header, 24)
    colours = _calibration(header) if length >= 108 and header[56:60] == _CALIBRATED else ""
    return Stored(image, _profile(path, header, data), 1, colours, claims.pixel_shape(up, across))


def _calibration(header: bytes) -> str:
    """Most writers that call a file calibrated leave these numbers at zero, and GIMP 2.8 all but one."""
    *ends, red, green, blue = struct.unpack_from("<12I", header, 60)
    colours = ends[0:3], ends[3:6], ends[6:9]  # X, Y and Z of each primary
    points = [value / sum(xyz) for xyz in colours for value in xyz[:2]] if all(map(any, colours)) else []
    return max(claims.gamma(value / 65536) for value in (red, green, blue)) or claims.primaries(points)


def _profile(path: Path, header: bytes, data: bytes) -> bytes | None:
    start, length = struct.unpack_from("<2I", header, 112)
    if header[56:60] == b"KNIL":
        remedy = "Convert the picture to sRGB."
        warn("the colour profile is in another file, so it is ignored", path, remedy=remedy)
    return data[14 + start : 14 + start + length] if header[56:60] == b"DEBM" else None


def _expand_runs(size: tuple[int, int], data: bytes, nibbles: bool) -> bytes:
    """One index for each pixel. Pixels that the file skips take the first colour."""

    def indices(codes: bytes) -> bytes:
        return bytes(half for code in codes for half in divmod(code, 16)) if nibbles else codes

    width, height = size
    pixels, position, x, y = bytearray(width * height), 0, 0, 0
    while y < height and (x < width or y < height - 1):
        if position + 2 > len(data):
            raise ValueError("some of its rows are missing")
        count, code = data[position : position + 2]
        position += 2
        run = b""
        if count:
            run = (indices(bytes([code])) * count)[:count]
        elif code == 0:
            x, y = 0, y + 1
        elif code == 1:
            break
        elif code == 2:
            x, y, position = x + data[position], y + data[position + 1], position + 2
        else:
            length = (code + 1) // 2 if nibbles else code
            run = indices(data[position : position + length])[:code]
            position += length + length % 2
        run = run[: max(0, width - x)]
        pixels[y * width + x : y * width + x + len(run)] = run
        x += len(run)
    return bytes(pixels)
