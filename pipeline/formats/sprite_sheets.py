"""The JSON that Aseprite and TexturePacker export beside a sheet: the hash, array and multiatlas forms."""

from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct, field

from pipeline.errors import AssetError
from pipeline.formats.syntax import parse_json
from pipeline.formats.text import read_text

Count = Annotated[int, Meta(ge=0, le=1 << 20)]
Side = Annotated[int, Meta(ge=0, le=16384)]
Measure = Annotated[float, Meta(ge=-(1 << 20), le=1 << 20)]


class Point(Struct):
    x: Measure
    y: Measure


class Size(Struct):
    w: Side
    h: Side


class Box(Struct):
    x: int
    y: int
    w: Count
    h: Count

    def measures(self) -> tuple[int, int, int, int]:
        return self.x, self.y, self.w, self.h


class Region(Struct, rename="camel"):
    frame: Box  # on the sheet; if it is `rotated`, it lies there turned clockwise, and covers h by w
    filename: str | int = ""
    rotated: bool = False
    sprite_source_size: Point | None = None  # where it lies in the untrimmed picture
    source_size: Size | None = None
    duration: Count | None = None
    pivot: Point | None = None  # as fractions of the untrimmed picture
    anchor: Point | None = None  # PixiJS's word for it
    borders: dict[Literal["left", "top", "right", "bottom"], Measure] | None = None
    scale9_borders: Box | None = None  # a nine-slice's centre


class Tag(Struct):
    name: str
    first: Count = field(name="from")
    last: Count = field(name="to")
    direction: Literal["forward", "reverse", "pingpong", "pingpong_reverse"] = "forward"
    repeat: Count = 0


class SliceKey(Struct):
    frame: Count
    bounds: Box
    center: Box | None = None
    pivot: Point | None = None


class Slice(Struct):
    name: str
    keys: list[SliceKey]


class About(Struct, rename="camel"):
    image: str = ""
    size: dict[str, int] = {}
    frame_tags: list[Tag] = []
    slices: list[Slice] = []
    premultiplied_alpha: bool = False


class SheetPage(Struct):
    frames: list[Region]
    meta: About = field(default_factory=About)
    animations: dict[str, list[str]] = {}


def read_sheet_pages(path: Path) -> list[SheetPage]:
    """What the file says of each picture. JSON that is about something else gives an empty list."""
    if '"frames"' not in (text := read_text(path)):
        return []
    try:
        document = parse_json(text, path)
    except RecursionError:
        return []
    is_multiatlas = isinstance(document, dict) and isinstance(document.get("textures"), list)
    pages = []
    for page in document["textures"] if is_multiatlas else [document]:
        frames = page.get("frames") if isinstance(page, dict) else None
        if isinstance(frames, dict):
            frames = [
                each | {"filename": name} if isinstance(each, dict) else each for name, each in frames.items()
            ]
        if not (isinstance(frames, list) and frames and isinstance(frames[0], dict)):
            return []
        if not isinstance(frames[0].get("frame"), dict):
            return []
        pages.append(page | {"frames": frames} | ({"meta": page} if is_multiatlas else {}))
    try:
        return [msgspec.convert(page, SheetPage, strict=False) for page in pages]  # `repeat` comes as text
    except msgspec.ValidationError as error:
        problem = f"this is not a sheet's JSON as Aseprite and TexturePacker write it: {error}"
        raise AssetError(problem, path, remedy="Export it again, as a JSON hash or array.") from None
