"""The `[[models]]` table."""

from typing import Annotated

from msgspec import Meta

from pipeline import Table


class Models(Table):
    max_texture_size: Annotated[int, Meta(ge=1)] | None = None
    optimize: bool = False
    quantize: bool = False

    def __post_init__(self) -> None:
        if self.quantize and not self.optimize:
            raise ValueError("`quantize` needs `optimize = true`")
