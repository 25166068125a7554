"""HDR to SDR as a colour table for ffmpeg's `lut3d`, which every build has. The curves are BT.2100's."""

import math
from collections.abc import Callable, Sequence
from itertools import product

POINTS = 33  # along each axis
WHITE, PEAK = 203, 1000  # cd/m2: HDR's paper white (BT.2408), and the brightest that keeps any detail
KNEE = 0.5  # of white: what is darker stays as it is
GAMMA = 2.4  # BT.1886
LUMINANCE = (0.2627, 0.6780, 0.0593)
TO_BT709 = ((1.6605, -0.5876, -0.0728), (-0.1246, 1.1329, -0.0083), (-0.0182, -0.1006, 1.1187))  # BT.2087

Colour = Sequence[float]


def _pq_light(signal: Colour) -> Colour:
    powers = [value ** (1 / 78.84375) for value in signal]
    return [10_000 * (max(p - 0.8359375, 0) / (18.8515625 - 18.6875 * p)) ** (16384 / 2610) for p in powers]


def _hlg_light(signal: Colour) -> Colour:
    a, b, c = 0.17883277, 0.28466892, 0.55991073
    scene = [value**2 / 3 if value <= 0.5 else (math.exp((value - c) / a) + b) / 12 for value in signal]
    gain = PEAK * _dot(LUMINANCE, scene) ** 0.2
    return [gain * value for value in scene]


# By ffmpeg's name for the transfer function: from a signal to light in cd/m2.
TRANSFERS: dict[str, Callable[[Colour], Colour]] = {"smpte2084": _pq_light, "arib-std-b67": _hlg_light}


def cube(transfer: str, wide_gamut: bool) -> str:
    """The table as a .cube file."""
    steps = [index / (POINTS - 1) for index in range(POINTS)]
    lines = [f"LUT_3D_SIZE {POINTS}\n"]
    for blue, green, red in product(steps, repeat=3):
        light = TRANSFERS[transfer]((red, green, blue))
        if wide_gamut:
            light = [max(0, _dot(row, light)) for row in TO_BT709]
        # One factor for all three channels keeps the hue.
        factor = _compression(max(light) / WHITE) / WHITE
        lines.append(" ".join([f"{(value * factor) ** (1 / GAMMA):.4f}" for value in light]) + "\n")
    return "".join(lines)


def _compression(level: float) -> float:
    """The factor that brings the levels from the knee up to the peak smoothly into those up to 1."""
    if level <= KNEE:
        return 1
    over, bend = level - KNEE, 1 / (1 - KNEE) - 1 / (PEAK / WHITE - KNEE)
    return min(1, KNEE + over / (1 + over * bend)) / level


def _dot(weights: Colour, colour: Colour) -> float:
    return weights[0] * colour[0] + weights[1] * colour[1] + weights[2] * colour[2]
