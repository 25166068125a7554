"""The frames of an animated GIF, APNG or WebP, as a browser shows them."""

import struct
from collections.abc import Iterator
from pathlib import Path

from . import gif, png
from .files import DEFAULT_DURATION, Stored, check_size, open_header, orientation_in
from .patches import Disposal, Patch, compose


def is_animated(data: bytes) -> bool:
    if data.startswith(b"\x89PNG"):
        return png.animation_control(data)[0] > 1
    if data.startswith(b"GIF8"):
        return gif.is_animated(data)
    if data[8:16] != b"WEBPVP8X":
        return False
    return sum(name == b"ANMF" for name, _ in _webp_chunks(data)) > 1


def plays(data: bytes) -> int:
    """How often the animation is shown; 0 is for ever."""
    if data.startswith(b"\x89PNG"):
        return png.animation_control(data)[1]
    if data.startswith(b"GIF8"):
        return gif.plays(data)
    return int.from_bytes(next(chunk for name, chunk in _webp_chunks(data) if name == b"ANIM")[4:6], "little")


def frames(path: Path, data: bytes) -> Iterator[tuple[Stored, int]]:
    """Each whole frame, and its milliseconds."""
    reader = {b"G": gif.frames, b"R": _webp_frames}.get(data[:1], _apng_frames)
    clock = 0.0  # rounding the running time keeps an APNG of 1/60 s a frame from drifting
    for stored, duration in reader(path, data):
        before, clock = clock, clock + (duration if duration > 10 else DEFAULT_DURATION)
        yield stored, round(clock) - round(before)


def _webp_chunks(data: bytes) -> Iterator[tuple[bytes, memoryview]]:
    start = 12
    while start < len(data):
        end = start + 8 + int.from_bytes(data[start + 4 : start + 8], "little")
        yield data[start : start + 4], memoryview(data)[start + 8 : end]
        start = end + end % 2


def _webp_frames(path: Path, data: bytes) -> Iterator[tuple[Stored, float]]:
    image = open_header(path, data, "WebP")
    for number in range(getattr(image, "n_frames", 1)):
        image.seek(number)
        stored = Stored(
            image.convert("RGBA"), image.info.get("icc_profile"), orientation_in(image.info.get("exif"))
        )
        yield stored, image.info["duration"]


def _apng_frames(path: Path, data: bytes) -> Iterator[tuple[Stored, float]]:
    """Composed here, as Pillow blends half-transparent pixels wrongly."""
    found: png.Chunks = {}
    parts: list[tuple[bytes, list[bytes]]] = []  # each frame's control chunk, and its pixels
    for name, content in png.chunks(data):
        if name == b"fcTL":
            parts.append((content, []))
        elif name in (b"IDAT", b"fdAT") and parts:  # an earlier picture is for viewers that cannot animate
            parts[-1][1].append(content[4:] if name == b"fdAT" else content)
        else:
            found[name] = content
    if len(parts) < png.animation_control(data)[0]:
        raise ValueError("some of its frames are missing")

    def patch(control: bytes, pieces: list[bytes]) -> Patch:
        left, top, count, per_second, disposal, blends = struct.unpack_from(">2I2H2B", control, 12)
        image = png.Rows(path, control[4:12] + found[b"IHDR"][8:], b"".join(pieces)).to_rgba(found)
        return Patch(image, (left, top), 1000 * count / (per_second or 100), Disposal(disposal), bool(blends))

    size, details = struct.unpack_from(">2I", found[b"IHDR"]), png.describe(found)
    check_size(path, *size)
    for image, duration in compose(size, (patch(*part) for part in parts)):
        yield Stored(image, *details), duration
