"""MTL materials as glTF's metal and roughness, read as Blender writes them."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from PIL import Image, ImageChops

from pipeline import AssetError, Rule
from pipeline.pictures.pixels import is_opaque

from .glb import Json
from .model import Model
from .references import Roots, locate
from .textures import encode, read_texture
from .wavefront import parse_map, statements

NUMBERS = ("kd", "ke", "d", "tr", "ns", "pr", "pm")
SPELLINGS = {"bump": "norm", "map_bump": "norm"}
CLAMP_TO_EDGE = 33071


@dataclass(frozen=True)
class Texture:
    path: Path
    clamp: bool = False
    offset: tuple[float, ...] = (0, 0)
    scale: tuple[float, ...] = (1, 1)


@dataclass
class Material:
    name: str
    numbers: dict[str, list[float]] = field(default_factory=dict)
    maps: dict[str, Texture] = field(default_factory=dict)

    def number(self, keyword: str, default: float) -> float:
        return min(1, max(0, self.numbers.get(keyword, [default])[0]))

    def colour(self, keyword: str, default: float) -> list[float]:
        """A texture replaces the colour, which exporters leave at grey or black beside it."""
        values = [1.0] if f"map_{keyword}" in self.maps else self.numbers.get(keyword, [default])
        return [min(1, max(0, value)) for value in (values * 3)[:3]]


def read_library(path: Path, roots: Roots) -> dict[str, Material]:
    materials = {}
    material = Material("")
    for line, keyword, rest in statements(path):
        keyword = keyword.lower()
        try:
            if keyword == "newmtl":
                material = materials[rest] = Material(rest)
            elif keyword in NUMBERS:
                material.numbers[keyword] = _numbers(rest.partition("#")[0].removeprefix("-halo").split())
            elif found := parse_map(keyword, rest):
                material.maps[SPELLINGS.get(keyword, keyword)] = Texture(
                    locate(found.name, path, roots, line),
                    found.options.get("clamp") == ["on"],
                    (*_numbers(found.options.get("o", ["0"])), 0)[:2],
                    (*_numbers(found.options.get("s", ["1"])), 1)[:2],
                )
        except ValueError:
            remedy = "Write numbers as in 0.5, or export the model again."
            raise AssetError(f"expected numbers in '{keyword} {rest[:60]}'", path, line, remedy) from None
    return materials


def add_material(rule: Rule, model: Model, material: Material) -> int:
    maps = material.maps
    paths = {keyword: texture.path for keyword, texture in maps.items()}
    opacity = material.number("d", 1 - material.number("tr", 0))
    roughness = 1 - math.sqrt(min(1000, max(0, material.numbers.get("ns", [0])[0])) / 1000)
    surface: Json = {
        "baseColorFactor": [*material.colour("kd", 0.8), opacity],
        "metallicFactor": 1 if "map_pm" in maps else material.number("pm", 0),
        "roughnessFactor": 1 if "map_pr" in maps else material.number("pr", round(roughness, 4)),
    }
    result: Json = {"name": material.name, "pbrMetallicRoughness": surface}
    used = {"map_kd", "map_d", "map_ke", "map_pr", "map_pm", "map_ka"}  # ambient repeats the colour

    def pixels(keyword: str) -> Image.Image | None:
        path = paths.get(keyword)
        return read_texture(path, model.path, path.name) if path else None

    def masked() -> Image.Image:
        colour, mask = pixels("map_kd"), pixels("map_d")
        assert mask
        alpha = mask.getchannel("A")
        if is_opaque(mask) and paths["map_d"] != paths.get("map_kd"):
            alpha = mask.convert("L")
        return _merged([*(colour.split()[:3] if colour else [None] * 3), alpha])

    def packed() -> Image.Image:
        bands = [image.convert("L") if image else None for image in map(pixels, ("map_pr", "map_pm"))]
        return _merged([None, *bands, None])

    def add_merged(first: str, second: str, make: Callable[[], Image.Image]) -> Json:
        """Many materials often share their maps, and so one image."""
        key = (first, paths.get(first), paths.get(second))
        if key not in model.merged:
            model.merged[key] = model.add_view(encode(make()))
        return add_texture(model, maps.get(first) or maps[second], model.merged[key])

    if "map_d" in maps:
        surface["baseColorTexture"] = add_merged("map_kd", "map_d", masked)
    elif "map_kd" in maps:
        surface["baseColorTexture"] = add_texture(model, maps["map_kd"])
    if opacity < 1 or "map_d" in maps:
        result["alphaMode"] = "BLEND"
    if "map_pr" in maps or "map_pm" in maps:
        surface["metallicRoughnessTexture"] = add_merged("map_pr", "map_pm", packed)
    if any(glow := material.colour("ke", 0)):
        result["emissiveFactor"] = glow
    if "map_ke" in maps:
        result["emissiveTexture"] = add_texture(model, maps["map_ke"])
    # The same statement holds a normal map or, in grey, a height map, which glTF does not have.
    if (bump := pixels("norm")) is not None and ImageChops.difference(*bump.split()[1:3]).getbbox():
        result["normalTexture"] = add_texture(model, maps["norm"])
        used.add("norm")
    if dropped := sorted({path.name for keyword, path in paths.items() if keyword not in used}):
        message = f"glTF has no place for these maps of the material '{material.name}': {', '.join(dropped)}"
        rule.warn(message, model.path, remedy="Remove them from the MTL file, or export the model as glTF.")
    return model.add("materials", result)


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


def _index_of(model: Model, kind: str, item: Json) -> int:
    items = model.document.get(kind, [])
    return int(items.index(item)) if item in items else model.add(kind, item)


def _merged(bands: list[Image.Image | None]) -> Image.Image:
    """RGBA from four bands of any sizes; a missing one is white."""
    size = max(band.size for band in bands if band)
    return Image.merge("RGBA", [band.resize(size) if band else Image.new("L", size, 255) for band in bands])


def _numbers(words: list[str]) -> list[float]:
    numbers = [float(word) for word in words]
    if not numbers or not all(map(math.isfinite, numbers)):
        raise ValueError(words)
    return numbers
