"""The rows of a PLY file, binary or text, as a column for each property."""

import struct
from array import array
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipeline.errors import warn
from pipeline.formats.text import refuse_conflict

from .geometry import Integers
from .ply_header import Element, Header


@dataclass(frozen=True)
class Column:
    values: NDArray[Any]  # those of all rows, one after the other
    sizes: Integers  # how many each row has
    kind: str


Columns = dict[str, Column]


def read_elements(path: Path, header: Header) -> dict[str, Columns]:
    """Text is read as if it were binary, with every number a double."""
    body = path.read_bytes()[header.size :]
    if not header.byte_order:
        try:
            body = array("d", map(float, body.rstrip(b"\0\x1a").split())).tobytes()
        except ValueError:
            refuse_conflict(path.read_text("latin-1"), path)
            raise
    elements, at = {}, 0
    for element in header.elements:
        if element.count and element.properties:
            codes = [kind if header.byte_order else "d" * len(kind) for kind in element.properties.values()]
            elements[element.name], at = _read_element(element, codes, header.byte_order or "=", body, at)
    if body[at:].strip(b"\0\r\n "):
        warn("it holds more than its header lists, and the rest is left out", path, remedy="Export it again.")
    return elements


def _read_element(
    element: Element, codes: list[str], order: str, body: bytes, at: int
) -> tuple[Columns, int]:
    # Nearly always every row is shaped like the first, and numpy reads them all at once.
    first, end = _read_rows(1, codes, order, body, at)
    sizes = [len(values) for values, _ in first]
    fields: list[Any] = []
    for index, (code, size) in enumerate(zip(codes, sizes, strict=True)):
        fields += [
            (f"size{index}", order + code[0], (len(code) - 1,)),
            (f"values{index}", order + code[-1], (size,)),
        ]
    rows = np.frombuffer(body, fields, min(element.count, (len(body) - at) // (end - at)), at)
    found: list[tuple[Any, Any]]
    if len(rows) == element.count and all((rows[f"size{i}"] == size).all() for i, size in enumerate(sizes)):
        found = [(rows[f"values{i}"].ravel(), np.full(len(rows), size)) for i, size in enumerate(sizes)]
        end = at + rows.nbytes
    else:
        found, end = _read_rows(element.count, codes, order, body, at)
    named = zip(element.properties.items(), found, strict=True)
    return {name: Column(np.asarray(v), np.asarray(s), kind) for (name, kind), (v, s) in named}, end


def _read_rows(
    count: int, codes: list[str], order: str, body: bytes, at: int
) -> tuple[list[tuple[Any, Any]], int]:
    """Each property's values and sizes, and where the rows end."""
    if count > len(body) - at:
        raise ValueError("it is cut short")
    found = [(array("d"), array("q")) for _ in codes]
    for _ in range(count):
        for code, (values, sizes) in zip(codes, found, strict=True):
            size = 1
            if len(code) == 2:
                size = int(struct.unpack_from(order + code[0], body, at)[0])
                at += struct.calcsize(order + code[0])
            values.extend(struct.unpack_from(f"{order}{size}{code[-1]}", body, at))
            sizes.append(size)
            at += size * struct.calcsize(order + code[-1])
    return found, at
