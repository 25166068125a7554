"""The base of every typed table in assets.toml."""

import unicodedata
from typing import ClassVar

import msgspec


class Table(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    """The keys that all tables have. A subclass adds its own, as annotated fields."""

    files: list[str] = []
    when: dict[str, list[str]] = {}
    intermediate: bool = False

    # The keys that hold globs whose matches are not mirrored, whether or not `when` holds.
    takes: ClassVar[tuple[str, ...]] = ("files",)
    # Those of them whose matches ship as they are, so that authoring and Python files are held back.
    ships: ClassVar[tuple[str, ...]] = ()
    # The keys in which tables of one `name` may differ, beside their globs and `when`.
    may_differ: ClassVar[tuple[str, ...]] = ()


def output_name(name: str) -> str:
    """A table's `name` that becomes a path, an output pattern and part of a URL, in NFC as keys are."""
    if {"", ".", ".."} & {*name.split("/")} or {*name} & {*'*?#%:"<>|\\'} or not name.isprintable():
        raise ValueError(f'`name` must be a plain name for files, such as "game" or "ui/icons", not {name!r}')
    return unicodedata.normalize("NFC", name)
