"""Arithmetic on RGBA images that leaves no dark or light fringes. It needs Pillow alone."""

import operator
from collections.abc import Callable
from typing import Any

from PIL import Image, ImageMath

Size = tuple[int, int]

# The weight of a fully transparent pixel: too little to tint a visible one, but where all are
# transparent their colour survives, so a colour that was bled under them is kept.
FAINT = 2.0**-24
TO_LINEAR = [v / 255 / 12.92 if v <= 10 else ((v / 255 + 0.055) / 1.055) ** 2.4 for v in range(256)]


def premultiply(image: Image.Image) -> Image.Image:
    """An RGBA image whose stored colours are multiplied by its alpha."""
    return Image.merge("RGBA", image.convert("RGBa").split())


def fit(size: Size, limit: int) -> Size:
    """`size`, shrunk in proportion if need be so that neither side is above `limit`."""
    scale = min(1, limit / max(size))
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def resize(
    image: Image.Image, size: Size, *, srgb: bool = True, resample: Image.Resampling | None = None
) -> Image.Image:
    """An RGBA image with straight alpha at another size.

    Colour is filtered in linear light and weighted by alpha. With `srgb=False` the four channels are
    data, each filtered by itself. The default filter does not ring when it shrinks.
    """
    if size == image.size or resample == Image.Resampling.NEAREST:
        return image.resize(size, Image.Resampling.NEAREST)
    if resample is None:
        grows = size[0] > image.width or size[1] > image.height
        resample = Image.Resampling.BILINEAR if grows else Image.Resampling.HAMMING
    *colours, alpha = image.split()
    if not srgb:
        return Image.merge("RGBA", [band.resize(size, resample) for band in (*colours, alpha)])

    lights = (band.point(TO_LINEAR, "F") for band in colours)
    if alpha.getextrema()[0] == 255:
        scaled = [light.resize(size, resample) for light in lights]
    else:
        weight = alpha.point([FAINT, *range(1, 256)], "F")
        total = weight.resize(size, resample)
        weighted = (_each_pixel(operator.mul, light, weight).resize(size, resample) for light in lights)
        scaled = [_each_pixel(operator.truediv, light, total) for light in weighted]
    colours = [_each_pixel(_to_srgb, light).convert("L") for light in scaled]
    return Image.merge("RGBA", [*colours, alpha.resize(size, resample)])


def _each_pixel(formula: Callable[..., Any], *bands: Image.Image) -> Image.Image:
    named = {f"band{index}": band for index, band in enumerate(bands)}
    result: Image.Image = ImageMath.lambda_eval(lambda known: formula(*map(known.get, named)), **named)
    return result


def _to_srgb(light: Any) -> Any:
    """Levels from 0 to 255, plus a half because `convert` rounds down."""
    curve = ImageMath.imagemath_max(light, 0.0031308) ** (1 / 2.4) * (1.055 * 255) + (0.5 - 0.055 * 255)
    return ImageMath.imagemath_min(light * (12.92 * 255) + 0.5, curve)
