"""From a table's files to its frames and animations."""

from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from pipeline.errors import AssetError, warn

from .animations import Animation
from .batches import Part, just_call, map_parts
from .by_name import covers
from .found import trimmed
from .frames import Frame, scaled
from .naming import folder_animations, named_animations, numbered_animations, role_of
from .settings import SpriteTable
from .sources import NOWHERE, find_sources, read_sources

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


def load_sprites(
    files: Mapping[str, Path], table: SpriteTable, part: Part = just_call, as_data: bool = False
) -> Sprites:
    """The frames and animations of files, which are given by key, as docs/sprites.md describes them.

    With `as_data`, the files' colour profiles are not applied.
    """
    sources = find_sources(files, table, part)
    exact = sorted(table.sheets.keys() & {source.name for source in sources.values()})
    contents = map_parts(part, read_sources, sources, _for_reading(table), as_data, exact)

    sprites, own, used = Sprites({}, {}, {}), [], set()
    for key, (frames, animations, globs) in contents.items():
        path = files[key]
        sprites.files[key] = [_add(sprites.frames, replace(frame, path=path)) for frame in frames]
        own += [animation._replace(path=path) for animation in animations]
        used.update(globs)
    for animation in _animations(sprites.frames.values(), own, table, used):
        _add(sprites.animations, animation.timed(table))
    _warn_of_unused(sprites, table, used)
    return sprites


def scaled_frames(
    frames: dict[str, Frame], table: SpriteTable, part: Part, scale: float, nearest: bool, srgb: bool
) -> dict[str, Frame]:
    """The frames at another size, and trimmed again."""
    large = {name for name, frame in frames.items() if frame.size[0] * frame.size[1] > LARGE_FRAME}
    results = map_parts(part, _scale, frames, _for_reading(table), scale, nearest, srgb, large=large)
    return {name: replace(frame, path=frames[name].path) for name, frame in results.items()}


def _scale(frames: list[Frame], table: SpriteTable, scale: float, nearest: bool, srgb: bool) -> list[Frame]:
    return [replace(trimmed(*scaled(frame, scale, nearest, srgb), table), path=NOWHERE) for frame in frames]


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
