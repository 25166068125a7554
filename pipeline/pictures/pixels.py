"""Arithmetic on RGBA images that leaves no dark or light fringes. It needs Pillow alone."""

import operator
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from PIL import Image, ImageMath

Size = tuple[int, int]
Step = tuple[Size, Image.Resampling]

# The weight of a fully transparent pixel: too little to tint a visible one, but where all are
# transparent their colour survives, so a colour that was bled under them is kept.
FAINT = 2.0**-24
TO_LINEAR = [v / 255 / 12.92 if v <= 10 else ((v / 255 + 0.055) / 1.055) ** 2.4 for v in range(256)]


def is_opaque(image: Image.Image) -> bool:
    return image.getchannel("A").getextrema()[0] == 255


def premultiply(image: Image.Image, *, in_linear_light: bool = False) -> Image.Image:
    """An RGBA image whose colours are multiplied by its alpha.

    The stored levels are multiplied, unless the GPU will decode sRGB before it blends.
    """
    if is_opaque(image):
        return image
    if not in_linear_light:
        return Image.merge("RGBA", image.convert("RGBa").split())
    *colours, alpha = image.split()
    opacity = alpha.point([level / 255 for level in range(256)], "F")
    lights = (each_pixel(operator.mul, band.point(TO_LINEAR, "F"), opacity) for band in colours)
    return Image.merge("RGBA", [*(_to_levels(light, srgb=True) for light in lights), alpha])


def fit(size: Size, limit: int) -> Size:
    """`size`, shrunk in proportion if need be so that neither side is above `limit`."""
    scale = min(1, limit / max(size))
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def resize(
    image: Image.Image, size: Size, *, srgb: bool = True, resample: Image.Resampling | None = None
) -> Image.Image:
    """An RGBA image with straight alpha at another size.

    Colour is filtered in linear light and weighted by alpha. With `srgb=False` the four channels are
    data, each filtered by itself.
    """
    if size == image.size or resample == Image.Resampling.NEAREST:
        return image.resize(size, Image.Resampling.NEAREST)
    step = size, resample or smooth_filter(image.size, size)
    return resize_in_steps(image, [step], srgb=srgb, weighted=srgb)[0]


def smooth_filter(before: Size, after: Size) -> Image.Resampling:
    """A filter with no negative lobes, which in linear light would draw dark halos."""
    grows = after[0] > before[0] or after[1] > before[1]
    return Image.Resampling.BILINEAR if grows else Image.Resampling.HAMMING


def resize_in_steps(
    image: Image.Image, steps: Sequence[Step], *, srgb: bool, weighted: bool
) -> list[Image.Image]:
    """The image after each step. Steps work on unrounded values, so a long chain does not drift."""

    def chain(band: Image.Image) -> Iterator[Image.Image]:
        for size, resample in steps:
            band = band.resize(size, resample)
            yield band

    def scaled(band: Image.Image) -> list[Image.Image]:
        values = band.point(TO_LINEAR, "F") if srgb else band.convert("F")
        if opaque or not weighted:
            return [_to_levels(result, srgb) for result in chain(values)]
        sums = zip(chain(each_pixel(operator.mul, values, weight)), weights, strict=True)
        return [_to_levels(each_pixel(operator.truediv, *pair), srgb) for pair in sums]

    *colours, alpha = image.split()
    opaque = alpha.getextrema()[0] == 255
    if opaque:
        alphas = [Image.new("L", size, 255) for size, _ in steps]
    else:
        weight = alpha.point([FAINT, *range(1, 256)], "F")
        weights = list(chain(weight))
        alphas = [_to_levels(result, srgb=False) for result in weights]
    return [Image.merge("RGBA", bands) for bands in zip(*map(scaled, colours), alphas, strict=True)]


def each_pixel(formula: Callable[..., Any], *bands: Image.Image) -> Image.Image:
    """`formula` of the pixels of some floating-point bands, worked out by Pillow a band at a time."""
    named = {f"band{index}": band for index, band in enumerate(bands)}
    result: Image.Image = ImageMath.lambda_eval(lambda known: formula(*map(known.get, named)), **named)
    return result


def _to_levels(values: Image.Image, srgb: bool) -> Image.Image:
    """Round to 8 bits: light from 0 to 1 for `srgb`, else levels. `convert` rounds down, so add a half."""
    if not srgb:
        return values.point(lambda level: level + 0.5).convert("L")
    line = values.point(lambda light: light * (12.92 * 255) + 0.5)
    power = each_pixel(lambda light: ImageMath.imagemath_max(light, 0.0031308) ** (1 / 2.4), values)
    curve = power.point(lambda value: value * (1.055 * 255) + (0.5 - 0.055 * 255))
    return each_pixel(ImageMath.imagemath_min, line, curve).convert("L")
