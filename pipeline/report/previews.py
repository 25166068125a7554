"""Small pictures of the built images and GPU textures, and atlas pages at their full size too."""

import base64
import io
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import msgspec
from PIL import Image

from pipeline.errors import AssetError, how_to_install
from pipeline.formats.images import read_image
from pipeline.formats.textures.reading import read_preview
from pipeline.plan.jobs import task_name
from pipeline.report.survey import File, Survey

SIDE = 256
FOR_BROWSERS, FOR_GPUS = (".png", ".jpg", ".jpeg", ".webp"), (".ktx2", ".dds")
SUFFIXES = (*FOR_BROWSERS, *FOR_GPUS, ".gif", ".bmp", ".tga", ".qoi")
# With two at a time, these keep a report within a gigabyte.
MAX_PIXELS, THREADS = 8192 * 4096, 2
# What all the pictures at full size may add to the page.
MAX_WHOLE_BYTES = 32_000_000


class Preview(msgspec.Struct):
    file: int  # its place in the survey's files
    width: int
    height: int
    picture: str  # a data URL
    is_reduced: bool
    whole: str = ""  # a data URL of an atlas page at full size


class Previews(msgspec.Struct):
    previews: list[Preview] = []
    no_preview: dict[str, list[int]] = {}  # the other images, by the reason


def previews(survey: Survey, most: int) -> Previews:
    """Atlas pages come first and mirrored files last, and the larger before the smaller."""
    files, result, room = survey.files, Previews(), MAX_WHOLE_BYTES
    images = [number for number, file in enumerate(files) if file.key.lower().endswith(SUFFIXES)]
    images.sort(key=lambda number: (not _is_page(files[number]), files[number].rule is None))

    def preview(number: int) -> Preview | str:
        file = files[number]
        try:
            return _preview(number, Path(survey.folders[file.folder], file.key), _is_page(file) and room > 0)
        except AssetError as error:
            return error.message
        except ModuleNotFoundError as error:
            return f"it needs the library '{error.name}'. {how_to_install('textures')}"
        except Exception:  # a mirrored file may hold anything
            return "it cannot be read as an image"

    with warnings.catch_warnings(action="ignore"), ThreadPoolExecutor(THREADS) as threads:
        for number, found in zip(images, threads.map(preview, images[:most]), strict=False):
            if isinstance(found, str):
                result.no_preview.setdefault(found, []).append(number)
                continue
            if (room := room - len(found.whole)) <= 0:
                found.whole = ""
            result.previews.append(found)
    result.no_preview[f"the limit of {most} previews was reached; raise it with --previews"] = images[most:]
    return result


def _is_page(file: File) -> bool:
    return (file.rule or "").startswith(task_name("atlas:"))


def _preview(number: int, path: Path, wants_whole: bool) -> Preview:
    suffix = path.suffix.lower()
    if suffix in FOR_GPUS:
        image, size = read_preview(path, MAX_PIXELS if wants_whole else SIDE, MAX_PIXELS)
    else:
        with Image.open(path) as header:
            if header.width * header.height > MAX_PIXELS:
                raise AssetError("this is too large for a preview")
        image = read_image(path)
        size = image.size
    whole = ""
    if wants_whole and suffix in FOR_BROWSERS:
        whole = _data_url(suffix[1:].replace("jpg", "jpeg"), path.read_bytes())
    elif wants_whole:
        whole = _encoded(image, "png", compress_level=3)
    is_enlarged = max(size) <= SIDE // 2  # by the page, which would show any loss
    image.thumbnail((SIDE, SIDE))
    picture = _encoded(image, "webp", lossless=is_enlarged, quality=75, method=2)
    return Preview(number, *size, picture, image.size != size, whole)


def _encoded(image: Image.Image, format: str, **options: int) -> str:
    image.save(file := io.BytesIO(), format, **options)
    return _data_url(format, file.getvalue())


def _data_url(format: str, content: bytes) -> str:
    return f"data:image/{format};base64,{base64.b64encode(content).decode()}"
