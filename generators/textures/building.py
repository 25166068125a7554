"""From a texture's sources to its file."""

from PIL import Image, ImageChops

from pipeline import AssetError, Rule
from pipeline.formats.textures import Encoding
from pipeline.formats.textures.texture import Picture, Stack
from pipeline.formats.textures.writing import write_texture
from pipeline.pictures.pixels import Size, fit

from .joining import read_source
from .losses import warn_of_losses
from .settings import Textures

DIFFUSE_SIZE = 32  # irradiance has no finer detail


def texture(rule: Rule, table: Textures) -> bytes:
    path, source = rule.inputs[0], read_source(rule, table)
    encoding = table.encoding(source.is_linear)
    if table.type == "cube":
        source, size = _cube(rule, table, source, encoding)
    else:
        size = _scaled(table, source.size, table.max_size)
    if source.shape.type != "2d" and not encoding.for_gpu:
        problem = f"{encoding.format} cannot hold this file's {source.shape.pictures_at(0)} faces or layers"
        raise AssetError(problem, path, remedy="Choose a GPU format, such as bc7 or rgba8.")
    if source.shape.faces == 6 and encoding.flip:
        raise AssetError("a cube cannot be flipped: every API takes its faces top row first", path)
    if source.shape.depth and encoding.alpha_cutoff and encoding.format != "bc1":
        raise AssetError("alpha_cutoff does not work on a volume", path, remedy="Remove it.")
    if table.flip_green:
        source = source.map(_with_green_flipped)

    warn_of_losses(rule, table, encoding, source, size)
    try:
        return write_texture(source, size, encoding, rule, most_levels=table.levels)
    except AssetError as error:
        raise AssetError(error.message, path, remedy=error.remedy) from None


def brdf_lut(rule: Rule, table: Textures) -> bytes:
    from pipeline.pictures.lighting import brdf_table

    side, encoding = rule.params["brdf_lut"], Encoding("rgba16f", table.encoding().container, srgb=False)
    return write_texture(Stack.of(brdf_table(side)), (side, side), encoding, rule)


def _scaled(table: Textures, size: Size, limit: int | None) -> Size:
    width, height = map(table.rounded, fit(size, limit or max(size)))
    return width, height


def _cube(rule: Rule, table: Textures, source: Stack, encoding: Encoding) -> tuple[Stack, Size]:
    from . import skies

    side = skies.face_size(rule.inputs[0], source)
    is_diffuse = table.prefilter == "diffuse"
    size = _scaled(table, (side, side), table.max_size or (DIFFUSE_SIZE if is_diffuse else None))
    cube = skies.as_cube(source, min(side, 4 * DIFFUSE_SIZE) if is_diffuse else size[0], encoding)
    if is_diffuse:
        return skies.diffuse(cube, size[0], encoding), size
    return skies.specular(cube, size[0], table.levels, encoding) if table.prefilter else cube, size


def _with_green_flipped(picture: Picture) -> Picture:
    if isinstance(picture, Image.Image):
        red, green, blue, alpha = picture.split()
        return Image.merge("RGBA", [red, ImageChops.invert(green), blue, alpha])
    rows = picture.copy()
    rows[..., 1] = (1 if rows.dtype.kind == "f" else 65535) - rows[..., 1]
    return rows
