"""GIF. Pillow decodes each frame alone, as it composes them otherwise than browsers do."""

import struct
from collections.abc import Iterator
from pathlib import Path

from . import claims
from .files import Stored, check_size, open_header
from .patches import Disposal, Patch, compose

_DISPOSALS = {2: Disposal.CLEAR, 3: Disposal.RESTORE, 4: Disposal.RESTORE}
_LOOPS = (b"!\xff\x0bNETSCAPE2.0\x03\x01", b"!\xff\x0bANIMEXTS1.0\x03\x01")
_PROFILE = b"!\xff\x0bICCRGBG1012"


def decode(path: Path, data: bytes, deep: bool) -> Stored:
    return next(frames(path, data))[0]


def is_animated(data: bytes) -> bool:
    pictures = (block for block in _blocks(data) if block.startswith(b","))
    return bool(next(pictures, None) and next(pictures, None))


def plays(data: bytes) -> int:
    """A GIF counts the repeats after the first showing, and with no count is shown once."""
    for block in _blocks(data):
        if block.startswith(_LOOPS):
            repeats = int.from_bytes(block[16:18], "little")
            return repeats and repeats + 1
    return 1


def frames(path: Path, data: bytes) -> Iterator[tuple[Stored, float]]:
    profile = None
    for block in _blocks(data):
        if block.startswith(b","):
            break
        if block.startswith(_PROFILE):
            profile = b"".join(block[start:end] for start, end in _pieces(block, len(_PROFILE)))
    else:
        raise ValueError("it holds no picture")
    # As in browsers, the canvas grows to hold the first frame.
    left, top, width, height = struct.unpack_from("<4H", block, 1)
    screen = struct.unpack_from("<2H", data, 6)
    size = max(screen[0], left + width), max(screen[1], top + height)
    check_size(path, *size)
    shape = claims.pixel_shape(data[12] + 15, 64) if data[12] else ""
    for image, duration in compose(size, _patches(path, data)):
        yield Stored(image, profile, pixel_shape=shape), duration


def _patches(path: Path, data: bytes) -> Iterator[Patch]:
    control = b""
    for block in _blocks(data):
        if block.startswith(b"!\xf9"):
            control = block
        elif block.startswith(b","):
            flags, delay = struct.unpack_from("<BH", control, 3) if control else (0, 0)
            screen = b"GIF89a" + block[5:9] + data[10 : 13 + _palette_size(data[10])]
            image = open_header(path, screen + control + b"," + bytes(4) + block[5:] + b";", "Gif")
            disposal = _DISPOSALS.get(flags >> 2 & 7, Disposal.KEEP)
            yield Patch(
                image.convert("RGBA"), struct.unpack_from("<2H", block, 1), delay * 10, disposal, True
            )
            control = b""


def _blocks(data: bytes) -> Iterator[bytes]:
    """Each extension and each picture, whole."""
    start = 13 + _palette_size(int.from_bytes(data[10:11]))
    while (kind := data[start : start + 1]) not in (b"", b";"):
        end = start + 1  # stray bytes between blocks are passed over
        if kind in b"!,":
            end = start + (
                2 if kind == b"!" else 11 + _palette_size(int.from_bytes(data[start + 9 : start + 10]))
            )
            end = max((stop for _, stop in _pieces(data, end)), default=end) + 1
            yield data[start:end]
        start = end


def _pieces(data: bytes, position: int) -> Iterator[tuple[int, int]]:
    """Where each of a block's pieces starts and ends."""
    while position < len(data):
        if not (length := data[position]):
            return
        yield position + 1, (position := position + 1 + length)
    raise ValueError("it ends in the middle of a frame")


def _palette_size(flags: int) -> int:
    return 6 << (flags & 7) if flags & 128 else 0
