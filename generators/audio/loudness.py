"""Integrated loudness and true peak, after ITU-R BS.1770, measured a block at a time."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import soxr
from numpy.typing import NDArray

from .sound import peak
from .speakers import Samples

# The standard's K-weighting at 48 kHz: a high shelf and a high pass, as (numerator, denominator).
K_RATE = 48_000
K_FILTERS = (
    ((1.53512485958697, -2.69169618940638, 1.19839281085285), (1, -1.69065929318241, 0.73248077421585)),
    ((1, -2, 1), (1, -1.99004745483398, 0.99007225036621)),
)
OFFSET = -0.691
SILENCE = 10 ** ((-70 - OFFSET) / 10)
WEIGHTS = {"L": 1, "R": 1, "C": 1, "LFE": 0}
SURROUND_WEIGHT = 1.41


@dataclass(frozen=True)
class Level:
    lufs: float | None  # None for silence
    true_peak: float


def measure(blocks: Iterable[Samples], rate: int, speakers: list[str]) -> Level:
    weighting = KWeighting(rate, len(speakers))
    weights = np.array([WEIGHTS.get(speaker, SURROUND_WEIGHT) for speaker in speakers], np.float32)
    oversampler = soxr.ResampleStream(rate, 4 * rate, len(speakers), quality="LQ")
    step = round(rate / 10)
    powers, pending, highest = [], np.zeros(0, np.float32), 0.0
    for block in blocks:
        highest = max(highest, peak(block), peak(oversampler.resample_chunk(block)))
        pending = np.concatenate([pending, np.einsum("c,cf->f", weights, weighting.filter(block) ** 2)])
        whole = len(pending) // step * step
        powers.append(pending[:whole].reshape(-1, step).mean(axis=1, dtype=float))
        pending = pending[whole:]
    rest = oversampler.resample_chunk(np.zeros((0, len(speakers)), np.float32), last=True)
    steps = np.concatenate(powers)
    if len(steps) >= 4:
        windows = np.convolve(steps, np.full(4, 0.25), "valid")
    else:  # The standard gives no loudness below 400 ms, where many effects are: take them whole.
        windows = np.array([(steps.sum() * step + pending.sum()) / max(1, len(steps) * step + len(pending))])
    return Level(_gated(windows), max(highest, peak(rest)))


def _gated(powers: NDArray[np.floating]) -> float | None:
    audible = powers[powers > SILENCE]
    if not len(audible):
        return None
    return OFFSET + 10 * math.log10(audible[audible > audible.mean() / 10].mean())


class KWeighting:
    """The filter as a convolution by FFT, since numpy has no recursive one. It rings for under 0.1 s."""

    def __init__(self, rate: int, channels: int) -> None:
        self.ringing = np.zeros((channels, rate // 10), np.float32)
        self.size = 1 << (rate // 2).bit_length()
        frequencies = np.fft.rfftfreq(self.size, 1 / rate)
        z = np.exp(2j * np.pi * np.minimum(frequencies / K_RATE, 0.5))
        shelf, high_pass = (np.polyval(above, z) / np.polyval(below, z) for above, below in K_FILTERS)
        self.response = (shelf * high_pass).astype(np.complex64)

    def filter(self, block: Samples) -> Samples:
        """The weighted samples, a row for each channel."""
        overlap = self.ringing.shape[1]
        pieces = [self.ringing[:, :0]]
        for start in range(0, len(block), self.size - overlap):
            piece = block[start : start + self.size - overlap].T
            whole: Samples = np.fft.irfft(np.fft.rfft(piece, self.size) * self.response).astype(np.float32)
            whole[:, :overlap] += self.ringing
            frames = piece.shape[1]
            pieces.append(whole[:, :frames])
            self.ringing = whole[:, frames : frames + overlap]
        return np.concatenate(pieces, axis=1)
