"""The text form of libGDX's TextureAtlas, from version 1.9.13 on, which Spine's runtimes read too."""

from collections.abc import Iterator

from pipeline import AssetError
from pipeline.sprites.frames import Frame

from .packed import Packed


def libgdx_atlas(packed: Packed) -> str:
    """Each frame is a region under its own name, and one more for each step of an animation that shows it."""
    table = packed.table
    played: dict[str, list[tuple[str, int]]] = {}
    for name, animation in packed.animations.items():
        if name in packed.frames:
            problem = f"libGDX would take the frame {name!r} for a part of the animation with that name"
            raise AssetError(problem, packed.frames[name].path, remedy="Rename it.")
        for index, (frame_name, _) in enumerate(animation.steps()):
            played.setdefault(frame_name, []).append((name, index))

    magnify = table.filter.title()
    minify = f"MipMap{magnify}{magnify}" if table.encoding().mipmaps else magnify
    pages = []
    for page, frames in enumerate(packed.by_page()):
        lines = [
            packed.image_name(page),
            _entry("size", *packed.sheet.pages[page].size),
            _entry("format", "RGBA8888"),
        ]
        lines += [_entry("filter", minify, magnify), _entry("repeat", "none")]
        lines += [_entry("pma", "true")] * table.premultiply
        for frame in frames:
            for name, index in [(frame.name, -1), *played.get(frame.name, ())]:
                if ":" in name or name != name.strip() or len(name.splitlines()) != 1:
                    problem = f"a libGDX atlas cannot hold the name {name!r}"
                    remedy = "Take out colons, line breaks, and spaces at either end."
                    raise AssetError(problem, frame.path, remedy=remedy)
                lines += [name, _entry("index", index), *_region(packed, frame)]
        pages.append("\n".join(lines) + "\n")
    return "\n".join(pages)


def _entry(key: str, *values: object) -> str:
    return f"  {key}: {', '.join(map(str, values))}"


def _region(packed: Packed, frame: Frame) -> Iterator[str]:
    """Offsets and the origin count from the bottom left."""
    place, size, (width, height) = packed.sheet.places[frame.name], frame.pixels.size, frame.size
    yield _entry("bounds", place.x, place.y, *size)
    yield _entry("offsets", frame.offset[0], height - frame.offset[1] - size[1], width, height)
    if place.rotated:
        yield _entry("rotate", "true")
    for key, sides in (("split", frame.borders), ("pad", frame.content)):
        if sides:
            yield _entry(key, sides.left, sides.right, sides.top, sides.bottom)
    if frame.pivot:
        yield _entry("origin", round(frame.pivot[0]), round(height - frame.pivot[1]))
