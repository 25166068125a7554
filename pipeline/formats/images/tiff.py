"""TIFF. Pillow reads the layouts that it gets right; `tiff_samples` reads the others."""

import io
import struct
from pathlib import Path

from PIL.TiffImagePlugin import ImageFileDirectory_v2

from pipeline.errors import warn

from . import claims, profiles
from .files import Stored, check_size, open_header, unsupported
from .tiff_tags import Page, Tag

_WHITE_IS_ZERO, _GREY, _RGB, _PALETTE, _INKS, _YCBCR, _LAB = 0, 1, 2, 3, 5, 6, 8
_MODES = {_WHITE_IS_ZERO: "L", _GREY: "L", _RGB: "RGB", _PALETTE: "L", _INKS: "CMYK", _LAB: "LAB"}
_OTHER_COLOURS = {9: "ICC Lab", 10: "ITU Lab", 32803: "camera raw", 34892: "camera raw"}
_OTHER_COLOURS |= {4: "mask", 32844: "LogL", 32845: "LogLuv"}
_JPEG, _FAX = (6, 7), (2, 3, 4, 32771)
_LOSSLESS = (1, 5, 8, 32773, 32946, 34925, 50000)  # none, LZW, Deflate, PackBits, Deflate, LZMA, Zstandard
_OTHER_CODINGS = {34661: "JBIG", 34712: "JPEG 2000", 34887: "LERC", 50001: "WebP", 50002: "JPEG XL"}
_INTEGER_BITS = (*range(1, 17), 32, 64)  # writers disagree on the order of bytes at other depths
_PREMULTIPLIED, _STRAIGHT = 1, 2


class _Whole(io.BytesIO):
    """Pillow would skip the tags that lie past the end of the file."""

    def read(self, size: int | None = -1) -> bytes:
        if len(data := super().read(size)) < (size or 0):
            raise ValueError("it ends before its tags do")
        return data


def decode(path: Path, data: bytes, deep: bool) -> Stored:
    page = _first_page(path, data)
    check_size(path, page.one(Tag.WIDTH), page.one(Tag.HEIGHT))
    _refuse_lacking(path, page)
    shape = claims.pixel_shape(float(page.one(Tag.DENSITY_DOWN, 0)), float(page.one(Tag.DENSITY_ACROSS, 0)))
    return _pixels(path, page, data)._replace(pixel_shape=shape)


def _pixels(path: Path, page: Page, data: bytes) -> Stored:
    colours, coding, bits = page.one(Tag.COLOURS, _GREY), page.one(Tag.CODING, 1), page.all(Tag.BITS, 1)
    layout = colours, bits, page.all(Tag.EXTRAS)
    usual = layout in ((_GREY, (8,), ()), (_RGB, (8,) * 3, ()), (_RGB, (8,) * 4, (_STRAIGHT,)))
    usual = usual and page.one(Tag.PLANAR, 1) == 1 and page.one(Tag.FILL_ORDER, 1) == 1 and data[3] != 43
    if not (usual or coding in _JPEG + _FAX or colours == _YCBCR):
        return _from_samples(path, page, data, colours)._replace(orientation=page.one(Tag.ORIENTATION, 1))
    try:
        image = open_header(path, data, "Tiff")
    except ValueError:
        raise unsupported(path, f"a TIFF of {len(bits)} x {bits[0]} bits with compression {coding}") from None
    if colours == _YCBCR and coding == 1:
        raise unsupported(path, "an uncompressed YCbCr TIFF")
    return Stored(*profiles.as_rgba(path, image))  # Pillow has turned it upright


