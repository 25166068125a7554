"""Colour profiles, applied to 8-bit pixels by Little CMS."""

from __future__ import annotations

import functools
import io
import itertools
from pathlib import Path
from typing import TYPE_CHECKING

from PIL import Image

from pipeline.errors import warn

if TYPE_CHECKING:
    from PIL.ImageCms import ImageCmsTransform

_MODES = {b"RGB ": "RGB", b"GRAY": "L", b"CMYK": "CMYK"}
_LEVELS = [0, 8, 24, 64, 128, 192, 255]
_ROUNDING = 2  # levels by which the many profiles that are called sRGB differ


def to_srgb(path: Path, image: Image.Image, profile: bytes | None) -> Image.Image:
    """An RGBA image in sRGB. One that is in sRGB already keeps its bytes."""
    if not profile or is_srgb(profile):
        return image
    transform = _transform(profile)
    mode = transform.input_mode if transform else None
    if not transform or mode == "CMYK" or (mode == "L" and not _is_grey(image)):
        _warn_of_unusable(path)
        return image
    converted = transform.apply(image.convert(mode))
    converted.putalpha(image.getchannel("A"))
    return converted


def to_rgb(path: Path, image: Image.Image, profile: bytes | None) -> Image.Image:
    """CMYK or Lab as sRGB."""
    if image.mode == "CMYK" and profile:
        if (transform := _transform(profile)) and transform.input_mode == "CMYK":
            return transform.apply(image)
        _warn_of_unusable(path)
    return image.convert("RGB")


def as_rgba(path: Path, image: Image.Image) -> tuple[Image.Image, bytes | None]:
    """A Pillow image of any 8-bit mode as RGBA, and the profile that is still to be applied."""
    image.load()
    profile = image.info.get("icc_profile")
    if image.mode in ("CMYK", "LAB"):
        return to_rgb(path, image, profile).convert("RGBA"), None
    return image if image.mode == "RGBA" else image.convert("RGBA"), profile


@functools.lru_cache(16)
def is_srgb(profile: bytes) -> bool:
    """Judged by what the profile does, since names vary."""
    transform = _transform(profile)
    if not transform or transform.input_mode == "CMYK":
        return False
    colours = bytes(itertools.chain(*itertools.product(_LEVELS, repeat=3)))
    probe = Image.frombytes("RGB", (len(colours) // 3, 1), colours).convert(transform.input_mode)
    pairs = zip(probe.convert("RGB").tobytes(), transform.apply(probe).tobytes(), strict=True)
    return all(abs(before - after) <= _ROUNDING for before, after in pairs)


@functools.lru_cache(16)
def _transform(profile: bytes) -> ImageCmsTransform | None:
    from PIL import ImageCms

    try:
        mode = _MODES[profile[16:20]]
        # Little CMS's shortcut for grey is coarse in the shadows.
        flags = ImageCms.Flags.NOOPTIMIZE if mode == "L" else ImageCms.Flags.NONE
        flags |= ImageCms.Flags.NOCACHE  # which threads would share
        return ImageCms.buildTransform(
            io.BytesIO(profile), ImageCms.createProfile("sRGB"), mode, "RGB", flags=flags
        )
    except (KeyError, ImageCms.PyCMSError):
        return None


def _is_grey(image: Image.Image) -> bool:
    red, green, blue, _ = (band.tobytes() for band in image.split())
    return red == green == blue


def _warn_of_unusable(path: Path) -> None:
    problem = "the colour profile is unreadable or does not suit the picture, so it is ignored"
    warn(problem, path, remedy="Convert the picture to sRGB, or save it without a profile.")
