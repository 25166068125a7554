"""The `[[models]]` table."""

from typing import Annotated, Literal

from msgspec import Meta

from pipeline import Table


class Models(Table):
    max_texture_size: Annotated[int, Meta(ge=1)] | None = None
    textures: Literal["webp", "uastc", "etc1s"] | None = None
    tangents: bool = False
    optimize: bool = False
    compress: bool = False
    quantize: bool = False
    lods: list[Annotated[float, Meta(gt=0, lt=1)]] = []

    def __post_init__(self) -> None:
        if self.quantize and not (self.optimize or self.compress):
            raise ValueError("`quantize` needs `optimize = true` or `compress = true`")
