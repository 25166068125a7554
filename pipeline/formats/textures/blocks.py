"""The GPU formats of 8 bits a channel: a picture's pixels as blocks, in rows from the top left."""

import threading
from typing import Any

from PIL import Image

from pipeline.formats.textures.levels import first_drawn
from pipeline.formats.textures.options import Options
from pipeline.formats.textures.strips import Strip, map_strips, whole
from pipeline.formats.textures.texture import Helper

DEFAULT_QUALITY = 60
STRIP_PIXELS = 1 << 16
CHANNELS = {"r8": 1, "bc4": 1, "rg8": 2, "bc5": 2}

_of_this_thread = threading.local()


def encode_blocks(image: Image.Image, options: Options, has_alpha: bool, rule: Helper | None) -> bytes:
    if options.block == (1, 1):
        return _kept_channels(image, options.format)
    return b"".join(
        map_strips(_encode_strip, image, strip_rows(image.width, options), rule, options, has_alpha)
    )


def strip_rows(width: int, options: Options) -> int:
    block_height = options.block[1]
    return max(1, STRIP_PIXELS // width // block_height) * block_height


def effort(options: Options) -> int:
    return DEFAULT_QUALITY if options.quality is None else options.quality


def _encode_strip(strip: Strip, options: Options, has_alpha: bool) -> bytes:
    if options.format.startswith("astc"):
        return _astc(whole(strip), options)
    image = _whole_blocks(whole(strip))
    if options.format == "etc2":
        from pipeline.formats.textures.etc2 import encode_etc2

        return encode_etc2(image, has_alpha)
    if options.format == "bc7":
        from pipeline.formats.textures.bc7 import encode_bc7

        return encode_bc7(image, effort(options))
    blocks = _bc(image, options.format)
    if options.format == "bc1" and has_alpha and options.alpha_is_opacity:
        from pipeline.formats.textures.cutouts import cut_out

        return cut_out(blocks, image, first_drawn(options.alpha_cutoff or 0.5))
    return blocks


def _whole_blocks(image: Image.Image) -> Image.Image:
    """Repeat the last column and row, so that padding brings no colour of its own into a block."""
    width, height = image.size
    if width % 4 == height % 4 == 0:
        return image
    padded = image.crop((0, 0, width + -width % 4, height + -height % 4))
    for x in range(width, padded.width):
        padded.paste(padded.crop((width - 1, 0, width, height)), (x, 0))
    for y in range(height, padded.height):
        padded.paste(padded.crop((0, height - 1, padded.width, height)), (0, y))
    return padded


def _kept_channels(image: Image.Image, format: str) -> bytes:
    if count := CHANNELS.get(format):
        image = Image.merge("LA"[:count], image.split()[:count])
    return image.tobytes()


def _bc(image: Image.Image, format: str) -> bytes:
    import ispc_texcomp as ispc

    pixels = _kept_channels(image, format)
    surface = ispc.RGBASurface(pixels, *image.size, len(pixels) // image.height)
    blocks: bytes = getattr(ispc, f"compress_blocks_{format}")(surface)
    # The library returns 16 bytes a block even where it fills 8.
    return blocks[: image.width * image.height // 2] if format in ("bc1", "bc4") else blocks


def _astc(image: Image.Image, options: Options) -> bytes:
    """The library pads by itself. Its context takes milliseconds to make, and serves one thread."""
    import astc_encoder as astc

    profile = astc.ASTCProfile.LDR_SRGB if options.is_colour else astc.ASTCProfile.LDR
    settings: tuple[Any, ...] = profile, *options.block, 1, effort(options)
    if getattr(_of_this_thread, "settings", None) != settings:
        _of_this_thread.context = astc.ASTCContext(astc.ASTCConfig(*settings))
        _of_this_thread.settings = settings
    pixels = astc.ASTCImage(astc.ASTCType.U8, *image.size, 1, image.tobytes())
    blocks: bytes = _of_this_thread.context.compress(pixels, astc.ASTCSwizzle())
    return blocks
