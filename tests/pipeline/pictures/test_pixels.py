import pytest
from PIL import Image

from pipeline.pictures.pixels import fit, premultiply, resize


def row(*pixels):
    return Image.frombytes("RGBA", (len(pixels), 1), b"".join(map(bytes, pixels)))


def test_premultiplying_rounds_to_the_nearest_level():
    pairs = [(level, alpha) for level in range(256) for alpha in range(256)]
    wanted = row(*[(round(level * alpha / 255), 0, alpha, alpha) for level, alpha in pairs])
    assert premultiply(row(*[(level, 0, 255, alpha) for level, alpha in pairs])) == wanted


@pytest.mark.parametrize("alpha", [0, 1, 128, 255])
@pytest.mark.parametrize("width", [1, 7])
def test_resizing_keeps_every_flat_colour_exactly(alpha, width):
    column = row(*[(level, 255 - level, 0, alpha) for level in range(256)]).transpose(
        Image.Transpose.TRANSPOSE
    )
    nearest = Image.Resampling.NEAREST
    assert resize(column.resize((3, 256), nearest), (width, 256)) == column.resize((width, 256), nearest)


def test_colour_is_averaged_as_light_and_data_as_numbers():
    image = row((0, 0, 0, 255), (255, 255, 255, 255))
    assert resize(image, (1, 1)).getpixel((0, 0)) == (188, 188, 188, 255)
    assert resize(image, (1, 1), srgb=False).getpixel((0, 0)) == (128, 128, 128, 255)


def test_a_transparent_pixel_tints_no_colour_but_counts_as_data():
    image = row((200, 0, 0, 255), (0, 255, 0, 0))
    assert resize(image, (1, 1)).getpixel((0, 0)) == (200, 0, 0, 128)
    assert resize(image, (1, 1), srgb=False).getpixel((0, 0)) == (100, 128, 0, 128)


def test_fitting_keeps_proportions_and_never_grows_or_vanishes():
    assert [fit(size, 100) for size in [(400, 200), (30, 20), (1, 900)]] == [(100, 50), (30, 20), (1, 100)]
