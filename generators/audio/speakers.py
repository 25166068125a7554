"""Which channel is which speaker, and mixing from one set of speakers to another."""

import numpy as np
from numpy.typing import NDArray

Samples = NDArray[np.float32]  # a row for each frame, a column for each channel

# By the number of channels. Ogg orders them differently from WAV and FLAC.
USUAL = "C,L R,L R C,L R BL BR,L R C BL BR,L R C LFE BL BR,L R C LFE BC SL SR,L R C LFE BL BR SL SR"
IN_OGG = "C,L R,L C R,L R BL BR,L C R BL BR,L C R BL BR LFE,L C R SL SR BC LFE,L C R SL SR BL BR LFE"
MAX_CHANNELS = 8
# By their bits in a channel mask: B is back, S side, T top, and LC and RC stand beside the centre.
BY_BIT = "L R C LFE BL BR LC RC BC SL SR TC TL TFC TR TBL TBC TBR"

# Where a speaker's sound goes if the target lacks it: whole to its stand-in, or else at half power.
STAND_IN = {"BL": "SL", "BR": "SR", "SL": "BL", "SR": "BR", "LC": "L", "RC": "R"}
STAND_IN |= {"TC": "C", "TL": "L", "TFC": "C", "TR": "R", "TBL": "BL", "TBC": "BC", "TBR": "BR"}
SHARED = {"C": "L R", "BC": "BL BR", "BL": "L", "SL": "L", "BR": "R", "SR": "R", "LFE": ""}
HALF_POWER = 0.5**0.5


def speakers(channels: int, container: str) -> list[str]:
    return (IN_OGG if container == "OGG" else USUAL).split(",")[channels - 1].split()


def in_mask(mask: int) -> list[str]:
    return [speaker for bit, speaker in enumerate(BY_BIT.split()) if mask >> bit & 1]


def unusual_mask(layout: list[str]) -> int:
    """The channel mask of a WAV or a FLAC, or 0 where the number of channels says as much."""
    usual = layout == speakers(len(layout), "WAV")
    return 0 if usual else sum(1 << BY_BIT.split().index(speaker) for speaker in layout)


def layout_for(source: list[str], container: str) -> list[str]:
    """The channels in which a container keeps each sound on its speaker, as far as it can."""
    if container == "MP3":
        return speakers(min(len(source), 2), container)
    if container != "OGG":
        return sorted(source, key=BY_BIT.split().index)
    # Ogg has one layout for each number of channels, so some may stay silent: 2.1 becomes 5.1.
    layouts = [speakers(channels, container) for channels in range(1, MAX_CHANNELS + 1)]
    return max(layouts, key=lambda layout: len(own_speakers(source, layout)))


def own_speakers(source: list[str], target: list[str]) -> set[str]:
    """The target's speakers that play a source channel whole. With one for each, nothing is mixed."""
    return {place for speaker in source for place, gain in _route(speaker, target).items() if gain == 1}


def mixing_matrix(source: list[str], target: list[str]) -> Samples:
    """A row for each source channel. No column sums to more than 1, so that a mix never clips."""
    places = ["L", "R"] if len(target) == 1 else target
    matrix = np.array([[_route(speaker, places).get(place, 0) for place in places] for speaker in source])
    if len(target) == 1:
        matrix = matrix.sum(axis=1, keepdims=True)
    return np.asarray(matrix / matrix.sum(axis=0).max(), np.float32)


def _route(speaker: str, target: list[str]) -> dict[str, float]:
    if speaker in target:
        return {speaker: 1}
    if STAND_IN.get(speaker) in target or (speaker in STAND_IN and speaker not in SHARED):
        return _route(STAND_IN[speaker], target)
    parts = [_route(other, target) for other in SHARED.get(speaker, "").split()]
    return {place: gain * HALF_POWER for part in parts for place, gain in part.items()}
