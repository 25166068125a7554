"""PNG. Pillow decodes the rows; its reader of the chunks is slower, drops depth and lets damage through."""

import struct
import zlib
from collections.abc import Iterator
from pathlib import Path

from PIL import Image

from pipeline.pictures.chromaticities import BT2020, DISPLAY_P3

from . import claims, profiles
from .calibration import calibrate
from .files import Stored, check_size, orientation_in

Chunks = dict[bytes, bytes]

MAX_PROFILE = 1 << 25  # bytes

_MODES = {0: "L", 2: "RGB", 3: "P", 4: "LA", 6: "RGBA"}  # by colour type
_CHECKED = (b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"fcTL", b"fdAT")
# Each pass's first column and row, and its steps across and down.
_ADAM7 = [(0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2), (0, 1, 1, 2)]
# By their codes in H.273. No primaries and a gamma of 0 stand for sRGB's.
_CICP_PRIMARIES = {1: (), 9: BT2020, 12: DISPLAY_P3}
_CICP_GAMMAS = {4: 2.2, 5: 2.8, 8: 1, 13: 0}
_MAX_SHRINKING = 1032  # that deflate can reach
_PIECE = 1 << 14  # of compressed bytes at a time, which bounds the memory


def decode(path: Path, data: bytes, deep: bool) -> Stored:
    found, pieces = {}, []
    for name, content in chunks(data):
        if name == b"IDAT":
            pieces.append(content)
        else:
            found[name] = content
    rows, details = Rows(path, found[b"IHDR"], b"".join(pieces)), describe(found)
    profile = details[0]
    # Converted at 8 bits, a deep picture would show bands.
    if rows.depth < 16 or not (deep or (profile and not profiles.is_srgb(profile))):
        return Stored(rows.to_rgba(found), *details)
    import numpy as np

    low = np.asarray(rows.low_bytes().convert("RGBA"))
    samples = np.asarray(rows.to_rgba(found)).astype(np.uint16)
    has_alpha = rows.mode.endswith("A")
    return Stored(samples << 8 | (low if has_alpha else np.dstack([low[..., :3], samples[..., 3]])), *details)


