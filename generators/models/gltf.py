"""Reads glTF and GLB. The JSON is kept as it is, so that all we do not know survives."""

import base64
import functools
import graphlib
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import unquote_to_bytes

import msgspec

from . import glb
from .glb import Json, damaged
from .model import MESHOPT, Model
from .references import Roots, locate

Count = Annotated[int, msgspec.Meta(ge=0)]
Size = Annotated[int, msgspec.Meta(ge=1)]
COMPONENT_BYTES = {5120: 1, 5121: 1, 5122: 2, 5123: 2, 5125: 4, 5126: 4}
COMPONENTS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT2": 4, "MAT3": 9, "MAT4": 16}
MEDIA_TYPES = {".ies": "application/x-ies-lm-63", ".mp3": "audio/mpeg", ".wav": "audio/wav"}


class Part(msgspec.Struct, rename="camel", kw_only=True):
    """Subclasses describe the parts of a document that we rely on."""

    extensions: dict[str, Json] = {}


class Buffer(Part):
    byte_length: Size
    uri: str | None = None


class Range(Part):
    buffer: Count
    byte_length: Size
    byte_offset: Count = 0
    byte_stride: Count = 0


class Place(Part):
    buffer_view: Count
    byte_offset: Count = 0
    component_type: int | None = None


class Sparse(Part):
    count: Size
    indices: Place
    values: Place


class Accessor(Part):
    component_type: int
    type: str
    count: Size
    buffer_view: Count | None = None
    byte_offset: Count = 0
    sparse: Sparse | None = None


class Image(Part):
    uri: str | None = None
    buffer_view: Count | None = None


class Texture(Part):
    source: Count | None = None


class Primitive(Part):
    attributes: dict[str, Count]
    indices: Count | None = None
    material: Count | None = None


class Mesh(Part):
    primitives: list[Primitive]


class Node(Part):
    mesh: Count | None = None
    children: list[Count] = []


class Asset(Part):
    version: Annotated[str, msgspec.Meta(pattern=r"^2\.")]


class Document(Part):
    asset: Asset
    accessors: list[Accessor] = []
    buffers: list[Buffer] = []
    buffer_views: list[Range] = []
    images: list[Image] = []
    textures: list[Texture] = []
    meshes: list[Mesh] = []
    nodes: list[Node] = []
    materials: list[dict[str, Any]] = []
    extensions_used: list[str] = []


def read(path: Path, roots: Roots) -> Model:
    document, binary_at = glb.read_document(path)
    model = Model(path, document)
    read_once = functools.cache(Path.read_bytes)
    try:
        parts = msgspec.convert(document, Document)
        for index, buffer in enumerate(parts.buffers):
            if buffer.uri is not None:
                name = glb.file_name(buffer.uri)
                data = _data(buffer.uri)[1] if name is None else read_once(locate(name, path, roots))
            elif index and any(name in buffer.extensions for name in MESHOPT):
                model.buffers.append(None)
                continue
            else:
                name, data = None, glb.read_binary_chunk(path, binary_at) if binary_at and not index else b""
            if len(data) < buffer.byte_length:
                raise ValueError(f"{name or f'buffer {index}'} has {len(data)} bytes of {buffer.byte_length}")
            model.buffers.append(data)
        _check_bounds(parts, msgspec.convert(model.ranges(), list[Range]))
        _check_nodes(parts)
        for kind, item in list(glb.linked(document)):
            if kind != "buffers":
                _embed(model, item, roots)
    except (msgspec.ValidationError, ValueError) as error:
        raise damaged(path, error) from None
    return model


def _embed(model: Model, item: Json, roots: Roots) -> None:
    uri = item.pop("uri")
    if (name := glb.file_name(uri)) is None:
        media_type, data = _data(uri)
        item["bufferView"] = model.add_view(data)
    else:
        media_type = MEDIA_TYPES.get(Path(name).suffix.lower(), "application/octet-stream")
        item["bufferView"] = model.add_file(locate(name, model.path, roots))
    item.setdefault("mimeType", media_type)


def _data(uri: str) -> tuple[str, bytes]:
    """The media type and the bytes of a data URI."""
    head, _, text = uri.removeprefix("data:").partition(",")
    data = unquote_to_bytes(text)
    if head.endswith(";base64"):
        data = base64.b64decode(data.translate(None, b" \r\n"), validate=True)
    return head.partition(";")[0], data


def _check_bounds(parts: Document, ranges: list[Range]) -> None:
    """A game's loader would read past its buffer."""
    for span in ranges:
        _check_index(span.buffer, parts.buffers, "buffer")
        if span.byte_offset + span.byte_length > parts.buffers[span.buffer].byte_length:
            raise ValueError(f"a buffer view ends beyond buffer {span.buffer}")
    for index, accessor in enumerate(parts.accessors):
        size = COMPONENT_BYTES.get(accessor.component_type, 1) * COMPONENTS.get(accessor.type, 1)
        places: list[tuple[Accessor | Place, int, int]] = [(accessor, accessor.count, size)]
        if sparse := accessor.sparse:
            places.append((sparse.values, sparse.count, size))
            places.append(
                (sparse.indices, sparse.count, COMPONENT_BYTES.get(sparse.indices.component_type or 0, 1))
            )
        for place, count, size in places:
            if place.buffer_view is not None:
                _check_index(place.buffer_view, parts.buffer_views, "buffer view")
                view = parts.buffer_views[place.buffer_view]
                if place.byte_offset + (view.byte_stride or size) * (count - 1) + size > view.byte_length:
                    raise ValueError(f"accessor {index} ends beyond its buffer view")
    for primitive in (primitive for mesh in parts.meshes for primitive in mesh.primitives):
        for used in (primitive.indices, *primitive.attributes.values()):
            _check_index(used, parts.accessors, "accessor")
        _check_index(primitive.material, parts.materials, "material")
    for index, image in enumerate(parts.images):
        _check_index(image.buffer_view, parts.buffer_views, "buffer view")
        if image.uri is None and image.buffer_view is None:
            raise ValueError(f"image {index} has no data")
    for texture in parts.textures:
        _check_index(texture.source, parts.images, "image")


def _check_nodes(parts: Document) -> None:
    """A game's loader would walk a cycle for ever."""
    for node in parts.nodes:
        _check_index(node.mesh, parts.meshes, "mesh")
        _check_index(max(node.children, default=None), parts.nodes, "node")
    try:
        graphlib.TopologicalSorter(dict(enumerate(node.children for node in parts.nodes))).prepare()
    except graphlib.CycleError as error:
        raise ValueError(f"node {error.args[1][0]} lies inside itself") from None


def _check_index(index: int | None, items: list[Any], kind: str) -> None:
    if index is not None and index >= len(items):
        raise ValueError(f"it has no {kind} {index}")
