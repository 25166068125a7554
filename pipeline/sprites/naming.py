"""The animations that separate pictures form by their names."""

import functools
import posixpath
import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from pipeline.errors import AssetError, warn

from .animations import Animation
from .frames import Frame
from .settings import FIELD

# walk_2, walk-02, walk2, walk/2, walk.2, walk (2), walk[2], walk#2; but the end of tile_16x32 is a size.
NUMBERED = re.compile(r"(.+?)[-_./ #]*[(\[]?(?<![0-9])(?<![0-9]x)([0-9]+)[)\]]?", re.DOTALL)

_VERTICAL, _HORIZONTAL = "up|down|front|back|north|south", "left|right|side|east|west"
DIRECTION_WORDS = f"(?:{_VERTICAL})[-_ ]?(?:{_HORIZONTAL})|{_VERTICAL}|{_HORIZONTAL}"
DIRECTION_LETTERS = "[ns][ew]|[nsew]"
FACING = re.compile(f"{DIRECTION_WORDS}|{DIRECTION_LETTERS}|[0-9]+", re.IGNORECASE)


class Role(NamedTuple):
    """What a pattern of `naming` reads from a name."""

    pattern: str
    sprite: str
    tag: str  # "walk", or "walk/left"
    frame: int | None


def role_of(name: str, patterns: Iterable[str]) -> Role | None:
    for pattern in patterns:
        # In orc_e_left, "left" is the facing: a letter counts only where no word fits.
        for directions in (DIRECTION_WORDS, DIRECTION_LETTERS):
            if match := _compiled(pattern, directions).fullmatch(name):
                found = match.groupdict()
                if sprite := (found["folder"] + found.get("name", "")).rstrip("/"):
                    tag = "/".join(filter(None, (found.get("action", "idle"), found.get("facing"))))
                    return Role(pattern, sprite, tag, int(found["frame"]) if "frame" in found else None)
    return None


@functools.cache
def _compiled(pattern: str, directions: str) -> re.Pattern[str]:
    fields = {
        # A facing marks where the name ends. Without one, the name takes all the words that it can.
        "name": "[^/]+?" if "{facing}" in pattern else "[^/]+",
        "action": "[^/]+?",
        "facing": f"(?i:{directions})",
        "frame": "(?<![0-9])[0-9]+",
    }
    pieces = enumerate(FIELD.split(pattern))
    body = "".join(f"(?P<{piece}>{fields[piece]})" if n % 2 else re.escape(piece) for n, piece in pieces)
    return re.compile(f"(?P<folder>(?:.*/)?){body}", re.DOTALL)


def named_animations(roles: Iterable[tuple[Frame, Role]]) -> Iterator[Animation]:
    """One for each action and facing. A picture with no number is one, unless numbered ones have its role."""
    groups = defaultdict(list)
    for frame, role in roles:
        groups[role.sprite, role.tag].append((role.frame, frame))
    for (sprite, tag), group in groups.items():
        run = [(number, frame) for number, frame in group if number is not None]
        if not run and len(group) > 1:
            problem = f"by `naming`, this file and {group[0][1].path.name} both give '{sprite}/{tag}'"
            raise AssetError(problem, group[1][1].path, remedy="Rename one of them, or number both.")
        frames = _in_order(run) or [group[0][1]]
        yield Animation.of_sprite(sprite, tag, frames[0].path, [frame.name for frame in frames])


def numbered_animations(frames: Iterable[Frame]) -> Iterator[Animation]:
    """One for each two or more frames whose names differ only in the number at their end."""
    runs = defaultdict(list)
    for frame in frames:
        if match := NUMBERED.fullmatch(frame.name):
            runs[match[1]].append((int(match[2]), frame))
    for name, run in runs.items():
        if len(run) > 1:
            ordered = _in_order(run)
            yield Animation(name, ordered[0].path, [frame.name for frame in ordered])


def _in_order(run: list[tuple[int, Frame]]) -> list[Frame]:
    run = sorted(run, key=lambda each: (each[0], each[1].name))
    for (number, frame), (next_number, other) in pairwise(run):
        if number == next_number:
            problem = f"{frame.name!r} and {other.name!r} are both frame {number} of one animation"
            warn(problem, other.path, remedy="Rename one of them, or set `numbered = false`.")
            break
    return [frame for _, frame in run]


def folder_animations(frames: Iterable[Frame], taken: Container[str]) -> Iterator[Animation]:
    """Folders that are animations without a run of numbers: a lone 0.png, or anything in walk/left/."""
    folders = defaultdict(list)
    for frame in frames:
        folders[frame.name.rpartition("/")[0]].append(frame)
    for folder, inside in folders.items():
        if folder and folder not in taken:
            inside.sort(key=lambda frame: frame.name)
            if faces(folder) or all(posixpath.basename(frame.name).isdigit() for frame in inside):
                yield Animation(folder, inside[0].path, [frame.name for frame in inside])


def faces(folder: str) -> bool:
    """Whether it is like goblin/walk/left."""
    return folder.count("/") >= 2 and bool(FACING.fullmatch(posixpath.basename(folder)))
