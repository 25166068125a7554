"""A picture cut as the JSON beside it says."""

import re
from collections import defaultdict
from pathlib import Path
from string import digits

from PIL import Image

from pipeline.errors import AssetError, warn
from pipeline.formats import aseprite
from pipeline.formats.aseprite.document import Frame as Moment
from pipeline.formats.images import IMAGE_SUFFIXES
from pipeline.formats.sprite_sheets import About, Region, SheetPage

from .animations import Animation
from .found import Found
from .frames import Borders, Frame
from .naming import numbered_animations
from .timelines import add_timeline

MAX_PIXELS = 1 << 30  # in all the untrimmed frames of one sheet
EXPORT_AGAIN = "Export the picture and its JSON again, together."
SUFFIXES = {*IMAGE_SUFFIXES, ".ase", ".aseprite"}
OF_A_LAYER = re.compile(r".* \((.+)\) [0-9]+")  # Aseprite's --split-layers writes "hero (body) 0"


def add_exported(found: Found, name: str, path: Path, page: SheetPage, image: Image.Image) -> None:
    """`path` is the JSON file."""
    size = page.meta.size.get("w", image.width), page.meta.size.get("h", image.height)
    if size != image.size:
        problem = f"it describes a picture of {size[0]}x{size[1]}, not of {image.width}x{image.height}"
        warn(problem, path, remedy=EXPORT_AGAIN)
    if sum(width * height for width, height in map(_untrimmed_size, page.frames)) > MAX_PIXELS:
        raise AssetError(f"its frames have more than {MAX_PIXELS:,} pixels", path, remedy="Split the sheet.")
    if page.meta.premultiplied_alpha:
        image = Image.frombytes("RGBa", image.size, image.tobytes()).convert("RGBA")

    if timelines := _timelines(name, page):
        for sprite, regions in timelines.items():
            _add_tagged(found, sprite, path, page.meta, regions, image)
    else:
        _add_named(found, name, path, page, image)


def _stem(name: str | int) -> str:
    stem, dot, extension = str(name).replace("\\", "/").rpartition(".")
    return stem if dot + extension.lower() in SUFFIXES else stem + dot + extension


def _timelines(name: str, page: SheetPage) -> dict[str, list[Region]]:
    """The frames of each sprite, if the sheet is of one Aseprite file and not of many pictures."""
    if any(region.duration is None for region in page.frames):
        return {}
    stems = [_stem(region.filename) for region in page.frames]
    layers = defaultdict(list)
    for region, match in zip(page.frames, map(OF_A_LAYER.fullmatch, stems), strict=True):
        layers[f"{name}/{match[1]}" if match else ""].append(region)
    if len(layers) > 1 and "" not in layers:
        return {sprite: _in_order(regions) for sprite, regions in layers.items()}
    of_one_file = page.meta.frame_tags or len({stem.rstrip(digits) for stem in stems}) == 1
    return {name: _in_order(page.frames)} if of_one_file else {}


def _in_order(regions: list[Region]) -> list[Region]:
    """By the numbers in their names, if they differ in no more: a formatter may have sorted them as text."""
    stems = [_stem(region.filename) for region in regions]
    if len({stem.rstrip(digits) for stem in stems}) > 1:
        return regions
    order = sorted(range(len(stems)), key=lambda n: (len(stems[n]), stems[n]))
    return [regions[n] for n in order]


def _add_tagged(
    found: Found, sprite: str, path: Path, about: About, regions: list[Region], image: Image.Image
) -> None:
    document = aseprite.Document(path, *image.size, depth=4, transparent_index=0, composes_groups=False)
    document.frames = [Moment(region.duration or 0, b"") for region in regions]
    for tag in about.frame_tags:
        if not tag.first <= tag.last < len(regions):
            problem = f"the tag {tag.name!r} plays frames {tag.first} to {tag.last} of {len(regions)}"
            warn(problem, path, remedy="Export all frames, the empty ones too.")
        ways = "reverse" in tag.direction, "pingpong" in tag.direction
        document.tags.append(aseprite.Tag(tag.name, tag.first, tag.last, *ways, tag.repeat))
    for each in about.slices:
        keys = [
            aseprite.Slice(
                key.frame,
                key.bounds.measures(),
                key.center.measures() if key.center else None,
                (round(key.pivot.x), round(key.pivot.y)) if key.pivot else None,
            )
            for key in sorted(each.keys, key=lambda key: key.frame)
        ]
        document.slices.append((each.name, keys))
    add_timeline(found, sprite, document, lambda number: _picture(regions[number], image, path))


def _add_named(found: Found, name: str, path: Path, page: SheetPage, image: Image.Image) -> None:
    names, durations = {}, {}
    for number, region in enumerate(page.frames):
        names[region.filename] = own = f"{name}/{_stem(region.filename) or number}"
        picture = _picture(region, image, path)
        point, (width, height) = region.pivot or region.anchor, picture.size
        pivot = (point.x * width, point.y * height) if point else None
        found.add(Frame(own, own, path, picture.size, pivot=pivot, borders=_borders(region)), picture)
        if region.duration is not None:
            durations[own] = region.duration
    for animation, frames in page.animations.items():
        if missing := [frame for frame in frames if frame not in names]:
            problem = f"the animation {animation!r} is left out: {missing[0]!r} is not on this sheet"
            warn(problem, path, remedy="Export the frames of an animation to one sheet.")
        elif frames:
            found.animations.append(Animation(f"{name}/{animation}", path, [names[each] for each in frames]))
    if len(durations) == len(page.frames) and found.table.numbered and not page.animations:
        for run in numbered_animations(found.frames):
            found.animations.append(run._replace(durations=[durations[frame] for frame in run.frames]))


def _untrimmed_size(region: Region) -> tuple[int, int]:
    size = region.source_size or region.frame
    return max(size.w, 1), max(size.h, 1)


def _borders(region: Region) -> Borders | None:
    if centre := region.scale9_borders:
        width, height = _untrimmed_size(region)
        sides = [centre.x, centre.y, width - centre.x - centre.w, height - centre.y - centre.h]
    elif region.borders:
        sides = [round(region.borders.get(side, 0)) for side in ("left", "top", "right", "bottom")]
    else:
        return None
    return Borders(*(max(side, 0) for side in sides))


def _picture(region: Region, sheet: Image.Image, path: Path) -> Image.Image:
    """A frame as it was before it was trimmed and turned."""
    x, y, width, height = region.frame.measures()
    right, bottom = (x + height, y + width) if region.rotated else (x + width, y + height)
    if min(x, y) < 0 or right > sheet.width or bottom > sheet.height:
        problem = f"the frame {region.filename!r} reaches beyond its picture of {sheet.width}x{sheet.height}"
        raise AssetError(problem, path, remedy=EXPORT_AGAIN)
    pixels = sheet.crop((x, y, right, bottom))
    corner = region.sprite_source_size if region.source_size else None
    whole = Image.new("RGBA", _untrimmed_size(region))
    whole.paste(
        pixels.transpose(Image.Transpose.ROTATE_90) if region.rotated else pixels,
        (round(corner.x), round(corner.y)) if corner else (0, 0),
    )
    return whole
