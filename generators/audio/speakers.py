"""Which channel is which speaker, and mixing from one set of speakers to another."""

import numpy as np
from numpy.typing import NDArray

Samples = NDArray[np.float32]  # a row for each frame, a column for each channel

# By the number of channels. Ogg orders them differently from WAV and FLAC.
USUAL = "C,L R,L R C,L R BL BR,L R C BL BR,L R C LFE BL BR,L R C LFE BC SL SR,L R C LFE BL BR SL SR"
IN_OGG = "C,L R,L C R,L R BL BR,L C R BL BR,L C R BL BR LFE,L C R SL SR BC LFE,L C R SL SR BL BR LFE"
MAX_CHANNELS = 8

HALF_POWER = 0.5**0.5
TO_STEREO = {
    "L": (1, 0),
    "R": (0, 1),
    "C": (HALF_POWER, HALF_POWER),
    "LFE": (0, 0),
    "BC": (0.5, 0.5),
    **dict.fromkeys(("BL", "SL"), (HALF_POWER, 0)),
    **dict.fromkeys(("BR", "SR"), (0, HALF_POWER)),
}


def speakers(channels: int, container: str) -> list[str]:
    return (IN_OGG if container == "OGG" else USUAL).split(",")[channels - 1].split()


def mixing_matrix(source: list[str], target: list[str]) -> Samples:
    """A row for each source channel. Columns sum to 1, so that a mix never clips."""
    if len(source) == len(target):
        matrix = np.array([[speaker == other for other in target] for speaker in source], float)
    else:
        matrix = np.array([TO_STEREO[speaker] for speaker in source], float)
        if len(target) == 1:
            matrix = matrix.sum(axis=1, keepdims=True)
    return np.asarray(matrix / matrix.sum(axis=0), np.float32)
