import numpy as np
from PIL import Image

from pipeline.pictures.bleeding import bleed


def test_bleeding_reaches_exactly_as_far_as_asked_across_bands_and_at_edges():
    pixels = np.full((400, 2000, 4), (9, 9, 9, 0), np.uint8)
    expected = np.zeros_like(pixels)
    spots = [(0, 0), (399, 1999), (200, 1999), *((y, 8 * y - 900) for y in range(120, 280))]
    for number, (y, x) in enumerate(spots):
        expected[max(y - 3, 0) : y + 4, max(x - 3, 0) : x + 4] = (number, 200, 100, 0)
        pixels[y, x] = expected[y, x] = (number, 200, 100, 1 + number)
    image = Image.fromarray(pixels).copy()
    bleed(image, 3)
    assert np.array_equal(image, expected)
