"""A model's images: checked, in a format that glTF allows, and no larger than asked."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pipeline import AssetError, Rule

from .glb import Json
from .model import Model
from .settings import Models
from .texture_kinds import EXTENSIONS, OPAQUE, PICTURES, content_of, kind_of
from .texture_uses import image_uses


def prepare(rule: Rule, model: Model, table: Models) -> bool:
    """Returns whether any image changed."""
    origins = {view: path for path, view in model.files.items()}
    plain = {texture.get("source") for texture in model.document.get("textures", [])}
    uses = image_uses(model.document)
    changed = False
    for index, image in enumerate(model.document.get("images", [])):
        data, origin = model.view(image["bufferView"]), origins.get(image["bufferView"])
        name = origin.name if origin else image.get("name") or f"number {index}"
        kind = kind_of(data, OPAQUE)
        if kind and (kind in EXTENSIONS or index not in plain):
            if index in plain:
                message = (
                    f"its texture {name} is {kind}, which most loaders take only with {EXTENSIONS[kind]}"
                )
                rule.warn(message, model.path, remedy="Use a PNG or JPEG texture in its place.")
            if table.max_texture_size or table.textures:
                rule.warn(f"its texture {name} is {kind}, which cannot be shrunk or encoded anew", model.path)
        else:
            found = kind_of(data, PICTURES)
            # WebP is allowed only through an extension, which names the image in a field of its own.
            kind = "png" if not found or (found == "webp" and index in plain) else found
            wanted = (table.max_texture_size, uses.get(index, "data"), kind != found, bool(table.textures))
            with about_texture(name, model.path):
                made = rule.part(_fitted, origin if origin and not found else bytes(data), *wanted)
            if made:
                image["bufferView"] = replace_view(model, image, made)
                kind, changed = kind_of(made, PICTURES), True
        changed |= image.get("mimeType") != f"image/{kind}"
        image["mimeType"] = f"image/{kind}"
    return changed


def check_file(rule: Rule, path: Path) -> None:
    with about_texture(path.name, rule.inputs[0]):
        rule.part(_fitted, content_of(path), None, "data", False, False)


def replace_view(model: Model, image: Json, data: bytes) -> int:
    """A view that holds `data`: the image's own, unless another image shares that."""
    view: int = image["bufferView"]
    if sum(other.get("bufferView") == view for other in model.document["images"]) > 1:
        return model.add_view(data)
    model.document["bufferViews"][view].update(model.add_buffer(data))
    return view


@contextmanager
def about_texture(name: str, model: Path) -> Iterator[None]:
    try:
        yield
    except AssetError as error:
        raise AssetError(f"its texture {name}: {error.message}", model, remedy=error.remedy) from None


def _fitted(*arguments: Any) -> bytes | None:
    from .texture_pixels import fitted  # Pillow is loaded only for an image that is not known yet.

    return fitted(*arguments)
