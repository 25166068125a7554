"""The `[[strings]]` table."""

import re
from typing import Annotated, Literal

from msgspec import Meta, field

from pipeline import Table
from pipeline.formats.text import check_encoding
from pipeline.table import output_name

CODE = re.compile(r"[A-Za-z]{2,8}(?:[-_@][A-Za-z0-9]{1,12})*")


class Strings(Table, kw_only=True):
    name: str
    default: str = "en"
    format: Annotated[list[Literal["json", "mo", "c"]], Meta(min_length=1)] = field(
        default_factory=lambda: ["json"]
    )
    languages: dict[str, str] = {}
    plural_forms: dict[str, str] = {}
    markup: list[str] = []
    namespaces: bool = False
    domain: Annotated[str, Meta(pattern=r"^[\w.-]*$")] = ""
    index: bool = False

    encoding: str = ""
    sheet: str = ""
    header_row: Annotated[int, Meta(ge=1)] | None = None
    separator: Annotated[str, Meta(pattern=r'^[^"\r\n]?\Z')] = ""

    def __post_init__(self) -> None:
        self.name = output_name(self.name)
        self.format = sorted(set(self.format))
        for code in self.default, *self.languages.values(), *self.plural_forms:
            if not CODE.fullmatch(code):
                raise ValueError(f'{code!r} is no language code, such as "de" or "pt_BR"')
        self.markup = [name.strip("{}") for name in self.markup]
        if self.domain and "mo" not in self.format:
            raise ValueError('`domain` is for format = "mo"')
        check_encoding(self.encoding)

    def file_of(self, language: str, format: str) -> str:
        """The key of one language's output."""
        if format == "mo" and self.domain:
            return f"{self.name}/{language}/LC_MESSAGES/{self.domain}.mo"
        return f"{self.name}/{language}.{format}"
