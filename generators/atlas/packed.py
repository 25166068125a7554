"""An atlas at one scale: all that the exports describe."""

import posixpath
from dataclasses import dataclass

from pipeline.sprites import Animation, Frame, Sheet

from .settings import Atlas


@dataclass(frozen=True)
class Packed:
    table: Atlas
    scale: float
    frames: dict[str, Frame]
    animations: dict[str, Animation]
    sheet: Sheet

    def image_key(self, page: int) -> str:
        return self.table.file_name(self.scale, self.table.encoding().extension, page)

    def image_name(self, page: int) -> str:
        """As the files beside it name it."""
        return posixpath.basename(self.image_key(page))

    def by_page(self) -> list[list[Frame]]:
        pages: list[list[Frame]] = [[] for _ in self.sheet.sizes]
        for name, frame in self.frames.items():
            pages[self.sheet.places[name].page].append(frame)
        return pages


def steps(animation: Animation) -> list[tuple[str, int]]:
    """Each frame's name and milliseconds, once through; a ping-pong is written out."""
    assert animation.durations
    return [(animation.frames[step], animation.durations[step]) for step in animation.cycle()]
