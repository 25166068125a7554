"""The `[[fonts]]` table."""

from typing import Annotated, ClassVar, Literal

from msgspec import Meta
from msgspec.structs import replace

from pipeline import Table

CodePoint = Annotated[int, Meta(ge=0, le=0x10FFFF)]


class Fonts(Table):
    format: Literal["fnt", "xml", "ttf", "woff2"] | None = None
    characters: str | None = None
    characters_from: list[str] = []
    per_language: bool = False
    ranges: list[tuple[CodePoint, CodePoint]] = []
    fallback: list[str] = []
    axes: dict[str, float] = {}
    suffix: Annotated[str, Meta(pattern=r"^[\w.@-]*$")] = ""

    sizes: list[Annotated[int, Meta(ge=1, le=1024)]] = []
    sdf: bool = False
    msdf: bool = False
    spread: Annotated[int, Meta(ge=1, le=32)] = 4
    antialias: bool | None = None
    outline: Annotated[float, Meta(ge=0, le=32)] = 0
    outline_colour: Annotated[str, Meta(pattern=r"^#[0-9a-fA-F]{6}$")] = "#000000"
    colour: bool = True
    kerning: bool = True
    padding: Annotated[int, Meta(ge=0, le=64)] = 2
    max_size: Annotated[int, Meta(ge=1, le=16384)] = 2048
    power_of_two: bool = False

    takes: ClassVar[tuple[str, ...]] = ("files", "fallback")

    def __post_init__(self) -> None:
        if self.is_subset and (self.sizes or self.field_type or self.outline):
            keys = "sizes, sdf, msdf and outline"
            raise ValueError(f"{keys} are for bitmap fonts, and {self.format} keeps the outlines")
        if self.sdf and self.msdf:
            raise ValueError("choose one of sdf and msdf")
        if self.outline and self.field_type:
            raise ValueError("the game's shader draws a distance field's outline, up to `spread` pixels wide")
        if self.per_language and not any(glob.startswith("built:") for glob in self.characters_from):
            raise ValueError('per_language needs translations, as in characters_from = ["built:text/*.json"]')
        if any(first > last for first, last in self.ranges):
            raise ValueError("each of ranges is [first, last], with the lower code point first")

    def for_drawing(self) -> "Fonts":
        """Without the keys that choose characters and sizes, so that editing those redraws no glyph."""
        return replace(
            self, characters=None, characters_from=[], per_language=False, ranges=[], sizes=[], suffix=""
        )

    @property
    def is_subset(self) -> bool:
        return self.format in ("ttf", "woff2")

    @property
    def field_type(self) -> str:
        """Empty for plain bitmaps."""
        return "msdf" if self.msdf else "sdf" if self.sdf else ""

    @property
    def each_format(self) -> list[str]:
        """PixiJS takes a distance field that is described in text for a plain, blurred bitmap."""
        return [self.format] if self.format else ["fnt", "xml"] if self.field_type else ["fnt"]

    @property
    def each_size(self) -> list[int]:
        """A distance field is larger by default, or its thin strokes would break up."""
        return sorted(set(self.sizes)) or [48 if self.field_type else 32]
