"""The one image decoder. It loads Pillow on first use, so `rules()` may import this module."""

from __future__ import annotations

import functools
import io
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from pipeline.errors import AssetError, warn
from pipeline.formats.images import png_checks
from pipeline.formats.placeholders import refuse_placeholder

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from PIL.Image import Image
    from PIL.ImageFile import ImageFile

MAX_SIDE = 16384
MAX_PIXELS = MAX_SIDE * MAX_SIDE  # in any shape: a strip of frames may be longer
LONGEST_STRIP = 1 << 20  # each row costs time and memory, however narrow
MAX_DRAWN_SIDE = 8192  # resvg ends the process when it runs out of memory

# Pillow loads a plug-in for each name that it tries, so the usual ones come first. TGA has no signature.
_FORMATS = ("PNG", "JPEG", "GIF", "BMP", "PPM", "WEBP", "TIFF", "DDS", "QOI", "PCX", "TGA")
_NAMES = "PNG, JPEG, GIF, BMP, TGA, WebP, TIFF, DDS, QOI, PCX, PNM, PSD or SVG"
IMAGE_SUFFIXES = frozenset(
    {".png", ".jpg", ".jpeg", ".gif", ".bmp", ".tga", ".webp", ".tif", ".tiff", ".dds", ".qoi", ".pcx"}
    | {".pbm", ".pgm", ".ppm", ".pnm", ".psd", ".psb", ".svg"}
)


def is_image(path: Path) -> bool:
    return path.suffix.lower() in IMAGE_SUFFIXES


def is_aseprite(path: Path) -> bool:
    """`read_image` does not take these: `formats.aseprite` does."""
    return path.suffix.lower() in (".aseprite", ".ase")


def is_vector(path: Path) -> bool:
    return path.suffix.lower() == ".svg"


def read_image(path: Path, vector_size: int | None = None, *, as_data: bool = False) -> Image:
    """The picture as 8-bit RGBA with straight alpha, upright, and without metadata.

    An animation gives its first frame. Colour values stay as stored, except that CMYK becomes sRGB.
    An SVG is drawn at its own size, or with `vector_size` pixels on its longer side.
    """
    try:
        data = path.read_bytes()
        if len(data) < 1024:
            refuse_placeholder(path)
    except OSError as error:
        raise AssetError(f"cannot read the image: {error.strerror}", path) from None
    return decode_image(data, path, vector_size)


class Frame(NamedTuple):
    image: Image
    duration: int  # in milliseconds


_ANIMATED = ("GIF", "PNG", "WEBP")


def is_animated(path: Path) -> bool:
    """Whether the file is a GIF, APNG or WebP of several frames."""
    from PIL import Image

    try:
        with Image.open(path, formats=_ANIMATED) as image:
            return getattr(image, "is_animated", False)
    except Exception:
        return False


def read_frames(path: Path) -> list[Frame]:
    """Each frame of an animation, whole, as `read_image` gives a picture."""
    from PIL import ImageSequence

    if not is_animated(path):
        return [Frame(read_image(path), 100)]
    frames = ImageSequence.Iterator(_open(path, path.read_bytes()))
    return [Frame(each.convert("RGBA"), round(each.info.get("duration", 0)) or 100) for each in frames]


def read_samples(path: Path, *, as_data: bool = False) -> NDArray[Any]:
    """The picture as rows of RGBA at the file's own depth: uint8, uint16 or float32."""
    import numpy as np

    if not is_vector(path) and (data := path.read_bytes()).startswith((b"\x89PNG", b"II", b"MM")):
        image = _open(path, data)
        if image.mode == "F" or image.mode.startswith("I;16"):
            grey = np.asarray(image).astype(np.float32 if image.mode == "F" else np.uint16)
            return np.dstack([grey, grey, grey, np.full_like(grey, 1 if image.mode == "F" else 65535)])
    return np.asarray(read_image(path, as_data=as_data))


def decode_image(data: bytes, path: Path, vector_size: int | None = None, embedded: bool = False) -> Image:
    """As `read_image`, from the bytes of the file `path`, or of a bitmap that is `embedded` in it."""
    try:
        image = _draw(path, data, vector_size) if is_vector(path) and not embedded else _decode(path, data)
    except (AssetError, ImportError):
        raise
    except MemoryError:
        remedy = "Scale it down, or build with fewer workers: `doit -n 1`."
        raise AssetError(
            "there is not enough memory for an image of this size", path, remedy=remedy
        ) from None
    except Exception as error:  # decoders raise every type there is on a damaged file
        problem = f"the image is damaged or cut short ({error or type(error).__name__})"
        raise AssetError(problem, path, remedy="Export or check it out again.") from None
    image.info = {}
    return image


def _draw(path: Path, data: bytes, vector_size: int | None) -> Image:
    from pipeline.formats.svg import Drawing

    drawing = Drawing(path, data)
    size = drawing.size(vector_size)
    if size[0] * size[1] > MAX_DRAWN_SIDE**2:
        raise _too_large(path, f"the drawing, at {size[0]}x{size[1]},", MAX_DRAWN_SIDE)
    return _decode(path, drawing.to_png(size))


