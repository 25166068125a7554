"""Pictures as numpy arrays, for the depths and channels that a Pillow image cannot hold."""

import struct
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from pipeline.errors import warn
from pipeline.pictures import floats

from . import profiles
from .calibration import SRGB_COLOURS
from .files import Stored

Array = NDArray[Any]

COLOURS = {"L": 1, "RGB": 3, "LAB": 3, "CMYK": 4}  # how many channels each mode has
LINEAR = b"linear"  # in place of a profile: linear light with sRGB's primaries
_BAND = 1 << 18  # pixels converted at a time, which bounds the memory


def white(pixels: Array) -> int:
    return 1 if pixels.dtype.kind == "f" else int(np.iinfo(pixels.dtype).max)


def widen(values: Array, largest: int) -> Array:
    """Whole numbers from 0 to `largest`, over the full range of 8 or 16 bits."""
    kind, full = (np.dtype(np.uint8), 255) if largest < 256 else (np.dtype(np.uint16), 65535)
    if largest == full:
        return values.astype(kind, copy=False)
    return _rounded(values * (full / largest), kind)


def combine(path: Path, mode: str, colour: Array, alpha: Array | None, profile: bytes | None) -> Stored:
    """Channels of one type, in rows and columns, as RGBA."""
    if mode in ("CMYK", "LAB"):
        bands = [Image.fromarray(_to_bytes(colour[..., index])) for index in range(COLOURS[mode])]
        colour = np.asarray(profiles.to_rgb(path, Image.merge(mode, bands), profile))
        alpha, profile = None if alpha is None else _to_bytes(alpha), None
    pixels = np.empty((*colour.shape[:2], 4), colour.dtype.newbyteorder("="))
    for index in range(3):
        pixels[..., index] = colour[..., index % colour.shape[2]]
    pixels[..., 3] = white(pixels) if alpha is None else alpha
    return Stored(Image.fromarray(pixels) if pixels.dtype == np.uint8 else pixels, profile)


def unblend(colour: Array, alpha: Array, background: Array | float) -> Array:
    """The colours that gave `colour` when they were drawn with `alpha` over a background."""
    partial = (alpha > 0) & (alpha < white(alpha))
    opacity = alpha[partial, None].astype(np.float32) / white(alpha)
    colour = colour.copy()
    colour[partial] = _rounded((colour[partial] - background * (1 - opacity)) / opacity, colour.dtype)
    return colour


def warn_of_spare_channels(path: Path, spare: Array) -> None:
    if spare.size and spare.min() < white(spare):
        problem = "an extra channel that is not the picture's transparency is left out"
        remedy = "Delete the channel, or turn it into transparency, for example with a layer mask."
        warn(problem, path, remedy=remedy)


def to_srgb(path: Path, pixels: Array, profile: bytes | None) -> Array:
    """Integers as sRGB, and floats as linear light with sRGB's primaries."""
    is_light = pixels.dtype.kind == "f"
    if not profile or profile == LINEAR or (not is_light and profiles.is_srgb(profile)):
        return pixels
    try:
        curves, matrix = _read_profile(profile)
    except (KeyError, IndexError, ValueError, struct.error):
        problem = "the colour profile has no curves and primaries, so the picture is cut to 8 bits"
        warn(problem, path, remedy="Convert the picture to sRGB.")
        return np.asarray(profiles.to_srgb(path, Image.fromarray(_to_bytes(pixels)), profile))
    levels = np.linspace(0, 1, 65536, dtype=np.float32)
    tables = [] if is_light else [_apply_curve(curve, levels) for curve in curves]
    result, rows = pixels.copy(), max(1, _BAND // pixels.shape[1])
    for top in range(0, len(pixels), rows):
        band = result[top : top + rows, :, :3]
        light = [
            _apply_curve(curves[n], band[..., n]) if is_light else tables[n][band[..., n]] for n in range(3)
        ]
        if matrix is not None:
            light = [row[0] * light[0] + row[1] * light[1] + row[2] * light[2] for row in matrix]
        band[:] = (
            np.dstack(light) if is_light else _rounded(floats.to_srgb(np.dstack(light)) * 65535, pixels.dtype)
        )
    return result


def to_image(path: Path, pixels: Array, profile: bytes | None) -> Image.Image:
    pixels = to_srgb(path, pixels, profile)
    if pixels.dtype.kind == "f":
        if not -0.01 < pixels.min() <= pixels.max() < 1.01:
            remedy = "Bring its values between 0 and 1, or make it a texture with a floating-point format."
            warn("values below 0 or above 1 are clipped to fit 8 bits", path, remedy=remedy)
        if profile:
            pixels = np.dstack([floats.to_srgb(pixels[..., :3]), pixels[..., 3]])
    return Image.fromarray(_to_bytes(pixels))


def _to_bytes(values: Array) -> Array:
    if values.dtype.kind == "f":
        return _rounded(np.nan_to_num(values) * 255, np.dtype(np.uint8))
    return (values >> 8 * (values.itemsize - 1)).astype(np.uint8)


def _rounded(values: Array, kind: np.dtype[Any]) -> Array:
    return values if kind.kind == "f" else np.clip(values + 0.5, 0, np.iinfo(kind).max).astype(kind)


def _read_profile(profile: bytes) -> tuple[list[bytes], Array | None]:
    """The three curves of an ICC profile, and its matrix to sRGB if it has other primaries."""
    entries = struct.iter_unpack(">4sII", profile[132 : 132 + 12 * int.from_bytes(profile[128:132])])
    tags = {name: profile[start : start + size] for name, start, size in entries}
    if profile[16:20] == b"GRAY":
        curves, matrix = [tags[b"kTRC"]] * 3, np.eye(3)
    else:
        curves = [tags[name] for name in (b"rTRC", b"gTRC", b"bTRC")]
        primaries = [struct.unpack_from(">3i", tags[name], 8) for name in (b"rXYZ", b"gXYZ", b"bXYZ")]
        matrix = np.linalg.solve(np.transpose(SRGB_COLOURS), np.array(primaries).T / 65536)
    return curves, None if np.allclose(matrix, np.eye(3), atol=0.002) else matrix.astype(np.float32)


def _apply_curve(curve: bytes, values: Array) -> Array:
    """A curve is a table, or a power with a straight foot, whose numbers are lettered as in ICC.1."""
    if curve.startswith(b"para"):
        kind = int.from_bytes(curve[8:10])
        numbers = (np.frombuffer(curve, ">i4", [1, 3, 4, 5, 7][kind], 12) / 65536).tolist()
    else:
        table = np.frombuffer(curve, ">u2", int.from_bytes(curve[8:12]), 12)
        if len(table) > 1:
            return np.asarray(np.interp(values, np.linspace(0, 1, len(table)), table / 65535), np.float32)
        kind, numbers = 0, (table / 256).tolist()
    gamma, a, b, c, d, e, f = numbers + [1, 1, 0, 0, 0, 0, 0][len(numbers) :]
    if kind in (1, 2):  # flat up to where the power starts
        c, d, e, f = 0, -b / a, c, c
    return np.asarray(np.where(values >= d, np.abs(a * values + b) ** gamma + e, c * values + f))


def undo_float_prediction(rows: Array, size: int, channels: int) -> Array:
    """Rows of big-endian floats of `size` bytes, from the differences between their bytes."""
    sums = rows.reshape(len(rows), -1, channels).cumsum(axis=1, dtype=np.uint8)
    return np.ascontiguousarray(sums.reshape(len(rows), size, -1).swapaxes(1, 2)).reshape(len(rows), -1)
