"""The pixels of each level of a texture, as they are to be stored."""

import itertools

from PIL import Image, ImageFilter

from pipeline.formats.textures.options import Options
from pipeline.formats.textures.texture import size_at
from pipeline.pictures.normal_maps import unit_normals, with_z
from pipeline.pictures.pixels import (
    Size,
    Step,
    is_opaque,
    premultiply,
    resize_in_steps,
    smooth_filter,
)

BLEED_REACH = 4  # covers a 4x4 block; colours farther from a visible pixel stay as they are


def make_levels(image: Image.Image, size: Size, options: Options) -> list[Image.Image]:
    """The image at `size` and then, with `mipmaps`, each half of that down to 1x1."""
    steps = steps_to(image.size, size, max(size).bit_length() if options.mipmaps else 1)
    levels = []
    if steps:
        source = with_z(image) if options.normal_map else image
        levels = resize_in_steps(source, steps, srgb=options.is_colour, weighted=options.alpha_is_opacity)
    if options.normal_map:
        levels = [unit_normals(level) for level in levels]
    if options.alpha_cutoff is not None:
        cutoff = first_drawn(options.alpha_cutoff)
        coverage = _coverages(image)[cutoff]
        levels = [_with_coverage(level, cutoff, coverage) for level in levels]
    if size == image.size:
        levels.insert(0, image)
    return [without_fringes(level, options) for level in levels]


def first_drawn(alpha_cutoff: float) -> int:
    """The lowest alpha level that passes a shader's test."""
    return min(255, int(alpha_cutoff * 255) + 1)


def steps_to(original: Size, size: Size, count: int) -> list[Step]:
    """The scalings that give `count` levels, of which the first has `size` and may need none."""
    steps = [] if size == original else [(size, smooth_filter(original, size))]
    for _ in range(count - 1):
        half = size_at(size, 1)
        # A box reads nothing from beyond a tile's edge, but cannot share the odd pixel of an odd side.
        even = all(side % 2 == 0 or side == 1 for side in size)
        steps.append((half, Image.Resampling.BOX if even else smooth_filter(size, half)))
        size = half
    return steps


def without_fringes(level: Image.Image, options: Options) -> Image.Image:
    if options.format == "jpeg":  # it has no alpha, so what is transparent turns black
        return premultiply(level) if options.alpha_is_opacity else level
    if options.premultiply:
        return premultiply(level, in_linear_light=options.for_gpu and options.is_colour)
    bleeds = options.for_gpu if options.bleed is None else options.bleed
    if bleeds and options.alpha_is_opacity and not is_opaque(level):
        from pipeline.pictures.bleeding import bleed

        visible = level.getchannel("A").point([0] + [255] * 255)
        near = visible.filter(ImageFilter.BoxBlur(BLEED_REACH)).point([0] + [255] * 255)
        bled = level.copy()
        bleed(bled, BLEED_REACH)
        return Image.composite(bled, level, near)
    return level


def _coverages(image: Image.Image) -> list[float]:
    """For each alpha level, the share of the pixels that have at least that."""
    counts = itertools.accumulate(reversed(image.getchannel("A").histogram()))
    return [count / (image.width * image.height) for count in counts][::-1]


def _with_coverage(image: Image.Image, cutoff: int, coverage: float) -> Image.Image:
    """Scale alpha so that the same share passes the test: else leaves and fences thin out with distance."""
    coverages = _coverages(image)
    best = min(range(1, 256), key=lambda level: (abs(coverages[level] - coverage), abs(level - cutoff)))
    if best != cutoff:
        below = [level * cutoff // best for level in range(best)]
        above = [255 - (255 - level) * (255 - cutoff) // max(1, 255 - best) for level in range(best, 256)]
        image.putalpha(image.getchannel("A").point(below + above))
    return image
