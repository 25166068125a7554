"""A model's images: checked, in a format that glTF allows, and no larger than asked."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from PIL import ExifTags, Image

from pipeline import AssetError, Rule
from pipeline.formats.images import decode_image, read_image
from pipeline.pictures.normal_maps import unit_normals
from pipeline.pictures.pixels import fit, is_opaque, resize

from .glb import Bytes, Json
from .model import Model
from .settings import Models
from .texture_uses import COLOURS, image_uses

PICTURES = {"png": rb"\x89PNG", "jpeg": rb"\xff\xd8", "webp": rb"RIFF....WEBP"}
# Formats that are embedded as they are: how each starts, and the extension that allows it.
OPAQUE = {"ktx2": rb"\xabKTX 20", "vnd-ms.dds": rb"DDS ", "avif": rb"....ftypavi"}
EXTENSIONS = {"ktx2": "KHR_texture_basisu", "avif": "EXT_texture_avif"}
TURN = Image.Transpose
UNDO_ORIENTATION = {2: TURN.FLIP_LEFT_RIGHT, 3: TURN.ROTATE_180, 4: TURN.FLIP_TOP_BOTTOM, 5: TURN.TRANSPOSE}
UNDO_ORIENTATION |= {6: TURN.ROTATE_90, 7: TURN.TRANSVERSE, 8: TURN.ROTATE_270}

# A PNG, JPEG or WebP goes by its bytes, so that it is checked once however many models have a copy. Other
# formats go by their file, which an SVG needs to find what it refers to.
Source = Path | bytes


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
        rule.part(_fitted, _content_of(path), None, "data", False, False)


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


def read_texture(source: Source, is_colour: bool = False) -> Image.Image:
    """As renderers see it: in the formats that they load, they ignore colour profiles and EXIF turns."""
    source = _content_of(source)
    return _as_stored(_decoded(source, is_colour), source)


def encode(image: Image.Image, kind: str = "png", **options: int) -> bytes:
    if kind == "jpeg" or is_opaque(image):
        image = image.convert("RGB")
    file = io.BytesIO()
    # Full-size chroma, because a data texture's channels have nothing to do with each other.
    image.save(file, kind, **{"quality": 92, "subsampling": 0, "exact": True, **options})
    return file.getvalue()


def kind_of(data: Bytes, kinds: dict[str, bytes]) -> str | None:
    return next((kind for kind, start in kinds.items() if re.match(start, data, re.DOTALL)), None)


def _fitted(
    source: Source, max_size: int | None, use: str, convert: bool, encoded_later: bool
) -> bytes | None:
    """The image as it must be embedded, or None if it can stay as it is."""
    pixels = _decoded(source, is_colour=use in COLOURS)
    if max(pixels.size) <= (max_size or max(pixels.size)) and not convert:
        return None
    pixels = _as_stored(pixels, source)
    pixels = _scaled(pixels, fit(pixels.size, max_size or max(pixels.size)), use)
    if encoded_later:  # so it should lose nothing now, and its size does not matter
        return encode(pixels, compress_level=1)
    return encode(pixels, "png" if convert else _picture_kind(source) or "png")


def _content_of(source: Source) -> Source:
    if isinstance(source, Path) and kind_of(data := source.read_bytes(), PICTURES):
        return data
    return source


def _picture_kind(source: Source) -> str | None:
    return None if isinstance(source, Path) else kind_of(source, PICTURES)


def _decoded(source: Source, is_colour: bool) -> Image.Image:
    if isinstance(source, Path):
        return read_image(source, as_data=not is_colour)
    as_data = not is_colour or _picture_kind(source) is not None
    return decode_image(source, Path("a model's texture"), embedded=True, as_data=as_data)


def _as_stored(pixels: Image.Image, source: Source) -> Image.Image:
    if isinstance(source, Path) or not (_picture_kind(source) and re.search(rb"Exif|eXIf|EXIF", source)):
        return pixels
    turn = UNDO_ORIENTATION.get(Image.open(io.BytesIO(source)).getexif().get(ExifTags.Base.Orientation, 1))
    return pixels if turn is None else pixels.transpose(turn)


def _scaled(image: Image.Image, size: tuple[int, int], use: str) -> Image.Image:
    if size == image.size or use == "transparent":
        return resize(image, size)
    if use == "colour":  # its alpha is unused or is data, and must not weigh the colours
        small = resize(image.convert("RGB").convert("RGBA"), size)
        small.putalpha(image.getchannel("A").resize(size, Image.Resampling.HAMMING))
        return small
    small = resize(image, size, srgb=False)
    return unit_normals(small) if use == "normal" else small
