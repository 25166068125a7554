"""A short cut for the small PNG files that sprites are: Pillow takes longer to open one than to decode it."""

import struct
import zlib
from pathlib import Path

from PIL import Image

MAX_PIXELS = 1 << 20  # above this, opening costs next to nothing
START = b"\x89PNG\r\n\x1a\n\0\0\0\x0dIHDR"
# By bit depth and colour type, then compression, filter and interlace methods: Pillow's mode and raw mode.
MODES = {
    b"\x08\x06\0\0\0": ("RGBA", "RGBA"),
    b"\x08\x02\0\0\0": ("RGB", "RGB"),
    b"\x08\x03\0\0\0": ("P", "P"),
}
MODES |= {bytes([bits, 3, 0, 0, 0]): ("P", f"P;{bits}") for bits in (1, 2, 4)}
# The chunks that are used below, or that change no pixel.
KNOWN = {b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"IEND", b"gAMA", b"sRGB", b"pHYs", b"tIME", b"bKGD", b"sBIT"}
TEXTS = {b"tEXt", b"zTXt", b"iTXt"}
SRGB_GAMMAS = ((45454).to_bytes(4), (45455).to_bytes(4))
UNSET: dict[str, int | tuple[int, ...]] = {"RGBA": (1, 2, 3, 4), "RGB": (1, 2, 3), "P": 255}


def read_simple_png(path: Path) -> Image.Image | None:
    """What `read_image` gives, or None for a file in which anything is unusual or wrong."""
    return decode_simple_png(path.read_bytes())


def decode_simple_png(data: bytes) -> Image.Image | None:
    try:
        return _decode(data) if data.startswith(START) else None
    except (ValueError, KeyError, struct.error):
        return None


def _decode(data: bytes) -> Image.Image | None:
    (mode, raw_mode), (width, height) = MODES[data[24:29]], struct.unpack_from(">2I", data, 16)
    if not 0 < width * height <= MAX_PIXELS:
        return None
    chunks: dict[bytes, bytes] = {}
    pixels, start = [], 8
    while b"IEND" not in chunks:
        length, name = struct.unpack_from(">I4s", data, start)
        end = start + 8 + length
        content, (checksum,) = data[start + 8 : end], struct.unpack_from(">I", data, end)
        harmless = name in KNOWN or (name in TEXTS and not content.startswith(b"Raw profile"))
        if not harmless or zlib.crc32(content, zlib.crc32(name)) != checksum:
            return None
        if name == b"IDAT":
            pixels.append(content)
        chunks[name], start = content, end + 4
    if chunks.get(b"gAMA", SRGB_GAMMAS[0]) not in SRGB_GAMMAS or (b"tRNS" in chunks and mode != "P"):
        return None

    # Pillow does not say when rows are missing, but then the last pixel keeps the value that it starts with.
    image = Image.new(mode, (width, height), UNSET[mode])
    image.frombytes(b"".join(pixels), "zip", raw_mode)
    if image.getpixel((width - 1, height - 1)) == UNSET[mode]:
        return None
    if mode == "P":
        colours = chunks[b"PLTE"].ljust(768, b"\0")
        palette = bytearray(1024)
        palette[0::4], palette[1::4], palette[2::4] = colours[0::3], colours[1::3], colours[2::3]
        palette[3::4] = chunks.get(b"tRNS", b"").ljust(256, b"\xff")
        image.putpalette(bytes(palette), "RGBA")
    return image if mode == "RGBA" else image.convert("RGBA")
