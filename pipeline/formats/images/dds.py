"""The first picture of a DDS file, at its largest size."""

from pathlib import Path

from PIL import Image

from pipeline.errors import warn
from pipeline.formats.dds_header import PREMULTIPLIED, read_header

from . import packed
from .files import Stored, check_size, open_header, unsupported

_HAS_ALPHA, _ONLY_ALPHA, _RGB, _LUMINANCE = 0x1, 0x2, 0x40, 0x20000
_PREMULTIPLIED = {b"DXT2": b"DXT3", b"DXT4": b"DXT5"}
# DXGI formats: the bytes and masks of plain ones, and the twins that Pillow knows of sRGB ones.
_PLAIN = dict.fromkeys((27, 28, 29), (4, (0xFF, 0xFF00, 0xFF0000, 0xFF000000)))
_PLAIN |= dict.fromkeys((87, 90, 91), (4, packed.BGRA)) | {86: (2, packed.BGRA_5551)}
_PLAIN |= dict.fromkeys((88, 92, 93), (4, (*packed.BGRA[:3], 0))) | {85: (2, (0xF800, 0x7E0, 0x1F, 0))}
_PLAIN |= {49: (2, (0xFF, 0xFF00, 0, 0)), 61: (1, (0xFF, 0xFF, 0xFF, 0)), 65: (1, (0, 0, 0, 0xFF))}
_TWINS = {72: 71, 75: 74, 78: 77}
_BC6H = (95, 96)


def decode(path: Path, data: bytes, deep: bool) -> Stored:
    size, _, faces, layers, slices, flags, code, bits, masks, dxgi, alpha, start = read_header(data)
    check_size(path, *size)
    for count, parts in ((faces, "faces"), (layers, "layers"), (slices, "slices")):
        if count > 1:
            remedy = "Give the file to [[textures]], or save one picture of it."
            warn(f"only the first of the texture's {count} {parts} is used", path, remedy=remedy)
    if dxgi in _PLAIN:
        image = packed.unpack(size, data[start:], *_PLAIN[dxgi])
    elif flags & (_RGB | _LUMINANCE | _ONLY_ALPHA) and bits in (8, 16, 24, 32):
        colours = masks[:1] * 3 if flags & _LUMINANCE else masks[:3]
        masks = [*colours, masks[3] if flags & (_HAS_ALPHA | _ONLY_ALPHA) else 0]
        if flags & _LUMINANCE and masks[0] >> bits:  # masks that Pillow writes, wider than the pixel
            masks = [0xFF, 0xFF, 0xFF, 0xFF00 * (bits == 16)]
        if masks[0].bit_count() == 10:
            problem = "writers disagree on the order of 10-bit channels, so red and blue may be swapped"
            warn(problem, path, remedy="Save it with a DX10 header, or as a 16-bit PNG.")
        image = packed.unpack(size, data[start:], bits // 8, masks)
    else:
        image = _decode_blocks(path, data, code, dxgi)
    return Stored(packed.straighten(image) if code in _PREMULTIPLIED or alpha == PREMULTIPLIED else image)


def _decode_blocks(path: Path, data: bytes, code: bytes, dxgi: int) -> Image.Image:
    if code in _PREMULTIPLIED:
        data = data[:84] + _PREMULTIPLIED[code] + data[88:]
    elif dxgi in _TWINS:
        data = data[:128] + _TWINS[dxgi].to_bytes(4, "little") + data[132:]
    elif dxgi in _BC6H:
        warn("BC6H's values above 1 are clipped to fit 8 bits", path, remedy="Give the file to [[textures]].")
    try:
        return open_header(path, data, "Dds").convert("RGBA")
    except NotImplementedError:
        name = code.decode() if code.isalnum() else int.from_bytes(code, "little")
        raise unsupported(path, f"a DDS in {f'DXGI format {dxgi}' if dxgi else f'format {name}'}") from None
