"""MP3 frames and ID3 tags.

libsndfile stops at the length that an MP3's Xing frame states. Without that frame it guesses from the
first frame's bit rate, and so loses most of some files. We count the frames instead.
"""

import shutil
import struct
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

KILOBITS = {
    True: (0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 0),
    False: (0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160, 0),
}
MOST_PADDING = 4096


def with_true_length(path: Path, scratch: Callable[[], Path]) -> Path:
    """The file itself if it states its length, or else a copy that does."""
    with path.open("rb") as file:
        start = _skip_tags(file)
        first = file.read(48)
        if not _frame_size(first):
            raise ValueError("it does not start with an MP3 frame")
        count, end = _count_frames(file, start, path.stat().st_size)
        mono = first[3] >> 6 == 3
        xing_at = 4 + ((17 if mono else 32) if _is_mpeg1(first) else (9 if mono else 17))
        name, flags, stated = struct.unpack_from(">4sII", first, xing_at)
        if name in (b"Xing", b"Info") and flags & 1:
            if stated > count:
                raise ValueError("it is cut short")
            if stated >= count - 1:  # encoders differ on whether that frame counts itself
                return path
        head = bytes([0xFF, first[1] | 1, 0x90 | first[2] & 0x0C, first[3]])
        xing = head.ljust(xing_at, b"\0") + struct.pack(">4sII", b"Xing", 1, count)
        copy = scratch() / "source.mp3"
        with copy.open("wb") as target:
            target.write(xing.ljust(_frame_size(head), b"\0"))
            file.seek(start)
            shutil.copyfileobj(file, target)
            target.truncate(_frame_size(head) + end - start)
        return copy


def finish(encoded: Path, output: Path, comments: dict[str, int]) -> None:
    """Put the comments in front, as the TXXX frames of an ID3v2.3 tag."""
    texts = [f"\0{name}\0{value}".encode() for name, value in comments.items()]
    frames = b"".join(b"TXXX" + struct.pack(">IH", len(text), 0) + text for text in texts)
    with encoded.open("rb") as source, output.open("wb") as file:
        file.write(b"ID3\3\0\0\0\0" + bytes(divmod(len(frames), 128)) + frames)
        shutil.copyfileobj(source, file)


def _skip_tags(file: BinaryIO) -> int:
    start = 0
    while (head := file.read(10)).startswith(b"ID3") and len(head) == 10:
        size = sum(byte << 7 * place for place, byte in enumerate(reversed(head[6:])))
        start = file.seek(start + 10 + size + (10 if head[5] & 0x10 else 0))
    file.seek(start)
    following = file.read(MOST_PADDING)
    return file.seek(start + len(following) - len(following.lstrip(b"\0")))


def _count_frames(file: BinaryIO, start: int, length: int) -> tuple[int, int]:
    """How many frames there are, and where they end."""
    count, end = 0, file.seek(start)
    while size := _frame_size(file.read(4)):
        count, end = count + 1, file.seek(end + size)
    if end > length:
        raise ValueError("it is cut short")
    file.seek(end)
    if length - end > MOST_PADDING and not file.read(8).startswith((b"APETAGEX", b"LYRICS")):
        raise ValueError(f"it is damaged at byte {end}")
    return count, end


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
