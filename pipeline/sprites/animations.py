"""Animations, from numbered images and from Aseprite's tags."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from pipeline.errors import AssetError

from .frames import Frame

if TYPE_CHECKING:
    from pipeline.formats.aseprite import Document

# walk_2, walk-02, walk2, walk/2, walk.2, walk (2)
NUMBERED = re.compile(r"(.*?[^0-9])[-_./ ]*\(?([0-9]+)\)?", re.DOTALL)
MAX_STEPS = 1 << 20  # in all of one file's tags, with their repeats


class Animation(NamedTuple):
    name: str  # "walk" for walk_1.png and walk/1.png, "hero/walk" for a tag of hero.aseprite
    path: Path  # the file of its first frame
    frames: list[str]
    durations: list[int] | None = None  # milliseconds for each frame; numbered images have none
    mode: Literal["loop", "once", "ping-pong"] = "loop"
    tag: str | None = None  # "walk", which `name` ends with; "" for an Aseprite file without tags

    def cycle(self) -> list[int]:
        """Indices into `frames`, once through. A ping-pong comes back and shows neither end twice."""
        forth = list(range(len(self.frames)))
        return forth + forth[-2:0:-1] if self.mode == "ping-pong" else forth


def numbered_animations(frames: Iterable[Frame]) -> Iterator[Animation]:
    """One for each two or more frames whose names differ only in the number at their end."""
    runs: dict[str, list[tuple[int, str, Path]]] = {}
    for frame in frames:
        if match := NUMBERED.fullmatch(frame.name):
            runs.setdefault(match[1], []).append((int(match[2]), frame.name, frame.path))
    for name, run in runs.items():
        if len(run) > 1:
            run.sort()
            yield Animation(name, run[0][2], [frame for _, frame, _ in run])


def tagged_animations(document: "Document", name: str, frames: Sequence[str | None]) -> Iterator[Animation]:
    """One for each tag, or else one of all the frames. `frames` has None for each that is left out."""

    def animation(
        tag: str, numbers: Iterable[int], mode: Literal["loop", "once", "ping-pong"]
    ) -> Iterator[Animation]:
        shown = [(frame, document.frames[n].duration) for n in numbers if (frame := frames[n])]
        if shown:
            names, durations = [frame for frame, _ in shown], [duration for _, duration in shown]
            yield Animation(f"{name}/{tag}" if tag else name, document.path, names, durations, mode, tag)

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
