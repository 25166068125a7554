"""Small pictures of the built images and GPU textures."""

import base64
import io
import struct
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple, cast

from PIL import Image

from pipeline.formats.images import read_image
from pipeline.formats.textures import Encoding, Format
from pipeline.report.survey import Survey

SIDE = 256
SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".gif", ".bmp", ".tga", ".qoi", ".dds", ".ktx2")
# With two at a time, these keep a report within a gigabyte.
MAX_PIXELS, THREADS = 8192 * 4096, 2
LEVELS = struct.Struct("<12s9I32x")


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
    if path.suffix.lower() == ".ktx2":
        return _read_ktx2(path)
    with Image.open(path) as header:
        _refuse_huge(*header.size)
    image = read_image(path)
    return image, image.size


def _refuse_huge(width: int, height: int) -> None:
    if not 0 < width * height <= MAX_PIXELS:
        raise ValueError("too large for a preview")


def _read_ktx2(path: Path) -> tuple[Image.Image, tuple[int, int]]:
    """The smallest level that fills a preview, and the size of the first."""
    from pipeline.formats.textures import ktx2

    with path.open("rb") as file:
        identifier, vulkan, _, width, height, _, _, _, levels, packing = LEVELS.unpack(file.read(LEVELS.size))
        if identifier != ktx2.IDENTIFIER or packing:
            raise ValueError("not plain KTX2")
        level = max(0, min(levels, (max(width, height) // SIDE).bit_length()) - 1)
        size = max(1, width >> level), max(1, height >> level)
        _refuse_huge(*size)
        file.seek(LEVELS.size + level * ktx2.LEVEL_ENTRY_BYTES)
        offset, length = struct.unpack("<2Q", file.read(16))
        file.seek(offset)
        data = file.read(min(length, 4 * MAX_PIXELS))
    for kinds in (ktx2.KINDS, ktx2.KINDS_WITH_ALPHA):
        for format, kind in kinds.items():
            encoding = Encoding(cast(Format, format))
            if vulkan in (kind.vulkan, ktx2.vulkan_format(encoding, kind)):
                return _decode(encoding, kinds is ktx2.KINDS_WITH_ALPHA, size, data), (width, height)
    raise ValueError("a format that we do not write")


def _decode(encoding: Encoding, has_alpha: bool, size: tuple[int, int], data: bytes) -> Image.Image:
    format, block = encoding.format, encoding.block
    if format == "rgba8":
        return Image.frombytes("RGBA", size, data)
    if format.startswith("bc"):
        mode = {"bc4": "L", "bc5": "RGB"}.get(format, "RGBA")
        return Image.frombytes(mode, size, data, "bcn", (int(format[2]), format.upper()))

    import texture2ddecoder

    is_astc = format.startswith("astc")
    blocks = -(-size[0] // block[0]) * -(-size[1] // block[1])
    if len(data) < blocks * (16 if is_astc or has_alpha else 8):  # the decoder would read past the end
        raise ValueError("cut short")
    if is_astc:
        pixels = texture2ddecoder.decode_astc(data, *size, *block)
    else:
        pixels = (texture2ddecoder.decode_etc2a8 if has_alpha else texture2ddecoder.decode_etc2)(data, *size)
    return Image.frombytes("RGBA", size, pixels, "raw", "BGRA")


def _data_url(image: Image.Image) -> str:
    is_whole = max(image.size) <= SIDE // 2  # the page enlarges it, which would show any loss
    image.thumbnail((SIDE, SIDE))
    file = io.BytesIO()
    image.save(file, "webp", lossless=is_whole, quality=75, method=2)
    return f"data:image/webp;base64,{base64.b64encode(file.getvalue()).decode()}"
