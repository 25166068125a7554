import io
import random
import struct
import zlib

import png
import pytest

from pipeline.formats.images import read_image
from pipeline.formats.images.simple_png import decode_simple_png


def written(width, rows, **how):
    file = io.BytesIO()
    png.Writer(width, len(rows), **how).write(file, rows)
    return file.getvalue()


def chunk(name, content):
    return struct.pack(">I4s", len(content), name) + content + struct.pack(">I", zlib.crc32(name + content))


@pytest.mark.parametrize("bits", [1, 2, 4, 8])
def test_it_reads_palettes_as_pypng_does(bits):
    chance = random.Random(bits)
    colours = [tuple(chance.randbytes(4 if n < 2 else 3)) for n in range(min(2**bits, 20))]
    rows = [chance.choices(range(len(colours)), k=7) for _ in range(3)]
    data = written(7, rows, palette=colours, bitdepth=bits, chunk_limit=5)
    assert decode_simple_png(data).tobytes() == b"".join(map(bytes, png.Reader(bytes=data).asRGBA8()[2]))


def test_it_leaves_damage_and_colour_spaces_to_the_full_reader():
    good = written(2, [[9] * 8] * 3, alpha=True, greyscale=False)
    assert decode_simple_png(good).tobytes() == bytes([9] * 24)
    for length in range(len(good)):
        assert decode_simple_png(good[:length]) is None
        assert decode_simple_png(good[:length] + bytes([good[length] ^ 1]) + good[length + 1 :]) is None
    two_rows = chunk(b"IDAT", zlib.compress(bytes([0, *[9] * 8] * 2)))
    assert decode_simple_png(good[:33] + two_rows + chunk(b"IEND", b"")) is None
    for extra in (chunk(b"gAMA", (100000).to_bytes(4)), chunk(b"acTL", bytes(8)), chunk(b"eXIf", b"MM")):
        assert decode_simple_png(good[:33] + extra + good[33:]) is None


def test_it_agrees_with_the_full_reader_on_the_corpus(corpus):
    paths = [*(corpus / "png").rglob("*.png"), *sorted((corpus / "sprites").rglob("*.png"))[::10]]
    taken = [(path, image) for path in paths if (image := decode_simple_png(path.read_bytes()))]
    assert len(taken) > 100
    for path, image in taken:
        assert image.tobytes() == read_image(path).tobytes(), path
