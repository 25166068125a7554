"""Small pictures of the built images and GPU textures."""

import base64
import io
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from pipeline.formats.images import read_image
from pipeline.formats.textures.reading import read_preview
from pipeline.report.survey import Survey

SIDE = 256
SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".gif", ".bmp", ".tga", ".qoi", ".dds", ".ktx2")
# With two at a time, these keep a report within a gigabyte.
MAX_PIXELS, THREADS = 8192 * 4096, 2


class Preview(NamedTuple):
    file: int  # its place in the survey's files
    width: int
    height: int
    picture: str  # a data URL


def previews(survey: Survey, most: int) -> list[Preview]:
    """Rules' outputs come before mirrored files, and the larger before the smaller."""
    images = [number for number, file in enumerate(survey.files) if file.key.lower().endswith(SUFFIXES)]
    images.sort(key=lambda number: survey.files[number].rule is None)

    def preview(number: int) -> Preview | None:
        file = survey.files[number]
        try:
            image, size = _read(Path(survey.folders[file.folder], file.key))
            return Preview(number, *size, _data_url(image))
        except Exception:  # a mirrored file may hold anything, and a decoder may not be installed
            return None

    with warnings.catch_warnings(action="ignore"), ThreadPoolExecutor(THREADS) as threads:
        return list(filter(None, threads.map(preview, images[:most])))


def _read(path: Path) -> tuple[Image.Image, tuple[int, int]]:
    if path.suffix.lower() in (".ktx2", ".dds"):
        return read_preview(path, SIDE, MAX_PIXELS)
    with Image.open(path) as header:
        if not 0 < header.width * header.height <= MAX_PIXELS:
            raise ValueError("too large for a preview")
    image = read_image(path)
    return image, image.size


def _data_url(image: Image.Image) -> str:
    is_whole = max(image.size) <= SIDE // 2  # the page enlarges it, which would show any loss
    image.thumbnail((SIDE, SIDE))
    file = io.BytesIO()
    image.save(file, "webp", lossless=is_whole, quality=75, method=2)
    return f"data:image/webp;base64,{base64.b64encode(file.getvalue()).decode()}"
