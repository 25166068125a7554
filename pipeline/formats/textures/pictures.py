"""The formats that a game decodes before it uploads them: PNG, WebP and JPEG."""

import io

from PIL import Image

from pipeline.errors import AssetError
from pipeline.formats.textures.options import Options
from pipeline.formats.textures.png import encode_png
from pipeline.formats.textures.texture import Helper
from pipeline.pictures.pixels import is_opaque

LONGEST_SIDES = {"webp": 16383, "jpeg": 65500}


def encode_picture(image: Image.Image, options: Options, rule: Helper | None) -> bytes:
    if options.format == "png":
        return encode_png(image, options, rule)
    if options.format == "jpeg" or is_opaque(image):
        image = image.convert("RGB")
    quality = options.quality
    if max(image.size) > (longest := LONGEST_SIDES[options.format]):
        problem = f"{options.format} holds at most {longest} pixels a side, not {image.width}x{image.height}"
        raise AssetError(problem, remedy="Set max_size, or choose another format.")
    file = io.BytesIO()
    file.name = f"picture{options.extension}"  # given a name and no format, Pillow loads only that plugin
    if options.format == "jpeg":
        quality = 90 if quality is None else quality
        full_chroma = quality >= 90 or not options.is_colour
        image.save(file, quality=quality, subsampling=0 if full_chroma else 2, optimize=True)
    elif quality == 100 or (quality is None and not options.is_colour):
        # Lossy WebP keeps chroma at half size, which mixes channels of data. Here `quality` is effort.
        image.save(file, lossless=True, quality=25, method=2, exact=True)
    else:
        keeps_hidden = options.bleed is not False or options.premultiply or not options.alpha_is_opacity
        image.save(file, quality=90 if quality is None else quality, exact=keeps_hidden)
    return file.getvalue()
