"""PNG: the depths that Pillow drops, and the damage that it would decode into wrong pixels."""

import struct
import zlib
from collections.abc import Iterator
from pathlib import Path

from PIL import Image

from pipeline.errors import warn

from . import profiles
from .files import Stored, open_header, orientation_of

SAMPLES = {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}  # in a pixel, by colour type
# Each pass's first column and row, and its steps across and down.
ADAM7 = [(0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2), (0, 1, 1, 2)]
MAX_SHRINKING = 1032  # that deflate can reach
PIECE = 1 << 14  # of compressed bytes at a time, which bounds the memory
SRGB_POINTS = (31270, 32900, 64000, 33000, 30000, 60000, 15000, 6000)  # white, red, green and blue in cHRM


def decode(path: Path, data: bytes, deep: bool) -> Stored:
    image = open_header(path, data, "PNG")
    _check_before_decoding(image, data)
    image.load()
    _check_after_decoding(image, data)
    profile, depth = image.info.get("icc_profile"), data[24]
    pixels = _from_deep_grey(image) if image.mode.startswith("I") else _to_rgba(path, image, data)
    # Converted at 8 bits, a deep picture would show bands.
    if depth == 16 and (deep or (profile and not profiles.is_srgb(profile))):
        import numpy as np

        samples = np.asarray(pixels).astype(np.uint16) << 8
        if image.mode.startswith("I"):
            samples[..., :3] = np.asarray(image)[..., None]
        else:
            low = np.asarray(_low_bytes(path, data))
            samples[..., : low.shape[2]] |= low
        if image.mode != "RGBA":
            samples[..., 3] |= samples[..., 3] >> 8
        return Stored(samples, profile, orientation_of(image))
    return Stored(pixels, profile, orientation_of(image))


def chunks(data: bytes) -> Iterator[tuple[bytes, memoryview, int]]:
    """Each chunk's name, content and checksum."""
    view, start = memoryview(data), 8
    while start < len(data) and (name := data[start + 4 : start + 8]) != b"IEND":
        end = start + 8 + int.from_bytes(view[start : start + 4])
        yield name, view[start + 8 : end], int.from_bytes(view[end : end + 4])
        start = end + 4


def before_pixels(data: bytes) -> dict[bytes, memoryview]:
    found = {}
    for name, content, _ in chunks(data):
        if name == b"IDAT":
            break
        found[name] = content
    return found


def chunk(name: bytes, content: bytes) -> bytes:
    return len(content).to_bytes(4) + name + content + zlib.crc32(name + content).to_bytes(4)


def verify(name: bytes, content: memoryview, checksum: int) -> None:
    if zlib.crc32(content, zlib.crc32(name)) != checksum:
        raise ValueError("its pixels do not match their checksum")


def warn_of_colour_space(path: Path, data: bytes) -> None:
    """Without a profile, browsers obey these chunks while most editors and engines do not."""
    found = before_pixels(data)
    if b"cICP" in found:
        stated = "" if found[b"cICP"][:2] == b"\x01\x0d" else "a colour space other than sRGB (cICP)"
    elif b"sRGB" in found:
        stated = ""
    elif (gamma := int.from_bytes(found.get(b"gAMA", b""))) and not 44000 < gamma < 47000:
        stated = f"a gamma of {100000 / gamma:.2g} (gAMA)"
    else:
        points = struct.unpack(">8I", found[b"cHRM"]) if len(found.get(b"cHRM", b"")) == 32 else SRGB_POINTS
        apart = max(abs(ours - theirs) for ours, theirs in zip(SRGB_POINTS, points, strict=True))
        stated = "primaries other than sRGB's (cHRM)" if apart > 1000 else ""
    if stated:
        problem = f"the picture states {stated} but has no colour profile, so its values are taken as sRGB"
        warn(problem, path, remedy="Export it in sRGB, or with a colour profile.")


def _from_deep_grey(image: Image.Image) -> Image.Image:
    """Keep the high byte of 16-bit grey, which Pillow would clip to white."""
    wide = image.convert("I")
    grey = wide.point(lambda value: value / 256).convert("L").convert("RGB")
    key = image.info.get("transparency")
    grey.putalpha(255 if key is None else wide.point([255 * (value != key) for value in range(65536)], "L"))
    return grey


def _to_rgba(path: Path, image: Image.Image, data: bytes) -> Image.Image:
    """A PNG names its transparent colour at the file's own depth, which Pillow compares with 8 bits."""

    def keyed(pixels: Image.Image, key: object) -> Image.Image:
        pixels.info["transparency"] = key
        return pixels.convert("RGBA")

    depth, key = data[24], image.info.get("transparency")
    if image.mode == "RGBA":
        return image
    if key is None or depth == 8 or image.mode == "P":
        return image.convert("RGBA")
    if depth < 8:
        white = 2**depth - 1
        return keyed(
            image.convert("L"), (int.from_bytes(before_pixels(data)[b"tRNS"]) & white) * 255 // white
        )
    from PIL import ImageChops

    high = keyed(image, tuple(value >> 8 for value in key))
    low = keyed(_low_bytes(path, data), tuple(value & 255 for value in key))
    high.putalpha(ImageChops.lighter(high.getchannel("A"), low.getchannel("A")))
    return high


def _low_bytes(path: Path, data: bytes) -> Image.Image:
    """Pillow keeps the high bytes of colour. Told that the samples are little-endian, it keeps the others."""
    image = open_header(path, data, "PNG")
    layout = {2: "RGB;16L", 4: "RGBA", 6: "RGBA;16L"}[data[25]]
    image.tile = [tile._replace(args=layout) for tile in image.tile]
    if data[25] != 4:
        return image
    _, grey, _, alpha = image.split()
    return Image.merge("RGBA", [grey, grey, grey, alpha])


def _check_before_decoding(image: Image.Image, data: bytes) -> None:
    if _size_of_rows(image, data) > len(data) * MAX_SHRINKING:
        raise ValueError("the file is too small for the size in its header")
    for name, content, checksum in chunks(data):
        if name == b"IDAT":
            verify(name, content, checksum)


def _check_after_decoding(image: Image.Image, data: bytes) -> None:
    """Pillow leaves rows that the file lacks at zero, so a last row with anything in it proves them all."""
    last_row = image.crop((0, image.height - 1, image.width, image.height))
    if "interlace" not in image.info and last_row.getbbox(alpha_only=False):
        return
    stream, missing = zlib.decompressobj(), _size_of_rows(image, data)
    for content in (content for name, content, _ in chunks(data) if name == b"IDAT"):
        for start in range(0, len(content), PIECE):
            missing -= len(stream.decompress(content[start : start + PIECE], missing))
            if not missing:
                return
    raise ValueError("some of its rows are missing")


def _size_of_rows(image: Image.Image, data: bytes) -> int:
    bits, size = data[24] * SAMPLES[data[25]], 0
    for left, top, across, down in ADAM7 if "interlace" in image.info else [(0, 0, 1, 1)]:
        if width := len(range(left, image.width, across)):
            size += len(range(top, image.height, down)) * (1 + (width * bits + 7) // 8)
    return size