def chunks(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Each chunk's name and content."""
    start = 8
    while start + 8 <= len(data) and (name := data[start + 4 : start + 8]) != b"IEND":
        end = start + 8 + int.from_bytes(data[start : start + 4])
        content, checksum = data[start + 8 : end], data[end : end + 4]
        if name in _CHECKED and zlib.crc32(content, zlib.crc32(name)).to_bytes(4) != checksum:
            raise ValueError("its pixels do not match their checksum" if checksum else "it ends early")
        yield name, content
        start = end + 4


def animation_control(data: bytes) -> tuple[int, int]:
    """The numbers of frames and of plays."""
    start = 8
    while start + 16 <= len(data) and (name := data[start + 4 : start + 8]) != b"IDAT":
        if name == b"acTL":
            return struct.unpack_from(">2I", data, start + 8)
        start += 12 + int.from_bytes(data[start : start + 4])
    return 1, 0


def describe(found: Chunks) -> tuple[bytes | None, int, str, str]:
    """What `Stored` holds beside the pixels."""
    profile, colours = (None, "") if b"iCCP" in found else _stated_colours(found)
    if b"iCCP" in found:
        packed = found[b"iCCP"].partition(b"\0")[2][1:]
        try:
            profile = zlib.decompressobj().decompress(packed, MAX_PROFILE)
        except zlib.error:
            profile = packed  # to be named as unreadable where it would be applied
    shape = ""
    if (density := found.get(b"pHYs")) and density[:4] != density[4:8]:
        shape = claims.pixel_shape(int.from_bytes(density[4:8]), int.from_bytes(density[:4]))
    return profile, orientation_in(found.get(b"eXIf")), colours, shape


def _stated_colours(found: Chunks) -> tuple[bytes | None, str]:
    """For a file with no profile: one that stands for its other chunks, or else the words for a warning."""
    if b"cICP" in found:
        primaries, curve, *form = found[b"cICP"].ljust(4, b"\0")
        if primaries not in _CICP_PRIMARIES or curve not in _CICP_GAMMAS or form != [0, 1]:
            return None, "a colour space for video or HDR (cICP)"
        return calibrate(_CICP_GAMMAS[curve], _CICP_PRIMARIES[primaries])
    if b"sRGB" in found:
        return None, ""
    inverse, chromaticities = int.from_bytes(found.get(b"gAMA", b"")), found.get(b"cHRM", b"")
    points = [n / 100000 for n in struct.unpack(">8I", chromaticities)] if len(chromaticities) == 32 else []
    return calibrate(inverse and 100000 / inverse, points[2:] + points[:2])  # white comes first


class Rows:
    """The compressed pixels of a picture or a frame."""

    def __init__(self, path: Path, header: bytes, stream: bytes) -> None:
        width, height, self.depth, kind, self.interlaced = struct.unpack(">2I2B2xB", header)
        check_size(path, width, height)
        self.size, self.mode, self.stream = (width, height), _MODES[kind], stream
        if width * height * self.depth * len(self.mode) > 8 * len(stream) * _MAX_SHRINKING:
            raise ValueError("the file is too small for the size in its header")

    def to_rgba(self, found: Chunks) -> Image.Image:
        """Of 16-bit samples, the high bytes."""
        image, clear = self._high_bytes(), found.get(b"tRNS")
        if self.mode == "P":
            colours, palette = found[b"PLTE"][:768].ljust(768, b"\0"), bytearray(1024)
            palette[0::4], palette[1::4], palette[2::4] = colours[0::3], colours[1::3], colours[2::3]
            palette[3::4] = (clear or b"")[:256].ljust(256, b"\xff")
            image.putpalette(bytes(palette), "RGBA")
        elif clear and len(clear) == 2 * len(self.mode) and not self.mode.endswith("A"):
            return self._without_colour(image, clear)
        return image if image.mode == "RGBA" else image.convert("RGBA")

    def low_bytes(self) -> Image.Image:
        """Told that the samples are little-endian, Pillow keeps the other byte of each."""
        if self.mode != "LA":
            return self._decode(self.mode, "L;16" if self.mode == "L" else f"{self.mode};16L")
        return Image.merge("LA", self._decode("RGBA", "RGBA").split()[1::2])

    def _high_bytes(self) -> Image.Image:
        if self.depth == 16:
            return self._decode("RGBA" if self.mode == "LA" else self.mode, f"{self.mode};16B")
        if (self.mode, self.depth) == ("L", 1):
            return self._decode("1", "1").convert("L")
        return self._decode(self.mode, self.mode if self.depth == 8 else f"{self.mode};{self.depth}")

    def _decode(self, mode: str, layout: str) -> Image.Image:
        # Pillow does not say when rows are missing, but then the last pixel keeps its first value.
        unset = (1, 2, 3, 4)[: len(mode)] if len(mode) > 1 else 255
        image = Image.new(mode, self.size, unset)
        image.frombytes(self.stream, "zip", layout, self.interlaced)
        if self.interlaced or image.getpixel((-1, -1)) == unset:
            self._count_rows()
        return image

    def _without_colour(self, image: Image.Image, clear: bytes) -> Image.Image:
        """The transparent colour is given at the file's own depth, in two bytes for each sample."""

        def keyed(pixels: Image.Image, key: bytes) -> Image.Image:
            pixels.info["transparency"] = tuple(key) if len(key) > 1 else key[0]
            return pixels.convert("RGBA")

        if self.depth < 16:
            white = 2**self.depth - 1
            return keyed(image, bytes((value & white) * 255 // white for value in clear[1::2]))
        from PIL import ImageChops

        high, low = keyed(image, clear[::2]), keyed(self.low_bytes(), clear[1::2])
        high.putalpha(ImageChops.lighter(high.getchannel("A"), low.getchannel("A")))
        return high

    def _count_rows(self) -> None:
        stream, missing, (width, height) = zlib.decompressobj(), 0, self.size
        for left, top, across, down in _ADAM7 if self.interlaced else [(0, 0, 1, 1)]:
            if bits := len(range(left, width, across)) * self.depth * len(self.mode):
                missing += len(range(top, height, down)) * (1 + (bits + 7) // 8)
        for start in range(0, len(self.stream), _PIECE):
            missing -= len(stream.decompress(self.stream[start : start + _PIECE], missing))
            if not missing:
                return
        raise ValueError("some of its rows are missing")
