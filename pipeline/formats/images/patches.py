"""GIF and APNG store each frame as a patch on what the frames before it left."""

from collections.abc import Iterable, Iterator
from enum import IntEnum
from typing import NamedTuple

from PIL import Image


class Disposal(IntEnum):
    """What becomes of a patch's rectangle after its frame, numbered as in APNG."""

    KEEP = 0
    CLEAR = 1
    RESTORE = 2


class Patch(NamedTuple):
    image: Image.Image
    corner: tuple[int, int]
    duration: float  # milliseconds
    disposal: Disposal
    blends: bool  # or replaces what is under it


def compose(size: tuple[int, int], patches: Iterable[Patch]) -> Iterator[tuple[Image.Image, float]]:
    canvas = None
    for image, (left, top), duration, disposal, blends in patches:
        frame = canvas.copy() if canvas else Image.new("RGBA", size)
        if blends and canvas:
            frame.alpha_composite(image, (left, top))
        else:
            frame.paste(image, (left, top))
        yield frame, duration
        if disposal != Disposal.RESTORE:
            canvas = frame.copy()
            if disposal == Disposal.CLEAR:
                canvas.paste(0, (left, top, left + image.width, top + image.height))
