"""What a file states about its colours or the shape of its pixels.

Each function gives the words for a warning, or "" where the statement changes nothing.
"""

from collections.abc import Sequence

from pipeline.pictures.chromaticities import BT709

_NEARLY_SQUARE = 1.05  # video that is scaled to even sides is left a little off
# As an sRGB profile holds them. Some programs copy these into a file's own statement.
_SRGB_UNDER_D50 = (0.6485, 0.3309, 0.3212, 0.5979, 0.1559, 0.0660, 0.3457, 0.3585)


def gamma(value: float) -> str:
    """A value of 0 states nothing."""
    return f"a gamma of {value:.2g}" if value and not 2.12 < value < 2.28 else ""


def primaries(points: Sequence[float]) -> str:
    """x and y of red, green, blue and, if the file has it, white."""
    for srgb in BT709, _SRGB_UNDER_D50:
        if all(abs(ours - theirs) <= 0.01 for ours, theirs in zip(srgb, points, strict=False)):
            return ""
    return "primaries other than sRGB's"


def pixel_shape(width: float, height: float) -> str:
    """In any unit. A density across and one down are the height and the width."""
    if not (width > 0 and height > 0) or 1 / _NEARLY_SQUARE < width / height < _NEARLY_SQUARE:
        return ""
    return f"pixels that are {width / height:.3g} times as wide as high"
