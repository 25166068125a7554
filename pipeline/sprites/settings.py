"""The keys that `[[atlas]]` and `[[pack]]` share."""

import re
import unicodedata
from typing import Annotated, Literal

from msgspec import Meta, Struct

from pipeline.table import Table

Rate = Annotated[float, Meta(gt=0, le=1000)]
Fraction = Annotated[float, Meta(ge=-1000, le=1000)]
Count = Annotated[int, Meta(ge=0)]
Side = Annotated[int, Meta(ge=1)]

FIELD = re.compile(r"\{(name|action|facing|frame)\}")


class Playback(Struct, forbid_unknown_fields=True):
    fps: Rate | None = None
    mode: Literal["loop", "once", "ping-pong"] | None = None


class Grid(Struct, forbid_unknown_fields=True):
    """How one of `sheets` is cut."""

    # A list, since msgspec crashes on the union of a tuple and a bounded number.
    cell: Annotated[list[Side], Meta(min_length=2, max_length=2)] | Side | Literal["name"]
    margin: Count = 0
    spacing: Count = 0
    rows: list[str] | None = None
    animations: dict[str, tuple[Count, Count]] | None = None


class SpriteTable(Table, kw_only=True):
    base: str = ""
    naming: list[str] = []
    numbered: bool = True
    sheets: dict[str, Grid | bool] = {}  # False keeps a picture whole
    layers: list[str] = []
    split_layers: bool = False
    split_slices: bool = False

    trim: bool = True
    trim_threshold: Annotated[int, Meta(ge=0, le=254)] = 0
    untrimmed: list[str] = []
    pivot: tuple[Fraction, Fraction] | None = None
    pivots: dict[str, tuple[Fraction, Fraction]] = {}
    nine_slices: dict[str, tuple[Count, Count, Count, Count]] = {}
    fps: Rate = 12
    animations: dict[str, Playback] = {}

    def __post_init__(self) -> None:
        """A subclass that has its own must call this one."""
        self.base = unicodedata.normalize("NFC", self.base.replace("\\", "/")).removeprefix("./").strip("/")
        if True in self.sheets.values():
            raise ValueError("each of `sheets` needs a `cell`, or is `false` to keep its pictures whole")
        for pattern in self.naming:
            fields = FIELD.findall(pattern)
            if not fields or len({*fields}) < len(fields) or {*"{}"} & {*FIELD.sub("", pattern)}:
                raise ValueError(
                    f"the pattern {pattern!r} in `naming` must hold some of {{name}}, {{action}}, "
                    "{facing} and {frame}, each at most once, and no other braces"
                )
