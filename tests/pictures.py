"""Pictures as the bytes of a file."""

import io

import numpy as np
from PIL import Image


def encoded(picture, kind="PNG", **how):
    """`picture` is an image, or rows of 8-bit pixels."""
    image = picture if isinstance(picture, Image.Image) else Image.fromarray(np.asarray(picture, np.uint8))
    image.save(file := io.BytesIO(), kind, **how)
    return file.getvalue()
