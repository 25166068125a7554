"""Warnings of what a texture's format cannot hold, or what an API will refuse."""

from collections.abc import Iterator

from PIL import Image

from pipeline import Rule
from pipeline.formats.textures import Encoding
from pipeline.formats.textures.options import BASIS, DATA_ONLY, ONE_CHANNEL, RANGES, WITHOUT_ALPHA
from pipeline.formats.textures.texture import Picture, Stack, is_opaque
from pipeline.pictures.pixels import Size

from .settings import Textures

SLACK = 0.002  # filters and lossy compression leave values this far outside a range


def warn_of_losses(rule: Rule, table: Textures, encoding: Encoding, source: Stack, size: Size) -> None:
    for problem, remedy in _losses(table, encoding, source.levels[0], size):
        rule.warn(problem, rule.inputs[0], remedy=remedy)
    if "measured_by" in rule.params and (size != source.size or encoding.flip):
        problem = f"this is scaled or flipped, but {rule.params['measured_by']} still describes the original"
        rule.warn(problem, rule.inputs[0], remedy="Leave it out of the table's `files`.")


def _losses(
    table: Textures, encoding: Encoding, pictures: list[Picture], size: Size
) -> Iterator[tuple[str, str]]:
    format, (width, height) = encoding.format, size
    if format.startswith(("bc", *BASIS)) and (width % 4 or height % 4) and table.multiple_of is None:
        yield (
            f"Direct3D 11, WebGL and WebGPU refuse {format} at {width}x{height}, not a multiple of 4",
            "Set multiple_of = 4 to scale it, or multiple_of = 1 to keep this size.",
        )
    lacks_alpha = format in WITHOUT_ALPHA and format not in DATA_ONLY  # those are chosen for their channels
    lacks_alpha |= format == "bc1" and not encoding.alpha_is_opacity
    if lacks_alpha and not all(map(is_opaque, pictures)):
        yield f"{format} drops this image's alpha", "Choose webp, png, bc3, bc7 or rgba16f."

    deep = [picture for picture in pictures if not isinstance(picture, Image.Image)]
    channels = 1 if format in ONE_CHANNEL else 2 if format in DATA_ONLY else 3
    floats = [rows[..., :channels] for rows in deep if rows.dtype.kind == "f"]
    if floats and not table.clip:
        least, most = RANGES.get(format, (0, 1))
        low, high = min(rows.min() for rows in floats), max(rows.max() for rows in floats)
        if low < least - SLACK or high > most + SLACK:
            wider = "Choose rgba16f, or set" if most == 1 or low < least - SLACK else "Set"
            yield (
                f"values run from {low:.5g} to {high:.5g}, and {format} clips them to {least} and {most}",
                f"{wider} clip = true to accept that.",
            )
    if format == "png" and encoding.is_colour and table.srgb is None and any(map(_is_deep_grey, deep)):
        yield (
            "this 16-bit grey picture is taken as colour, and gets 8 bits",
            "Set srgb = false if it is data, such as heights, or srgb = true if it is colour.",
        )


def _is_deep_grey(rows: Picture) -> bool:
    """Whether it is opaque grey of more levels than 8 bits hold."""
    import numpy as np

    samples = np.asarray(rows)
    is_grey = samples.dtype == np.uint16 and is_opaque(rows) and (samples[..., 1:3] == samples[..., :1]).all()
    return bool(is_grey and np.count_nonzero(np.bincount(samples[..., 0].ravel())) > 256)
