"""Records with their numbers packed, and their texts, references and lists in columns beside those.

This first half of encoding needs nothing from the rest of the pack, so a build can keep it for the next.
It works a column at a time, which keeps the loops out of Python.
"""

import functools
import struct
from collections.abc import Iterator, Sequence
from itertools import chain, repeat, starmap
from operator import attrgetter
from typing import Any

from msgspec import Struct

from .errors import PackError
from .layout import NUMBERS, TABLES, Field, Type, type_of
from .records import Object

LINKS = ("text", "ref", "ref?", "list")  # the kinds of value that are stored as a place in another table

# The rows, with zeros in place of links; and a column for each of `links_of`. That of a list is the length
# of each row's list, and all their items as a `Flat`.
Flat = tuple[bytes, list[Any]]


class FlatObjects(Struct):
    """Stands for all of one scene's objects in `Pack.objects`."""

    scene: str
    rows: Flat

    @classmethod
    def of(cls, scene: str, objects: Sequence[Object]) -> "FlatObjects":
        return cls(scene, flatten("objects", objects))


@functools.cache
def links_of(table: str) -> list[Field]:
    stored = type_of(TABLES[table])
    return [field for field in stored.fields or [Field("", 0, stored)] if field.type.kind in LINKS]


def flatten(table: str, rows: Sequence[Any]) -> Flat:
    stored, links = type_of(TABLES[table]), list[Any]()
    pack = struct.Struct("<" + stored.code).pack
    if not rows:
        empty = [each.type for each in links_of(table)]
        return b"", [([], flatten(link.target, [])) if link.kind == "list" else [] for link in empty]
    try:
        if stored.fields and issubclass(stored.target, tuple):  # of numbers alone
            return b"".join(starmap(pack, rows)), []
        return b"".join(map(pack, *_numbers(stored, rows, links))), links
    except (struct.error, OverflowError, ValueError, TypeError) as error:
        for row in rows if len(rows) > 1 else ():
            flatten(table, [row])  # to name the one at fault
        raise PackError(f"cannot store {rows[0]!r:.300}: {error}") from None


def joined(table: str, pieces: Sequence[Flat]) -> Flat:
    if len(pieces) <= 1:
        return pieces[0] if pieces else flatten(table, [])
    rows, their_links = zip(*pieces, strict=True)
    links: list[Any] = []
    for field, *columns in zip(links_of(table), *their_links, strict=True):
        if field.type.kind == "list":
            counts, items = zip(*columns, strict=True)
            links.append((list(chain.from_iterable(counts)), joined(field.type.target, items)))
        else:
            links.append(list(chain.from_iterable(columns)))
    return b"".join(rows), links


def _numbers(stored: Type, values: Sequence[Any], links: list[Any]) -> Iterator[Any]:
    """One column for each code in `stored.code`. The columns of links are added to `links`."""
    if stored.kind in NUMBERS or stored.kind == "bool":
        yield values
    elif stored.kind == "enum":
        numbers = {value: list(stored.target).index(stored.target(value)) for value in set(values)}
        yield map(numbers.__getitem__, values)
    elif stored.kind == "list":
        links.append((list(map(len, values)), flatten(stored.target, list(chain.from_iterable(values)))))
        yield from (repeat(0), repeat(0))
    elif stored.kind in LINKS:
        links.append(list(map(str, values)) if stored.kind == "text" else values)
        yield repeat(0, len(values))
    elif issubclass(stored.target, tuple):
        yield from zip(*values, strict=True)
    else:
        for field in stored.fields:
            yield from _numbers(field.type, list(map(attrgetter(field.name), values)), links)
