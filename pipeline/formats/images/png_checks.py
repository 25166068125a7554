"""Damage to a PNG file that Pillow would decode into wrong pixels. Each check raises a ValueError."""

import zlib
from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from PIL.Image import Image

SAMPLES = {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}  # in a pixel, by colour type
# Each pass's first column and row, and its steps across and down.
ADAM7 = [(0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2), (0, 1, 1, 2)]
MAX_SHRINKING = 1032  # that deflate can reach
PIECE = 1 << 14  # of compressed bytes at a time, which bounds the memory


def check_before_decoding(image: "Image", data: bytes) -> None:
    if _size_of_rows(image, data) > len(data) * MAX_SHRINKING:
        raise ValueError("the file is too small for the size in its header")
    for chunk, checksum in _pixel_chunks(data):
        if zlib.crc32(chunk) != checksum:
            raise ValueError("its pixels do not match their checksum")


def check_after_decoding(image: "Image", data: bytes) -> None:
    """Pillow leaves rows that the file lacks at zero, so a last row with anything in it proves them all."""
    last_row = image.crop((0, image.height - 1, image.width, image.height))
    if "interlace" not in image.info and last_row.getbbox(alpha_only=False):
        return
    stream, missing = zlib.decompressobj(), _size_of_rows(image, data)
    for chunk, _ in _pixel_chunks(data):
        for start in range(4, len(chunk), PIECE):
            missing -= len(stream.decompress(chunk[start : start + PIECE], missing))
            if not missing:
                return
    raise ValueError("some of its rows are missing")


def _size_of_rows(image: "Image", data: bytes) -> int:
    bits, size = data[24] * SAMPLES[data[25]], 0
    for left, top, across, down in ADAM7 if "interlace" in image.info else [(0, 0, 1, 1)]:
        if width := len(range(left, image.width, across)):
            size += len(range(top, image.height, down)) * (1 + (width * bits + 7) // 8)
    return size


def _pixel_chunks(data: bytes) -> Iterator[tuple[memoryview, int]]:
    """Each IDAT chunk from its name on, and its checksum."""
    view, start = memoryview(data), 8
    while start < len(data) and (name := data[start + 4 : start + 8]) != b"IEND":
        end = start + 8 + int.from_bytes(view[start : start + 4])
        if name == b"IDAT":
            yield view[start + 4 : end], int.from_bytes(view[end : end + 4])
        start = end + 4
