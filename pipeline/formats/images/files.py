"""What the readers of all picture formats share: their results, their limits and their errors."""

from __future__ import annotations

import contextlib
import functools
import importlib
import io
import re
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from pipeline.errors import AssetError, warn
from pipeline.formats.placeholders import refuse_placeholder

if TYPE_CHECKING:
    from collections.abc import Iterator

    from numpy.typing import NDArray
    from PIL.Image import Image
    from PIL.ImageFile import ImageFile

MAX_SIDE = 16384
MAX_PIXELS = MAX_SIDE * MAX_SIDE  # in any shape: a strip of frames may be longer
LONGEST_STRIP = 1 << 20  # each row costs time and memory, however narrow
DEFAULT_DURATION = 100  # milliseconds; browsers give it to any frame of 10 or less

_NAMES = "PNG, JPEG, GIF, BMP, TGA, WebP, TIFF, DDS, QOI, PCX, PNM, PSD, Aseprite or SVG"
# Formats that are not read here, by how their files begin.
_OTHERS = {
    rb"#\?(RADIANCE|RGBE)": "a Radiance HDR",
    rb"v/1\x01": "an OpenEXR",
    rb"\xabKTX 20": "a KTX2",
    rb"\xabKTX 11": "a KTX",
    rb"sB\x13\0": "a Basis Universal",
    rb"\x13\xab\xa1\x5c": "an ASTC",
    rb"PVR\x03": "a PVR",
    rb"PKM [12]0": "a PKM",
    rb"VTF\0": "a VTF",
    rb"BLP[12]": "a BLP",
    rb"....ftyp.{0,24}avi[fs]": "an AVIF",
    rb"....ftyp(he[iv].|m[is]f1)": "a HEIF",
    rb"....ftyp|\x1a\x45\xdf\xa3": "a video",
    rb"\xff\x0a|\0\0\0\x0cJXL ": "a JPEG XL",
    rb"\xff\x4f\xff\x51|\0\0\0\x0cjP  ": "a JPEG 2000",
    rb"II\xbc": "a JPEG XR",
    rb"\x8aMNG": "an MNG",
    rb"\x89PNG.{8}CgBI": "an iOS-optimised PNG (CgBI)",
    rb"\0\0[\x01\x02]\0[^\0]\0": "a Windows icon or cursor",
    rb"icns": "a macOS icon",
    rb"BA\x28": "an OS/2 bitmap array",
    rb"P7\s": "a PAM",
    rb"PF\s": "a colour PFM",
    rb"\x01\xda[\0\x01]": "an SGI",
    rb"\x59\xa6\x6a\x95": "a Sun raster",
    rb"SDPX|XPDS": "a DPX",
    rb"FORM....(ILBM|PBM )": "an IFF",
    rb"/\* XPM": "an XPM",
    rb"gimp xcf": "a GIMP",
    rb"PK\x03\x04.{26}mimetype.{0,40}(krita|openraster)": "a Krita or OpenRaster",
    rb"PDN3": "a Paint.NET",
    rb"CSFCHUNK": "a Clip Studio",
    rb"\0\xffKA": "an Affinity",
    rb"%PDF": "a PDF or Illustrator",
    rb"%!PS|\xc5\xd0\xd3\xc6": "a PostScript",
    rb"\x1f\x8b\x08": "a gzip",
}


class Stored(NamedTuple):
    """A decoded picture, before its colours are converted and it is turned upright."""

    pixels: Image | NDArray[Any]  # RGBA; an array holds more than 8 bits
    profile: bytes | None = None
    orientation: int = 1  # as in EXIF
    other_colours: str = ""  # what the file says of its colours, if they are not sRGB and cannot be converted
    pixel_shape: str = ""  # what it says of its pixels, if they are not square


class Frame(NamedTuple):
    image: Image
    duration: int = DEFAULT_DURATION  # milliseconds
    plays: int = 0  # how often the whole animation is shown; 0 is for ever


def read_bytes(path: Path) -> bytes:
    try:
        data = path.read_bytes()
        if len(data) < 1024:
            refuse_placeholder(path)
    except OSError as error:
        raise AssetError(f"cannot read the image: {error.strerror}", path) from None
    return data


