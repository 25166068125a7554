"""One picture of a sprite, and what trimming and scaling do to it."""

from pathlib import Path
from typing import NamedTuple

from PIL import Image

from pipeline.errors import AssetError
from pipeline.formats.images import is_vector, read_image
from pipeline.pictures.pixels import resize

MAX_SCALED_PIXELS = 8192 * 8192


class Borders(NamedTuple):
    left: int
    top: int
    right: int
    bottom: int


class Frame(NamedTuple):
    """All measures are in pixels from the top left of the untrimmed picture, so trimming moves nothing."""

    name: str
    path: Path
    image: Image.Image  # RGBA with straight alpha: what is left after trimming
    size: tuple[int, int]  # before trimming
    offset: tuple[int, int] = (0, 0)  # where `image` lies
    pivot: tuple[float, float] | None = None
    borders: Borders | None = None  # of a nine-slice
    content: Borders | None = None  # the margins around a nine-slice's content
    slices: tuple[tuple[str, tuple[int, ...]], ...] = ()  # named x, y, width, height


def trimmed(frame: Frame, threshold: int = 0) -> Frame:
    """Without the edges whose alpha is at most `threshold`. One transparent pixel is left of a blank frame.

    A nine-slice stays whole, since engines measure its borders from the edges of what is packed.
    """
    image = frame.image
    if frame.borders:
        return frame
    if threshold:
        box = image.getchannel("A").point([0] * (threshold + 1) + [1] * (255 - threshold)).getbbox()
    else:
        box = image.getbbox()
    if box is None:
        return frame._replace(image=Image.new("RGBA", (1, 1)))
    if box == (0, 0, *image.size):
        return frame
    return frame._replace(image=image.crop(box), offset=(frame.offset[0] + box[0], frame.offset[1] + box[1]))


def scaled(frame: Frame, scale: float, nearest: bool = False, srgb: bool = True) -> Frame:
    """Untrimmed, at another size. Scaling the whole picture keeps an animation's frames in register."""
    size = max(1, int(frame.size[0] * scale + 0.5)), max(1, int(frame.size[1] * scale + 0.5))
    if scale > 1 and size[0] * size[1] > MAX_SCALED_PIXELS:
        problem = (
            f"at scale {scale:g}, {frame.name!r} is {size[0]}x{size[1]}: over {MAX_SCALED_PIXELS:,} pixels"
        )
        raise AssetError(problem, frame.path, remedy="Use a smaller scale.")
    if is_vector(frame.path):
        whole = read_image(frame.path, vector_size=max(size))
    else:
        whole = Image.new("RGBA", frame.size)
        whole.paste(frame.image, frame.offset)
    x, y = size[0] / frame.size[0], size[1] / frame.size[1]

    def box(sides: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(round(side * factor) for side, factor in zip(sides, (x, y, x, y), strict=True))

    def margins(old: Borders | None) -> Borders | None:
        if not old:
            return None
        left, top, right, bottom = box(old)
        return Borders(left, top, min(right, size[0] - left), min(bottom, size[1] - top))

    return frame._replace(
        image=resize(whole, size, srgb=srgb, resample=Image.Resampling.NEAREST if nearest else None),
        size=size,
        offset=(0, 0),
        pivot=frame.pivot and (frame.pivot[0] * x, frame.pivot[1] * y),
        borders=margins(frame.borders),
        content=margins(frame.content),
        slices=tuple((name, box(bounds)) for name, bounds in frame.slices),
    )
