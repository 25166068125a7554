"""The flattened picture in a Photoshop document. It is exact, where redrawing the layers loses effects."""

import io
import itertools
import re
import struct
import zlib
from pathlib import Path

import numpy as np
from PIL import Image

from pipeline.errors import AssetError, warn

from . import claims, samples
from .files import Stored, check_size, unsupported
from .samples import Array

_BITMAP, _INDEXED, _MULTICHANNEL, _DUOTONE = 0, 2, 7, 8
_MODES = {_BITMAP: "L", 1: "L", _INDEXED: "L", 3: "RGB", 4: "CMYK", _DUOTONE: "L", 9: "LAB"}
_TYPES = {1: "u1", 8: "u1", 16: ">u2", 32: ">f4"}
_PROFILE, _CLEAR_INDEX, _ALPHA_IDS, _VERSION, _PIXEL_SHAPE = 1039, 1047, 1053, 1057, 1064
_PLUG_INS = range(4000, 5000)


def decode(path: Path, data: bytes, deep: bool) -> Stored:
    version, count, height, width, depth, kind = struct.unpack_from(">H6xHIIHH", data, 4)
    check_size(path, width, height)
    if kind not in _MODES:
        raise unsupported(path, "a multichannel PSD" if kind == _MULTICHANNEL else f"PSD colour mode {kind}")
    file = io.BytesIO(data)
    file.seek(26)
    palette, resources, layers = _block(file, 4), _resources(_block(file, 4)), _block(file, 4 * version)
    if resources.get(_VERSION, b"")[4:5] == b"\0":
        remedy = "Save it with Maximize Compatibility on, or export a PNG."
        raise AssetError("the document holds no flattened picture", path, remedy=remedy)
    _warn_of_losses(path, kind, resources)
    rows = _rows(file, version, count * height, (width * depth + 7) // 8, depth)
    if depth == 1:
        rows = np.unpackbits(~rows, axis=1)[:, :width] * np.uint8(255)
    channels = rows.view(_TYPES[depth]).reshape(count, height, width).transpose(1, 2, 0)
    mode, profile = _MODES[kind], resources.get(_PROFILE, samples.LINEAR if depth == 32 else None)
    colour, spare = np.split(channels, [samples.COLOURS[mode]], axis=2)
    alpha = None
    if kind == _INDEXED:
        if _CLEAR_INDEX in resources:
            alpha = (colour[..., 0] != int.from_bytes(resources[_CLEAR_INDEX])) * np.uint8(255)
        mode, colour = "RGB", np.frombuffer(palette, np.uint8, 768).reshape(3, 256).T[colour[..., 0]]
    elif spare.size and _has_transparency(layers, version, resources):
        alpha, spare = spare[..., 0], spare[..., 1:]
        paper = np.array([1, 0.502, 0.502] if mode == "LAB" else 1, np.float32) * samples.white(colour)
        colour = samples.unblend(colour, alpha, paper)  # Photoshop flattens over white
    samples.warn_of_spare_channels(path, spare)
    stored = samples.combine(path, mode, ~colour if mode == "CMYK" else colour, alpha, profile)
    (ratio,) = struct.unpack_from(">4xd", resources.get(_PIXEL_SHAPE, bytes(12)))
    return stored._replace(pixel_shape=claims.pixel_shape(ratio, 1))


def _block(file: io.BytesIO, length_size: int) -> bytes:
    length = int.from_bytes(file.read(length_size))
    if len(block := file.read(length)) < length:
        raise ValueError("it ends before its picture")
    return block


def _resources(data: bytes) -> dict[int, bytes]:
    file, found = io.BytesIO(data), {}
    while len(start := file.read(6)) == 6:
        file.read(1 - len(_block(file, 1)) % 2)  # a name, padded
        found[int.from_bytes(start[4:])] = content = _block(file, 4)
        file.read(len(content) % 2)
    return found


def _warn_of_losses(path: Path, kind: int, resources: dict[int, bytes]) -> None:
    if kind == _DUOTONE:
        warn("the inks of a duotone are left out, so it is grey", path, remedy="Convert it to RGB.")
    for number, content in resources.items():
        frames = number in _PLUG_INS and re.search(rb"(?s)\Amani.*?FrInVlLs(....)", content)
        if frames and int.from_bytes(frames[1]) > 1:
            remedy = "Export the frames as pictures, or as a GIF."
            warn("only the current frame of the document's animation is used", path, remedy=remedy)


def _has_transparency(layers: bytes, version: int, resources: dict[int, bytes]) -> bool:
    """Whether the first channel after the colours is transparency, and not a saved selection or an ink."""
    file = io.BytesIO(layers)
    count = int.from_bytes(_block(file, 4 * version)[:2], signed=True)
    # Deep documents keep their layers further on, in a block of their own.
    rest = file.read()
    if not count and (found := re.search(rb"(?s)8B(?:IM|64)Lr(?:16|32).{%d}(..)" % (4 * version), rest)):
        count = int.from_bytes(found[1], signed=True)
    if count < 0 or re.search(rb"8B(IM|64)Mt(rn|16|32)", rest):
        return True
    if identifiers := resources.get(_ALPHA_IDS):
        return identifiers[:4] == bytes(4)
    return count == 0


def _rows(file: io.BytesIO, version: int, count: int, length: int, depth: int) -> Array:
    """The bytes of each row of each channel."""
    coding = int.from_bytes(file.read(2))
    if coding == 1:
        lengths = np.frombuffer(file.read(2 * version * count), f">u{2 * version}", count).tolist()
        data = file.read(sum(lengths))
        if len(data) < sum(lengths) or count * length > 64 * len(data):
            raise ValueError("some of its rows are missing")
        # Row by row, as some writers pad each.
        ends = itertools.pairwise(itertools.accumulate(lengths, initial=0))
        data = b"".join(
            Image.frombytes("L", (length, 1), data[a:b], "packbits", "L").tobytes() for a, b in ends
        )
    else:
        data = zlib.decompressobj().decompress(file.read(), count * length) if coding else file.read()
    if len(data) < count * length:
        raise ValueError("some of its rows are missing")
    rows = np.frombuffer(data, np.uint8, count * length).reshape(count, length)
    if coding != 3:
        return rows
    if depth == 32:
        return samples.undo_float_prediction(rows, 4, 1)
    return rows.view(_TYPES[depth]).cumsum(axis=1).astype(_TYPES[depth]).view(np.uint8)
