"""Aseprite's blend modes: those of the W3C's "Compositing and Blending", rounded as Aseprite rounds them.

Each mode maps the colours below and above, as rows of three levels from 0 to 255, to a mixed colour.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Mode = Callable[[Array, Array], Array]


def times(a: Any, b: Any) -> Any:
    """a * b / 255, by the shifts that 8-bit graphics use; they differ from rounding for some negative a."""
    product = a * b + 128
    return (product + (product >> 8)) >> 8


def _divide(a: Array, b: Array) -> Array:
    return np.where(b == 0, (a > 0) * 255, np.minimum((a * 255 + b // 2) // np.maximum(b, 1), 255))


def _screen(below: Array, above: Array) -> Array:
    return np.asarray(below + above - times(below, above))


def _hard_light(below: Array, above: Array) -> Array:
    return np.where(above < 128, times(below, above * 2), _screen(below, above * 2 - 255))


def _soft_light(below: Array, above: Array) -> Array:
    b, a = below / 255, above / 255
    lighter = np.where(b <= 0.25, ((16 * b - 12) * b + 4) * b, np.sqrt(b))
    mixed = np.where(a <= 0.5, b - (1 - 2 * a) * b * (1 - b), b + (2 * a - 1) * (lighter - b))
    return np.asarray(mixed * 255 + 0.5, np.int32)


def _luminosity(colour: Array) -> Array:
    return 0.3 * colour[:, :1] + 0.59 * colour[:, 1:2] + 0.11 * colour[:, 2:]


def _saturated(colour: Array, like: Array) -> Array:
    spread = np.ptp(colour, axis=1, keepdims=True)
    scaled = (colour - colour.min(axis=1, keepdims=True)) * np.ptp(like, axis=1, keepdims=True)
    return np.asarray(scaled / np.where(spread, spread, 1))


def _saturated_of_old(colour: Array, like: Array) -> Array:
    """Aseprite once overlooked one of two equal channels, when they were the lowest and side by side."""
    red, green, blue = colour.T
    overlooked = [(red == green) & (green <= blue), (green == blue) & (blue < red), np.zeros_like(red, bool)]
    result = _saturated(colour, like)
    highest = 2 - colour[:, ::-1].argmax(axis=1)  # it was set, not scaled, which rounds differently
    result[np.arange(len(colour)), highest] = np.ptp(like, axis=1) * (np.ptp(colour, axis=1) > 0)
    return np.where(np.transpose(overlooked), colour, result)


def _lit(colour: Array, like: Array) -> Array:
    """`colour` at the luminosity of `like`, both from 0 to 1, as levels."""
    colour = colour + (_luminosity(like) - _luminosity(colour))
    light, low, high = _luminosity(colour), colour.min(1, keepdims=True), colour.max(1, keepdims=True)
    with np.errstate(all="ignore"):  # greys divide by zero
        colour = np.where(low < 0, light + (colour - light) * light / (light - low), colour)
        colour = np.where(high > 1, light + (colour - light) * (1 - light) / (high - light), colour)
    return np.asarray(255 * np.nan_to_num(colour).clip(0, 1), np.int32)


# In the order of their numbers in the file.
MODES: dict[str, Mode] = {
    "normal": lambda below, above: above,
    "multiply": times,
    "screen": _screen,
    "overlay": lambda below, above: _hard_light(above, below),
    "darken": np.minimum,
    "lighten": np.maximum,
    "color dodge": lambda below, above: _divide(below, 255 - above),
    "color burn": lambda below, above: 255 - _divide(255 - below, above),
    "hard light": _hard_light,
    "soft light": _soft_light,
    "difference": lambda below, above: np.abs(below - above),
    "exclusion": lambda below, above: below + above - 2 * times(below, above),
    "hue": lambda below, above: _lit(_saturated(above / 255, below / 255), below / 255),
    "saturation": lambda below, above: _lit(_saturated(below / 255, above / 255), below / 255),
    "color": lambda below, above: _lit(above / 255, below / 255),
    "luminosity": lambda below, above: _lit(below / 255, above / 255),
    "addition": lambda below, above: np.minimum(below + above, 255),
    "subtract": lambda below, above: np.maximum(below - above, 0),
    "divide": _divide,
}
OLD_MODES: dict[str, Mode] = {
    **MODES,
    "hue": lambda below, above: _lit(_saturated_of_old(above / 255, below / 255), below / 255),
    "saturation": lambda below, above: _lit(_saturated_of_old(below / 255, above / 255), below / 255),
}
GREY_MODES = MODES | dict.fromkeys(("hue", "saturation", "color", "luminosity"), MODES["normal"])


def blend(canvas: Array, pixels: Array, mode: Mode, opacity: int) -> None:
    """Draw RGBA `pixels` onto a `canvas` of the same shape."""
    alphas = pixels[..., 3] if opacity == 255 else times(pixels[..., 3].astype(np.int32), opacity)
    mixed = (alphas != 0) & (canvas[..., 3] != 0)
    normal = mode is MODES["normal"]
    if normal:
        mixed &= alphas != 255
    # Most pixels of most sprites hide what is below them, or have nothing there.
    plain = (alphas != 0) & ~mixed
    np.copyto(canvas.view(np.uint32)[..., 0], pixels.view(np.uint32)[..., 0], where=plain)
    if opacity != 255:
        canvas[..., 3][plain] = alphas[plain]
    if not mixed.any():
        return

    below, below_alpha = np.hsplit(canvas[mixed].astype(np.int32), [3])
    above, alpha = pixels[mixed][:, :3].astype(np.int32), alphas[mixed].astype(np.int32)[:, None]
    total = _screen(below_alpha, alpha)

    def over(colour: Array) -> Array:
        return np.asarray(below + ((colour - below) * alpha / total).astype(np.int32))

    colour = over(above)
    if not normal:  # a mode counts for as much as there is something below to mix with
        blended = over(mode(below, above))
        for weight in (below_alpha, times(below_alpha, alpha)):
            colour += times(blended - colour, weight)
    canvas[mixed] = np.hstack([colour, total])
