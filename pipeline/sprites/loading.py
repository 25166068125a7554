"""From a table's files to its frames and animations."""

from collections.abc import Collection, Iterator, Mapping
from itertools import starmap
from pathlib import Path
from typing import NamedTuple, TypeVar

from msgspec.structs import astuple, replace

from pipeline.errors import AssetError, warn
from pipeline.formats.textures.strips import on_all_cores

from .animations import Animation
from .batches import Part, just_call, map_parts
from .by_name import covers
from .found import trimmed
from .frames import Frame, scaled
from .naming import folder_animations, named_animations, numbered_animations, role_of
from .outlines import Contents, Outlines, ReadFile
from .settings import SpriteTable
from .sources import find_sources, has_many_frames, read_sources

Named = TypeVar("Named", Frame, Animation)

LARGE_FRAME = 128 * 128
# The keys that decide what a file gives. A change to any other reads no file again.
READING_KEYS = (
    *("numbered", "sheets", "layers", "split_layers", "split_slices"),
    *("trim", "trim_threshold", "untrimmed", "pivot", "pivots", "nine_slices"),
)


class Sprites(NamedTuple):
    frames: dict[str, Frame]
    animations: dict[str, Animation]
    files: dict[str, list[Frame]]  # by the key of each picture or Aseprite file


def read_sprites(
    files: Mapping[str, Path], table: SpriteTable, part: Part = just_call, as_data: bool = False
) -> dict[str, ReadFile]:
    """Each picture or Aseprite file, by key. With `as_data`, their colour profiles are not applied."""
    sources = find_sources(files, table, part)
    exact = sorted(table.sheets.keys() & {source.name for source in sources.values()})
    heavy = {key for key, source in sources.items() if has_many_frames(key, source, table)}
    fields = {key: astuple(source) for key, source in sources.items()}
    return map_parts(part, read_sources, fields, _for_reading(table), as_data, exact, heavy=heavy)


def load_sprites(outlines: Outlines, table: SpriteTable) -> Sprites:
    """The frames and animations of the files that were read, as docs/sprites.md describes them."""
    sprites, own, used = Sprites({}, {}, {}), [], set()
    for key, contents in outlines.contents():
        sprites.files[key] = [_add(sprites.frames, frame) for frame in contents.frames]
        own += contents.animations
        used.update(contents.used)
    for animation in _animations(sprites.frames.values(), own, table, used):
        _add(sprites.animations, animation.timed(table))
    _warn_of_unused(sprites, table, used)
    return sprites


def scaled_sprites(
    read: Mapping[str, ReadFile],
    files: Mapping[str, Path],
    table: SpriteTable,
    part: Part,
    scale: float,
    nearest: bool,
    srgb: bool,
) -> dict[str, ReadFile]:
    """The files with their frames at another size, and trimmed again."""
    items = {key: (files[key], each) for key, each in read.items()}
    heavy = {key for key, (_, pictures) in read.items() if len(pictures) > 1}
    return map_parts(part, _scale, items, _for_reading(table), scale, nearest, srgb, heavy=heavy)


def _scale(
    files: list[tuple[Path, ReadFile]], table: SpriteTable, scale: float, nearest: bool, srgb: bool
) -> list[ReadFile | None]:
    def scale_one(frame: Frame) -> Frame:
        return trimmed(*scaled(frame, scale, nearest, srgb), table)

    results: list[ReadFile | None] = []
    for contents in starmap(Contents.of, files):
        is_large = any(frame.size[0] * frame.size[1] > LARGE_FRAME for frame in contents.frames)
        if is_large and len(files) > 1:
            results.append(None)
            continue
        frames = on_all_cores(scale_one, contents.frames) if is_large else map(scale_one, contents.frames)
        results.append(replace(contents, frames=list(frames)).taken_apart())
    return results


def _for_reading(table: SpriteTable) -> SpriteTable:
    return SpriteTable(**{key: getattr(table, key) for key in READING_KEYS})


def _animations(
    frames: Collection[Frame], own: list[Animation], table: SpriteTable, used: set[tuple[str, str]]
) -> Iterator[Animation]:
    """The files' `own` animations, and those that the other pictures form by their names."""
    for animation in own:
        # A strip or a GIF that is named like orc_left_walk is that whole action.
        role = role_of(animation.name, table.naming) if animation.tag == "" else None
        if role and role.frame is None:
            used.add(("naming", role.pattern))
            animation = animation._replace(name=f"{role.sprite}/{role.tag}", tag=role.tag)
        yield animation

    played = {name for animation in own for name in animation.frames}
    stills = [frame for frame in frames if frame.name == frame.sprite and frame.name not in played]
    if table.naming:
        roles = [(frame, role_of(frame.name, table.naming)) for frame in stills]
        used.update(("naming", role.pattern) for _, role in roles if role)
        yield from named_animations((frame, role) for frame, role in roles if role)
        stills = [frame for frame, role in roles if not role]
    if table.numbered:
        runs = list(numbered_animations(stills))
        yield from runs
        taken = {name for run in [*own, *runs] for name in (run.name, run.frames[0].rpartition("/")[0])}
        yield from folder_animations(stills, taken)


def _add(known: dict[str, Named], new: Named) -> Named:
    old = known.setdefault(new.name, new)
    if old is new:
        return new
    what = f"the {type(new).__name__.lower()} {new.name!r}"
    if old.path == new.path:
        raise AssetError(
            f"this file gives {what} twice", new.path, remedy="Rename one of its tags or slices."
        )
    problem = f"this file and {old.path.name} both give {what}"
    raise AssetError(problem, new.path, remedy="Rename one of them, or leave one out of the table's globs.")


def _warn_of_unused(sprites: Sprites, table: SpriteTable, used: set[tuple[str, str]]) -> None:
    def unused(key: str, glob: str, remedy: str) -> None:
        warn(f"{glob!r} in `{key}` matches nothing", "assets.toml", remedy=remedy)

    def example(names: Collection[str]) -> str:
        return f"Names look like {next(iter(names))!r}." if names else ""

    for key in ("untrimmed", "pivots", "nine_slices", "animations"):
        names = sprites.animations if key == "animations" else sprites.frames
        for glob in getattr(table, key):
            if not any(covers(glob, name) for name in names):
                unused(key, glob, example(names))
    for key, remedy in (
        ("sheets", f"It cuts pictures that have one frame and no JSON. {example(sprites.frames)}"),
        ("naming", f"A pattern is for a whole name, with no extension. {example(sprites.frames)}"),
        ("layers", "It names the layers and groups of Aseprite files; letter case counts."),
    ):
        for glob in getattr(table, key):
            if (key, glob) not in used:
                unused(key, glob, remedy)
