"""JPEG. libjpeg paints whatever a file lacks grey, and Pillow does not pass its warnings on."""

import re
from pathlib import Path

from PIL import Image
from PIL.ImageFile import ImageFile

from . import claims, profiles
from .files import Stored, open_header, orientation_in, unsupported

_MARKER = re.compile(rb"\xff[^\0\x01\xd0-\xd8\xff]")
_FRAMES = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_SEQUENTIAL = (0xC0, 0xC1)  # the frames that are decoded row by row, with Huffman codes
_SCAN, _END, _JPEG_LS = 0xDA, 0xD9, 0xF7
_READ_AHEAD = b"\xff\0" * 8  # libjpeg fetches up to 64 bits more than it uses


def decode(path: Path, data: bytes, deep: bool) -> Stored:
    kind, frame, scans, end = _outline(path, data)
    if kind in _SEQUENTIAL and len(scans) == 1:
        # With no end marker to stop at, a scan that is too short is an error.
        data = b"".join([memoryview(data)[:end], _READ_AHEAD])
    image = open_header(path, data, "Jpeg")
    if kind < 0xC8 and image.width * image.height > len(data) * 8 * 64:  # each 8x8 block takes a bit at least
        raise ValueError("the file is too small for the size in its header")
    if _finished(scans, progressive=kind & 3 == 2) < 64 * len(set(frame[6::3])):
        raise ValueError("its last scans are missing")
    if kind > 0xC8:  # arithmetic decoding cannot wait for more
        image.decodermaxblock = len(data)
    pixels = _from_scans(image, data[:end]) if kind < 0xC8 and len(scans) > 1 else image
    across, down = image.info.get("jfif_density", (1, 1))
    orientation = orientation_in(image.info.get("exif"))
    return Stored(*profiles.as_rgba(path, pixels), orientation, "", claims.pixel_shape(down, across))


def _from_scans(header: ImageFile, data: bytes) -> Image.Image:
    """Decode a file of several scans, given without its end marker.

    After a whole scan, libjpeg skips any bytes up to a marker. In one that is cut short, it leaves bytes
    that are too few for a block unread. Only Pillow's inner decoder tells how many it has read.
    """
    image = Image.new(header.mode, header.size)
    image.info = header.info
    decoder = Image._getdecoder(header.mode, "jpeg", header.tile[0][3])
    try:
        decoder.setimage(image.im, (0, 0, *image.size))
        for piece in data + _READ_AHEAD, _READ_AHEAD[:2]:
            if decoder.decode(piece)[0] != len(piece):
                raise ValueError("its last scan ends early")
        if decoder.decode(b"\xff\xd9") != (-1, 0):
            raise ValueError("its scans cannot be read")
    finally:
        decoder.cleanup()
    return image


def _outline(path: Path, data: bytes) -> tuple[int, bytes, list[bytes], int]:
    """The frame's marker and header, the scans' headers, and where the end marker is."""
    kind, frame, position = 0, b"", 2
    scans: list[bytes] = []
    while found := _MARKER.search(data, position):
        marker, start = found[0][1], found.end()
        if marker == _END:
            return kind, frame, scans, found.start()
        position = start + int.from_bytes(data[start : start + 2])
        header = data[start + 2 : position]
        if marker == _SCAN:
            scans.append(header)
            if kind in _SEQUENTIAL and header[:1] == frame[5:6] and data.endswith(b"\xff\xd9"):
                return kind, frame, scans, len(data) - 2  # it has every component, so no scan follows
        elif marker == _JPEG_LS and not kind:
            raise unsupported(path, "JPEG-LS")
        elif marker in _FRAMES and not kind:
            kind, frame = marker, header
            if marker & 4:
                raise unsupported(path, "a hierarchical JPEG")
            if marker & 3 == 3:  # libjpeg would take its luma and chroma for red, green and blue
                raise unsupported(path, "a lossless JPEG")
            if header[0] != 8:
                raise unsupported(path, f"a JPEG of {header[0]} bits")
    raise ValueError("it ends before its end marker")


def _finished(scans: list[bytes], progressive: bool) -> int:
    """How many coefficients, of all components, the scans bring to their last bit."""
    done: set[tuple[int, int]] = set()
    for scan in scans:
        first, last, bits = scan[-3:] if progressive else (0, 63, 0)
        if not bits & 15:
            done |= {(component, index) for component in scan[1:-3:2] for index in range(first, last + 1)}
    return len(done)
