"""Decoding, shrinking and encoding a model's images."""

import io
import re
from pathlib import Path
from typing import TYPE_CHECKING

from PIL import ExifTags, Image

from pipeline.formats.images import decode_image, deep_samples, read_image
from pipeline.pictures.normal_maps import unit_normals
from pipeline.pictures.pixels import fit, is_opaque, resize

from .texture_kinds import PICTURES, Source, content_of, kind_of
from .texture_uses import COLOURS

if TYPE_CHECKING:
    from pipeline.pictures.floats import Array

EMBEDDED = Path("a model's texture")
TURN = Image.Transpose
UNDO_ORIENTATION = {2: TURN.FLIP_LEFT_RIGHT, 3: TURN.ROTATE_180, 4: TURN.FLIP_TOP_BOTTOM, 5: TURN.TRANSPOSE}
UNDO_ORIENTATION |= {6: TURN.ROTATE_90, 7: TURN.TRANSVERSE, 8: TURN.ROTATE_270}


def read_texture(source: Source, is_colour: bool = False) -> Image.Image:
    """As renderers see it: in the formats that they load, they ignore colour profiles and EXIF turns."""
    source = content_of(source)
    return _as_stored(_decoded(source, is_colour), source)


def read_deep(source: Source) -> "Array | None":
    """As `read_texture` gives data, if it has more than 8 bits a channel."""
    data, path = (source.read_bytes(), source) if isinstance(source, Path) else (source, EMBEDDED)
    samples = deep_samples(data, path, as_data=True)
    if samples is None or samples.itemsize == 1:
        return None
    import numpy as np

    return np.dstack([np.asarray(_as_stored(Image.fromarray(samples[..., n]), source)) for n in range(4)])


def encode(image: Image.Image, kind: str = "png", **options: int) -> bytes:
    if kind == "jpeg" or is_opaque(image):
        image = image.convert("RGB")
    file = io.BytesIO()
    # Full-size chroma, because a data texture's channels have nothing to do with each other.
    image.save(file, kind, **{"quality": 92, "subsampling": 0, "exact": True, **options})
    return file.getvalue()


def fitted(
    source: Source, max_size: int | None, use: str, convert: bool, encoded_later: bool
) -> bytes | None:
    """The image as it must be embedded, or None if it can stay as it is."""
    pixels = _decoded(source, is_colour=use in COLOURS)
    if max(pixels.size) <= (max_size or max(pixels.size)) and not convert:
        return None
    pixels = _as_stored(pixels, source)
    size = fit(pixels.size, max_size or max(pixels.size))
    if use not in COLOURS and not encoded_later and (samples := read_deep(source)) is not None:
        from pipeline.formats.textures import Encoding
        from pipeline.formats.textures.texture import Stack
        from pipeline.formats.textures.writing import write_texture

        return write_texture(Stack.of(samples), size, Encoding(srgb=False, normal_map=use == "normal"), None)
    pixels = _scaled(pixels, size, use)
    if encoded_later:  # so it should lose nothing now, and its size does not matter
        return encode(pixels, compress_level=1)
    return encode(pixels, "png" if convert else _picture_kind(source) or "png")


def _picture_kind(source: Source) -> str | None:
    return None if isinstance(source, Path) else kind_of(source, PICTURES)


def _decoded(source: Source, is_colour: bool) -> Image.Image:
    if isinstance(source, Path):
        return read_image(source, as_data=not is_colour)
    as_data = not is_colour or _picture_kind(source) is not None
    return decode_image(source, EMBEDDED, embedded=True, as_data=as_data)


def _as_stored(pixels: Image.Image, source: Source) -> Image.Image:
    if isinstance(source, Path) or not (_picture_kind(source) and re.search(rb"Exif|eXIf|EXIF", source)):
        return pixels
    turn = UNDO_ORIENTATION.get(Image.open(io.BytesIO(source)).getexif().get(ExifTags.Base.Orientation, 1))
    return pixels if turn is None else pixels.transpose(turn)


def _scaled(image: Image.Image, size: tuple[int, int], use: str) -> Image.Image:
    if size == image.size or use == "transparent":
        return resize(image, size)
    if use == "colour":  # its alpha is unused or is data, and must not weigh the colours
        small = resize(image.convert("RGB").convert("RGBA"), size)
        small.putalpha(image.getchannel("A").resize(size, Image.Resampling.HAMMING))
        return small
    small = resize(image, size, srgb=False)
    return unit_normals(small) if use == "normal" else small
