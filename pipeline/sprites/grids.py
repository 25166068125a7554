"""`sheets`: a picture cut into equal cells."""

import posixpath
import re
from pathlib import Path

from PIL import Image

from pipeline.errors import AssetError, warn

from .animations import Animation
from .by_name import covers, setting_for
from .found import Found
from .frames import Frame, Size
from .settings import Grid

MAX_CELLS = 1 << 18
SIZE_IN_NAME = re.compile(r"(?<![0-9])([1-9][0-9]*) ?[xX×] ?([1-9][0-9]*)")


def cell_of(found: Found, name: str) -> Size | None:
    """The size of a picture's cells, or None if it stays whole."""
    found.used |= {("sheets", glob) for glob in found.table.sheets if covers(glob, name)}
    if not isinstance(grid := setting_for(name, found.table.sheets), Grid):
        return None
    if grid.cell == "name":
        sizes = SIZE_IN_NAME.findall(posixpath.basename(name))
        return (int(sizes[-1][0]), int(sizes[-1][1])) if sizes else None
    return (grid.cell, grid.cell) if isinstance(grid.cell, int) else (grid.cell[0], grid.cell[1])


def add_grid(found: Found, name: str, path: Path, image: Image.Image, cell: Size) -> None:
    grid = setting_for(name, found.table.sheets)
    assert isinstance(grid, Grid)
    lefts, tops = (
        range(grid.margin, length - side + 1, side + grid.spacing)
        for length, side in zip(image.size, cell, strict=True)
    )
    count = len(lefts) * len(tops)
    shape = f"this sheet of {image.width}x{image.height} holds {len(lefts)} by {len(tops)} cells"
    shape += f" of {cell[0]}x{cell[1]}"
    check = "Check its `cell`, `margin` and `spacing` in `sheets`."
    check += f' If it is no sheet, add "{name}" = false there.'
    if not 0 < count <= MAX_CELLS:
        raise AssetError(f"{shape}; it needs 1 to {MAX_CELLS:,} in all", path, remedy=check)
    if _shows_beyond(
        image, lefts[-1] + cell[0] + grid.margin, tops[-1] + cell[1] + grid.margin, grid.spacing
    ):
        warn(f"{shape}, and the visible pixels right of them or below them are left out", path, remedy=check)

    shown = []
    for number, (x, y) in enumerate((x, y) for y in tops for x in lefts):
        picture = image.crop((x, y, x + cell[0], y + cell[1]))
        found.add(Frame(f"{name}/{number}", name, path, cell), picture)
        shown.append(picture.getbbox() is not None)

    def animate(tag: str, numbers: range) -> None:
        found.animations.append(Animation.of_sprite(name, tag, path, [f"{name}/{n}" for n in numbers]))

    def less_blank_end(numbers: range) -> range:
        return range(numbers.start, max((n + 1 for n in numbers if shown[n]), default=0))

    if len(grid.rows or ()) > len(tops):
        raise AssetError(f"{shape}, but `rows` names {len(grid.rows or ())} rows", path, remedy=check)
    for row, tag in enumerate(grid.rows or ()):
        if numbers := tag and less_blank_end(range(row * len(lefts), (row + 1) * len(lefts))):
            animate(tag, numbers)
        elif tag:
            warn(f"the row of {tag!r} is blank, so it gives no animation", path, remedy='Name that row "".')
    for tag, (first, last) in (grid.animations or {}).items():
        if max(first, last) >= count:
            problem = f"{shape}, but {tag!r} plays frame {max(first, last)}"
            raise AssetError(problem, path, remedy=f"Frames count from 0 to {count - 1}, row by row.")
        animate(tag, range(first, last + 1) if first <= last else range(first, last - 1, -1))
    if grid.rows is None and grid.animations is None:
        animate("", less_blank_end(range(count)) or range(count))


def _shows_beyond(image: Image.Image, right: int, bottom: int, spacing: int) -> bool:
    """Some tools put spacing after the last cell too, and fill it with a grid's colour."""
    width, height = image.size
    rests = [(right + spacing, 0, width, height), (0, bottom + spacing, width, height)]
    return any(box[0] < width and box[1] < height and image.crop(box).getbbox() for box in rests)
