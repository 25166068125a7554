"""Sprites with their pixels set aside.

Names, animations, layouts and the files that describe them depend only on outlines: all that is known of
frames but their pixels. A rule makes those in one part, which repainting a sprite leaves as it is.
"""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from .animations import Animation
from .frames import Frame, Pixels, StandIn

# A file's `Contents` as a part keeps them: their outline, and each frame's `Pixels.lz4`.
# Thousands of these are restored after each edit, and plain bytes are by far the quickest.
ReadFile = tuple[bytes, list[bytes]]

_encode = msgspec.msgpack.Encoder(enc_hook=lambda path: None).encode  # a part's result holds no path


class Contents(Struct, array_like=True):
    """What one file gives."""

    frames: list[Frame]
    animations: list[Animation]
    used: list[tuple[str, str]]  # see `Found`

    def taken_apart(self) -> ReadFile:
        frames = [replace(frame, pixels=Pixels(frame.pixels.size, b"")) for frame in self.frames]
        return _encode(replace(self, frames=frames)), [frame.pixels.lz4 for frame in self.frames]

    @classmethod
    def of(cls, path: Path, read: ReadFile) -> "Contents":
        contents = _decode(read[0], path)
        pairs = zip(contents.frames, read[1], strict=True)
        contents.frames = [replace(frame, pixels=Pixels(frame.pixels.size, lz4)) for frame, lz4 in pairs]
        return contents


class Outlines(NamedTuple):
    # Each file's key, path and outline. A `Path` would count by the file's bytes, so this one is text.
    files: list[tuple[str, str, bytes]]
    pictures: list[int]  # for each frame in turn, the number of its picture; equal ones have the same

    def contents(self) -> Iterator[tuple[str, Contents]]:
        """By key. The frames' pixels are stand-ins."""
        numbers = iter(self.pictures)
        for key, path, outline in self.files:
            contents = _decode(outline, Path(path))
            contents.frames = [
                replace(frame, pixels=StandIn(frame.pixels.size, b"", next(numbers)))
                for frame in contents.frames
            ]
            yield key, contents


def outlines_of(read: Mapping[str, ReadFile], paths: Mapping[str, Path]) -> tuple[Outlines, list[bytes]]:
    """The outlines of these files, and the pictures that they number."""
    root, numbers = os.path.join(os.getcwd(), ""), dict[bytes, int]()
    outlines = Outlines(
        [(key, str(paths[key]).removeprefix(root), outline) for key, (outline, _) in read.items()],
        [numbers.setdefault(lz4, len(numbers)) for _, pictures in read.values() for lz4 in pictures],
    )
    return outlines, list(numbers)


def _decode(outline: bytes, path: Path) -> Contents:
    return msgspec.msgpack.decode(outline, type=Contents, dec_hook=lambda kind, nothing: path)