def _first_page(path: Path, data: bytes) -> Page:
    order, big = "little" if data[0] == ord("I") else "big", 43 in data[2:4]
    # Pillow looks for BigTIFF's mark only where a little-endian file has it.
    header = b"II+\0" + data[4:16] if big else data[:8]
    file, seen = _Whole(data), set()
    pages: list[Page] = []
    position = struct.unpack_from(f"{'<' if order == 'little' else '>'}{'8xQ' if big else '4xI'}", data)[0]
    while 0 < position < len(data) and position not in seen and len(pages) < 2:
        seen.add(position)
        file.seek(position)
        tags = ImageFileDirectory_v2(header, prefix=data[:2])
        tags.load(file)
        page, position = Page(tags), tags.next
        if Tag.WIDTH in tags and not page.one(Tag.SUBFILE, 0) & 1:  # not a thumbnail
            pages.append(page)
        elif len(seen) == 1 and Tag.WIDTH in tags:
            raise unsupported(path, "a TIFF that begins with a thumbnail, as camera raw files do,")
    if not pages:
        raise ValueError("its header cannot be read")
    if len(pages) > 1:
        remedy = "Flatten it, or save each page as a file."
        warn("only the first of the file's pages or layers is used", path, remedy=remedy)
    return pages[0]


def _refuse_lacking(path: Path, page: Page) -> None:
    colours, coding, bits = page.one(Tag.COLOURS, _GREY), page.one(Tag.CODING, 1), page.all(Tag.BITS, 1)
    number = page.one(Tag.NUMBERS, 1)
    if colours not in (*_MODES, _YCBCR):
        what = f"{_OTHER_COLOURS.get(colours, f'type {colours}')} colours"
    elif coding not in _JPEG + _FAX + _LOSSLESS:
        what = f"{_OTHER_CODINGS.get(coding, f'type {coding}')} compression"
    elif number not in (1, 3, 4):
        what = "signed samples, which have no agreed black and white," if number == 2 else "complex samples"
    elif len(set(bits)) > 1 or (
        bits[0] not in (16, 24, 32, 64) if number == 3 else bits[0] not in _INTEGER_BITS
    ):
        what = f"samples of {', '.join(map(str, bits))} bits"
    elif colours == _INKS and page.one(Tag.INK_SET, 1) != 1:
        what = "inks other than CMYK"
    elif page.one(Tag.DEPTH, 1) > 1:
        what = "the slices of a volume"
    else:
        return
    raise unsupported(path, f"a TIFF with {what}")


def _from_samples(path: Path, page: Page, data: bytes, colours: int) -> Stored:
    import numpy as np

    from . import samples
    from .tiff_samples import read_samples

    stored, mode, extras = read_samples(path, page, data), _MODES[colours], page.all(Tag.EXTRAS)
    channels = stored
    if stored.dtype.kind != "f":
        channels = samples.widen(stored, (1 << page.one(Tag.BITS, 1)) - 1)
    colour, spare = np.split(channels, [samples.COLOURS[mode]], axis=2)
    if colours == _PALETTE:
        palette = np.array(page.all(Tag.PALETTE), np.uint16).reshape(3, -1).T
        if channels.dtype == np.uint8:
            palette = (palette >> 8 if palette.max() > 255 else palette).astype(np.uint8)
        mode, colour = "RGB", palette[stored[..., 0]]
    elif colours == _WHITE_IS_ZERO:
        colour = samples.white(colour) - colour
    elif colours == _LAB:  # a and b are signed
        colour = colour ^ (np.array([0, 1, 1]) * (samples.white(colour) // 2 + 1)).astype(colour.dtype)
    alpha = None
    extras = (extras or (_STRAIGHT,))[: spare.shape[2]]  # older writers do not label their alpha
    if labelled := [index for index, extra in enumerate(extras) if extra in (_PREMULTIPLIED, _STRAIGHT)]:
        alpha, spare = spare[..., labelled[0]], np.delete(spare, labelled[0], axis=2)
        if extras[labelled[0]] == _PREMULTIPLIED and mode != "LAB":
            colour = samples.unblend(colour, alpha, 0)
    samples.warn_of_spare_channels(path, spare)
    return samples.combine(path, mode, colour, alpha, page.tags.get(Tag.PROFILE))
