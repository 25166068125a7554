"""One large image on all cores, and after an edit only the rows that changed."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from PIL import Image

from pipeline.formats.textures.texture import Helper
from pipeline.pictures.pixels import Size
from pipeline.system.cores import cores

T = TypeVar("T")
R = TypeVar("R")


def map_strips(
    encode: Callable[..., R], image: Image.Image, rows: int, rule: Helper | None, *arguments: Any
) -> list[R]:
    """`encode(strip, *arguments)` of each `rows` rows, from the top. The cut never depends on the cores.

    With a rule, each call is one of its parts: `encode` then takes the strip through `whole()`.
    """

    def encode_at(top: int) -> R:
        strip = image.crop((0, top, image.width, min(top + rows, image.height)))
        if rule is None:
            return encode(strip, *arguments)
        return rule.part(encode, (strip.mode, strip.size, strip.tobytes()), *arguments)

    if image.height <= rows:
        return [encode(image, *arguments)]
    image.load()
    return on_all_cores(encode_at, range(0, image.height, rows))


Strip = Image.Image | tuple[str, Size, bytes]  # a part's arguments are plain data


def whole(strip: Strip) -> Image.Image:
    return strip if isinstance(strip, Image.Image) else Image.frombytes(*strip)


def on_all_cores(function: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """Cores come free as other rules end, so with only one we ask again after each item."""
    results: list[R] = []
    for done, item in enumerate(items):
        if done < len(items) - 1 and cores() > 1:
            from concurrent.futures import ThreadPoolExecutor

            with ThreadPoolExecutor(cores()) as threads:
                return [*results, *threads.map(function, items[done:])]
        results.append(function(item))
    return results
