"""What a model's materials take each texture for: colour, normals or other data."""

import re
from collections.abc import Iterator

from .glb import Json

COLOUR_SLOTS = re.compile("(.*Color|emissive|diffuse|specularGlossiness)Texture")
COLOURS = ("transparent", "colour")
USES = (*COLOURS, "normal", "data")  # of an image that has several, the first counts


def texture_slots(material: Json) -> Iterator[tuple[str, Json]]:
    """Each place in a material or its extensions that names a texture, such as `normalTexture`."""
    pending = list(material.items())
    for name, value in pending:
        if isinstance(value, dict) and name != "extras":
            pending += value.items()
            if name.endswith("Texture") and isinstance(value.get("index"), int):
                yield name, value


def slot_uses(document: Json) -> Iterator[tuple[Json, str]]:
    """Each place where a material names a texture, and what it takes that for."""
    for material in document.get("materials", []):
        for slot, info in texture_slots(material):
            if slot in ("baseColorTexture", "diffuseTexture") and material.get("alphaMode") in (
                "BLEND",
                "MASK",
            ):
                yield info, "transparent"
            elif COLOUR_SLOTS.fullmatch(slot):
                yield info, "colour"
            else:
                yield info, "normal" if "normal" in slot.lower() else "data"


def image_uses(document: Json) -> dict[int, str]:
    uses: dict[int, str] = {}
    textures = dict(enumerate(document.get("textures", [])))
    for info, use in slot_uses(document):
        texture = textures.get(info["index"], {})
        for holder in (texture, *texture.get("extensions", {}).values()):
            if isinstance(source := holder.get("source"), int):
                uses[source] = min(uses.get(source, use), use, key=USES.index)
    return uses
