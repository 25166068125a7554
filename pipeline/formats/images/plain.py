"""WebP, QOI, PCX and PNM, which Pillow reads with little help."""

from pathlib import Path

from PIL.ImageFile import ImageFile

from . import profiles
from .files import Stored, open_header, orientation_in, unsupported

_KINDS = {b"R": "WebP", b"q": "Qoi", b"P": "Ppm", b"\x0a": "Pcx"}
_PCX_LAYOUTS = {(1, 1), (1, 2), (1, 4), (8, 1), (8, 3)}  # bits and planes


def decode(path: Path, data: bytes, deep: bool) -> Stored:
    kind = _KINDS[data[:1]]
    if kind == "Pcx" and not (data[2] and (data[3], data[65]) in _PCX_LAYOUTS):
        raise unsupported(path, f"a{'' if data[2] else 'n uncompressed'} PCX of {data[65]} x {data[3]} bits")
    image = open_header(path, data, kind)
    if kind == "Ppm" and (image.mode in ("I", "F") or _largest(image) > 255):
        return _deep_pnm(path, image, data)
    return Stored(*profiles.as_rgba(path, image), orientation_in(image.info.get("exif")))


def _largest(image: ImageFile) -> int:
    """The value of white in a PNM's header."""
    decoder, _, _, arguments = image.tile[0]
    return int(arguments[-1]) if decoder.startswith("ppm") and isinstance(arguments, tuple) else 255


def _deep_pnm(path: Path, image: ImageFile, data: bytes) -> Stored:
    import numpy as np

    from . import samples

    if image.mode != "RGB":
        grey = np.asarray(image).astype(np.float32 if image.mode == "F" else np.uint16)
        return samples.combine(path, "L", grey[..., None], None, None)
    rest, count = data[image.tile[0][2] :], image.width * image.height * 3
    values = np.frombuffer(rest, ">u2", count) if data[1:2] == b"6" else np.array(rest.split()[:count], int)
    colour = samples.widen(values, _largest(image)).reshape(image.height, image.width, 3)
    return samples.combine(path, "RGB", colour, None, None)
