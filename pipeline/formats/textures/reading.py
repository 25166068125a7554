"""Any picture or texture as the source of a texture."""

from pathlib import Path
from typing import TYPE_CHECKING

from PIL import Image

from pipeline.errors import AssetError, warn
from pipeline.formats.images import decode_image, deep_samples
from pipeline.formats.images.files import explaining, read_bytes
from pipeline.formats.textures.texture import Helper, Picture, Stack, size_at
from pipeline.pictures.pixels import Size

if TYPE_CHECKING:
    from pipeline.formats.textures.packed import Packed

CONTAINERS = (b"\xabKTX 20", b"DDS ")
RADIANCE, OPENEXR = b"#?", b"v/1\x01"


def read_texture(
    path: Path,
    vector_size: int | None,
    bits: int,
    *,
    as_data: bool,
    with_levels: bool,
    rule: Helper | None = None,
) -> Stack:
    """All of a file's faces, layers and slices. Its mipmaps come `with_levels`.

    An ordinary image of more `bits` a channel than the caller can use is read as `read_image` reads it.
    A Basis texture needs `rule`, to run its tool.
    """
    data = read_bytes(path)
    with explaining(path):
        if not data.startswith(CONTAINERS):
            return Stack.of(_finite(path, _picture(path, data, vector_size, bits, as_data)))
        if rule and data.startswith(CONTAINERS[0]):
            from pipeline.formats.textures.basis import without_basis

            data = without_basis(path, data, rule)
        packed = _open(path, data, as_data)
        levels = [
            [_finite(path, packed.picture(level, place)) for place in range(packed.shape.pictures_at(level))]
            for level in range(packed.levels if with_levels else 1)
        ]
        return Stack(packed.shape, levels, packed.is_linear)


def read_preview(path: Path, side: int, most_pixels: int) -> tuple[Image.Image, Size]:
    """A KTX2 or DDS file's first picture, at the smallest level that fills `side`; and the file's size."""
    from pipeline.pictures.floats import to_image

    with explaining(path):
        packed = _open(path, read_bytes(path), as_data=False)
        level = max(0, min(packed.levels, (max(packed.size) // side).bit_length()) - 1)
        width, height = size_at(packed.size, level)
        if width * height * packed.shape.pictures_at(level) > most_pixels:
            raise AssetError("this is too large for a preview", path)
        return to_image(packed.picture(level, 0), is_colour=True), packed.size


def _open(path: Path, data: bytes, as_data: bool) -> "Packed":
    from pipeline.formats.textures.dds_reading import open_dds
    from pipeline.formats.textures.ktx2_reading import open_ktx2

    return (open_dds if data.startswith(b"DDS ") else open_ktx2)(path, data, as_data)


def _picture(path: Path, data: bytes, vector_size: int | None, bits: int, as_data: bool) -> Picture:
    if data.startswith(RADIANCE):
        from pipeline.formats import radiance

        return radiance.decode(path, data, as_data)
    if data.startswith(OPENEXR):
        from pipeline.formats import openexr

        return openexr.decode(path, data, as_data)
    samples = deep_samples(data, path, as_data=as_data) if bits > 8 else None
    if samples is not None and samples.itemsize * 8 <= bits:
        return Image.fromarray(samples) if samples.itemsize == 1 else samples
    return decode_image(data, path, vector_size, as_data=as_data)


def _finite(path: Path, picture: Picture) -> Picture:
    """One such pixel would spread through every mip level and filter."""
    if isinstance(picture, Image.Image) or picture.dtype.kind != "f":
        return picture
    import numpy as np

    if np.isfinite(picture).all():
        return picture
    remedy = "Paint them out, or save the picture with 32-bit floats if they overflowed."
    warn("some pixels are infinite or not a number; they become 65504 and 0", path, remedy=remedy)
    return np.nan_to_num(picture, posinf=65504, neginf=-65504)
