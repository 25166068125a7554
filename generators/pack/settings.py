"""The `[[pack]]` table."""

from typing import Annotated, ClassVar, Literal

from msgspec import Meta

from pipeline.sprites.settings import SpriteTable
from pipeline.table import output_name


class PackTable(SpriteTable, kw_only=True):
    name: str
    sprites: list[str] = []
    scenes: list[str] = []
    single: bool = False
    hashed: bool = False
    compression: Literal["lz4", "none"] = "lz4"
    unused_tiles: Literal["apart", "together", "omit"] = "apart"
    max_size: Annotated[int, Meta(ge=16, le=16384)] = 2048
    extrude: Annotated[int, Meta(ge=0, le=64)] = 1
    padding: Annotated[int, Meta(ge=0, le=64)] = 0

    takes: ClassVar[tuple[str, ...]] = ("files", "sprites", "scenes")
    ships: ClassVar[tuple[str, ...]] = ("files",)

    def __post_init__(self) -> None:
        super().__post_init__()
        self.name = output_name(self.name)
        if self.single and self.hashed:
            raise ValueError("`hashed` names the blobs' own file, and with `single` there is none")
