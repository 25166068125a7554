"""The `[[embed]]` table."""

from typing import Literal

import msgspec

from pipeline import Table
from pipeline.formats import c_source


class Treatment(msgspec.Struct):
    """What a table does with each of its files."""

    method: str
    raw: bool
    channels: int
    flip: bool
    premultiply: bool
    srgb: bool
    include_dirs: list[str]


class Embed(Table, kw_only=True):
    name: str
    method: Literal["auto", "strings", "embed", "incbin", "array"] = "auto"
    raw: bool = False
    channels: Literal[1, 2, 3, 4] = 4
    flip: bool = False
    premultiply: bool = False
    srgb: bool = True
    include_dirs: list[str] = []
    split: bool | None = None
    warn_larger: bool = True

    ships = ("files",)
    may_differ = Treatment.__struct_fields__

    def __post_init__(self) -> None:
        c_source.check_name(self.name)
        if self.raw and (self.channels != 4 or self.flip or self.premultiply):
            raise ValueError("`raw` leaves images undecoded: remove `channels`, `flip` and `premultiply`")

    def treatment(self, project_method: str) -> Treatment:
        method = next(choice for choice in (self.method, project_method, "strings") if choice != "auto")
        return Treatment(
            method, self.raw, self.channels, self.flip, self.premultiply, self.srgb, self.include_dirs
        )
