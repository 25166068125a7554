"""A sky as rough surfaces reflect it, for the split-sum form of image-based lighting.

A texel is the mean of all the sky's texels, each weighted by its solid angle and by GGX's D(h) (n.l),
where the view and the normal are both the texel's direction, and alpha is the square of the roughness.

That weight depends on the angle between two directions alone. So on a grid of latitudes and longitudes,
one row's effect on another is a convolution, which an FFT does exactly: a small sun leaves no noise, and
faces have no seams. A fine grid takes only the small angles, and each coarser one the next larger.
"""

import math
from collections.abc import Iterator

import numpy as np
from PIL import Image

from pipeline.pictures import cubes
from pipeline.pictures.floats import Array, resize

COARSEST = 64  # rows of the grid that takes all the angles that are left
REACH = 24  # rows from which on a grid leaves all to the next; it begins to at half of that
MAX_FACE = 512  # a larger sky is scaled down first: even its narrowest lobe spans several such texels
TABLE_SAMPLES = 1024


class Sky:
    def __init__(self, faces: list[Array]) -> None:
        size = min(len(faces[0]), MAX_FACE)
        if size < len(faces[0]):
            faces = [resize(face, ((size, size), Image.Resampling.HAMMING)) for face in faces]
        # The fourth channel is the solid angle itself, and so becomes the sum of the weights.
        light = np.stack(faces).astype(np.float64)
        light[..., 3] = 1
        self._light = np.ascontiguousarray((light * cubes.solid_angles(size)[..., None]).reshape(-1, 4).T)
        self._places = _places(size)
        self._spectra: dict[int, Array] = {}

    def reflected(self, roughness: float, size: int) -> list[Array]:
        """Six faces. At a roughness of 1 the weight is the cosine alone, so that is irradiance / pi."""
        alpha, places = roughness**2, _places(size)
        finest = max(COARSEST, 1 << math.ceil(math.log2(2 * math.pi / alpha)))  # two rows to alpha
        sums, rows = np.zeros((6 * size * size, 4)), finest
        while rows >= COARSEST:
            grid = _convolved(self._spectrum(rows), alpha, is_finest=rows == finest).reshape(-1, 4)
            for nodes, shares in _nodes(places, rows):
                sums += grid.take(nodes, axis=0) * shares[:, None]
            rows //= 2
        return list((sums / sums[:, 3:]).clip(0).astype(np.float32).reshape(6, size, size, 4))

    def _spectrum(self, rows: int) -> Array:
        """The light, shared among the nearest nodes of a grid, by row, channel and frequency."""
        if rows not in self._spectra:
            grid = np.zeros((4, (rows + 1) * 2 * rows))
            for nodes, shares in _nodes(self._places, rows):
                grid += [np.bincount(nodes, channel * shares, grid.shape[1]) for channel in self._light]
            self._spectra[rows] = np.fft.rfft(grid.reshape(4, rows + 1, -1).swapaxes(0, 1))
        return self._spectra[rows]


def _places(size: int) -> Array:
    return np.stack([cubes.angles(face, size) for face in range(6)], axis=1).reshape(2, -1)


def _nodes(places: Array, rows: int) -> list[tuple[Array, Array]]:
    """A grid has a row of nodes on each pole, so no direction lies outside it."""
    return cubes.corners(places[0] * (2 * rows), places[1] * rows, 2 * rows, rows + 1)


def _convolved(spectrum: Array, alpha: float, is_finest: bool) -> Array:
    """This grid's share of the weighted sums, by row, column and channel."""
    rows = len(spectrum) - 1
    parts = np.concatenate([spectrum.real, spectrum.imag], axis=1)
    sums = np.empty_like(parts)
    for row, near, weights in _weights(rows, alpha, is_finest):
        sums[row] = np.einsum("rf,rcf->cf", weights, parts[near])
        sums[rows - row] = np.einsum("rf,rcf->cf", weights, parts[::-1][near])  # the south is the same
    return np.ascontiguousarray(np.fft.irfft(sums[:, :4] + 1j * sums[:, 4:]).swapaxes(1, 2))


def _weights(rows: int, alpha: float, is_finest: bool) -> Iterator[tuple[int, slice, Array]]:
    """Each northern row, the rows within its reach, and the spectra of their weights."""
    step = math.pi / rows
    reach = rows // 2 if rows == COARSEST else REACH
    sines, cosines = np.sin(np.arange(rows + 1) * step), np.cos(np.arange(rows + 1) * step)
    for row in range(rows // 2 + 1):
        near = slice(max(0, row - reach), row + reach + 1)
        cosine = cosines[row] * cosines[near, None] + sines[row] * sines[near, None] * cosines
        cosine = cosine[:, : 1 + np.count_nonzero(cosine.max(axis=0) > cosines[reach])]
        share = 1 if rows == COARSEST else _within(cosine, reach * step)
        if not is_finest:
            share = share - _within(cosine, REACH * step / 2)
        weights = share * cosine.clip(0) / ((1 + cosine) / 2 * (alpha**2 - 1) + 1) ** 2
        yield row, near, np.fft.hfft(weights, 2 * rows)[:, : rows + 1]  # west is the same as east


def _within(cosine: Array, angle: float) -> Array:
    """1 up to half the angle, and falling smoothly to 0 at the whole."""
    rise = (2 - 2 * np.arccos(cosine.clip(-1, 1)) / angle).clip(0, 1)
    return np.asarray(rise * rise * (3 - 2 * rise))


def brdf_table(size: int) -> Array:
    """The scale (red) and the bias (green) of F0, by n.v to the right and roughness downwards.

    Masking is Smith's, height-correlated. Half vectors are drawn from those that the view can see, which
    keeps every sample's weight below 1.
    """
    numbers = np.arange(TABLE_SAMPLES)
    turn, height = 2 * np.pi * (numbers * (5**0.5 - 1) / 2 % 1), (numbers + 0.5) / TABLE_SAMPLES
    east, north, height = (each.astype(np.float32) for each in (np.cos(turn), np.sin(turn), height))
    middles = (np.arange(size, dtype=np.float32) + 0.5) / size
    view_z = middles[:, None]
    view_x = np.sqrt(1 - view_z**2)
    table = np.zeros((size, size, 4), np.float32)
    table[..., 3] = 1
    for row, alpha in zip(table, middles**2, strict=True):
        # Stretched until alpha is 1, a visible normal is the view plus a point on a cap of the sphere.
        length = np.hypot(alpha * view_x, view_z)
        up = height * (1 + view_z / length)
        ring = np.sqrt((1 - (up - view_z / length) ** 2).clip(0))
        x, y = alpha * (ring * east + alpha * view_x / length), alpha * ring * north
        scale = 1 / np.sqrt(x * x + y * y + up * up)
        view_half = (x * view_x + up * view_z) * scale
        light_z = (2 * view_half * up * scale - view_z).clip(0)
        light_length = np.sqrt(alpha**2 + (1 - alpha**2) * light_z**2)
        unmasked = light_z * (view_z + length) / (light_z * length + view_z * light_length)
        grazing = 1 - view_half
        row[:, 1] = (unmasked * np.square(np.square(grazing)) * grazing).mean(axis=1)
        row[:, 0] = unmasked.mean(axis=1) - row[:, 1]
    return table
