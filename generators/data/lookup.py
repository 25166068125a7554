"""A table's ids in C: an enum of row numbers, and a function that finds a row at run time."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from pipeline import AssetError
from pipeline.formats.c_source import constants, identifier, number_literals, search_function

from .shapes import Scalars

# From a row's index, how to name it in a message and the line that it starts on.
Place = Callable[[int], tuple[str, int | None]]


def lookup(
    name: str, row_type: str, id_type: str, field: str, column: Scalars, place: Place, path: Path
) -> tuple[list[str], list[str]]:
    """The paragraphs for the header, and those for the source. A row with no id is in neither."""
    ids = column.values
    rows: Sequence[int] = range(len(ids))
    texts = list(ids)
    if not all(ids):
        rows = [index for index in rows if ids[index] not in (None, "")]
        texts = [ids[index] for index in rows]
    member = f"row->{identifier(field)}"
    compare = f"strcmp(id, {member})"
    if column.type != "string":
        texts = [str(value).replace("-", "minus_") for value in texts]
        compare = f"(id > {member}) - (id < {member})"
    names = constants(name, texts)
    if len(set(names)) < len(names):
        names = _told_apart(name, texts, names)
        if len(set(names)) < len(names):
            raise _collision(dict(zip(rows, names, strict=True)), ids, field, place, path)

    signature = f"const {row_type}*{name}_find({id_type}id)"
    header = [f"/* The row with this id, or NULL. */\n{signature};"]
    if rows:
        values = "".join([f"    {constant} = {row},\n" for constant, row in zip(names, rows, strict=True)])
        header.append(f"/* Indices into {name}. */\ntypedef enum {name}_id {{\n{values[:-2]}\n}} {name}_id;")
    order = number_literals(sorted(rows, key=ids.__getitem__)) or ["0"]
    lines = ",\n    ".join(", ".join(order[start : start + 16]) for start in range(0, len(order), 16))
    return header, [
        f"static const uint32_t {name}_order[] = {{\n    {lines},\n}};",
        search_function(signature, len(rows), row_type, f"{name}[{name}_order[middle]]", compare),
    ]


def _told_apart(prefix: str, ids: list[str], names: list[str]) -> list[str]:
    """Where "Potion+" stands beside "Potion", its punctuation is spelled out and not dropped."""
    uses = Counter(names)
    spelled = [
        re.sub(r"[^\w ./-]", lambda mark: f" u{ord(mark[0]):04X} ", text) if uses[name] > 1 else text
        for text, name in zip(ids, names, strict=True)
    ]
    return constants(prefix, spelled)


def _collision(names: dict[int, str], ids: Sequence[Any], field: str, place: Place, path: Path) -> AssetError:
    seen: dict[str, int] = {}
    second = next(row for row, name in names.items() if seen.setdefault(name, row) != row)
    first = seen[names[second]]
    (here, line), (there, _) = place(second), place(first)
    problem = f"is also the id of {there}"
    if ids[first] != ids[second]:
        problem = f"and {ids[first]!r} in {there} both have the C name {names[second]}"
    remedy = 'Change one of them. If the rows need no ids, set id = "".'
    return AssetError(f"{here}, column '{field}': {ids[second]!r} {problem}", path, line, remedy)
