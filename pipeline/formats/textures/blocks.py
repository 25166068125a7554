"""The GPU formats: each level's pixels as blocks, in rows from the top left."""

import functools
from collections.abc import Callable
from dataclasses import dataclass

from PIL import Image

from pipeline.formats.textures import Encoding
from pipeline.formats.textures.levels import first_drawn
from pipeline.formats.textures.strips import map_strips
from pipeline.pictures.pixels import Size, is_opaque
from pipeline.system.cores import cores

DEFAULT_QUALITY = 60
STRIP_PIXELS = 1 << 16

Encoder = Callable[[Image.Image], bytes]


@dataclass(frozen=True)
class Texture:
    """What a container holds."""

    encoding: Encoding
    size: Size
    has_alpha: bool  # bc1 and etc2 have a form with alpha and one without
    levels: list[bytes]  # the largest first

    @property
    def block_bytes(self) -> int:
        across, down = (-(-side // block) for side, block in zip(self.size, self.encoding.block, strict=True))
        return len(self.levels[0]) // (across * down)


def compress(levels: list[Image.Image], encoding: Encoding) -> Texture:
    has_alpha = not is_opaque(levels[0])
    quality = DEFAULT_QUALITY if encoding.quality is None else encoding.quality
    encode: Encoder
    if encoding.format == "rgba8":
        encode = Image.Image.tobytes
    elif encoding.format.startswith("astc"):
        encode = _astc(encoding, quality)
    elif encoding.format == "etc2":
        from pipeline.formats.textures.etc2 import encode_etc2

        encode = _in_strips(functools.partial(encode_etc2, has_alpha=has_alpha))
    elif encoding.format == "bc1" and has_alpha and encoding.alpha_is_opacity:
        from pipeline.formats.textures.cutouts import cut_out

        cutoff = first_drawn(encoding.alpha_cutoff or 0.5)
        encode = _in_strips(lambda strip: cut_out(_bc(strip, "bc1"), strip, cutoff))
    elif encoding.format == "bc7":
        from pipeline.formats.textures.bc7 import encode_bc7

        encode = _in_strips(functools.partial(encode_bc7, quality=quality))
    else:
        encode = _in_strips(lambda strip: _bc(strip, encoding.format))
    return Texture(encoding, levels[0].size, has_alpha, [encode(level) for level in levels])


def _in_strips(encode: Encoder) -> Encoder:
    """Feed an encoder whole 4x4 blocks, on all cores."""

    def encode_level(level: Image.Image) -> bytes:
        rows = max(1, STRIP_PIXELS // level.width // 4) * 4
        return b"".join(map_strips(lambda strip: encode(_whole_blocks(strip)), level, rows))

    return encode_level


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


def _bc(image: Image.Image, format: str) -> bytes:
    import ispc_texcomp as ispc

    if format == "bc4":
        image = image.getchannel("R")
    elif format == "bc5":
        image = Image.merge("LA", image.split()[:2])
    pixels = image.tobytes()
    surface = ispc.RGBASurface(pixels, *image.size, len(pixels) // image.height)
    blocks: bytes = getattr(ispc, f"compress_blocks_{format}")(surface)
    # The library returns 16 bytes a block even where it fills 8.
    return blocks[: image.width * image.height // 2] if format in ("bc1", "bc4") else blocks


def _astc(encoding: Encoding, quality: int) -> Encoder:
    import astc_encoder as astc

    profile = astc.ASTCProfile.LDR_SRGB if encoding.is_colour else astc.ASTCProfile.LDR
    # The library pads by itself, and its result does not depend on the number of threads.
    context = astc.ASTCContext(astc.ASTCConfig(profile, *encoding.block, 1, quality), cores())

    def encode(level: Image.Image) -> bytes:
        pixels = astc.ASTCImage(astc.ASTCType.U8, *level.size, 1, level.tobytes())
        return context.compress(pixels, astc.ASTCSwizzle())

    return encode
