"""Reading images, nine-patch images and Aseprite files as frames."""

import posixpath
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from PIL import Image

from pipeline.errors import AssetError
from pipeline.formats.images import is_aseprite, read_image
from pipeline.system.cores import cores

from .animations import Animation, numbered_animations, tagged_animations
from .frames import Borders, Frame, trimmed

if TYPE_CHECKING:
    from pipeline.formats.aseprite import Slice

Named = TypeVar("Named", Frame, Animation)
Prepare = Callable[[Frame], Frame]


class Sprites(NamedTuple):
    frames: dict[str, Frame]
    animations: dict[str, Animation]


def load_sprites(
    files: Mapping[str, Path], prepare: Prepare = trimmed, split_slices: bool = False
) -> Sprites:
    """The frames and animations of files, which are given by key.

    A frame is named by its key without the extension. An Aseprite file with several frames adds /0, /1, ...;
    with `split_slices`, its slices are the sprites. Each frame passes through `prepare` once it is read.
    """

    def load(key: str) -> tuple[list[Frame], list[Animation]]:
        name, path = posixpath.splitext(key)[0], files[key]
        if is_aseprite(path):
            try:
                return _aseprite(name, path, prepare, split_slices)
            except MemoryError:
                remedy = "Make its canvas smaller, or split it into several files."
                raise AssetError("there is not enough memory for its frames", path, remedy=remedy) from None
        image = read_image(path)
        frame = Frame(name, path, image, image.size)
        return [prepare(_nine_patch(frame) if key.lower().endswith(".9.png") else frame)], []

    sprites, stills = Sprites({}, {}), []
    threads = ThreadPoolExecutor(cores())
    try:
        large = {key: threads.submit(load, key) for key, path in files.items() if _is_large(path)}
        for key in files:
            frames, animations = large[key].result() if key in large else load(key)
            for frame in frames:
                _add(sprites.frames, frame)
            for animation in animations:
                _add(sprites.animations, animation)
            if not animations:
                stills += frames
    finally:
        threads.shutdown(cancel_futures=True)
    for animation in numbered_animations(stills):
        _add(sprites.animations, animation)
    return sprites


def _is_large(path: Path) -> bool:
    """Decoders let other threads run, but a small file's time goes to Python, where threads only contend."""
    return path.is_file() and path.stat().st_size > 16_000


def _add(known: dict[str, Named], new: Named) -> None:
    old = known.setdefault(new.name, new)
    if old is not new:
        what = f"the {type(new).__name__.lower()} {new.name!r}"
        if old.path == new.path:
            raise AssetError(
                f"this file gives {what} twice", new.path, remedy="Rename one of its tags or slices."
            )
        problem = f"this file and {old.path.name} both give {what}"
        raise AssetError(
            problem, new.path, remedy="Rename one of them, or leave one out of the table's globs."
        )


def _aseprite(name: str, path: Path, prepare: Prepare, split: bool) -> tuple[list[Frame], list[Animation]]:
    from pipeline.formats.aseprite import read_aseprite, render_frame

    document = read_aseprite(path)
    count, frames = len(document.frames), []
    runs: dict[str, list[str | None]] = {}
    for number in range(count):
        image, slices = render_frame(document, number), document.slices_in(number)
        whole = Frame(name, path, image, image.size)
        for frame in _cut(whole, slices) if split and document.slices else [_marked(whole, slices)]:
            if frame.name not in runs:
                runs[frame.name] = [None] * count
            runs[frame.name][number] = numbered = f"{frame.name}/{number}" if count > 1 else frame.name
            frames.append(prepare(frame._replace(name=numbered)))
    return frames, [each for sprite, run in runs.items() for each in tagged_animations(document, sprite, run)]


def _marked(frame: Frame, slices: "list[tuple[str, Slice]]", left: int = 0, top: int = 0) -> Frame:
    """With these slices, and the first pivot and centre among them. The frame's corner is at left, top."""
    width, height = frame.size
    for _, piece in reversed(slices):
        x, y = piece.bounds[0] - left, piece.bounds[1] - top
        if piece.pivot:
            frame = frame._replace(pivot=(x + piece.pivot[0], y + piece.pivot[1]))
        if piece.centre:
            x, y, (_, _, w, h) = x + piece.centre[0], y + piece.centre[1], piece.centre
            x, y = min(max(x, 0), width), min(max(y, 0), height)
            frame = frame._replace(borders=Borders(x, y, max(width - x - w, 0), max(height - y - h, 0)))
    return frame._replace(slices=tuple((name, piece.bounds) for name, piece in slices))


def _cut(frame: Frame, slices: "list[tuple[str, Slice]]") -> Iterator[Frame]:
    for name, piece in slices:
        x, y, width, height = piece.bounds
        left, top = max(x, 0), max(y, 0)
        right, bottom = min(x + width, frame.size[0]), min(y + height, frame.size[1])
        if left < right and top < bottom:
            image = frame.image.crop((left, top, right, bottom))
            part = Frame(f"{frame.name}/{name}", frame.path, image, image.size)
            yield _marked(part, [(name, piece)], left, top)._replace(slices=())


def _nine_patch(frame: Frame) -> Frame:
    """Android's form: black pixels along the top and left mark what stretches, the other two the content."""
    image, (width, height) = frame.image, frame.size
    if min(width, height) < 3:
        remedy = "Add a border of one pixel, or take the .9 out of its name."
        raise AssetError("this nine-patch has no room for its guides", frame.path, remedy=remedy)

    def margins(guide: Image.Image) -> tuple[int, int] | None:
        pixels = guide.tobytes()
        marks = [n for n in range(len(pixels) // 4) if pixels[n * 4 : n * 4 + 4] == b"\0\0\0\xff"]
        return (marks[0], len(pixels) // 4 - 1 - marks[-1]) if marks else None

    top, bottom = (margins(image.crop((1, y, width - 1, y + 1))) for y in (0, height - 1))
    left, right = (margins(image.crop((x, 1, x + 1, height - 1))) for x in (0, width - 1))
    if not (top or left):
        remedy = "Mark what stretches with opaque black pixels, or take the .9 out of its name."
        raise AssetError("this nine-patch has no guide along its top or left", frame.path, remedy=remedy)

    def borders(across: tuple[int, int] | None, down: tuple[int, int] | None) -> Borders:
        across, down = across or (0, 0), down or (0, 0)
        return Borders(across[0], down[0], across[1], down[1])

    inner = image.crop((1, 1, width - 1, height - 1))
    content = borders(bottom or top, right or left) if bottom or right else None
    return Frame(frame.name[:-2], frame.path, inner, inner.size, borders=borders(top, left), content=content)
