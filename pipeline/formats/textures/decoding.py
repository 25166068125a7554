"""One picture of a KTX2 or DDS file, back as pixels.

A form is a block format's name, or the channels in their order and numpy's type for them: "bgra u1".
"""

import numpy as np
from PIL import Image

from pipeline.errors import AssetError, how_to_install
from pipeline.formats.textures.options import block_of
from pipeline.formats.textures.texture import Picture
from pipeline.pictures.floats import Array, with_alpha
from pipeline.pictures.pixels import Size

EIGHT_BYTES = ("bc1", "bc1 opaque", "bc4", "etc2", "etc2a1", "etc eacr")
PACKED = ("rgb9e5", "rg11b10f", "rgb10a2")


def picture_bytes(form: str, size: Size) -> int:
    width, height = block_of(form)
    if width > 1:
        return -(size[0] // -width) * -(size[1] // -height) * (8 if form in EIGHT_BYTES else 16)
    channels, _, kind = form.partition(" ")
    return size[0] * size[1] * (4 if form in PACKED else len(channels) * np.dtype(kind).itemsize)


def decode_picture(form: str, data: bytes, size: Size) -> Picture:
    """`data` has the length that `picture_bytes` gives. A single channel comes out as grey."""
    if form.startswith("bc6h"):
        return _bc6h(form, data, size)
    if form.startswith("bc"):
        mode = {"bc4": "L", "bc5": "RGB"}.get(form, "RGBA")
        image = Image.frombytes(mode, size, data, "bcn", (int(form[2]), form[:3].upper()))
        return (image.convert("RGB") if form == "bc1 opaque" else image).convert("RGBA")
    if form.startswith(("etc", "astc")):
        return _for_phones(form, data, size)
    if form in PACKED:
        return _unpacked(form, np.frombuffer(data, "<u4").reshape(size[1], size[0], 1))
    channels, kind = form.split()
    stored = np.frombuffer(data, f"<{kind}").reshape(size[1], size[0], -1)
    rows = with_alpha(stored[..., [channels.index(letter) for letter in "rgba" if letter in channels]])
    return Image.fromarray(rows) if kind == "u1" else rows if kind == "u2" else rows.astype(np.float32)


def _for_phones(form: str, data: bytes, size: Size) -> Image.Image:
    import texture2ddecoder

    if form.startswith("astc"):
        pixels = texture2ddecoder.decode_astc(data, *size, *block_of(form))
    else:
        pixels = getattr(texture2ddecoder, f"decode_{form.split()[-1]}")(data, *size)
    image = Image.frombytes("RGBA", size, pixels, "raw", "BGRA")
    return image.getchannel("R").convert("RGBA") if form == "etc eacr" else image


def _unpacked(form: str, words: Array) -> Array:
    if form == "rgb10a2":
        largest = np.array([1023, 1023, 1023, 3], np.uint32)
        levels: Array = words >> np.array([0, 10, 20, 30], np.uint32) & largest
        return np.asarray((levels * 65535 + largest // 2) // largest, np.uint16)
    if form == "rgb9e5":
        mantissas = (words >> np.array([0, 9, 18], np.uint32) & 511).astype(np.float32)
        return with_alpha(np.ldexp(mantissas, (words >> 27).astype(np.int32) - 24))
    # These floats are halves without a sign and without their lowest bits.
    halves = np.dstack([words << 4 & 0x7FF0, words >> 7 & 0x7FF0, words >> 17 & 0x7FE0])
    return with_alpha(halves.astype(np.uint16).view(np.float16).astype(np.float32))


def _bc6h(form: str, data: bytes, size: Size) -> Array:
    try:
        import imagecodecs
    except ModuleNotFoundError:
        raise AssetError(
            "reading bc6h needs the library 'imagecodecs'", remedy=how_to_install("bc6h")
        ) from None
    shape = size[1] + -size[1] % 4, size[0] + -size[0] % 4, 3
    halves = imagecodecs.bcn_decode(data, -6 if form == "bc6h signed" else 6, shape=shape)
    return with_alpha(np.asarray(halves)[: size[1], : size[0]].astype(np.float32))
