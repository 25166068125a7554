"""The header of a PLY file. Planning reads it too, so this needs no numpy."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from pipeline.formats.placeholders import refuse_placeholder

from .glb import damaged

MAX_BYTES = 1 << 20
BYTE_ORDERS = {"ascii": None, "binary_little_endian": "<", "binary_big_endian": ">"}
TYPES = {
    "char": "b",
    "uchar": "B",
    "short": "h",
    "ushort": "H",
    "int": "i",
    "uint": "I",
    "float": "f",
    "double": "d",
}
TYPES |= {
    "int8": "b",
    "uint8": "B",
    "int16": "h",
    "uint16": "H",
    "int32": "i",
    "uint32": "I",
    "float32": "f",
    "float64": "d",
}


@dataclass
class Element:
    name: str
    count: int
    # Each property's type as a `struct` code, after that of its length if it is a list.
    properties: dict[str, str] = field(default_factory=dict)


@dataclass
class Header:
    size: int
    byte_order: str | None = None  # None for text
    elements: list[Element] = field(default_factory=list)
    textures: list[str] = field(default_factory=list)


def read_header(path: Path) -> Header:
    refuse_placeholder(path)
    with path.open("rb") as file:
        found = re.match(rb"(?s)(?:\xef\xbb\xbf)?ply\s(.*?)end_header[ \t]*(\r?\n|\r)", file.read(MAX_BYTES))
    if not found:
        raise damaged(path, "it does not start with a PLY header")
    header = Header(found.end())
    for line in found[1].decode(errors="replace").splitlines():
        match line.split():
            case ["format", encoding, _] if encoding in BYTE_ORDERS:
                header.byte_order = BYTE_ORDERS[encoding]
            case ["comment", "TextureFile", _, *_]:
                header.textures.append(line.split(None, 2)[2].strip())
            case ["element", name, count] if count.isdecimal() and len(count) < 19:
                header.elements.append(Element(name, int(count)))
            case ["property", kind, name] if header.elements and kind in TYPES:
                header.elements[-1].properties[name] = TYPES[kind]
            case ["property", "list", length, kind, name] if (
                header.elements and {length, kind} <= TYPES.keys()
            ):
                header.elements[-1].properties[name] = TYPES[length] + TYPES[kind]
            case [first, *_] if first not in ("comment", "obj_info"):
                raise damaged(path, f"its header has the line '{line[:60]}'")
    return header


def texture_names(path: Path) -> list[str]:
    return read_header(path).textures
