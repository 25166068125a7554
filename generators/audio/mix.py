"""A sound as it is to be encoded: on other speakers and at another rate."""

import itertools
import math
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import soxr
from numpy.typing import NDArray

from pipeline.system.cores import cores

from .loops import FORWARD
from .notes import Notes
from .sound import BLOCK, Sound
from .speakers import Samples, mixing_matrix

FILTER_REACH = 512  # frames at the lower of the two rates; more than the resampler looks around


@dataclass(frozen=True)
class Mix:
    sound: Sound
    rate: int
    speakers: list[str]

    @property
    def ratio(self) -> float:
        return self.rate / self.sound.rate

    @property
    def frames(self) -> int:
        return max(1, round(self.sound.frames * self.ratio))

    @property
    def notes(self) -> Notes:
        return self.sound.notes.scaled(self.ratio, self.frames)

    def blocks(self) -> Iterator[Samples]:
        blocks = map(self._remixed, self.sound.blocks()) if self.ratio == 1 else self._resampled()
        return _one_ahead(blocks) if self.sound.frames > 8 * BLOCK and cores() > 1 else blocks

    def _remixed(self, block: Samples) -> Samples:
        if self.speakers == self.sound.speakers:
            return block
        # Not a matrix product: BLAS rounds differently from one processor to the next.
        matrix = mixing_matrix(self.sound.speakers, self.speakers)
        columns = [sum(block[:, row] * gain for row, gain in enumerate(gains)) for gains in matrix.T]
        return np.stack(columns, axis=1)

    def _resampled(self) -> Iterator[Samples]:
        before, after = self._surroundings()
        blocks = itertools.chain([before], self.sound.blocks(int(BLOCK / max(1, self.ratio))), [after])
        resampler = soxr.ResampleStream(self.sound.rate, self.rate, len(self.speakers), "float64", "VHQ")
        position = -round(len(before) * self.ratio)
        for block in blocks:
            done = resampler.resample_chunk(self._remixed(block).astype(np.float64), last=block is after)
            yield _in_24_bits(done[max(0, -position) : max(0, self.frames - position)])
            position += len(done)

    def _surroundings(self) -> tuple[Samples, Samples]:
        """What plays before and after the file. Taking it for silence would put a click in a loop's seam."""
        sound = self.sound
        period = sound.rate // math.gcd(sound.rate, self.rate)  # gives a whole number of output frames
        reach = math.ceil(FILTER_REACH / min(1, self.ratio) / period) * period
        before = np.zeros((0, len(sound.speakers)), np.float32)
        after = np.zeros((reach, len(sound.speakers)), np.float32)
        for loop in sound.notes.loops[:1]:
            if loop.direction == FORWARD and loop.start == 0:
                ending = sound.excerpt(max(loop.start, loop.end - reach), loop.end)
                before = np.resize(ending[::-1], after.shape)[::-1].copy()
            if loop.direction == FORWARD and loop.end == sound.frames:
                after = np.resize(sound.excerpt(loop.start, min(loop.end, loop.start + reach)), after.shape)
        return before, after


def _in_24_bits(exact: NDArray[np.float64]) -> Samples:
    """The resampler's last bits differ between systems. In double precision they are far below these."""
    exact *= 2**23
    levels = np.rint(exact, out=exact).astype(np.float32)
    levels *= 2**-23
    levels += 0  # a zero that was rounded from below is negative
    return levels


def _one_ahead(blocks: Iterator[Samples]) -> Iterator[Samples]:
    """Decode and resample the next block on another core while the caller encodes this one."""
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(next, blocks, None)
        while (block := coming.result()) is not None:
            coming = thread.submit(next, blocks, None)
            yield block
