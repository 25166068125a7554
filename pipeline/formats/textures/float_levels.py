"""Mip levels worked out in floats: for formats of more than 8 bits, and for volumes."""

import numpy as np

from pipeline.formats.textures.levels import steps_to
from pipeline.formats.textures.options import Options
from pipeline.formats.textures.texture import Picture, size_of
from pipeline.pictures import floats
from pipeline.pictures.floats import Array
from pipeline.pictures.pixels import Size


def make_float_levels(slices: list[Picture], size: Size, options: Options) -> list[Array]:
    """Slices at `size` and then, with `mipmaps`, half as many of half the size, down to one pixel."""
    rows = [floats.to_floats(picture, options.is_colour) for picture in slices]
    volume = np.stack(rows) if len(rows) > 1 else rows[0][None]  # a large sky is not copied
    original = size_of(slices[0])
    scales = size != original
    count = max(*size, len(slices)).bit_length() if options.mipmaps else 1
    steps = steps_to(original, size, count)
    depths = [max(1, len(slices) >> level) for level in range(not scales, count)]
    source = floats.with_z(volume) if options.normal_map and steps else volume
    levels = floats.resize_in_steps(source, list(zip(steps, depths, strict=True)), options.alpha_is_opacity)
    if options.normal_map:
        levels = [floats.unit_normals(level) for level in levels]
    return levels if scales else [volume, *levels]
