"""The files of a table as sources of sprites: their names, and what reading each gives."""

import posixpath
from collections.abc import Iterator, Mapping
from itertools import starmap
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace
from PIL import Image

from pipeline.errors import AssetError, warn
from pipeline.formats import images
from pipeline.formats.images import decode_frames, is_aseprite, is_vector, read_image
from pipeline.formats.sprite_sheets import read_sheet_pages

from .animations import Animation
from .batches import Part
from .by_name import setting_for
from .found import Found
from .frames import Frame
from .grids import add_grid, cell_of
from .nine_patches import nine_patch
from .outlines import Contents, ReadFile
from .settings import SpriteTable

LARGE_FILE = 16_000  # bytes; a decoder lets other threads run, but it has little to do below this
MAX_PLAYS = 100


class Source(Struct):
    name: str  # its key, less the table's `base` and the extension
    path: Path
    description: Path | None = None  # the JSON that says how to cut it
    page: int = 0  # which of that file's pictures it is


def find_sources(files: Mapping[str, Path], table: SpriteTable, part: Part) -> dict[str, Source]:
    """By key. A JSON file is no source itself, but goes with the picture that it describes."""
    base = table.base and table.base + "/"
    sources, descriptions = {}, {}
    for key, path in files.items():
        if not key.startswith(base):
            remedy = "Set `base` to a folder that holds all of the table's sprites."
            raise AssetError(f"this file is not below the table's base, {base}", path, remedy=remedy)
        name, _, extension = key.removeprefix(base).rpartition(".")
        if extension.lower() == "json":
            descriptions[key] = name
        else:
            sources[key] = Source(name[:-2] if key[-6:].lower() == ".9.png" else name, path)

    for key, name in descriptions.items():
        path = files[key]
        if not (pictures := part(_pictures_described, path)):
            problem = "this file is left out: it is not the JSON of an Aseprite or TexturePacker sheet"
            warn(problem, path, remedy="Narrow the table's globs, or exclude it with `!`.")
        for page, picture in enumerate(pictures):
            source = next(filter(None, map(sources.get, _keys_of(picture, key, len(pictures) == 1))), None)
            if not source:
                problem = f"this file is left out: its picture, {picture!r}, is not among the table's files"
                warn(
                    problem, path, remedy="Put the picture beside it, and match both with the table's globs."
                )
            elif source.description:
                problem = f"this file and {source.description.name} both describe {source.path.name}"
                raise AssetError(problem, path, remedy="Leave one of them out of the table's globs.")
            else:
                source.description, source.page = path, page
                source.name = name if len(pictures) > 1 else source.name
    return sources


def has_many_frames(key: str, source: Source, table: SpriteTable) -> bool:
    """A guess, from before the file is read."""
    if source.description or key.lower().endswith((".aseprite", ".ase", ".gif")):
        return True
    return bool(table.sheets and setting_for(source.name, table.sheets))


def _pictures_described(path: Path) -> list[str]:
    return [page.meta.image for page in read_sheet_pages(path)]


def _keys_of(picture: str, description: str, alone: bool) -> Iterator[str]:
    """Where a picture may be. Exports often name it by a path on the artist's machine, or by an old name."""
    folder, picture = posixpath.dirname(description), picture.replace("\\", "/")
    yield posixpath.normpath(posixpath.join(folder, picture))
    yield posixpath.join(folder, posixpath.basename(picture))
    if alone:
        yield posixpath.splitext(description)[0] + (posixpath.splitext(picture)[1] or ".png")


def read_sources(
    sources: list[tuple[Any, ...]], table: SpriteTable, as_data: bool, exact: list[str]
) -> list[ReadFile | None]:
    """For `map_parts`. A large file among others gives None, and is then read by itself.

    `sources` are the fields of each `Source`, which are quicker to compare with the last build's.
    `exact` has the globs of `sheets` that are a file's name: "hero" means hero.png, not hero/face.png too.
    """
    results: list[ReadFile | None] = []
    for source in starmap(Source, sources):
        with source.path.open("rb") as file:
            data = file.read(LARGE_FILE + 1 if len(sources) > 1 else -1)
        if len(data) > LARGE_FILE and len(sources) > 1:
            results.append(None)
            continue
        sheets = {
            glob: grid for glob, grid in table.sheets.items() if glob == source.name or glob not in exact
        }
        found = Found(replace(table, sheets=sheets) if exact else table, as_data)
        try:
            _read(found, source, data)
        except MemoryError:
            remedy = "Make it smaller, or split it into several files."
            raise AssetError(
                "there is not enough memory for its frames", source.path, remedy=remedy
            ) from None
        results.append(Contents(found.frames, found.animations, sorted(found.used)).taken_apart())
    return results


def _read(found: Found, source: Source, data: bytes) -> None:
    name, path, as_data = source.name, source.path, found.as_data
    if is_aseprite(path):
        from .timelines import add_aseprite

        return add_aseprite(found, name, path)
    if source.description:
        from .exported import add_exported

        page = read_sheet_pages(source.description)[source.page]
        return add_exported(found, name, source.description, page, read_image(path, as_data=as_data))

    shown = decode_frames(data, path, as_data=as_data)
    if len(shown) == 1:
        return _add_still(found, name, path, shown[0].image)
    return _add_animated(found, name, path, shown)


def _add_animated(found: Found, name: str, path: Path, shown: list[images.Frame]) -> None:
    frames = [Frame(f"{name}/{number}", name, path, each.image.size) for number, each in enumerate(shown)]
    names = [found.add(frame, each.image).name for frame, each in zip(frames, shown, strict=True)]
    durations, plays = [each.duration for each in shown], shown[0].plays
    # A count beyond all use, such as a GIF's highest, is how some tools say "for ever".
    if 0 < plays <= MAX_PLAYS:
        found.animations.append(Animation.of_sprite(name, "", path, names * plays, durations * plays, "once"))
    else:
        found.animations.append(Animation.of_sprite(name, "", path, names, durations))


def _add_still(found: Found, name: str, path: Path, image: Image.Image) -> None:
    if path.name.lower().endswith(".9.png"):
        found.add(*nine_patch(name, path, image))
    elif cell := cell_of(found, name):
        add_grid(found, name, path, image, cell)
    else:
        found.add(Frame(name, name, path, image.size, vector=is_vector(path)), image)
