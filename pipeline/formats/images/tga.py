"""TGA, after Truevision's specification 2.0."""

import struct
from pathlib import Path

from PIL import Image

from pipeline.errors import warn

from . import claims, packed
from .files import Stored, check_size, unsupported

_MAPPED, _GREY, _RUNS = 1, 3, 8
_COLOUR_MASKS = {15: (*packed.BGRA_5551[:3], 0), 16: packed.BGRA_5551, 24: (*packed.BGRA[:3], 0)}
_COLOUR_MASKS |= {32: packed.BGRA}
_GREY_MASKS = {8: (255, 255, 255, 0), 16: (255, 255, 255, 0xFF00)}
_EXTENSION = 495  # bytes
# What the extension area says of the alpha channel. Below the first of these, there is none.
_UNDEFINED, _STRAIGHT, _PREMULTIPLIED = 2, 3, 4


def decode(path: Path, data: bytes, deep: bool) -> Stored:
    skip, has_map, kind, first, count, map_bits, width, height, bits, flags = struct.unpack_from(
        "<3B2HB4x2H2B", data
    )
    check_size(path, width, height)
    if kind >= 32 or flags & 0xC0:
        raise unsupported(path, "a Huffman-coded TGA" if kind >= 32 else "an interleaved TGA")
    size, unit, mapped = (width, height), (bits + 7) // 8, kind & 7 == _MAPPED and has_map
    start = 18 + skip + has_map * count * ((map_bits + 7) // 8)
    rows = _expand_runs(size, data[start:], unit) if kind & _RUNS else memoryview(data)[start:]
    grey = kind & 7 == _GREY or (bits == 8 and not mapped)
    colour_bits = map_bits if mapped else bits
    masks = (_GREY_MASKS if grey else _COLOUR_MASKS).get(colour_bits)
    if kind == _GREY and bits == 1:
        image = packed.raw("1", size, rows, "1", (width + 7) // 8).convert("RGBA")
    elif not masks or (mapped and bits not in (8, 16)):
        raise unsupported(path, f"a TGA of type {kind} with {bits} bits")
    elif mapped:
        colours = packed.unpack((count, 1), data[18 + skip : start], (map_bits + 7) // 8, masks)
        image = _look_up(size, rows, unit, bytes(4 * first) + colours.tobytes())
    else:
        image = packed.unpack(size, rows, unit, masks)
    extension = _extension(data)
    image = _settle_alpha(image, extension, declared=bool(flags & 15), one_bit=colour_bits == 16 and not grey)
    wide, high, gamma, divisor, table = struct.unpack("<474x4HI9x", extension or bytes(_EXTENSION))
    if table:
        warn("the colour correction table is not applied", path, remedy="Export it as PNG.")
    claim = claims.gamma(gamma / divisor) if divisor and gamma != divisor else ""  # 1 is "not corrected"
    return Stored(image, None, (4, 3, 1, 2)[flags >> 4 & 3], claim, claims.pixel_shape(wide, high))


def _extension(data: bytes) -> bytes:
    """The extension area, or nothing."""
    start = int.from_bytes(data[-26:-22], "little") if data.endswith(b"TRUEVISION-XFILE.\0") else 0
    return data[start : start + _EXTENSION] if 0 < start <= len(data) - _EXTENSION else b""


def _expand_runs(size: tuple[int, int], data: bytes, unit: int) -> bytes:
    mode, count = packed.BYTE_MODES[unit], size[0] * size[1]
    if count > len(data) * 128:
        raise ValueError("some of its rows are missing")
    try:
        return Image.frombytes(mode, size, data, "tga_rle", mode, 1, unit * 8).tobytes()
    except ValueError:  # Pillow takes no run that crosses rows, which the first specification allowed
        return Image.frombytes(mode, (count, 1), data, "tga_rle", mode, 1, unit * 8).tobytes()


def _look_up(size: tuple[int, int], rows: packed.Bytes, unit: int, palette: bytes) -> Image.Image:
    if unit == 1:
        image = packed.raw("P", size, rows, "P", size[0])
        image.putpalette(palette[:1024], "RGBA")
        return image.convert("RGBA")
    indices, palette = packed.raw("I", size, rows, "I;16", size[0] * 2), palette.ljust(4 << 16, b"\0")
    return Image.merge("RGBA", [indices.point(list(palette[n : 4 << 16 : 4]), "L") for n in range(4)])


def _settle_alpha(image: Image.Image, extension: bytes, declared: bool, one_bit: bool) -> Image.Image:
    """Many writers fill a 32-bit pixel's alpha without declaring it, and others leave it at zero."""
    meaning = extension[-1] if extension else _STRAIGHT if declared else _UNDEFINED
    if meaning == _PREMULTIPLIED:
        return packed.straighten(image)
    unused = meaning < (_STRAIGHT if one_bit and not declared else _UNDEFINED)
    if unused or ((one_bit or meaning == _UNDEFINED) and packed.is_invisible(image)):
        image.putalpha(255)
    return image
