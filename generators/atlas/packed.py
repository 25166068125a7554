"""An atlas at one scale: all that the exports describe."""

import posixpath
from dataclasses import dataclass

from pipeline.sprites.animations import Animation
from pipeline.sprites.frames import Frame
from pipeline.sprites.sheet import Sheet

from .settings import Atlas


@dataclass(frozen=True)
class Packed:
    table: Atlas
    scale: float
    frames: dict[str, Frame]
    animations: dict[str, Animation]
    sheet: Sheet

    def key(self, ending: str, page: int = 0) -> str:
        return self.table.file_name(self.scale, ending, self.sheet.numbers[page])

    def image_key(self, page: int) -> str:
        return self.key(self.table.encoding().extension, page)

    def image_name(self, page: int) -> str:
        """As the files beside it name it."""
        return posixpath.basename(self.image_key(page))

    def by_page(self) -> list[list[Frame]]:
        pages: list[list[Frame]] = [[] for _ in self.sheet.pages]
        for name, frame in self.frames.items():
            pages[self.sheet.places[name].page].append(frame)
        return pages
