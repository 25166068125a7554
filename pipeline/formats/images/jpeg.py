"""JPEG. libjpeg paints whatever a file lacks grey, and Pillow does not pass its warnings on."""

import functools
import re
from collections.abc import Iterable
from pathlib import Path

from PIL import Image
from PIL.ImageFile import ImageFile

from pipeline.errors import warn

from . import claims, profiles
from .files import Stored, open_header, orientation_in, unsupported

_MARKER = re.compile(rb"\xff[^\0\x01\xd0-\xd8\xff]")
_FRAMES = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_SEQUENTIAL = (0xC0, 0xC1)  # the frames that are decoded row by row, with Huffman codes
_SCAN, _END, _JPEG_LS = 0xDA, 0xD9, 0xF7
_READ_AHEAD = b"\xff\0" * 8  # libjpeg fetches up to 64 bits more than it uses
_ANY_MARKER = re.compile(rb"\xff[^\0]")  # restart markers too
_RESTART_INTERVAL = b"\xff\xdd\0\4"
_SECTOR_OF_ZEROS = bytes(512)  # what a failed disk or download leaves
_NOISE = bytes(index * 151 % 255 for index in range(1, 65))


def decode(path: Path, data: bytes, deep: bool) -> Stored:
    kind, frame, scans, end = _outline(path, data)
    whole = data
    if kind in _SEQUENTIAL and len(scans) == 1:
        # With no end marker to stop at, a scan that is too short is an error.
        data = b"".join([memoryview(data)[:end], _READ_AHEAD])
    image = open_header(path, data, "Jpeg")
    if kind < 0xC8 and image.width * image.height > len(data) * 8 * 64:  # each 8x8 block takes a bit at least
        raise ValueError("the file is too small for the size in its header")
    if _finished(scans.values(), progressive=kind & 3 == 2) < 64 * len(set(frame[6::3])):
        raise ValueError("its last scans are missing")
    if kind > 0xC8:  # arithmetic decoding cannot wait for more
        image.decodermaxblock = len(data)
    pixels = _from_scans(image, data[:end]) if kind < 0xC8 and len(scans) > 1 else image
    if kind < 0xC8:
        _check_lengths(path, whole, scans, end)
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


def _check_lengths(path: Path, data: bytes, scans: dict[int, bytes], end: int) -> None:
    """Where there is reason to doubt a scan, see whether the picture uses exactly its bytes.

    Noise after a sound scan changes no pixel, and noise in place of its last bytes does.
    """

    @functools.cache
    def pixels(first: int = 0, last: int = 0) -> bytes:
        noisy = data[:first] + _NOISE + data[last:] if first else data
        return open_header(path, noisy, "Jpeg").tobytes()

    if len(scans) > 1 and _RESTART_INTERVAL in data[: max(scans)] and pixels(end, end) != pixels():
        raise ValueError("its last scan ends early")
    stop = _end_after_zeros(data, scans)
    if stop and (pixels(stop, stop) != pixels() or pixels(stop - len(_NOISE) // 2, stop) == pixels()):
        problem = "the picture seems damaged: a run of zeros stands in place of some of its data"
        warn(problem, path, remedy="Look at it, and restore it from a copy or save it again.")


def _end_after_zeros(data: bytes, scans: dict[int, bytes]) -> int:
    """The end of the data that follows a scan's long run of zeros, or 0. Flat colour gives such runs too."""
    zeros = 0
    for start, header in scans.items():
        if zeros < start and (zeros := data.find(_SECTOR_OF_ZEROS, start)) < 0:
            break
        after = _MARKER.search(data, start)
        has_fixed_length = header[-3] == 0 and header[-1] >= 16  # it has one more bit of each block's mean
        if after and zeros < after.start() and not has_fixed_length:
            stop = (_ANY_MARKER.search(data, zeros) or after).start()
            is_padded = data.endswith(bytes(8), 0, stop)  # as some cameras do it
            if len(data[zeros:stop].lstrip(b"\0")) > len(_NOISE) and not is_padded:
                return stop
    return 0


def _outline(path: Path, data: bytes) -> tuple[int, bytes, dict[int, bytes], int]:
    """The frame's marker and header, the scans' headers by where their data starts, and where the end is."""
    kind, frame, position = 0, b"", 2
    scans: dict[int, bytes] = {}
    while found := _MARKER.search(data, position):
        marker, start = found[0][1], found.end()
        if marker == _END:
            return kind, frame, scans, found.start()
        position = start + int.from_bytes(data[start : start + 2])
        header = data[start + 2 : position]
        if marker == _SCAN:
            scans[position] = header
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


def _finished(scans: Iterable[bytes], progressive: bool) -> int:
    """How many coefficients, of all components, the scans bring to their last bit."""
    done: set[tuple[int, int]] = set()
    for scan in scans:
        first, last, bits = scan[-3:] if progressive else (0, 63, 0)
        if not bits & 15:
            done |= {(component, index) for component in scan[1:-3:2] for index in range(first, last + 1)}
    return len(done)
