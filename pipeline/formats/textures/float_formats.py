"""The GPU formats of more than 8 bits a channel, from rows of floats."""

import numpy as np

from pipeline.formats.textures.blocks import effort
from pipeline.formats.textures.options import RANGES, Options
from pipeline.formats.textures.strips import on_all_cores
from pipeline.pictures.floats import Array, to_integers

BC6H_PROFILES = {0: "veryfast", 20: "fast", 50: "basic", 80: "slow", 95: "veryslow"}  # by lowest quality
STRIP_PIXELS = 1 << 16


def encode_floats(rows: Array, options: Options) -> bytes:
    if options.format == "r16":
        return to_integers(rows[..., 0], np.uint16).astype("<u2").tobytes()
    encode = {"rgba16f": _halves, "rgb9e5": _shared_exponent, "bc6h": _bc6h}[options.format]
    step = max(1, STRIP_PIXELS // rows.shape[1] // 4) * 4

    def encode_at(top: int) -> bytes:
        return encode(rows[top : top + step].clip(*RANGES[options.format]), options)

    return b"".join(on_all_cores(encode_at, range(0, len(rows), step)))


def _halves(rows: Array, options: Options) -> bytes:
    return rows.astype("<f2").tobytes()


def _shared_exponent(rows: Array, options: Options) -> bytes:
    """Three mantissas of 9 bits, and an exponent that suits the largest once it is rounded."""
    largest = np.maximum(np.maximum(rows[..., 0], rows[..., 1]), np.maximum(rows[..., 2], 2.0**-16))
    fraction, exponent = np.frexp(largest)
    exponent += fraction >= 511.5 / 512
    red, green, blue = (
        (np.ldexp(rows[..., channel], 9 - exponent) + 0.5).astype(np.uint32) for channel in range(3)
    )
    packed: Array = red | green << 9 | blue << 18 | (exponent + 15).astype(np.uint32) << 27
    return packed.astype("<u4").tobytes()


def _bc6h(rows: Array, options: Options) -> bytes:
    import ispc_texcomp as ispc

    padded = np.pad(rows, [(0, -rows.shape[0] % 4), (0, -rows.shape[1] % 4), (0, 0)], "edge")
    height, width = padded.shape[:2]
    pixels = _halves(np.abs(padded), options)  # the encoder would read the sign of -0 as a huge value
    profile = BC6H_PROFILES[max(lowest for lowest in BC6H_PROFILES if lowest <= effort(options))]
    settings = ispc.BC6HEncSettings.from_profile(profile)  # type: ignore[arg-type]
    blocks = ispc.compress_blocks_bc6h(ispc.RGBASurface(pixels, width, height, 8 * width), settings)
    return blocks[: width * height]
