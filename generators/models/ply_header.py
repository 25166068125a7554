"""The header of a PLY file. Planning reads it too, so this needs no numpy."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from pipeline.formats.placeholders import refuse_placeholder
from pipeline.formats.text import refuse_conflict

from .glb import damaged

MAX_BYTES = 1 << 20
BYTE_ORDERS = {"ascii": None, "binary_little_endian": "<", "binary_big_endian": ">"}
TYPES = dict(zip(("char", "uchar", "short", "ushort", "int", "uint"), "bBhHiI", strict=True))
TYPES |= dict(zip(("int8", "uint8", "int16", "uint16", "int32", "uint32"), "bBhHiI", strict=True))
TYPES |= {"int64": "q", "uint64": "Q", "float": "f", "float32": "f", "double": "d", "float64": "d"}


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
        found = re.match(rb"(?is)(?:\xef\xbb\xbf)?ply\s.*?end_header[ \t]*(\r?\n|\r)", file.read(MAX_BYTES))
    if not found:
        raise damaged(path, "it does not start with a PLY header")
    header = Header(found.end())
    text = "\n".join(found[0].decode(errors="replace").splitlines())
    refuse_conflict(text, path)
    for line in text.split("\n"):
        match line.lower().split():
            case ["format", encoding, _] if encoding in BYTE_ORDERS:
                header.byte_order = BYTE_ORDERS[encoding]
            case ["comment", "texturefile", _, *_]:
                header.textures.append(line.split(None, 2)[2].strip())
            case ["element", name, count] if count.isdecimal() and len(count) < 19:
                header.elements.append(Element(name, int(count)))
            case ["property", kind, name] if header.elements and kind in TYPES:
                header.elements[-1].properties[name] = TYPES[kind]
            case ["property", "list", length, kind, name] if (
                header.elements and {length, kind} <= TYPES.keys()
            ):
                header.elements[-1].properties[name] = TYPES[length] + TYPES[kind]
            case ["format" | "element" | "property", *_]:  # Old exporters write remarks without "comment".
                raise damaged(path, f"its header has the line '{line[:60]}'")
    return header


def texture_names(path: Path) -> list[str]:
    return read_header(path).textures
