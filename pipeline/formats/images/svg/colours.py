"""Any CSS colour as sRGB."""

from typing import Any

import tinycss2
from tinycss2.color4 import parse_color

_SYSTEM = {"canvas": "#ffffff", "canvastext": "#000000", "window": "#ffffff", "windowtext": "#000000"}
_SYSTEM |= {"field": "#ffffff", "fieldtext": "#000000", "buttonface": "#efefef", "buttontext": "#000000"}
_SYSTEM |= {"linktext": "#0000ee", "graytext": "#808080"}


def plain_colour(token: Any) -> str | None:
    """A colour as #rrggbbaa or currentColor, or None for what is not a colour that we know."""
    name = token.lower_name if token.type == "function" else ""
    if name == "light-dark":
        light = _parts(token)[0]
        return plain_colour(light[0]) if light else None
    if token.type == "ident" and token.lower_value in _SYSTEM:
        return _SYSTEM[token.lower_value]
    colour = parse_color(token)
    if colour == "currentcolor":
        return "currentColor"
    if colour and colour.space == "hsl":
        hue, saturation, lightness = colour.coordinates
        colour.coordinates = hue, min(saturation or 0, 100), lightness
    if colour and colour.space in ("srgb", "hsl", "hwb"):
        return _hexadecimal(*colour.to("srgb"))
    if not colour and name != "color-mix":
        return None
    try:
        colour = _in_any_space(token).convert("srgb")
    except (ValueError, IndexError):
        return None
    return _hexadecimal(*colour.coords(nans=False), colour.alpha(nans=False))


def in_linear_light(colour: str) -> str:
    """A plain colour, with its channels decoded from sRGB."""
    if not colour.startswith("#"):
        return colour
    *channels, alpha = (byte / 255 for byte in bytes.fromhex(colour[1:].ljust(8, "f")))
    return _hexadecimal(
        *(c / 12.92 if c < 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels), alpha
    )


def _hexadecimal(*channels: float | None) -> str:
    """Clipped to sRGB, as browsers do."""
    return "#" + bytes(int(min(max(channel or 0, 0), 1) * 255 + 0.5) for channel in channels).hex()


def _parts(function: Any) -> list[list[Any]]:
    parts: list[list[Any]] = [[]]
    for token in function.arguments:
        if token == ",":
            parts.append([])
        elif token.type not in ("whitespace", "comment"):
            parts[-1].append(token)
    return parts


def _in_any_space(token: Any) -> Any:
    from coloraide import Color  # slow to load, and few drawings need it

    if token.type != "function" or token.lower_name != "color-mix":
        return Color(tinycss2.serialize([token]))
    method, *parts = _parts(token)
    _, space, *hue = (tinycss2.serialize([word]).lower() for word in method)
    first, second = (_in_any_space(part[part[0].type == "percentage"]) for part in parts)
    one, other = (
        next((each.value / 100 for each in part if each.type == "percentage"), None) for part in parts
    )
    if one is None:
        one = 0.5 if other is None else 1 - other
    other = 1 - one if other is None else other
    if one + other <= 0:
        raise ValueError("nothing to mix")
    space = "xyz-d65" if space == "xyz" else space
    mixed = first.mix(second, other / (one + other), space=space, hue=hue[0] if hue else "shorter")
    return mixed.set("alpha", mixed.alpha(nans=False) * min(one + other, 1))
