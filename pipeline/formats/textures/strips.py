"""One large image on all cores."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from PIL import Image

from pipeline.system.cores import cores

T = TypeVar("T")


def map_strips(encode: Callable[[Image.Image], T], image: Image.Image, rows: int) -> list[T]:
    """`encode` of each `rows` rows, from the top. The cut never depends on the number of cores."""

    def encode_at(top: int) -> T:
        return encode(image.crop((0, top, image.width, min(top + rows, image.height))))

    if image.height <= rows:
        return [encode(image)]
    image.load()
    with ThreadPoolExecutor(cores()) as threads:
        return list(threads.map(encode_at, range(0, image.height, rows)))
