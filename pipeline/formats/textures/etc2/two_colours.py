"""ETC2's T and H modes, for a block with an edge between two hues.

Both have two 4-bit colours and a distance along grey. They are marked by filling spare bits so that, read
as ETC1, red (T) or green (H) plus its difference would overflow.
"""

import numpy as np

from pipeline.formats.textures.tiles import Array, least

DISTANCES = np.array([3, 6, 11, 16, 23, 32, 41, 64], np.float32)[:, None]
PLACES = np.arange(16).reshape(4, 4).T.reshape(16, 1)  # the format counts down the columns
DIFFERENTIAL = 2


def search_two_colours(pixels: Array) -> Array:
    a, b = _two_colours(pixels)
    tries = [_t_mode(pixels, a, b), _t_mode(pixels, b, a), _h_mode(pixels, a, b)]
    blocks, errors = zip(*tries, strict=True)
    return least(blocks, errors)


def _two_colours(pixels: Array) -> list[Array]:
    """The means of two clusters, in 4 bits. Brightness counts for less, since the distance supplies some."""
    points = pixels - 0.5 * pixels.mean(axis=1, keepdims=True)

    def distances(centre: Array) -> Array:
        result: Array = np.square(points - centre).sum(axis=1, keepdims=True)
        return result

    def farthest(centre: Array) -> Array:
        return np.take_along_axis(points, distances(centre).argmax(axis=0, keepdims=True), axis=0)

    def means(values: Array, first: Array) -> list[Array]:
        return [
            (values * side).sum(axis=0) / np.maximum(1, side.sum(axis=0, dtype=np.float32))
            for side in (first, ~first)
        ]

    a = farthest(points.mean(axis=0))
    first = distances(a) < distances(farthest(a))
    first = np.less(*map(distances, means(points, first)))
    return [np.rint(mean / 17).astype(np.int64) for mean in means(pixels, first)]


def _paint(pixels: Array, paints: list[tuple[Array, int]]) -> tuple[Array, Array, Array]:
    """The best distance for four paints (a colour, and the distance's sign), the choices, and the error."""
    errors = []
    for colour, sign in paints:
        paint = np.clip(17 * colour[:, None].astype(np.float32) + (sign * DISTANCES if sign else 0), 0, 255)
        errors.append(np.square(pixels[:, :, None] - paint).sum(axis=1))
    by_paint = np.stack(np.broadcast_arrays(*errors))
    totals = by_paint.min(axis=0).sum(axis=0)
    distance = totals.argmin(axis=0)
    chosen = by_paint[:, :, distance, np.arange(len(distance))].argmin(axis=0)
    return distance, ((chosen >> 1) << (PLACES + 16) | (chosen & 1) << PLACES).sum(axis=0), totals.min(axis=0)


def _overflowing(nibble: Array) -> Array:
    """A byte that holds four bits as `...xx.xx`, and whose five bits plus signed three leave 0 to 31."""
    high, low = nibble >> 2, nibble & 3
    byte: Array = high << 3 | low | np.where(high + low < 4, 0x04, 0xE0)
    return byte


def _packed(colour: Array) -> Array:
    packed: Array = colour[0] << 8 | colour[1] << 4 | colour[2]
    return packed


def _t_mode(pixels: Array, a: Array, b: Array) -> tuple[Array, Array]:
    distance, choices, error = _paint(pixels, [(a, 0), (b, 1), (b, 0), (b, -1)])
    high = _overflowing(a[0]) << 24 | a[1] << 20 | a[2] << 16 | _packed(b) << 4
    return (high | distance >> 1 << 2 | DIFFERENTIAL | distance & 1) << 32 | choices, error


def _h_mode(pixels: Array, a: Array, b: Array) -> tuple[Array, Array]:
    distance, choices, error = _paint(pixels, [(a, 1), (a, -1), (b, 1), (b, -1)])
    # The distance's lowest bit is not stored: it is whether the first colour is at least the second.
    swap = (_packed(a) >= _packed(b)) != distance & 1
    a, b, choices = np.where(swap, b, a), np.where(swap, a, b), choices ^ swap * 0xFFFF0000
    red = a[1] >> 3 << 7 | a[0] << 3 | a[1] >> 1  # its top bit keeps red from overflowing
    green = _overflowing((a[1] & 1) << 3 | a[2] >> 1)
    high = red << 24 | green << 16 | (a[2] & 1) << 15 | _packed(b) << 3
    return (high | distance & 4 | DIFFERENTIAL | distance >> 1 & 1) << 32 | choices, error
