"""When a clip's frames are shown, and the MPEG-1 rate that comes nearest to that."""

from dataclasses import dataclass
from itertools import pairwise

from .settings import MPEG1_RATES

JITTER = 0.002  # seconds; Matroska rounds times to milliseconds


@dataclass(frozen=True)
class Timing:
    fps: float  # on average
    base_rate: float  # ffmpeg's guess, which it would give the output
    times: tuple[float, ...] = ()  # each frame's start and then the last one's end, if the file tells

    @property
    def lengths(self) -> list[float]:
        return [end - start for start, end in pairwise(self.times)]

    @property
    def uneven(self) -> bool:
        """Whether the frames differ in length from one another, or from what the clip's rate says."""
        lengths = [*self.lengths, 1 / self.fps]
        return max(lengths) > 1.1 * min(lengths) + JITTER

    @property
    def fits_base_rate(self) -> bool:
        return not self.times or (not self.uneven and abs(self.base_rate / self.fps - 1) < 0.01)

    def mpeg1_rate(self) -> float:
        if self.uneven:
            return min(MPEG1_RATES, key=lambda rate: (self.lost_at(rate), self._error_at(rate), rate % 1))
        # One at which every frame is shown equally long, if there is one: 24 for 12, 30 for 15.
        repeats = {rate: rate / self.fps for rate in MPEG1_RATES}
        return min(repeats, key=lambda rate: round(abs(repeats[rate] / max(1, round(repeats[rate])) - 1), 4))

    def lost_at(self, rate: float) -> int:
        """How many frames fall between two of a constant rate."""
        starts = self.times[:-1]
        return len(starts) - len({int(start * rate + 0.5) for start in starts})

    def _error_at(self, rate: float) -> int:
        """By how many milliseconds a frame is early or late, on average."""
        errors = [abs(round(time * rate) / rate - time) for time in self.times]
        return round(1000 * sum(errors) / len(errors))
