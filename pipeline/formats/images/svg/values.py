"""CSS values, rewritten in the older forms that resvg reads."""

import math
import re
from collections.abc import Iterator, Mapping
from typing import Any

import tinycss2

from .colours import in_linear_light, plain_colour
from .elements import plain_link

COLOURS = ("fill", "stroke", "color", "stop-color", "flood-color", "lighting-color", "background-color")
LENGTHS = ("x", "y", "width", "height", "cx", "cy", "r", "rx", "ry")
TRANSFORMS = ("translate", "rotate", "scale", "transform")  # in the order in which they apply

MAX_LENGTH = 1 << 16  # of a value once its variables are filled in

NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")
URL = re.compile(r"url\((#[^)]*)\)")  # in a plain value
_PLAIN = re.compile(r"#[0-9a-fA-F]{6}|none|inherit|[-+\d.]+(px|%)?|url\(#[\w.-]+\)")
_CASED = {word.lower(): word for word in ("currentColor", "linearRGB", "sRGB", "crispEdges", "optimizeSpeed")}
_CASED |= {word.lower(): word for word in ("optimizeQuality", "geometricPrecision")}
_PIXELS = {
    "px": 1,
    "rem": 16,
    "q": 96 / 101.6,
    "in": 96,
    "cm": 96 / 2.54,
    "mm": 96 / 25.4,
    "pt": 4 / 3,
    "pc": 16,
}
_DEGREES = {"deg": 1, "grad": 0.9, "rad": 180 / math.pi, "turn": 360}
_FILTERS = {"blur", "brightness", "contrast", "drop-shadow", "grayscale", "hue-rotate", "invert", "opacity"}
_FILTERS |= {"saturate", "sepia"}
_LACKING_WORDS = {"plus-lighter", "plus-darker", "fill-box", "stroke-box", "view-box", "arcs", "contents"}
_STEPS = {"translatex": "translate({} 0)", "translatey": "translate(0 {})", "translate3d": "translate({} {})"}
_STEPS |= {"scalex": "scale({} 1)", "scaley": "scale(1 {})", "scale3d": "scale({} {})", "translatez": ""}
_STEPS |= {"rotate": "rotate({})", "rotatez": "rotate({})", "skewx": "skewX({})", "skewy": "skewY({})"}


class _Lacking(Exception):
    """Valid in a browser, but with no older form."""


def substitute(text: str, variables: Mapping[str, str], within: tuple[str, ...] = ()) -> str:
    """`text` with each var() filled in, or "" if one has no value."""
    if "var(" not in text:
        return text
    parts = []
    for token in tinycss2.parse_component_value_list(text):
        part = token.serialize()
        if token.type == "function" and token.lower_name == "var":
            name, _, fallback = (each.strip() for each in tinycss2.serialize(token.arguments).partition(","))
            usable = name not in within and len(within) < 16  # a variable may not lead back to itself
            part = substitute(variables.get(name, "") * usable, variables, (*within, name))
            part = part or substitute(fallback, variables, within)
        elif token.type == "function" and token.arguments:
            inner = substitute(tinycss2.serialize(token.arguments), variables, within)
            part = inner and f"{token.name}({inner})"
        parts.append(part)
        if not part or sum(map(len, parts)) > MAX_LENGTH:
            return ""
    return "".join(parts)


def plain_value(name: str, text: str) -> str | None:
    """The value for resvg; "" if a browser would ignore it too; None if only a browser can draw it."""
    if name == "stroke-width" and text.startswith("-"):
        return ""
    if _PLAIN.fullmatch(text) and name not in (*TRANSFORMS, "d", "background-color"):
        return "" if name in COLOURS and text[0] in "+-.0123456789" else text
    tokens = _significant(tinycss2.parse_component_value_list(text))
    try:
        if name in TRANSFORMS:
            return _transform(name, tokens)
        if name == "d":
            return str(_significant(tokens[0].arguments)[0].value) if text.startswith("path(") else ""
        if name in COLOURS:
            return _paint(tokens)
        return " ".join(_token(token, name == "filter") for token in tokens)
    except _Lacking:
        return None


def pixels(length: str) -> float:
    """0 for a length that is absent or relative."""
    number = NUMBER.match(length := length.strip())
    return float(number[0]) * _PIXELS.get(length[number.end() :] or "px", 0) if number else 0


