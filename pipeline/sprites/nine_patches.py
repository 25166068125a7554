"""Android's nine-patches: black pixels along the top and left mark what stretches, the others the content."""

import re
from pathlib import Path

from PIL import Image

from pipeline.errors import AssetError, warn

from .frames import Borders, Drawn, Frame

Run = tuple[int, int]  # the pixels before it and after it

BLACK = b"\0\0\0\xff"
NO_MARKS = (b"\xff\0\0\xff", b"\xff\xff\xff\xff")  # red shows the optical bounds; white is a background


def nine_patch(name: str, path: Path, image: Image.Image) -> Drawn:
    width, height = image.size
    if min(width, height) < 3:
        remedy = "Add a border of one pixel, or take the .9 out of its name."
        raise AssetError("this nine-patch has no room for its guides", path, remedy=remedy)
    guides = [image.crop((1, y, width - 1, y + 1)) for y in (0, height - 1)]
    guides += [image.crop((x, 1, x + 1, height - 1)) for x in (0, width - 1)]
    marks = [_marks(guide) for guide in guides]
    top, bottom, left, right = map(_runs, marks)
    if not (top or left):
        remedy = "Mark what stretches with opaque black pixels, or take the .9 out of its name."
        raise AssetError("this nine-patch has no guide along its top or left", path, remedy=remedy)
    if "?" in "".join(marks):
        problem = "this nine-patch's guides have pixels that are not opaque black, which mark nothing"
        warn(problem, path, remedy="Make each pixel of its border black or fully transparent.")
    for side, runs in (("top", top), ("left", left)):
        if len(runs) > 1:
            problem = (
                f"this nine-patch marks {len(runs)} runs along its {side}, and a nine-slice has one: "
                "only the longest stretches"
            )
            warn(problem, path, remedy="Mark one run, and draw what lay between them as another sprite.")

    stretching = _borders(*(min(runs, key=sum, default=(0, 0)) for runs in (top, left)))
    content = _borders(_span(bottom or top), _span(right or left)) if bottom or right else None
    inner = image.crop((1, 1, width - 1, height - 1))
    return Frame(name, name, path, inner.size, borders=stretching, content=content), inner


def _marks(guide: Image.Image) -> str:
    """For each pixel, "#" if it is a mark, " " if it is none, and "?" if it is neither."""
    data = guide.tobytes()
    pixels = (data[at : at + 4] for at in range(0, len(data), 4))
    return "".join(
        "#" if each == BLACK else " " if not each[3] or each in NO_MARKS else "?" for each in pixels
    )


def _runs(marks: str) -> list[Run]:
    return [(run.start(), len(marks) - run.end()) for run in re.finditer("#+", marks)]


def _span(runs: list[Run]) -> Run:
    return (runs[0][0], runs[-1][1]) if runs else (0, 0)


def _borders(across: Run, down: Run) -> Borders:
    return Borders(across[0], down[0], across[1], down[1])
