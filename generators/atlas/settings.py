"""The `[[atlas]]` table, and the names of its files."""

from typing import Annotated, Literal

from msgspec import Meta, field

from pipeline.formats.textures import Encoding, with_encoding_keys
from pipeline.sprites.settings import SpriteTable
from pipeline.table import output_name

Margin = Annotated[int, Meta(ge=0, le=256)]
Step = Annotated[int, Meta(ge=1, le=256)]


@with_encoding_keys("format", "container", "quality", "mipmaps", "srgb", "palette", "zstd")
class Atlas(SpriteTable, kw_only=True):
    name: str

    max_size: Annotated[int, Meta(ge=1, le=16384)] = 2048
    max_pages: Annotated[int, Meta(ge=1)] | None = None
    padding: Margin = 2
    border: Margin = 0
    extrude: Margin = 0
    align: Step = 1
    multiple_of: Step = 1
    power_of_two: bool = False
    square: bool = False
    dedupe: bool = True
    whole_animations: bool = False
    stable: bool = False
    rotate: bool = False

    bleed: bool | Annotated[int, Meta(ge=0, le=64)] = True
    premultiply: bool = False
    scales: Annotated[list[Annotated[float, Meta(ge=0.01, le=16)]], Meta(min_length=1)] = field(
        default_factory=lambda: [1]
    )
    filter: Literal["linear", "nearest"] = "linear"

    json: bool = True
    export: list[Literal["c", "libgdx", "phaser"]] = []

    def __post_init__(self) -> None:
        super().__post_init__()
        self.encoding()
        self.name = output_name(self.name)
        if len({f"{scale:g}" for scale in self.scales}) < len(self.scales):
            raise ValueError("`scales` has the same scale twice")
        if self.power_of_two and (self.align * self.multiple_of).bit_count() > 1:
            raise ValueError("with `power_of_two`, `align` and `multiple_of` must be powers of two as well")
        if not self.json and not self.export:
            raise ValueError("with `json = false`, nothing says where the frames lie; add an `export`")

    def encoding(self) -> Encoding:
        plain = Encoding.of(self, bleed=None)
        # A page is bled already, but its mips are not; and with False, lossy WebP would drop the colour.
        bleeds = bool(self.bleed) and not self.premultiply
        return Encoding.of(
            self, bleed=None if bleeds and plain.format == "webp" else bleeds and plain.mipmaps
        )

    def page_endings(self) -> list[str]:
        """Of the files that each page has."""
        return [self.encoding().extension] + [".json"] * self.json

    def export_endings(self) -> list[str]:
        """Of the files that each scale has one of."""
        return [".atlas"] * ("libgdx" in self.export) + [".phaser.json"] * ("phaser" in self.export)

    def file_name(self, scale: float, ending: str, page: int | str = 0) -> str:
        """sprites.png, sprites-1.png, sprites@2x.png, sprites@2x-1.png"""
        return self.name + (f"@{scale:g}x" if scale != 1 else "") + (f"-{page}" if page else "") + ending
