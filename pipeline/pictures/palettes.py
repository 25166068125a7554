"""A picture of few colours as indices into a list of them."""

import codecs
from typing import NamedTuple, cast

from PIL import Image

from pipeline.pictures.pixels import each_pixel

WORTH_NUMPY = 1 << 18  # pixels: below this, importing it takes longer than it saves
DIVISORS = range(32001, 31001, -2)  # one in three tells 256 colours apart; larger ones make a slow code page


class Indexed(NamedTuple):
    indices: Image.Image  # of mode L
    colours: list[bytes]  # RGBA, the most transparent first, which keeps a PNG's list of alphas short


def exactly_indexed(image: Image.Image, most: int) -> Indexed | None:
    """An RGBA image with not a pixel changed, or None if it has more than `most` colours."""
    counted = cast("list[tuple[int, tuple[int, ...]]] | None", image.getcolors(most))
    if counted is None:
        return None
    colours = [bytes(colour[::-1]) for colour in sorted([colour[::-1] for _, colour in counted])]
    palette, is_small = b"".join(colours), image.width * image.height < WORTH_NUMPY
    indices = (is_small and _as_text(image, palette)) or _by_search(image, palette)
    return Indexed(Image.frombytes("L", image.size, indices), colours)


def _as_text(image: Image.Image, palette: bytes) -> bytes | None:
    """Each pixel becomes a character, by a remainder that no two colours share, and the palette becomes a
    code page. Encoding that text takes a third of the time of a dictionary."""
    numbers = memoryview(palette).cast("i").tolist()
    first = numbers[0]  # becomes NUL, with which a quick code page must begin
    for divisor in DIVISORS:
        page = "".join([chr(abs(number ^ first) % divisor) for number in numbers])
        if len(set(page)) == len(page):
            break
    else:
        return None
    pixels = Image.frombytes("I", image.size, image.tobytes())
    text = each_pixel(lambda pixel: abs((pixel ^ first) % divisor), pixels).tobytes().decode("utf-32")
    return codecs.charmap_encode(text, "strict", codecs.charmap_build(page))[0]


def _by_search(image: Image.Image, palette: bytes) -> bytes:
    import numpy as np

    known, pixels = np.frombuffer(palette, "<u4"), np.frombuffer(image.tobytes(), "<u4")
    return np.searchsorted(known, pixels).astype(np.uint8).tobytes()
