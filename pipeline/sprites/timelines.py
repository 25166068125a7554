"""Aseprite's layers, slices and tags as sprites and animations."""

import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace
from PIL import Image

from pipeline.errors import AssetError, warn
from pipeline.formats.aseprite import Document, Slice, read_aseprite, render_frame
from pipeline.formats.aseprite.document import Layer

from .animations import Animation, Mode
from .by_name import covers
from .found import Found
from .frames import Borders, Drawn, Frame
from .grids import add_grid, cell_of

MAX_STEPS = 1 << 20  # in all of one file's tags, with their repeats
MAX_LAYER_PIXELS = 1 << 30  # in all the frames of one file's split layers


def add_aseprite(found: Found, name: str, path: Path) -> None:
    document = read_aseprite(path)
    draw = functools.partial(render_frame, document, as_data=found.as_data)
    drawn = _chosen_layers(found, document)
    sprites = {name: drawn}
    if found.table.split_layers:
        sprites = {}
        for layer in drawn:
            sprites.setdefault(f"{name}/{_branch(layer)[0].name}", []).append(layer)
        if len(sprites) * len(document.frames) * document.width * document.height > MAX_LAYER_PIXELS:
            problem = f"its layers' frames have more than {MAX_LAYER_PIXELS:,} pixels in all"
            raise AssetError(problem, path, remedy="Choose fewer in `layers`, or split the file.")
    for sprite, layers in sprites.items():
        visible = {each.index for layer in layers for each in _branch(layer)}
        for layer in document.layers:
            layer.visible = layer.index in visible
        if len(document.frames) == 1 and (cell := cell_of(found, sprite)):
            add_grid(found, sprite, path, draw(0), cell)
        else:
            add_timeline(found, sprite, document, draw)


def _branch(layer: Layer) -> list[Layer]:
    """Its groups from the top down, and then itself."""
    return [*_branch(layer.parent), layer] if layer.parent else [layer]


def _paths(names: list[str]) -> list[str]:
    """A glob may start at any group, so that "eyes" finds head/eyes."""
    return ["/".join(names[start:]) for start in range(len(names))]


def _chosen_layers(found: Found, document: Document) -> list[Layer]:
    """The layers to draw, without the groups."""
    globs, chosen = found.table.layers, []
    wanted = {glob for glob in globs if not glob.startswith("!")}
    for layer in (each for each in document.layers if not each.group):
        branch = _branch(layer)
        names = [each.name for each in branch]
        paths = _paths(names)
        matches = {glob for glob in globs if any(covers(glob.removeprefix("!"), path) for path in paths)}
        found.used |= {("layers", glob) for glob in matches}
        # A hidden layer or group is drawn if it, or one inside it, is asked for by name.
        asked = [end for end in range(len(names)) if wanted.intersection(_paths(names[: end + 1]))]
        shown = not any(each.hidden for each in branch[max(asked, default=-1) + 1 :])
        if shown and matches <= wanted and (matches or not wanted):
            chosen.append(layer)
    if not chosen and (globs or found.table.split_layers):
        remedy = f"Its layers are: {', '.join(layer.name for layer in document.layers)}."
        warn(
            "nothing of this file is drawn: its layers are hidden or not in `layers`",
            document.path,
            None,
            remedy,
        )
    return chosen


def add_timeline(found: Found, name: str, document: Document, draw: Callable[[int], Image.Image]) -> None:
    """Each frame that `draw` gives, or each of its slices, and the animations of the document's tags."""
    count, split = len(document.frames), found.table.split_slices and document.slices
    runs: dict[str, list[str | None]] = {}
    for number in range(count):
        image, slices = draw(number), document.slices_in(number)
        whole = Frame(name, name, document.path, image.size)
        for frame, picture in _cut(whole, image, slices) if split else [(_marked(whole, slices), image)]:
            if frame.sprite not in runs:
                runs[frame.sprite] = [None] * count
            runs[frame.sprite][number] = numbered = f"{frame.sprite}/{number}" if count > 1 else frame.sprite
            found.add(replace(frame, name=numbered), picture)
    for sprite, run in runs.items():
        found.animations += _tagged(document, sprite, run)


def _marked(frame: Frame, slices: list[tuple[str, Slice]], left: int = 0, top: int = 0) -> Frame:
    """With these slices, and the first pivot and centre among them. The frame's corner is at left, top."""
    width, height = frame.size
    for _, piece in reversed(slices):
        x, y = piece.bounds[0] - left, piece.bounds[1] - top
        if piece.pivot:
            frame = replace(frame, pivot=(x + piece.pivot[0], y + piece.pivot[1]))
        if piece.centre:
            x, y, (_, _, w, h) = x + piece.centre[0], y + piece.centre[1], piece.centre
            x, y = min(max(x, 0), width), min(max(y, 0), height)
            frame = replace(frame, borders=Borders(x, y, max(width - x - w, 0), max(height - y - h, 0)))
    return replace(frame, slices=tuple((name, piece.bounds) for name, piece in slices))


def _cut(frame: Frame, image: Image.Image, slices: list[tuple[str, Slice]]) -> Iterator[Drawn]:
    for name, piece in slices:
        x, y, width, height = piece.bounds
        left, top = max(x, 0), max(y, 0)
        right, bottom = min(x + width, image.width), min(y + height, image.height)
        if left < right and top < bottom:
            sprite, picture = f"{frame.name}/{name}", image.crop((left, top, right, bottom))
            marked = _marked(Frame(sprite, sprite, frame.path, picture.size), [(name, piece)], left, top)
            yield replace(marked, slices=()), picture


def _tagged(document: Document, sprite: str, frames: Sequence[str | None]) -> Iterator[Animation]:
    """One for each tag, or else one of all the frames. `frames` has None for each that is left out."""

    def animation(tag: str, numbers: Iterable[int], mode: Mode) -> Iterator[Animation]:
        shown = [(frame, document.frames[n].duration) for n in numbers if (frame := frames[n])]
        if shown:
            names, durations = [frame for frame, _ in shown], [duration for _, duration in shown]
            yield Animation.of_sprite(sprite, tag, document.path, names, durations, mode)

    if not document.tags and len(frames) > 1:
        yield from animation("", range(len(frames)), "loop")
    if sum((abs(tag.last - tag.first) + 1) * max(tag.repeat, 1) for tag in document.tags) > MAX_STEPS:
        problem = f"its tags play more than {MAX_STEPS:,} frames in all"
        raise AssetError(problem, document.path, remedy="Lower their repeat counts; with none, a tag loops.")
    for tag in document.tags:
        forth = list(range(tag.first, min(tag.last + 1, len(frames))))[:: -1 if tag.reverse else 1]
        if not tag.repeat:
            yield from animation(tag.name, forth, "ping-pong" if tag.ping_pong else "loop")
        elif tag.ping_pong:  # each way counts as one repeat
            turns = [forth[1:] if turn % 2 else forth[-2::-1] for turn in range(tag.repeat - 1)]
            yield from animation(tag.name, forth + [number for turn in turns for number in turn], "once")
        else:
            yield from animation(tag.name, forth * tag.repeat, "once")
