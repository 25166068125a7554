"""A Tiled object with its template applied, and its shape."""

from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from pipeline import AssetError
from pipeline.formats.references import existing
from pipeline.pack import Layer, Object, Point, Property, PropertyKind, Shape

from .documents import SAVE_AGAIN, rgba, typed
from .geometry import project_outline, projected
from .limits import VALUES
from .reading import Reading, drop
from .references import load
from .tiled_files import TiledObject, TiledTemplate, unknown_keys
from .tiled_properties import overridden, read_properties, resolved

SHAPE_KEYS = frozenset({"ellipse", "capsule", "point", "polygon", "polyline", "text"})


class Instance(NamedTuple):
    object: TiledObject
    properties: list[Property]
    template: str = ""  # its path from the map, if the gid is one of the template's own tileset


def load_tiled(path: Path, kind: str) -> dict[str, Any]:
    document = load(path)
    if document.get("type", kind) != kind or not document:
        raise AssetError(f"a map needs this to be a Tiled {kind}, and it is not", path, remedy=SAVE_AGAIN)
    warn_of_unknown(path, document)
    return document


def warn_of_unknown(path: Path, document: dict[str, Any]) -> None:
    for key in sorted(set(unknown_keys(document))):
        drop(f"'{key}', which it does not know", path)


class Templates:
    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        self.loaded: dict[tuple[Path, str], tuple[TiledTemplate, list[Property]]] = {}

    def apply(self, path: Path, own: dict[str, Any]) -> Instance:
        plain = typed(own, TiledObject, path)
        properties = read_properties(self.reading, path, plain.properties)
        if not plain.template:
            return Instance(plain, properties)
        template, inherited = self._template(path, plain.template)
        replaced = SHAPE_KEYS if SHAPE_KEYS & own.keys() else frozenset()
        base = {key: value for key, value in template.object.items() if key not in replaced}
        self.reading.tally.add(VALUES, len(base.get("polygon") or base.get("polyline") or ()), path)
        origin = plain.template if template.tileset and not plain.gid else ""
        return Instance(typed(base | own, TiledObject, path), overridden(inherited, properties), origin)

    def _template(self, path: Path, reference: str) -> tuple[TiledTemplate, list[Property]]:
        if (path, reference) not in self.loaded:
            file = existing(path, reference)
            template = typed(load_tiled(file, "template"), TiledTemplate, file)
            source = typed(template.object, TiledObject, file)
            if source.template:
                problem = f"this template uses the template '{source.template}', which Tiled does not allow"
                raise AssetError(problem, file, remedy=SAVE_AGAIN)
            properties = read_properties(self.reading, file, source.properties)
            self.loaded[path, reference] = template, properties
        return self.loaded[path, reference]


def shape_of(reading: Reading, path: Path, instance: Instance, grid: Layer) -> Object:
    """The object as a shape on this grid, the grid's offset included."""
    source, class_name = instance.object, instance.object.type or instance.object.class_name
    properties = resolved(reading, path, class_name, "object", instance.properties)
    x, y = projected(grid, source.x, source.y)
    shape = Object(
        id=source.id, name=source.name, class_name=class_name, visible=source.visible,
        x=grid.offset.x + x, y=grid.offset.y + y, w=source.width, h=source.height, rotation=source.rotation,
        properties=properties,
    )  # fmt: skip
    for kind in (Shape.ELLIPSE, Shape.CAPSULE, Shape.POINT, Shape.POLYGON, Shape.POLYLINE, Shape.TEXT):
        if getattr(source, kind) not in (None, False):
            shape.shape = kind
    shape.points = [Point(point.x, point.y) for point in source.polygon or source.polyline or ()]
    if source.text:
        style = msgspec.structs.asdict(source.text)
        shape.text = style.pop("text")
        properties.append(Property.of("@text.color", rgba(style.pop("color")), PropertyKind.COLOUR))
        properties += [Property.of(f"@text.{name}", value) for name, value in style.items()]
    if source.opacity != 1:
        properties.append(Property.of("@opacity", source.opacity))
    project_outline(grid, shape)
    return shape
