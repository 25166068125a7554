"""Pixels whose channels are fields of bits, as in BMP, TGA and DDS."""

from collections.abc import Sequence

from PIL import Image

Bytes = bytes | memoryview

BGRA = (0xFF0000, 0xFF00, 0xFF, 0xFF000000)
BGRA_5551 = (0x7C00, 0x3E0, 0x1F, 0x8000)
BYTE_MODES = {1: "L", 2: "LA", 3: "RGB", 4: "RGBA"}  # modes that hold so many bytes as they are


def raw(mode: str, size: tuple[int, int], data: Bytes, layout: str, stride: int) -> Image.Image:
    """As `Image.frombytes`, but a file that is too short is refused before its memory is taken.

    With a negative `stride`, the bottom row comes first.
    """
    if len(data) < abs(stride) * size[1]:
        raise ValueError("some of its rows are missing")
    return Image.frombytes(mode, size, data, "raw", layout, abs(stride), -1 if stride < 0 else 1)


def unpack(
    size: tuple[int, int], data: Bytes, unit: int, masks: Sequence[int], stride: int = 0
) -> Image.Image:
    """RGBA from little-endian pixels of `unit` bytes, given a mask for each channel."""
    stride = stride or size[0] * unit
    if tuple(masks) == BGRA and unit == 4:
        return raw("RGBA", size, data, "BGRA", stride)
    if tuple(masks) == (*BGRA[:3], 0) and unit >= 3:
        image = raw("RGB", size, data, "BGRX"[:unit], stride)
        image.putalpha(255)  # makes it RGBA in place, where `convert` would copy it
        return image
    planes = raw(BYTE_MODES[unit], size, data, BYTE_MODES[unit], stride).split()
    blanks = (0, 0, 0, 255)
    pairs = zip(masks, blanks, strict=True)
    return Image.merge(
        "RGBA", [_field(planes, mask) if mask else Image.new("L", size, b) for mask, b in pairs]
    )


def _field(planes: Sequence[Image.Image], mask: int) -> Image.Image:
    from PIL import ImageChops

    bits = min(mask.bit_count(), 8)  # of a longer field, the highest
    index, shift = divmod(mask.bit_length() - bits, 8)
    largest = (1 << bits) - 1
    value = planes[index].point([byte >> shift & largest for byte in range(256)])
    if shift + bits > 8:
        rest = planes[index + 1].point([byte << 8 - shift & largest for byte in range(256)])
        value = ImageChops.add(value, rest)
    return value.point([min(255, round(level * 255 / largest)) for level in range(256)])


def straighten(image: Image.Image) -> Image.Image:
    """An RGBA image whose colours were multiplied by its alpha, with straight alpha."""
    return Image.merge("RGBa", image.split()).convert("RGBA")


def is_invisible(image: Image.Image) -> bool:
    return image.getbbox() is None
