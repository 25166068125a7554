"""MTL's maps as glTF's textures, which keep several maps in the channels of one image."""

import math
from collections.abc import Callable
from statistics import fmean

from PIL import Image

from pipeline.errors import warn
from pipeline.pictures.normal_maps import with_z
from pipeline.pictures.pixels import TO_LINEAR, is_opaque

from .glb import Json
from .model import Model
from .mtl import Material, Texture
from .textures import about_texture, encode, read_texture

ONE_CHANNEL = ("-imfchan", "-mm")  # the options of a map that gives one number
CHANNELS = {"r": "R", "g": "G", "b": "B", "m": "A"}  # `l` is the brightness
CLAMP_TO_EDGE = 33071


def add_texture(model: Model, texture: Texture, view: int | None = None) -> Json:
    """Returns what a material holds of it. `view` holds an image that stands in for the file."""
    view = model.add_file(texture.path) if view is None else view
    entry = {"source": _index_of(model, "images", {"name": texture.path.stem, "bufferView": view})}
    if texture.clamp:
        entry["sampler"] = _index_of(model, "samplers", {"wrapS": CLAMP_TO_EDGE, "wrapT": CLAMP_TO_EDGE})
    info: Json = {"index": _index_of(model, "textures", entry)}
    if (texture.offset, texture.scale) != ((0, 0), (1, 1)):
        model.use_extension("KHR_texture_transform")
        offset = [texture.offset[0], 1 - texture.scale[1] - texture.offset[1]]  # glTF's v points down
        info["extensions"] = {"KHR_texture_transform": {"offset": offset, "scale": texture.scale}}
    return info


def add_masked(model: Model, material: Material, picture: Texture | None, mask: Texture) -> Json:
    def masked() -> Image.Image:
        pixels = _read(model, mask)
        has_alpha = not is_opaque(pixels) or (picture is not None and picture.path == mask.path)
        alpha = _band(pixels, mask, "m" if has_alpha else "l")
        colour = _read(model, picture, is_colour=True).split()[:3] if picture else [None] * 3
        return _merged([*colour, alpha])

    return _add_pair(model, material, ("masked",), picture, mask, masked)


def add_metal_and_roughness(
    model: Model, material: Material, metal: Texture | None, roughness: Texture | None, exponent: float | None
) -> Json:
    """With `exponent`, the map in the place of `roughness` scales that share of the highest `Ns`."""

    def packed() -> Image.Image:
        green, blue = (_band(_read(model, each), each, "l") if each else None for each in (roughness, metal))
        if green and exponent is not None:
            green = green.point(lambda level: round(255 * (1 - math.sqrt(exponent * level / 255))))
        return _merged([None, green, blue, None])

    return _add_pair(model, material, ("packed", roughness and exponent), roughness, metal, packed)


def add_normal_map(model: Model, material: Material) -> Json | None:
    """Either statement may name a normal map, a height map or a photograph. glTF has only the first."""
    if material.file("bump") == material.file("norm"):
        material.unused.pop("bump", None)
    for keyword in ("norm", "bump"):
        statement = material.unused.get(keyword)
        if not (statement and (texture := material.texture(keyword, "-bm"))):
            continue
        stored = _read(model, texture)
        pixels = with_z(stored)
        if not _holds_normals(pixels):
            pixels = stored.point([round(255 * level) for level in TO_LINEAR] * 3 + [*range(256)])
            if not _holds_normals(pixels, lean=0.15):
                material.leave_out(statement, reason="it is not a normal map, and glTF has no height maps")
                continue
            message = f"the normals of {texture.path.name} were saved with sRGB's curve, which is taken off"
            warn(message, material.path, statement.line, "Save the normal map again as linear data.")
        view = None if pixels is stored else _view(model, ("normals", texture.path), pixels.copy)
        info = add_texture(model, texture, view)
        return info if texture.strength == 1 else info | {"scale": texture.strength}
    return None


def _holds_normals(image: Image.Image, lean: float = 0.6) -> bool:
    """Whether its colours are directions of about unit length that point out of the surface."""
    levels = image.resize((48, 48), Image.Resampling.NEAREST).tobytes()
    # Bakers leave the parts that no face uses black or transparent.
    texels = [levels[at : at + 3] for at in range(0, len(levels), 4) if levels[at + 3]]
    vectors = [[level / 127.5 - 1 for level in texel] for texel in texels if max(texel) > 16]
    sound = sum(z > -0.05 and 0.7 < math.hypot(x, y, z) < 1.45 for x, y, z in vectors)
    if not vectors or sound < 0.85 * len(vectors):
        return False
    x, y, z = map(fmean, zip(*vectors, strict=True))
    return math.hypot(x, y) < lean * z  # a light grey or a blue sky leans further to one side


def _add_pair(
    model: Model,
    material: Material,
    recipe: tuple[object, ...],
    first: Texture | None,
    second: Texture | None,
    make: Callable[[], Image.Image],
) -> Json:
    if first and second and (first.offset, first.scale) != (second.offset, second.scale):
        message = (
            f"the material '{material.name}' needs {first.path.name} and {second.path.name} in one image"
        )
        remedy = "Give both maps the same -o and -s."
        warn(f"{message}, so the second one's -o and -s are left out", material.path, remedy=remedy)
    placed = first or second
    assert placed
    sources = (each and (each.path, each.channel, each.levels) for each in (first, second))
    return add_texture(model, placed, _view(model, (*recipe, *sources), make))


def _view(model: Model, key: tuple[object, ...], make: Callable[[], Image.Image]) -> int:
    """Many materials often share their maps, and so one image."""
    if key not in model.merged:
        model.merged[key] = model.add_view(encode(make()))
    return model.merged[key]


def _read(model: Model, texture: Texture, is_colour: bool = False) -> Image.Image:
    with about_texture(texture.path.name, model.path):
        return read_texture(texture.path, is_colour)


def _band(image: Image.Image, texture: Texture, default: str) -> Image.Image:
    channel = CHANNELS.get(texture.channel or default)
    base, gain = texture.levels
    band = image.getchannel(channel) if channel else image.convert("L")
    return band.point(lambda level: min(255, max(0, round(255 * base + gain * level))))


def _merged(bands: list[Image.Image | None]) -> Image.Image:
    """RGBA from four bands of any sizes; a missing one is white."""
    size = max(band.size for band in bands if band)
    return Image.merge("RGBA", [band.resize(size) if band else Image.new("L", size, 255) for band in bands])


def _index_of(model: Model, kind: str, item: Json) -> int:
    items = model.document.get(kind, [])
    return int(items.index(item)) if item in items else model.add(kind, item)
