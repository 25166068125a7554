"""Square icons: scaling that keeps them sharp, and the files that hold them."""

import io
import math
import struct
from collections.abc import Iterable, Sequence

from PIL import Image
from zlib_ng import zlib_ng

from pipeline.formats.images import png
from pipeline.pictures.pixels import is_opaque

Squares = dict[int, Image.Image]

# PNG entries, among them the double-density twins of 16, 32, 128, 256 and 512.
_ICNS_PNG = {b"ic07": 128, b"ic08": 256, b"ic09": 512, b"ic10": 1024}
_ICNS_PNG |= {b"ic11": 32, b"ic12": 64, b"ic13": 256, b"ic14": 512}
# The two smallest sizes, as colour and mask entries: the form that every macOS shows.
_ICNS_PLANAR = {(b"is32", b"s8mk"): 16, (b"il32", b"l8mk"): 32}


def centre(image: Image.Image, side: int) -> Image.Image:
    square = Image.new("RGBA", (side, side))
    square.paste(image, ((side - image.width) // 2, (side - image.height) // 2))
    return square


def scale_smoothly(picture: Image.Image, sides: Iterable[int]) -> Squares:
    weighted = picture.convert("RGBa")  # once, where Pillow would do it for each size

    def scaled(side: int) -> Image.Image:
        if side == max(picture.size):
            return picture
        return _scale(weighted, side, Image.Resampling.LANCZOS, reducing_gap=3).convert("RGBA")

    return {side: centre(scaled(side), side) for side in sides}


def looks_like_pixel_art(picture: Image.Image) -> bool:
    """Few colours, no soft outline, and a coarse grid."""
    plain = picture.getcolors(64) is not None and picture.getchannel("A").getcolors(4) is not None
    return plain and max(_as_drawn(picture).size) <= 128


def scale_pixel_art(picture: Image.Image, sides: Iterable[int]) -> Squares:
    art = _as_drawn(picture)
    return {side: centre(_scale_cells(art, side), side) for side in sides}


def _scale_cells(art: Image.Image, side: int) -> Image.Image:
    drawn = max(art.size)
    whole = side // drawn * drawn
    if whole >= side * 3 / 4:  # a narrow margin is a fair price for cells of one size
        return _scale(art, whole, Image.Resampling.NEAREST)
    # On a grid that both sizes divide, only the pixels that straddle two cells are blended.
    fine = min(math.lcm(drawn, side), drawn * math.ceil(4 * side / drawn))
    return _scale(_scale(art, fine, Image.Resampling.NEAREST), side, Image.Resampling.BOX)


def _scale(
    picture: Image.Image, longer_side: int, resample: Image.Resampling, reducing_gap: float | None = None
) -> Image.Image:
    width, height = (max(1, round(side * longer_side / max(picture.size))) for side in picture.size)
    # Pillow weights colour by alpha. It does not filter in linear light, which would fade thin dark lines.
    return picture.resize((width, height), resample, reducing_gap=reducing_gap)


def _as_drawn(picture: Image.Image) -> Image.Image:
    """Pixel art that was exported enlarged, with one pixel to a cell again."""
    ruled_out: set[int] = set()  # with their multiples
    for cell in range(2, math.gcd(*picture.size) + 1):
        while math.gcd(*picture.size) % cell == 0 and all(cell % each for each in ruled_out):
            art = picture.resize((picture.width // cell, picture.height // cell), Image.Resampling.NEAREST)
            if art.resize(picture.size, Image.Resampling.NEAREST).tobytes() == picture.tobytes():
                picture = art
            else:
                ruled_out.add(cell)
    return picture


def to_png(images: Sequence[Image.Image]) -> bytes:
    """An opaque icon has no alpha channel, which the App Store would refuse."""
    (image,) = images
    return _png(image.convert("RGB") if is_opaque(image) else image)


def to_ico(images: Sequence[Image.Image]) -> bytes:
    files = [_png(image) for image in images]
    directory, start = [struct.pack("<3H", 0, 1, len(images))], 6 + 16 * len(images)
    for image, file in zip(images, files, strict=True):
        side = image.width % 256  # 0 stands for 256
        directory.append(struct.pack("<2B2x2H2I", side, side, 1, 32, len(file), start))
        start += len(file)
    return b"".join(directory + files)


def to_icns(images: Sequence[Image.Image]) -> bytes:
    """Pillow's writer leaves out 16 and 32 pixels, so macOS would scale to those itself."""
    squares = {image.width: image for image in images}
    entries = []
    for (colour, mask), side in _ICNS_PLANAR.items():
        *planes, alpha = (band.tobytes() for band in squares[side].split())
        # Run-length coding at its plainest: 127 announces 128 literal bytes.
        runs = (b"\x7f" + plane[at : at + 128] for plane in planes for at in range(0, len(plane), 128))
        entries += [_icns_block(colour, b"".join(runs)), _icns_block(mask, alpha)]
    pngs = {side: _png(squares[side]) for side in set(_ICNS_PNG.values())}
    entries += [_icns_block(kind, pngs[side]) for kind, side in _ICNS_PNG.items()]
    return _icns_block(b"icns", b"".join(entries))


def _icns_block(kind: bytes, content: bytes) -> bytes:
    return kind + (8 + len(content)).to_bytes(4) + content


def _png(image: Image.Image) -> bytes:
    """Pillow filters the rows. Its compression differs between Windows and Linux, and zlib-ng's does not."""
    image.save(file := io.BytesIO(), "PNG", compress_level=0)
    loose = file.getvalue()
    rows = zlib_ng.decompress(b"".join(content for name, content in png.chunks(loose) if name == b"IDAT"))
    pixels = b"IDAT" + zlib_ng.compress(rows, 6)
    header, end = loose[:33], loose[-12:]
    return header + (len(pixels) - 4).to_bytes(4) + pixels + zlib_ng.crc32(pixels).to_bytes(4) + end


ENCODERS = {".png": to_png, ".ico": to_ico, ".icns": to_icns}