@contextlib.contextmanager
def explaining(path: Path) -> Iterator[None]:
    """Turn whatever goes wrong in a decoder into an error that names the file."""
    try:
        yield
    except (AssetError, ImportError):
        raise
    except MemoryError:
        problem = "there is not enough memory for an image of this size"
        remedy = "Scale it down, or build with fewer workers: `doit -n 1`."
        raise AssetError(problem, path, remedy=remedy) from None
    except Exception as error:  # decoders raise every type there is on a damaged file
        problem = f"the image is damaged or cut short ({str(error) or type(error).__name__})"
        raise AssetError(problem, path, remedy="Export or check it out again.") from None


def unsupported(path: Path, what: str) -> AssetError:
    """The error for a valid file that we cannot read."""
    return AssetError(f"{what} is not supported", path, remedy="Export it as PNG.")


def unknown(path: Path, data: bytes) -> AssetError:
    """The error for a file that no reader takes."""
    if re.match(rb"(\xef\xbb\xbf)?\s*(<[?!].{0,1000})?<svg", data, re.DOTALL):
        return AssetError("this is an SVG file", path, remedy="End its name in .svg.")
    if data.startswith((b"\x89PNG\n\x1a", b"\x89PNG\r\n\x1a\r", b"\x89PNG\r\r")):
        remedy = "Export it again. In Git, mark pictures as `binary` in .gitattributes."
        return AssetError("this PNG was damaged by converting its line ends", path, remedy=remedy)
    name = next((name for start, name in _OTHERS.items() if re.match(start, data, re.DOTALL)), None)
    problem = f"this is {name} file, which is not supported here"
    if not name:
        problem = "this is not an image in a format that we know"
    return AssetError(problem, path, remedy=f"Export it as {_NAMES}.")


def open_header(path: Path, data: bytes, kind: str) -> ImageFile:
    """A file with its pixels not yet decoded. `kind` is spelled as in Pillow's plugins: "Jpeg", "WebP"."""
    from PIL import Image

    _replace_pillows_limit()
    plugin = importlib.import_module(f"PIL.{kind}ImagePlugin")  # Image.open would load up to 45 others
    try:
        image: ImageFile = getattr(plugin, f"{kind}ImageFile")(io.BytesIO(data))
    except Image.DecompressionBombError:
        raise too_large(path, "the image") from None
    except SyntaxError:
        raise ValueError("its header cannot be read") from None
    check_size(path, *image.size)
    return image


@functools.cache
def _replace_pillows_limit() -> None:
    from PIL import Image

    Image.MAX_IMAGE_PIXELS = MAX_PIXELS
    warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


def check_size(path: Path, width: int, height: int) -> None:
    _replace_pillows_limit()
    if min(width, height) < 1:
        raise ValueError(f"its size is {width}x{height}")
    if width * height > MAX_PIXELS:
        raise too_large(path, f"the image, at {width}x{height},")
    if max(width, height) > LONGEST_STRIP:
        problem = f"the image, at {width}x{height}, is longer than the limit of {LONGEST_STRIP:,} pixels"
        raise AssetError(problem, path, remedy="Split it.")


def warn_of_later_frames(path: Path) -> None:
    remedy = "Save the frame that you want as a still picture, or give the file to an [[atlas]]."
    warn("only the first frame of this animation is used", path, remedy=remedy)


def warn_of_pixel_shape(path: Path, claim: str) -> None:
    if claim:
        remedy = "Export it with square pixels, and one resolution across and down."
        warn(f"the picture states {claim}, but is not stretched", path, remedy=remedy)


def too_large(path: Path, subject: str, side: int = MAX_SIDE) -> AssetError:
    problem = f"{subject} has more pixels than the limit of {side}x{side}"
    return AssetError(problem, path, remedy="Scale it down, or split it.")


def orientation_in(exif: bytes | None) -> int:
    if exif:
        from PIL import Image

        with contextlib.suppress(Exception):  # unreadable metadata leaves the pixels sound
            (tags := Image.Exif()).load(exif)
            return int(tags.get(0x0112, 1))
    return 1
