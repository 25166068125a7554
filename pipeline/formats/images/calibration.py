"""An ICC profile for a file that states a gamma and primaries instead of holding one."""

import struct
from collections.abc import Sequence

from . import claims

SRGB_CURVE = (2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045)
D50 = (0.9642, 1.0, 0.8249)  # the white of every profile
# sRGB's red, green and blue, in XYZ under that white.
SRGB_COLOURS = [(0.43607, 0.22249, 0.01392), (0.38515, 0.71687, 0.09708), (0.14307, 0.06061, 0.71410)]
GAMMAS = (0.5, 5)  # the least and the greatest that are believed


def calibrate(gamma: float, points: Sequence[float]) -> tuple[bytes | None, str]:
    """The profile, or else the words for a warning. Neither, where the file states about sRGB.

    A gamma of 0 is sRGB's curve. `points` are x and y of red, green, blue and white; none are sRGB's.
    """
    other_gamma, other_primaries = claims.gamma(gamma), claims.primaries(points)
    if not (other_gamma or other_primaries):
        return None, ""
    if gamma and not GAMMAS[0] <= gamma <= GAMMAS[1]:  # 0.45 is the inverse, by a writer's mistake
        return None, other_gamma
    try:
        colours = _adapted(points) if other_primaries else SRGB_COLOURS
        return _profile((gamma,) if gamma else SRGB_CURVE, colours), ""
    except (ValueError, struct.error):
        return None, "primaries that make no colour space"


def _adapted(points: Sequence[float]) -> list[tuple[float, ...]]:
    import numpy as np

    from pipeline.pictures.primaries import to_bt709

    if not all(0 < y <= 1 for y in points[1::2]):
        raise ValueError
    in_srgb = to_bt709(np.eye(3, 4)[None], points)[0, :, :3]
    return list(map(tuple, in_srgb @ SRGB_COLOURS))


def _profile(curve: Sequence[float], colours: Sequence[Sequence[float]]) -> bytes:
    def fixed(numbers: Sequence[float]) -> bytes:
        return struct.pack(f">{len(numbers)}i", *(round(number * 65536) for number in numbers))

    transfer = struct.pack(">4s4xH2x", b"para", 0 if len(curve) == 1 else 3) + fixed(curve)
    tags = dict.fromkeys((b"rTRC", b"gTRC", b"bTRC"), transfer)
    for name, colour in zip((b"rXYZ", b"gXYZ", b"bXYZ", b"wtpt"), (*colours, D50), strict=True):
        tags[name] = b"XYZ \0\0\0\0" + fixed(colour)
    table, end = b"", 132 + 12 * len(tags)
    for name, content in tags.items():
        table += struct.pack(">4s2I", name, end, len(content))
        end += len(content)
    header = struct.pack(">I4xB3x12s12x4s28x12s48x", end, 4, b"mntrRGB XYZ ", b"acsp", fixed(D50))
    return b"".join([header, len(tags).to_bytes(4), table, *tags.values()])
