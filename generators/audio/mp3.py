"""MP3 frames, the Xing frame that describes them, and ID3 tags.

libsndfile stops at the length that an MP3's Xing frame states. Without that frame it guesses from the
first frame's bit rate, and so loses most of some files. We count the frames instead.
"""

import shutil
import struct
from array import array
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import BinaryIO

KILOBITS = {
    True: (0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 0),
    False: (0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160, 0),
}
MAX_PADDING = 4096
HAS_FRAMES, HAS_BYTES, HAS_INDEX, HAS_QUALITY = 1, 2, 4, 8  # the flags of a Xing frame
LAME_DELAY = 576  # samples
VBR = 4  # the mode of `lame -V`


def with_true_length(path: Path, scratch: Callable[[], Path]) -> Path:
    """The file itself if it states its length, or else a copy that does."""
    with path.open("rb") as file:
        start = _skip_tags(file)
        first = file.read(48)
        if not _frame_size(first):
            raise ValueError(_why_no_frame(first))
        bounds = _frame_bounds(file, start, path.stat().st_size)
        count = len(bounds) - 1
        name, flags, stated = struct.unpack_from(">4sII", first, _xing_offset(first))
        if name in (b"Xing", b"Info") and flags & HAS_FRAMES:
            if stated > count:
                raise ValueError("it is cut short")
            if stated >= count - 1:  # encoders differ on whether that frame counts itself
                return path
        head = _xing_head(first)
        copy = scratch() / "source.mp3"
        with copy.open("wb") as target:
            target.write((head + struct.pack(">II", HAS_FRAMES, count)).ljust(_frame_size(head), b"\0"))
            file.seek(start)
            shutil.copyfileobj(file, target)
            target.truncate(_frame_size(head) + bounds[-1] - start)
        return copy


def _why_no_frame(head: bytes) -> str:
    if len(head) < 4 or head[0] != 0xFF or head[1] < 0xE0:
        return "it does not start with an MP3 frame"
    kind = ("AAC", "MP3 of a free bit rate", "MPEG layer II", "MPEG layer I")[head[1] >> 1 & 3]
    return f"it holds {kind}, which is not supported"


def finish(encoded: Path, output: Path, comments: dict[str, str], samples: int) -> None:
    """Put the comments and a Xing frame in front of LAME's bare frames."""
    with encoded.open("rb") as source, output.open("wb") as file:
        first = source.read(4)
        bounds = _frame_bounds(source, 0, encoded.stat().st_size)
        file.write(_id3_tag(comments) + _gapless_frame(first, bounds, samples))
        source.seek(0)
        shutil.copyfileobj(source, file)


def _id3_tag(comments: dict[str, str]) -> bytes:
    texts = [f"\0{name}\0{value}".encode() for name, value in comments.items()]
    frames = b"".join(b"TXXX" + struct.pack(">IH", len(text), 0) + text for text in texts)
    return b"ID3\3\0\0\0\0" + bytes(divmod(len(frames), 128)) + frames if frames else b""


def _gapless_frame(first: bytes, bounds: Sequence[int], samples: int) -> bytes:
    """A Xing frame with an index for seeking, and LAME's record of the silence added at each end."""
    head = _xing_head(first)
    size, count = _frame_size(head), len(bounds) - 1
    length = size + bounds[-1]
    index = bytes(256 * bounds[count * percent // 100] // length for percent in range(100))
    padding = count * (1152 if _is_mpeg1(first) else 576) - LAME_DELAY - samples
    flags = HAS_FRAMES | HAS_BYTES | HAS_INDEX | HAS_QUALITY  # some readers take them all for granted
    frame = head + struct.pack(">3I100s4x", flags, count, length, index)
    frame += struct.pack(">9sB11x3s4xI2x", b"LAME", VBR, (LAME_DELAY << 12 | padding).to_bytes(3), length)
    return (frame + _crc16(frame).to_bytes(2)).ljust(size, b"\0")


def _xing_head(first: bytes) -> bytes:
    """The start of a silent frame like `first`, large enough for every field, up to its flags."""
    head = bytes([0xFF, first[1] | 1, 0x80 | first[2] & 0x0C, first[3]])
    return head.ljust(_xing_offset(first), b"\0") + b"Xing"


def _xing_offset(head: bytes) -> int:
    mono = head[3] >> 6 == 3
    return 4 + ((17 if mono else 32) if _is_mpeg1(head) else (9 if mono else 17))


def _crc16(data: bytes) -> int:
    crc = 0
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0xA001 * (crc & 1)
    return crc


def _skip_tags(file: BinaryIO) -> int:
    start = 0
    while (head := file.read(10)).startswith(b"ID3") and len(head) == 10:
        size = sum(byte << 7 * place for place, byte in enumerate(reversed(head[6:])))
        start = file.seek(start + 10 + size + (10 if head[5] & 0x10 else 0))
    file.seek(start)
    following = file.read(MAX_PADDING)
    return file.seek(start + len(following) - len(following.lstrip(b"\0")))


def _frame_bounds(file: BinaryIO, start: int, length: int) -> Sequence[int]:
    """Where each frame starts, and where the last one ends."""
    bounds = array("q", [file.seek(start)])
    while size := _frame_size(file.read(4)):
        bounds.append(file.seek(bounds[-1] + size))
    end = bounds[-1]
    if end > length:
        raise ValueError("it is cut short")
    file.seek(end)
    if length - end > MAX_PADDING and not file.read(8).startswith((b"APETAGEX", b"LYRICS")):
        raise ValueError(f"it is damaged at byte {end}")
    return bounds


def _is_mpeg1(head: bytes) -> bool:
    return head[1] & 0x18 == 0x18


def _frame_size(head: bytes) -> int:
    """0 for what is not the head of a layer III frame."""
    if len(head) < 4 or head[0] != 0xFF or head[1] & 0xE6 != 0xE2:
        return 0
    rate = (44100, 48000, 32000, 0)[head[2] >> 2 & 3] * (1, 0, 2, 4)[head[1] >> 3 & 3] // 4
    kilobits = KILOBITS[_is_mpeg1(head)][head[2] >> 4]
    if not rate or not kilobits:
        return 0
    return (144_000 if _is_mpeg1(head) else 72_000) * kilobits // rate + (head[2] >> 1 & 1)
