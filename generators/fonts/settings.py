"""The `[[fonts]]` table."""

from typing import Annotated, Literal

from msgspec import Meta

from pipeline import Table

CodePoint = Annotated[int, Meta(ge=0, le=0x10FFFF)]


class Fonts(Table):
    format: Literal["fnt", "xml", "ttf", "woff2"] | None = None
    characters: str | None = None
    characters_from: list[str] = []
    ranges: list[tuple[CodePoint, CodePoint]] = []
    axes: dict[str, float] = {}
    suffix: Annotated[str, Meta(pattern=r"^[\w.@-]*$")] = ""

    sizes: list[Annotated[int, Meta(ge=1, le=1024)]] = []
    sdf: bool = False
    spread: Annotated[int, Meta(ge=1, le=32)] = 4
    antialias: bool | None = None
    kerning: bool = True
    padding: Annotated[int, Meta(ge=0, le=64)] = 2
    max_size: Annotated[int, Meta(ge=1, le=16384)] = 2048
    power_of_two: bool = False

    def __post_init__(self) -> None:
        if self.is_subset and (self.sizes or self.sdf):
            raise ValueError(f"sizes and sdf are for bitmap fonts, and {self.format} keeps the outlines")
        if any(first > last for first, last in self.ranges):
            raise ValueError("each of ranges is [first, last], with the lower code point first")

    @property
    def is_subset(self) -> bool:
        return self.format in ("ttf", "woff2")

    @property
    def each_format(self) -> list[str]:
        """PixiJS takes a distance field that is described in text for a plain, blurred bitmap."""
        return [self.format] if self.format else ["fnt", "xml"] if self.sdf else ["fnt"]

    @property
    def each_size(self) -> list[int]:
        """A distance field is larger by default, or its thin strokes would break up."""
        return sorted(set(self.sizes)) or [48 if self.sdf else 32]