def _decode(path: Path, data: bytes) -> Image:
    if data.startswith(b"8BPS"):
        return _flatten_psd(path, data)
    image = _open(path, data)
    if image.format in _ANIMATED and getattr(image, "is_animated", False):
        warn(
            "only the first frame of this animation is used",
            path,
            remedy="Save one frame as a still picture.",
        )
    if image.format == "PNG":
        png_checks.check_before_decoding(image, data)
        image.load()
        png_checks.check_after_decoding(image, data)
    elif image.format == "JPEG" and image.width * image.height > len(data) * 8 * 64:
        # Each 8x8 block takes a bit at least, and libjpeg would paint the missing ones grey.
        raise ValueError("the file is too small for the size in its header")
    else:
        image.load()
    return _upright(image, _to_rgba(image, data))


@functools.cache
def _replace_pillows_limit() -> None:
    from PIL import Image

    Image.MAX_IMAGE_PIXELS = MAX_PIXELS
    warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


def _open(path: Path, data: bytes) -> ImageFile:
    """Read the header alone."""
    from PIL import Image, UnidentifiedImageError

    _replace_pillows_limit()
    try:
        image = Image.open(io.BytesIO(data), formats=_FORMATS)
    except Image.DecompressionBombError:
        raise _too_large(path, "the image") from None
    except UnidentifiedImageError:
        problem = "this is not an image, or its header is damaged"
        raise AssetError(problem, path, remedy=f"Export it as {_NAMES}.") from None
    _refuse_huge(path, *image.size)
    return image


def _refuse_huge(path: Path, width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise _too_large(path, f"the image, at {width}x{height},")
    if max(width, height) > LONGEST_STRIP:
        problem = f"the image, at {width}x{height}, is longer than the limit of {LONGEST_STRIP:,} pixels"
        raise AssetError(problem, path, remedy="Split it.")


def _too_large(path: Path, subject: str, side: int = MAX_SIDE) -> AssetError:
    problem = f"{subject} has more pixels than the limit of {side}x{side}"
    return AssetError(problem, path, remedy="Scale it down, or split it.")


def _to_rgba(image: Image, data: bytes) -> Image:
    if image.mode == "RGBA":
        return image
    if image.format == "PNG" and image.mode in ("L", "RGB") and "transparency" in image.info:
        return _apply_colour_key(image, data)
    if image.mode.startswith("I"):
        return _from_deep_grey(image)
    if image.mode == "F":
        image = image.point(lambda value: value * 255 + 0.5)
    elif image.mode == "LAB":
        image = image.convert("RGB")  # straight to RGBA, it would come out transparent
    elif image.mode == "CMYK" and image.info.get("icc_profile"):
        from PIL import ImageCms

        inks, screen = io.BytesIO(image.info["icc_profile"]), ImageCms.createProfile("sRGB")
        image = ImageCms.buildTransform(inks, screen, "CMYK", "RGB").apply(image)
    return image.convert("RGBA")


def _from_deep_grey(image: Image) -> Image:
    """Keep the high byte of 16-bit grey, which Pillow would clip to white."""
    wide = image.convert("I")
    grey = wide.point(lambda value: value / 256).convert("L").convert("RGB")
    key = image.info.get("transparency")
    grey.putalpha(255 if key is None else wide.point([255 * (value != key) for value in range(65536)], "L"))
    return grey


def _apply_colour_key(image: Image, png: bytes) -> Image:
    """A PNG names its transparent colour at the file's own depth, which Pillow compares with 8 bits."""
    from PIL import Image, ImageChops

    def keyed(pixels: Image.Image, key: object) -> Image.Image:
        pixels.info["transparency"] = key
        return pixels.convert("RGBA")

    depth, key = png[24], image.info["transparency"]
    if depth < 8:
        white = 2**depth - 1
        return keyed(image, (key & white) * 255 // white)
    if depth == 8:
        return keyed(image, key)
    # Pillow keeps the high bytes. Told that the samples are little-endian, it keeps the low ones.
    low_bytes = Image.open(io.BytesIO(png))
    low_bytes.tile = [tile._replace(args="RGB;16L") for tile in low_bytes.tile]
    high = keyed(image, tuple(value >> 8 for value in key))
    low = keyed(low_bytes, tuple(value & 255 for value in key))
    high.putalpha(ImageChops.lighter(high.getchannel("A"), low.getchannel("A")))
    return high


def _upright(original: Image, pixels: Image) -> Image:
    if "exif" in original.info:
        from PIL import ImageOps

        pixels.info = {"exif": original.info["exif"]}
        ImageOps.exif_transpose(pixels, in_place=True)
    return pixels


def _flatten_psd(path: Path, data: bytes) -> Image:
    _refuse_huge(path, int.from_bytes(data[18:22]), int.from_bytes(data[14:18]))
    from psd_tools import PSDImage

    _replace_pillows_limit()
    document = PSDImage.open(io.BytesIO(data))
    # Photoshop's own flattened copy is exact, where redrawing the layers would lose their effects.
    with warnings.catch_warnings():
        warnings.filterwarnings("error", module="psd_tools")  # it would paint a damaged channel black
        convert = document.color_mode.name == "CMYK" or document.depth == 32  # inks, or linear light
        flat = document.topil(apply_icc=convert) if document.has_preview() else None
    if flat is None:
        remedy = "Save it with Maximize Compatibility on, or export a PNG."
        raise AssetError("the document holds no flattened picture", path, remedy=remedy)
    return _to_rgba(flat, data)
