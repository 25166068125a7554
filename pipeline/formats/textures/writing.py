"""From a texture's pictures to its file."""

import dataclasses
from typing import cast

from PIL import Image

from pipeline.errors import AssetError
from pipeline.formats.textures.levels import make_levels, without_fringes
from pipeline.formats.textures.options import BASIS, FLOATS, Options
from pipeline.formats.textures.texture import Helper, Picture, Stack, Texture, size_of, upside_down
from pipeline.pictures.pixels import Size, is_opaque


def write_texture(
    source: Stack,
    size: Size,
    options: Options,
    rule: Helper | None,
    *,
    in_parts: bool = False,
    most_levels: int | None = None,
) -> bytes:
    """The file for `source` at `size`. With `in_parts`, strips of rows are parts of the rule."""
    stack = _as_stored(source, size, options)
    levels, parts = stack.levels[:most_levels], rule if in_parts else None
    if not options.for_gpu:
        return _picture_file(levels[0][0], options, parts)

    has_alpha, codebooks = False, b""
    if options.format in (*FLOATS, "r16"):
        from pipeline.formats.textures.float_formats import encode_floats
        from pipeline.pictures.floats import Array

        data = [[encode_floats(rows, options) for rows in level] for level in cast(list[list[Array]], levels)]
    else:
        images = cast(list[list[Image.Image]], levels)
        has_alpha = not all(map(is_opaque, images[0]))
        if options.format in BASIS:
            from pipeline.formats.textures.basis import encode_basis

            if rule is None:
                raise AssetError(f"{options.format} cannot be written here", remedy="Choose another format.")
            data, codebooks = encode_basis(images, stack.shape, options, has_alpha, rule)
        else:
            from pipeline.formats.textures.blocks import encode_blocks

            data = [[encode_blocks(image, options, has_alpha, parts) for image in level] for level in images]
    return container_file(Texture(options, stack.shape, size, has_alpha, data, codebooks))


def container_file(texture: Texture) -> bytes:
    from pipeline.formats.textures import dds, ktx2

    return (dds.write if texture.options.container == "dds" else ktx2.write)(texture)


def keeps_depth(source: Stack, options: Options) -> bool:
    """Whether the file gets more than 8 bits a channel. A PNG does for deep data, but never for colour."""
    if options.format == "png" and not (options.is_colour or options.palette or options.alpha_is_opacity):
        return not all(isinstance(picture, Image.Image) for picture in source.levels[0])
    return options.format in (*FLOATS, "r16")


def _picture_file(picture: Picture, options: Options, parts: Helper | None) -> bytes:
    if isinstance(picture, Image.Image):
        from pipeline.formats.textures.pictures import encode_picture

        return encode_picture(picture, options, parts)
    import numpy as np

    from pipeline.formats.textures.png import encode_deep_png
    from pipeline.pictures.floats import to_integers

    return encode_deep_png(to_integers(picture, np.uint16), options)


def _as_stored(source: Stack, size: Size, options: Options) -> Stack:
    """Every level's pictures as the encoder takes them: floats where depth is kept, else 8 bits.

    Levels that the source brings stay if its size does, and the chain goes on from the last of them.
    """
    in_floats = keeps_depth(source, options)
    given = source.levels if options.mipmaps and size == source.size else source.levels[:1]
    is_volume = source.shape.depth > 0
    alone = dataclasses.replace(options, mipmaps=False)
    levels = [_chain(level, size_of(level[0]), alone, in_floats, is_volume)[0] for level in given[:-1]]
    levels += _chain(given[-1], size_of(given[-1][0]) if levels else size, options, in_floats, is_volume)
    stack = Stack(source.shape, levels)
    return stack.map(upside_down) if options.flip else stack


def _chain(
    pictures: list[Picture], size: Size, options: Options, in_floats: bool, is_volume: bool
) -> list[list[Picture]]:
    """One level's pictures at `size` and, with `mipmaps`, the levels below."""
    if not (in_floats or is_volume):
        chains = [make_levels(_in_8_bits(picture, options), size, options) for picture in pictures]
        return [list(level) for level in zip(*chains, strict=True)]

    from pipeline.formats.textures.float_levels import make_float_levels
    from pipeline.pictures.floats import Array, times_alpha

    def finished(rows: Array) -> Picture:
        if not in_floats:
            return without_fringes(_in_8_bits(rows, options), options)
        return times_alpha(rows) if options.premultiply else rows

    volumes = [pictures] if is_volume else [[picture] for picture in pictures]
    by_level = zip(*(make_float_levels(slices, size, options) for slices in volumes), strict=True)
    return [[finished(rows) for volume in level for rows in volume] for level in by_level]


def _in_8_bits(picture: Picture, options: Options) -> Image.Image:
    if isinstance(picture, Image.Image):
        return picture
    from pipeline.pictures.floats import to_image

    return to_image(picture, options.is_colour)
