"""The fields of LDtk's levels and entities, as properties."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pipeline.pack import Property, PropertyKind

from .documents import Colour, Integer, rgba, typed
from .ldtk_files import Field, TileRect
from .ldtk_tiles import TileNames
from .reading import Reading, drop

SCALARS: dict[str, Any] = {"Int": Integer, "Float": float, "Bool": bool, "String": str, "Multilines": str}


@dataclass(frozen=True)
class Fields:
    reading: Reading
    path: Path
    tiles: TileNames
    scene_of: dict[str, str]  # by a level's iid
    mentioned: list[str]  # gains the tiles that fields name

    def properties(self, fields: list[Field]) -> Iterator[Property]:
        for field in fields:
            if field.type.startswith("Array<"):
                items = typed(field.value or [], list[object], self.path)
                yield Property(field.identifier, PropertyKind.INT, type_name="list", integer=len(items))
                for index, item in enumerate(items):
                    yield from self._value(f"{field.identifier}.{index}", field.type[6:-1], item)
            else:
                yield from self._value(field.identifier, field.type, field.value)

    def _value(self, name: str, kind: str, value: object) -> Iterator[Property]:
        path = self.path
        if value is None:
            return
        if kind in SCALARS:
            yield Property.of(name, typed(value, SCALARS[kind], path))
        elif "Enum" in kind:
            yield Property(name, text=typed(value, str, path), type_name=kind.rpartition(".")[2])
        elif kind == "Color":
            yield Property.of(name, rgba(typed(value, Colour, path)), PropertyKind.COLOUR)
        elif kind == "FilePath":
            yield self.reading.file_property(path, name, typed(value, str, path))
        elif kind == "Point":
            for axis, place in typed(value, dict[str, Integer], path).items():
                yield Property.of(f"{name}.{axis}", place)
        elif kind == "EntityRef":
            target = typed(value, dict[str, str], path)
            yield Property(name, text=target.get("entityIid", ""), type_name=kind)
            yield Property(f"{name}.scene", text=self.scene_of.get(target.get("levelIid", ""), ""))
        elif kind == "Tile":
            if tile := self.tiles.of(typed(value, TileRect, path)):
                self.mentioned.append(tile)
                yield Property(name, text=tile, type_name=kind)
        else:
            drop(f"the field '{name}', of the unknown type '{kind}'", path)
