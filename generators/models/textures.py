"""A model's images: checked, in a format that glTF allows, and no larger than asked."""

import io
import re
from collections.abc import Iterator
from pathlib import Path

from PIL import ExifTags, Image

from pipeline import AssetError, Rule
from pipeline.formats.images import read_image
from pipeline.pictures.normal_maps import unit_normals
from pipeline.pictures.pixels import fit, is_opaque, resize

from .glb import Json
from .model import Model

PICTURES = {"png": rb"\x89PNG", "jpeg": rb"\xff\xd8", "webp": rb"RIFF....WEBP"}
OPAQUE = {"image/ktx2": rb"\xabKTX 20", "image/vnd-ms.dds": rb"DDS ", "image/avif": rb"....ftypavi"}
COLOUR_SLOTS = re.compile("(.*Color|emissive|diffuse|specularGlossiness)Texture")
TURN = Image.Transpose
UNDO_ORIENTATION = {2: TURN.FLIP_LEFT_RIGHT, 3: TURN.ROTATE_180, 4: TURN.FLIP_TOP_BOTTOM, 5: TURN.TRANSPOSE}
UNDO_ORIENTATION |= {6: TURN.ROTATE_90, 7: TURN.TRANSVERSE, 8: TURN.ROTATE_270}


def read_texture(path: Path, model: Path, name: str) -> Image.Image:
    try:
        return read_image(path)
    except AssetError as error:
        raise AssetError(f"its texture {name}: {error.message}", model, remedy=error.remedy) from None


def encode(image: Image.Image, kind: str = "png") -> bytes:
    if kind == "jpeg" or is_opaque(image):
        image = image.convert("RGB")
    file = io.BytesIO()
    # Full-size chroma, because a data texture's channels have nothing to do with each other.
    image.save(file, kind, quality=92, subsampling=0, exact=True)
    return file.getvalue()


def prepare(rule: Rule, model: Model, max_size: int | None) -> bool:
    """Returns whether any image changed."""
    origins = {view: path for path, view in model.files.items()}
    plain = {texture.get("source") for texture in model.document.get("textures", [])}
    uses = _uses(model.document)
    changed = False
    for index, image in enumerate(model.document.get("images", [])):
        data, origin = model.view(image["bufferView"]), origins.pop(image["bufferView"], None)
        name = origin.name if origin else f"number {index}"
        opaque = next((kind for kind, magic in OPAQUE.items() if re.match(magic, data, re.DOTALL)), None)
        if opaque and index not in plain:
            image["mimeType"] = opaque
            if max_size:
                rule.warn(f"its texture {name} is {opaque}, so `max_texture_size` does not apply", model.path)
            continue
        if not origin:
            origin = rule.scratch() / "texture"
            origin.write_bytes(data)
        pixels = read_texture(origin, model.path, name)
        found = next((kind for kind, magic in PICTURES.items() if re.match(magic, data, re.DOTALL)), None)
        # WebP is allowed only through an extension, which names the image in a field of its own.
        kind = "png" if not found or (found == "webp" and index in plain) else found
        if kind != found or max(pixels.size) > (max_size or max(pixels.size)):
            pixels = _shrunk(_as_stored(pixels, data) if found else pixels, max_size, uses.get(index, set()))
            model.document["bufferViews"][image["bufferView"]].update(model.add_buffer(encode(pixels, kind)))
            changed = True
        changed |= image.get("mimeType") != f"image/{kind}"
        image["mimeType"] = f"image/{kind}"
    return changed


def _as_stored(pixels: Image.Image, data: memoryview) -> Image.Image:
    """Renderers pay no heed to EXIF orientation, so texture coordinates do not either."""
    turn = UNDO_ORIENTATION.get(Image.open(io.BytesIO(data)).getexif().get(ExifTags.Base.Orientation, 1))
    return pixels if turn is None else pixels.transpose(turn)


def _shrunk(image: Image.Image, max_size: int | None, uses: set[str]) -> Image.Image:
    size = fit(image.size, max_size or max(image.size))
    if "transparent" in uses:
        return resize(image, size)
    if "colour" in uses:  # its alpha is unused or is data, and must not weigh the colours
        small = resize(image.convert("RGB").convert("RGBA"), size)
        small.putalpha(image.getchannel("A").resize(size, Image.Resampling.HAMMING))
        return small
    small = resize(image, size, srgb=False)
    return unit_normals(small) if "normal" in uses else small


def _uses(document: Json) -> dict[int, set[str]]:
    """What the materials take each image for; one that is not listed is data."""
    uses: dict[int, set[str]] = {}
    textures = dict(enumerate(document.get("textures", [])))
    for material in document.get("materials", []):
        for slot, index in _slots(material):
            use = (
                "colour" if COLOUR_SLOTS.fullmatch(slot) else "normal" if "normal" in slot.lower() else "data"
            )
            if slot in ("baseColorTexture", "diffuseTexture") and material.get("alphaMode") in (
                "BLEND",
                "MASK",
            ):
                use = "transparent"
            texture = textures.get(index, {})
            for holder in (texture, *texture.get("extensions", {}).values()):
                if isinstance(source := holder.get("source"), int):
                    uses.setdefault(source, set()).add(use)
    return uses


def _slots(material: Json) -> Iterator[tuple[str, int]]:
    pending = list(material.items())
    for name, value in pending:
        if isinstance(value, dict):
            pending += value.items()
            if name.endswith("Texture") and isinstance(value.get("index"), int):
                yield name, value["index"]