def transform_steps(transform: str) -> Iterator[tuple[str, list[float]]]:
    for name, arguments in re.findall(r"(\w+)\s*\(([^)]*)", transform):
        yield name, [float(number) for number in NUMBER.findall(arguments)] or [0]


def _significant(tokens: list[Any]) -> list[Any]:
    return [token for token in tokens if token.type not in ("whitespace", "comment")]


def _paint(tokens: list[Any]) -> str:
    """A colour, or a paint server and the colour to use without it."""
    parts = []
    for token in tokens:
        word = getattr(token, "lower_value", getattr(token, "lower_name", ""))
        if token.type == "url" or word in ("url", "none", "inherit", "context-fill", "context-stroke"):
            parts.append(_token(token))
        elif colour := plain_colour(token):
            return " ".join([*parts, colour])  # what follows is a print colour, such as icc-color()
        elif token.type == "function":
            raise _Lacking
        else:
            return ""
    return " ".join(parts)


def _token(token: Any, in_filter: bool = False) -> str:
    if token.type == "url" or (token.type == "function" and token.lower_name == "url"):
        link = token.value if token.type == "url" else _significant(token.arguments)[0].value
        if not link.startswith("#"):
            raise _Lacking
        return f"url({plain_link(link)})"
    if in_filter and (colour := plain_colour(token)):
        return in_linear_light(colour)  # resvg takes the colour of a drop-shadow() so
    if token.type == "function":
        if token.lower_name == "calc":
            return _calculate(token.arguments)
        if not (in_filter and token.lower_name in _FILTERS):
            raise _Lacking
        return f"{token.lower_name}({' '.join(_token(each, True) for each in _significant(token.arguments))})"
    if token.type == "dimension":
        if token.lower_unit in ("rem", "q"):
            return f"{_number(token):g}"
        if token.lower_unit not in (*_PIXELS, *_DEGREES, "em", "ex"):
            raise _Lacking
        return f"{token.representation}{token.lower_unit}"
    if token.type == "ident":
        if token.lower_value in _LACKING_WORDS:
            raise _Lacking
        return str(_CASED.get(token.lower_value, token.lower_value))
    return str(token.serialize())


def _number(token: Any) -> float:
    """A length in pixels, an angle in degrees, or a plain number."""
    if token.type == "number":
        return float(token.value)
    if token.type == "dimension" and (unit := (_PIXELS | _DEGREES).get(token.lower_unit)):
        return float(token.value * unit)
    if token.type == "() block":
        return float(_calculate(token.content))
    if token.type == "function" and token.lower_name == "calc":
        return float(_calculate(token.arguments))
    raise _Lacking


def _calculate(arguments: list[Any]) -> str:
    tokens = _significant(arguments)
    if len(tokens) % 2 == 0:
        raise _Lacking
    terms = [_number(tokens[0])]
    for sign, operand in zip(tokens[1::2], map(_number, tokens[2::2]), strict=True):
        if sign in ("+", "-"):
            terms.append(operand if sign == "+" else -operand)
        elif sign == "*" or (sign == "/" and operand):
            terms[-1] *= operand if sign == "*" else 1 / operand
        else:
            raise _Lacking
    return f"{sum(terms):.9g}"


def _transform(name: str, tokens: list[Any]) -> str:
    """CSS gives units and has more functions than the `transform` attribute."""
    if any(token.type == "ident" for token in tokens) and len(tokens) == 1:
        return "scale(1)"
    if name != "transform":
        return _step(name, tokens)
    if any(token.type != "function" for token in tokens):
        return ""
    return " ".join(_step(token.lower_name, _significant(token.arguments)) for token in tokens)


def _step(name: str, arguments: list[Any]) -> str:
    def number(token: Any) -> float:
        return (
            token.value / 100 if token.type == "percentage" and name.startswith("scale") else _number(token)
        )

    numbers = [number(token) for token in arguments if token != ","]
    if name in ("translate", "scale", "matrix"):
        return f"{name}({' '.join(map(str, numbers if name == 'matrix' else numbers[:2]))})"
    if name == "skew":
        across, down = (math.tan(math.radians(angle)) for angle in [*numbers, 0, 0][:2])
        return f"matrix(1 {down} {across} 1 0 0)"
    if name not in _STEPS or len(numbers) != (3 if name.endswith("3d") else 1):
        raise _Lacking
    return _STEPS[name].format(*numbers)
