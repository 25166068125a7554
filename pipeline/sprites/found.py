"""What one file gives, collected while it is read."""

from dataclasses import dataclass, field

from msgspec.structs import replace
from PIL import Image

from pipeline.errors import AssetError

from .animations import Animation
from .by_name import covers, setting_for
from .frames import Borders, Frame
from .settings import SpriteTable


@dataclass
class Found:
    table: SpriteTable
    as_data: bool  # colour profiles are not applied
    frames: list[Frame] = field(default_factory=list)
    animations: list[Animation] = field(default_factory=list)
    used: set[tuple[str, str]] = field(default_factory=set)  # the globs of `sheets` and `layers` that matched

    def add(self, frame: Frame, image: Image.Image) -> Frame:
        """Take a frame with the table's pivot and borders. Its picture is trimmed and compressed at once."""
        table, (width, height) = self.table, frame.size
        if pivot := setting_for(frame.name, table.pivots) or (None if frame.pivot else table.pivot):
            frame = replace(frame, pivot=(pivot[0] * width, pivot[1] * height))
        if sides := setting_for(frame.name, table.nine_slices):
            borders = Borders(*sides)
            if borders.left + borders.right > width or borders.top + borders.bottom > height:
                problem = f"the borders {list(sides)} do not fit in {frame.name!r}, which is {width}x{height}"
                remedy = "`nine_slices` gives left, top, right and bottom."
                raise AssetError(problem, frame.path, remedy=remedy)
            frame = replace(frame, borders=borders)
        self.frames.append(trimmed(frame, image, table))
        return self.frames[-1]


def trimmed(frame: Frame, image: Image.Image, table: SpriteTable) -> Frame:
    """The frame with as much of its picture as the table keeps."""
    whole = not table.trim or any(covers(glob, frame.name) for glob in table.untrimmed)
    return frame.showing(image, None if whole else table.trim_threshold)
