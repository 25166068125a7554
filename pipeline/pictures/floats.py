"""Pictures of more than 8 bits a channel: arrays indexed by row, column and RGBA, with straight alpha.

Integers run from 0 to their largest value, and hold colour as sRGB. Floats hold colour as linear light.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from pipeline.pictures.pixels import FAINT, Step

Array = NDArray[Any]


def to_floats(picture: Image.Image | Array, is_colour: bool) -> Array:
    samples = np.asarray(picture)
    if samples.dtype.kind == "f":
        return samples
    largest = np.iinfo(samples.dtype).max
    levels = np.arange(largest + 1, dtype=np.float32) / largest
    rows: Array = (to_linear(levels) if is_colour else levels)[samples]
    if is_colour:
        rows[..., 3] = levels[samples[..., 3]]
    return rows


def to_integers(values: Array, kind: type[np.uint8 | np.uint16]) -> Array:
    integers: Array = (values.clip(0, 1) * np.iinfo(kind).max + 0.5).astype(kind)
    return integers


def to_image(picture: Image.Image | Array, is_colour: bool) -> Image.Image:
    """Rounded to 8 bits, and clipped."""
    if isinstance(picture, Image.Image):
        return picture
    if picture.dtype == np.uint16:
        return Image.fromarray(((picture.astype(np.uint32) + 128) // 257).astype(np.uint8))
    levels = to_integers(to_srgb(picture) if is_colour else picture, np.uint8)
    levels[..., 3] = to_integers(picture[..., 3], np.uint8)
    return Image.fromarray(levels)


def to_linear(values: Array) -> Array:
    return np.where(values <= 0.04045, values / 12.92, ((values + 0.055) / 1.055) ** 2.4)


def to_srgb(light: Array) -> Array:
    return np.where(light <= 0.0031308, light * 12.92, 1.055 * np.abs(light) ** (1 / 2.4) - 0.055)


def with_alpha(channels: Array) -> Array:
    """RGBA from one to four channels: one is grey, and a second leaves blue empty."""
    count = channels.shape[-1]
    if count == 4:
        return channels
    rows = np.zeros((*channels.shape[:-1], 4), channels.dtype)
    rows[..., : 3 if count == 1 else count] = channels
    rows[..., 3] = 1 if channels.dtype.kind == "f" else np.iinfo(channels.dtype).max
    return rows


def times_alpha(rows: Array, power: int = 1) -> Array:
    """Premultiplied; or with a power of -1, straight again. Colour with no alpha at all then stays."""
    alpha, result = rows[..., 3:], rows.copy()
    result[..., :3] *= alpha if power == 1 else 1 / np.where(alpha > 0, alpha, 1)
    return result


def resize_in_steps(volume: Array, steps: Sequence[tuple[Step, int]], weighted: bool) -> list[Array]:
    """Slices of floats after each step, which gives their size, a filter and their number."""
    weighted = weighted and bool((volume[..., 3] != 1).any())
    if weighted:
        volume = times_alpha(np.maximum(volume, np.array([-np.inf] * 3 + [FAINT / 256], np.float32)))
    results = []
    for (size, resample), depth in steps:
        volume = np.stack([resize(rows, (size, resample)) for rows in volume])
        if depth != len(volume):
            across = volume.reshape(len(volume), -1, 4)  # a slice a row
            evenly = Image.Resampling.HAMMING if len(volume) % depth else Image.Resampling.BOX
            volume = resize(across, ((across.shape[1], depth), evenly)).reshape(depth, *volume.shape[1:])
        results.append(times_alpha(volume, -1) if weighted else volume)
    return results


def resize(rows: Array, step: Step) -> Array:
    """Floats at another size, each channel by itself."""
    bands = range(rows.shape[2])
    return np.dstack([np.asarray(Image.fromarray(rows[..., band].copy()).resize(*step)) for band in bands])


def with_z(rows: Array) -> Array:
    """As `normal_maps.with_z`."""
    if rows[..., 2].any():
        return rows
    result = rows.copy()
    result[..., 2] = np.abs(1 - np.square(rows[..., :2] * 2 - 1).sum(axis=-1)) ** 0.5 / 2 + 0.5
    return result


def unit_normals(rows: Array) -> Array:
    axes, result = rows[..., :3] - 0.5, rows.copy()
    result[..., :3] = axes / np.maximum(2 * np.linalg.norm(axes, axis=-1, keepdims=True), 1e-9) + 0.5
    return result
