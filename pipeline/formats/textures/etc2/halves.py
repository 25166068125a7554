"""The modes that ETC2 has from ETC1: two halves, each in shades of one colour."""

from typing import NamedTuple

import numpy as np

from pipeline.formats.textures.tiles import Array, least

# Each half of a block has a base colour and one of eight tables. Each pixel adds the table's small or
# large step to all three channels, or takes it away.
SMALL = np.array([2, 5, 9, 13, 18, 24, 33, 47], np.float32)[:, None]
LARGE = np.array([8, 17, 29, 42, 60, 80, 106, 183], np.float32)[:, None]

# The pixels of a tile's halves: left and right, or top and bottom in a block that is flipped.
GRID = np.arange(16).reshape(4, 4)
HALVES = [(GRID[:, :2].ravel(), GRID[:, 2:].ravel()), (GRID[:2].ravel(), GRID[2:].ravel())]


class Half(NamedTuple):
    """For many blocks, which run along the last axis."""

    base: Array  # by channel, in 4 or 5 bits
    table: Array
    choices: Array  # the block's low 32 bits, as far as this half sets them
    error: Array


def search_halves(pixels: Array) -> Array:
    """The best of: flipped or not, with two 4-bit colours or a 5-bit one and a difference."""
    blocks, errors = [], []
    for flipped, halves in enumerate(HALVES):
        ideals = [_ideal_bases(pixels[half]) for half in halves]
        for differential in False, True:
            bits = 4 + differential
            first = _fit(pixels, halves[0], ideals[0], bits)
            second = _fit(pixels, halves[1], ideals[1], bits, first.base if differential else None)
            bases = (
                first.base << 3 | (second.base - first.base) & 7
                if differential
                else first.base << 4 | second.base
            )
            high = bases[0] << 24 | bases[1] << 16 | bases[2] << 8
            high |= first.table << 5 | second.table << 2 | differential << 1 | flipped
            blocks.append(high << 32 | first.choices | second.choices)
            errors.append(first.error + second.error)
    return least(blocks, errors)


def _nearest_steps(greys: Array) -> Array:
    steps: Array = np.copysign(SMALL + (np.abs(greys) > (SMALL + LARGE) / 2) * (LARGE - SMALL), greys)
    return steps


def _ideal_bases(pixels: Array) -> Array:
    """By channel and table: the mean, moved along grey until the steps that the pixels take cancel out."""
    mean = pixels.mean(axis=0)
    greys = (pixels - mean).mean(axis=1)[:, None]
    shift = (greys.max(axis=0) + greys.min(axis=0)) / 2
    for _ in range(2):
        shift = -_nearest_steps(greys - shift).mean(axis=0)
    bases: Array = mean[:, None] + shift
    return bases


def _fit(tiles: Array, half: Array, ideal: Array, bits: int, near: Array | None = None) -> Half:
    """Round each table's ideal base to `bits`, within a difference's reach of `near`, and keep the best."""
    pixels, top = tiles[half], 2**bits - 1
    base = np.clip(np.rint(ideal * (top / 255)), 0, top)
    if near is not None:
        base = np.clip(base, near[:, None] - 4, near[:, None] + 3).astype(np.float32)
    colour = np.rint(base * (255 / top))

    # The error along grey, which the steps lessen, and that of the tint, which only the base sets.
    greys = pixels.mean(axis=1)[:, None] - colour.mean(axis=0)
    steps = _nearest_steps(greys)
    tint = pixels.mean(axis=0)[:, None] - colour
    errors = 3 * np.square(greys - steps).sum(axis=0) + 8 * np.square(tint - tint.mean(axis=0)).sum(axis=0)
    spread = pixels - pixels.mean(axis=0)
    unavoidable = np.square(spread - spread.mean(axis=1)[:, None]).sum(axis=(0, 1))

    table = errors.argmin(axis=0)
    best = ..., table, np.arange(len(table))
    places = (half % 4 * 4 + half // 4)[:, None]  # the format counts down the columns
    choices = (steps[best] < 0) << (places + 16) | (np.abs(steps[best]) > SMALL[table, 0]) << places
    return Half(base[best].astype(np.int64), table, choices.sum(axis=0), errors[best] + unavoidable)
