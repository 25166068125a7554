"""The `[[data]]` table."""

from typing import Annotated, Literal

import msgspec

from pipeline import Table
from pipeline.errors import suggest
from pipeline.formats.c_source import check_name
from pipeline.formats.sheets import Layout, folded
from pipeline.formats.text import check_encoding

INTEGERS = {
    **{f"int{bits}": range(-(2 ** (bits - 1)), 2 ** (bits - 1)) for bits in (8, 16, 32, 64)},
    **{f"uint{bits}": range(2**bits) for bits in (8, 16, 32, 64)},
    "int": range(-(2**31), 2**31),
}
SCALARS = (*INTEGERS, "float", "double", "bool", "string")
SHAPES = ("map", "object", "any")
WHOLE_FILE = "."  # stands in `types` for the document itself


def say_which(field: str) -> str:
    """The remedy for digits that may be text."""
    return f'Say which it is: types = {{ "{field}" = "string" }}, or "int" or "double".'


class Data(Table):
    to: Literal["c", "json"] = "c"
    name: str = ""
    merge: bool = False
    types: dict[str, str] = {}
    id: str | None = None
    sheet: str = ""
    header_row: Annotated[int, msgspec.Meta(ge=0)] | None = None
    separator: Annotated[str, msgspec.Meta(pattern=r'^[^"\r\n]?\Z')] = ""
    decimal: Literal[".", ","] | None = None
    encoding: str = ""

    def __post_init__(self) -> None:
        if self.name:
            check_name(self.name)
        elif self.merge:
            raise ValueError("`merge` needs a `name` for the table that it makes")
        check_encoding(self.encoding)
        for field, kind in self.types.items():
            if kind.removesuffix("?") not in SCALARS + SHAPES:
                raise ValueError(f"unknown type '{kind}' for '{field}'. {suggest(kind, SCALARS + SHAPES)}")
        self.types = {folded(field): kind for field, kind in self.types.items()}

    def layout(self) -> Layout:
        return Layout(self.sheet, self.header_row, self.separator, self.encoding)

    def type_of(self, field: str) -> str:
        """The type that the user gave a field, or "" to infer it."""
        return self.types.get(folded(field), "").removesuffix("?")

    def is_optional(self, field: str) -> bool:
        return self.types.get(folded(field), "").endswith("?")
