"""The formats that a game decodes before it uploads them: PNG, WebP and JPEG."""

import io

from PIL import Image

from pipeline.formats.textures import Encoding
from pipeline.formats.textures.png import encode_png


def encode_picture(image: Image.Image, encoding: Encoding) -> bytes:
    if image.getchannel("A").getextrema()[0] == 255 or encoding.format == "jpeg":
        image = image.convert("RGB")
    if encoding.format == "png":
        return encode_png(image, 6)
    file = io.BytesIO()
    quality = 90 if encoding.quality is None else encoding.quality
    image.save(file, encoding.format, quality=quality, exact=True)
    return file.getvalue()
