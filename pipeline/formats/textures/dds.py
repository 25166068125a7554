"""The DirectDraw Surface container."""

from pipeline.formats import dds_header as dds
from pipeline.formats.textures.texture import Texture

# Many loaders know these by their old descriptions alone, which say nothing of the colour space.
OLD_FORMS = {
    "bc1": (0x4, b"DXT1", 0, 0, 0, 0, 0),
    "bc3": (0x4, b"DXT5", 0, 0, 0, 0, 0),
    "rgba8": (0x41, b"", 32, 0xFF0000, 0xFF00, 0xFF, 0xFF000000),  # blue first: raylib reads no other order
}
NEW_FORM = (0x4, b"DX10", 0, 0, 0, 0, 0)
# Where there is an SRGB form, it is the next.
DXGI = {"rgba16f": 10, "rgba8": 28, "rg8": 49, "r16": 56, "r8": 61, "rgb9e5": 67}
DXGI |= {"bc1": 71, "bc3": 77, "bc4": 80, "bc5": 83, "bc6h": 95, "bc7": 98}

HAS_SIZE_AND_FORMAT, HAS_PITCH, HAS_LEVEL_COUNT, HAS_LINEAR_SIZE = 0x1007, 0x8, 0x20000, 0x80000
HAS_DEPTH = 0x800000
IS_TEXTURE, IS_COMPLEX, IS_MIPMAPPED = 0x1000, 0x8, 0x400008


def write(texture: Texture) -> bytes:
    options, shape, levels, (width, height) = texture.options, texture.shape, texture.levels, texture.size
    first = len(levels[0][0])
    flags, pitch = (HAS_PITCH, first // height) if options.block == (1, 1) else (HAS_LINEAR_SIZE, first)
    flags |= HAS_SIZE_AND_FORMAT | HAS_LEVEL_COUNT | (HAS_DEPTH if shape.depth else 0)
    form = NEW_FORM if shape.layers else OLD_FORMS.get(options.format, NEW_FORM)  # the old has no arrays
    if form is OLD_FORMS["bc1"] and texture.has_alpha and options.alpha_is_opacity:
        form = (0x5, *form[1:])  # or raylib draws its holes black
    parts = dds.IS_CUBE | dds.FACES if shape.faces == 6 else dds.VOLUME if shape.depth else 0
    caps = IS_TEXTURE | (IS_MIPMAPPED if len(levels) > 1 else 0) | (IS_COMPLEX if parts else 0)
    sizes = height, width, pitch, shape.depth, len(levels)
    header = dds.HEADER.pack(b"DDS ", 124, flags, *sizes, 32, *form, caps, parts)

    # A volume is stored by level; anything else has each face's or layer's levels together.
    groups = levels if shape.depth else zip(*levels, strict=True)
    pixels = bytearray().join(picture for group in groups for picture in group)
    if form is NEW_FORM:
        alpha = dds.STRAIGHT if options.alpha_is_opacity else dds.NOT_OPACITY
        alpha = dds.PREMULTIPLIED if options.premultiply else alpha
        dimension = dds.TEXTURE_3D if shape.depth else dds.TEXTURE_2D
        cube = dds.NEW_CUBE if shape.faces == 6 else 0
        header += dds.EXTENSION.pack(
            DXGI[options.format] + options.is_srgb, dimension, cube, shape.layers or 1, alpha
        )
    elif options.format == "rgba8":
        pixels[0::4], pixels[2::4] = pixels[2::4], pixels[0::4]
    return header + pixels
