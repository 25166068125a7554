"""The `textures` key: a model's images as WebP or Basis Universal, each encoded as what it is."""

import copy
import math
from typing import Literal

from PIL import Image

from pipeline import Rule
from pipeline.formats.textures import Encoding

from .glb import Json
from .model import Model
from .texture_kinds import PICTURES, kind_of
from .texture_pixels import encode, read_texture
from .texture_uses import COLOURS, image_uses, slot_uses
from .textures import about_texture, replace_view

Format = Literal["webp", "uastc", "etc1s"]
WEBP, BASIS = "EXT_texture_webp", "KHR_texture_basisu"
PALETTE_SIDE = 64  # A texture this small is a table of colours or pixel art, and must not be blurred.


class Encoder:
    """A model and its levels of detail share one, as they have the same images."""

    def __init__(self, rule: Rule, kind: Format) -> None:
        self._rule, self._kind = rule, kind
        self._done: dict[tuple[bytes, str], bytes] = {}

    def encode(self, model: Model) -> None:
        extension, media_type = (WEBP, "image/webp") if self._kind == "webp" else (BASIS, "image/ktx2")
        _separate_colour_from_data(model)
        textures = [each for each in model.document.get("textures", []) if self._take(model, each)]
        uses = image_uses(model.document)
        for index in sorted({texture["source"] for texture in textures}):
            image = model.document["images"][index]
            key = bytes(model.view(image["bufferView"])), uses.get(index, "colour")
            if key not in self._done:
                with about_texture(image.get("name") or f"number {index}", model.path):
                    self._done[key] = self._rule.part(_encoded, self._rule, *key, self._kind)
            image |= {"bufferView": replace_view(model, image, self._done[key]), "mimeType": media_type}
        for texture in textures:
            texture.setdefault("extensions", {})[extension] = {"source": texture.pop("source")}
            model.use_extension(extension, required=True)
        if not any(WEBP in texture.get("extensions", {}) for texture in model.document.get("textures", [])):
            model.drop_extension(WEBP)

    def _take(self, model: Model, texture: Json) -> bool:
        """Whether to encode it. If so, its `source` then names the image."""
        extensions = texture.get("extensions", {})
        if "source" not in texture and "source" in extensions.get(WEBP, {}):
            texture["source"] = extensions.pop(WEBP)["source"]
        if "source" not in texture:
            return False
        if others := [name for name, found in extensions.items() if "source" in found]:
            message = f"a texture has a second image for {others[0]}, so both stay as they are"
            self._rule.warn(message, model.path, remedy="Export the model with one image for each texture.")
            return False
        return bool(kind_of(model.view(model.document["images"][texture["source"]]["bufferView"]), PICTURES))


def _separate_colour_from_data(model: Model) -> None:
    """A KTX2 file says itself whether it is sRGB, so an image that is used both ways becomes two."""
    uses, textures = image_uses(model.document), dict(enumerate(model.document.get("textures", [])))
    images: dict[int, int] = {}
    twins: dict[int, int] = {}
    for info, use in list(slot_uses(model.document)):
        texture = textures.get(info["index"], {})
        if use in COLOURS or uses.get(source := texture.get("source", -1)) not in COLOURS:
            continue
        if source not in images:
            images[source] = model.add("images", dict(model.document["images"][source]))
        if info["index"] not in twins:
            twins[info["index"]] = model.add("textures", copy.deepcopy(texture) | {"source": images[source]})
        info["index"] = twins[info["index"]]


def _encoded(rule: Rule, data: bytes, use: str, kind: Format) -> bytes:
    if kind == "webp" and kind_of(data, PICTURES) == "webp":
        return data
    image = read_texture(data)
    if kind == "webp":  # Lossy WebP mixes the channels, which suits only colour.
        lossless = use not in COLOURS or max(image.size) <= PALETTE_SIDE
        return encode(image, "webp", lossless=lossless, quality=25 if lossless else 90)
    # The extension demands sides that are multiples of 4.
    if max(image.size) <= PALETTE_SIDE:
        image = image.resize((math.lcm(image.width, 4), math.lcm(image.height, 4)), Image.Resampling.NEAREST)
    size = max(4, image.width // 4 * 4), max(4, image.height // 4 * 4)
    encoding = Encoding(
        kind, mipmaps=True, srgb=use in COLOURS, normal_map=use == "normal", alpha_is_data=use == "colour"
    )
    return encoding.encode(image, size, rule)
