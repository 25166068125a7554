"""The frames of an animated GIF, APNG or WebP, as a browser shows them."""

import struct
from collections.abc import Iterator
from pathlib import Path

from PIL import Image

from . import gif, png
from .files import Stored, open_header, orientation_of
from .patches import Disposal, Patch, compose

DEFAULT_DURATION = 100  # milliseconds; browsers give it to any frame of 10 or less


def is_animated(data: bytes) -> bool:
    if data.startswith(b"\x89PNG"):
        return int.from_bytes(png.before_pixels(data).get(b"acTL", b"")[:4]) > 1
    if data.startswith(b"GIF8"):
        return gif.is_animated(data)
    if data[8:16] != b"WEBPVP8X":
        return False
    return sum(name == b"ANMF" for name, _ in _webp_chunks(data)) > 1


def plays(data: bytes) -> int:
    """How often the animation is shown; 0 is for ever."""
    if data.startswith(b"\x89PNG"):
        return int.from_bytes(png.before_pixels(data)[b"acTL"][4:8])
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
    image = open_header(path, data, "WEBP")
    for number in range(getattr(image, "n_frames", 1)):
        image.seek(number)
        stored = Stored(image.convert("RGBA"), image.info.get("icc_profile"), orientation_of(image))
        yield stored, image.info["duration"]


def _apng_frames(path: Path, data: bytes) -> Iterator[tuple[Stored, float]]:
    """Composed here, as Pillow blends half-transparent pixels wrongly."""
    header = open_header(path, data, "PNG")
    for image, duration in compose(header.size, _apng_patches(path, data)):
        yield Stored(image, header.info.get("icc_profile"), orientation_of(header)), duration


def _apng_patches(path: Path, data: bytes) -> Iterator[Patch]:
    found = png.before_pixels(data)
    colours = b"".join(png.chunk(name, bytes(found[name])) for name in (b"PLTE", b"tRNS") if name in found)
    parts: list[tuple[memoryview, list[memoryview]]] = []  # each frame's control chunk, and its pixels
    for name, content, checksum in png.chunks(data):
        if name == b"fcTL":
            parts.append((content, []))
        elif name in (b"IDAT", b"fdAT") and parts:  # an earlier picture is for viewers that cannot animate
            png.verify(name, content, checksum)
            parts[-1][1].append(content[4:] if name == b"fdAT" else content)
    if len(parts) < int.from_bytes(found[b"acTL"][:4]):
        raise ValueError("some of its frames are missing")
    for control, pieces in parts:
        left, top, count, per_second, disposal, blends = struct.unpack_from(">2I2H2B", control, 12)
        header = png.chunk(b"IHDR", bytes(control[4:12]) + data[24:29])
        still = data[:8] + header + colours + png.chunk(b"IDAT", b"".join(pieces)) + png.chunk(b"IEND", b"")
        image = png.decode(path, still, deep=False).pixels
        assert isinstance(image, Image.Image)
        yield Patch(image, (left, top), 1000 * count / (per_second or 100), Disposal(disposal), bool(blends))
