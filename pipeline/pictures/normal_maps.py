"""RGBA images whose colours are directions."""

from PIL import Image

from pipeline.pictures.pixels import each_pixel


def _axes(image: Image.Image) -> list[Image.Image]:
    return [image.getchannel(band).point([v / 127.5 - 1 for v in range(256)], "F") for band in "RGB"]


def _as_band(axis: Image.Image) -> Image.Image:
    return axis.point(lambda value: value * 127.5 + 128).convert("L")


def with_z(image: Image.Image) -> Image.Image:
    """A two-channel normal map leaves blue empty, which would read as pointing into the surface."""
    red, green, blue, alpha = image.split()
    if blue.getbbox():
        return image
    z = each_pixel(lambda x, y: abs(1 - x * x - y * y) ** 0.5, *_axes(image)[:2])
    return Image.merge("RGBA", [red, green, _as_band(z), alpha])


def unit_normals(image: Image.Image) -> Image.Image:
    axes = _axes(image)
    length = each_pixel(lambda x, y, z: (x * x + y * y + z * z) ** 0.5, *axes)  # no level stands for 0
    bands = [_as_band(each_pixel(lambda axis, length: axis / length, axis, length)) for axis in axes]
    return Image.merge("RGBA", [*bands, image.getchannel("A")])
