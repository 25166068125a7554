"""Finds the groups that resvg cuts off.

It draws a group with opacity, a clip, a mask or a filter on a layer of at most five times the picture's size.
For a layer within layers it misplaces that limit, so artwork far outside the page can hide what is on it.
"""

import functools
from collections.abc import Callable
from xml.etree.ElementTree import Element

import numpy as np
from PIL import Image

from .elements import by_link, link_of, name_of

_LAYERING = {"opacity", "clip-path", "mask", "filter"}
_SAFE_DEPTH = 2
_SIDE, _WIDER = 32, 16  # a trial picture's pixels, and how many times larger the second one's canvas is
_VISIBLE = 48  # of 255


def cuts_groups(root: Element, render: Callable[[Element], Image.Image]) -> bool:
    """The limit grows with the canvas, so on a wider one a small trial picture then comes out otherwise."""
    if _depth(root) <= _SAFE_DEPTH:
        return False
    trial = Element(root.tag, root.attrib, width=str(_SIDE), height=str(_SIDE), overflow="visible")
    trial.set("preserveAspectRatio", "none")
    trial.extend(root)

    def on_canvas(side: int) -> np.ndarray:
        canvas = Element(root.tag, width=str(side), height=str(side))
        canvas.append(trial)
        return np.asarray(render(canvas).crop((0, 0, _SIDE, _SIDE)).convert("RGBa"), int)

    return bool(np.abs(on_canvas(_SIDE) - on_canvas(_SIDE * _WIDER)).max() > _VISIBLE)


def _depth(root: Element) -> int:
    """Of the layers, at most."""
    targets = by_link(root)

    @functools.cache
    def below(element: Element) -> int:
        used = (
            [targets[link_of(element)]] if name_of(element) == "use" and link_of(element) in targets else []
        )
        is_layer = element is not root and name_of(element) in ("svg", "symbol")
        is_layer |= "style" in element.attrib or not _LAYERING.isdisjoint(element.attrib)
        return is_layer + max(map(below, [*element, *used]), default=0)

    return below(root)
