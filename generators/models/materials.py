"""An MTL material as glTF's metal and roughness, with Khronos' extensions for the rest."""

import math

from .glb import Json
from .maps import ONE_CHANNEL, Maps, add_texture
from .mtl import Material

# `illum` chooses how a material is lit. Maya and Blender write 4 and 9 for the usual way.
UNLIT, NO_HIGHLIGHTS, USUAL, BLENDERS_METALS = 0, 1, (2, 4, 9), (3, 6)


def add_material(maps: Maps, material: Material) -> int:
    result: Json = {"name": material.name, "pbrMetallicRoughness": {}}
    lighting = _lighting(material)
    _base_colour(maps, material, result)
    _metal_and_roughness(maps, material, result, lighting)
    if normals := maps.normals(material):
        result["normalTexture"] = normals
    extensions = {
        "emissive_strength": _emission(maps, material, result),
        "specular": _specular(maps, material, lighting),
        "ior": _index_of_refraction(material),
        "sheen": _sheen(maps, material),
        "clearcoat": _clear_coat(material),
    }
    used = {name: values for name, values in extensions.items() if values}
    for name, values in ({"unlit": {}} if lighting == UNLIT else used).items():
        maps.model.use_extension(f"KHR_materials_{name}")
        result.setdefault("extensions", {})[f"KHR_materials_{name}"] = values
    material.leave_out_the_rest()
    return maps.model.add("materials", result)


def _lighting(material: Material) -> float:
    statement, lighting = material.unused.get("illum"), material.number("illum", 2)
    if lighting == UNLIT and material.unused.keys() & {"pr", "pm", "map_pr", "map_pm", "norm", "bump"}:
        return USUAL[0]  # These mean nothing without light, so the exporter left `illum` unset.
    known = (UNLIT, NO_HIGHLIGHTS, *USUAL, *(BLENDERS_METALS if material.by_blender else ()))
    if statement and lighting not in known:
        material.leave_out(statement, reason="it asks for a ray tracer's reflections or shadows")
    return lighting


def _base_colour(maps: Maps, material: Material, result: Json) -> None:
    if material.file("map_ka") == material.file("map_kd"):  # Many exporters repeat the colour as ambient.
        material.unused.pop("map_ka", None)
    opacity = _opacity(material)
    statement, colour = material.unused.get("kd"), material.colour("kd", 0.8)
    picture, mask = material.texture("map_kd"), material.texture("map_d", *ONE_CHANNEL)
    if picture:  # It replaces the colour, which exporters leave at grey or black beside it.
        colour = [1, 1, 1]
    elif statement and max(colour) > 1:
        material.leave_out(statement, "the brightness above 1 of 'Kd'")
        colour = [value / max(colour) for value in colour]
    surface = result["pbrMetallicRoughness"]
    surface["baseColorFactor"] = [*colour, opacity]
    if mask:
        surface["baseColorTexture"] = maps.masked(material, picture, mask)
    elif picture:
        surface["baseColorTexture"] = add_texture(maps.model, picture)
    if opacity < 1 or mask:
        result["alphaMode"] = "BLEND"


def _opacity(material: Material) -> float:
    # MeshLab and scanning programs write `Tr 1` for opaque, the opposite of what others mean by it.
    transparency = _fraction(material.number("tr", 0)) % 1
    statement, opacity = material.unused.get("d"), _fraction(material.number("d", 1 - transparency))
    if statement and not opacity:
        material.warn(statement, f"'d 0' makes the material '{material.name}' invisible")
    if statement and (tint := material.unused.get("tf")) and set(tint.rest.split()) == {statement.rest}:
        del material.unused["tf"]  # 3ds Max repeats the opacity there.
    return opacity


def _metal_and_roughness(maps: Maps, material: Material, result: Json, lighting: float) -> None:
    exponent = _fraction(material.number("ns", 1000 if material.map("map_ns") else 0) / 1000)
    roughness = material.texture("map_pr", *ONE_CHANNEL)
    metal = material.texture("map_pm", *ONE_CHANNEL)
    metalness, scaled_exponent = 0.0, None
    if material.by_blender:
        roughness = roughness or material.texture("map_ns", *ONE_CHANNEL)
        metal = metal or material.texture("refl", *ONE_CHANNEL)
        metalness = material.colour("ka", 0)[0] if lighting in BLENDERS_METALS else 0
    elif not roughness and "pr" not in material.unused:
        roughness, scaled_exponent = material.texture("map_ns", *ONE_CHANNEL), exponent
    metalness, rough = material.number("pm", metalness), material.number("pr", 1 - math.sqrt(exponent))
    surface = result["pbrMetallicRoughness"]
    surface["metallicFactor"] = 1 if metal else _fraction(metalness)
    surface["roughnessFactor"] = 1 if roughness else round(_fraction(rough), 4)
    if roughness or metal:
        packed = maps.packed(material, roughness, metal, scaled_exponent)
        surface["metallicRoughnessTexture"] = packed


def _emission(maps: Maps, material: Material, result: Json) -> Json:
    glow = material.colour("ke", 0)
    if texture := material.texture("map_ke"):
        result["emissiveTexture"] = add_texture(maps.model, texture)
        glow = [max(1, *glow)] * 3
    strength = max(1, *glow)
    if any(glow):
        result["emissiveFactor"] = [value / strength for value in glow]
    return {"emissiveStrength": strength} if strength > 1 else {}


def _specular(maps: Maps, material: Material, lighting: float) -> Json:
    """As in Blender, `Ks 0.5` is the strength of an ordinary surface's highlights."""
    colour, texture = material.colour("ks", 0.5), material.texture("map_ks")
    if texture and lighting != UNLIT:
        return {"specularColorFactor": [2, 2, 2], "specularColorTexture": add_texture(maps.model, texture)}
    if lighting == NO_HIGHLIGHTS or not any(colour):
        return {"specularFactor": 0}
    return {} if colour == [0.5] * 3 else {"specularColorFactor": [2 * value for value in colour]}


def _index_of_refraction(material: Material) -> Json:
    index = material.number("ni", 1.5)  # Exporters write 0 or 1 where it is not set.
    return {"ior": index} if index > 1 and index != 1.5 else {}


def _sheen(maps: Maps, material: Material) -> Json:
    amount, texture = _fraction(material.number("ps", 0)), material.texture("map_ps")
    if not (amount or texture):
        return {}
    # MTL has no roughness for it, and at glTF's default of 0 a sheen hardly shows.
    sheen: Json = {"sheenColorFactor": [1 if texture else amount] * 3, "sheenRoughnessFactor": 0.5}
    return sheen | ({"sheenColorTexture": add_texture(maps.model, texture)} if texture else {})


def _clear_coat(material: Material) -> Json:
    amount, roughness = (_fraction(material.number(keyword, 0)) for keyword in ("pc", "pcr"))
    return {"clearcoatFactor": amount, "clearcoatRoughnessFactor": roughness} if amount else {}


def _fraction(value: float) -> float:
    return min(1, max(0, value))
