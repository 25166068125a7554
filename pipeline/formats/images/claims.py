"""What a file states about its colours or the shape of its pixels.

Each function gives the words for a warning, or "" where the statement changes nothing.
"""

from collections.abc import Sequence

from pipeline.pictures.chromaticities import BT709

_NEARLY_SQUARE = 1.05  # video that is scaled to even sides is left a little off


def gamma(value: float) -> str:
    """A value of 0 states nothing."""
    return f"a gamma of {value:.2g}" if value and not 2.12 < value < 2.28 else ""


def primaries(points: Sequence[float]) -> str:
    """x and y of red, green, blue and, if the file has it, white."""
    is_srgb = all(abs(ours - theirs) <= 0.01 for ours, theirs in zip(BT709, points, strict=False))
    return "" if is_srgb else "primaries other than sRGB's"


def pixel_shape(width: float, height: float) -> str:
    """In any unit. A density across and one down are the height and the width."""
    if not (width > 0 and height > 0) or 1 / _NEARLY_SQUARE < width / height < _NEARLY_SQUARE:
        return ""
    return f"pixels that are {width / height:.3g} times as wide as high"
