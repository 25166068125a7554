"""A sound file that is checked when it is opened and read in blocks."""

import math
import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile
from tinytag import TinyTagException

from pipeline import AssetError
from pipeline.formats.placeholders import refuse_placeholder

from . import mp3, ogg, riff
from .notes import Notes, commented_notes
from .speakers import MAX_CHANNELS, Samples, speakers

CONTAINERS = {
    ".wav": "WAV",
    ".flac": "FLAC",
    ".mp3": "MP3",
    **dict.fromkeys((".ogg", ".oga", ".opus"), "OGG"),
    **dict.fromkeys((".aif", ".aiff", ".aifc"), "AIFF"),
}
BLOCK = 1 << 16  # frames
RATES = range(1000, 768_001)
MAX_HOURS = 6
UNKNOWN_LENGTH = 2**63 - 1
OPUS_CLOCK = 48_000  # Opus counts positions at this rate, whatever it was made from


class Stream(soundfile.SoundFile):
    """A SoundFile without the seek after each block and the fsync on closing, which only cost time."""

    def seekable(self) -> bool:
        return False

    def flush(self) -> None:
        pass


@dataclass
class Sound:
    path: Path
    readable: Path  # what libsndfile is given
    container: str
    encoding: str
    rate: int
    channels: int
    frames: int
    notes: Notes

    @property
    def layout_is_known(self) -> bool:
        """Not if a file of more than two channels names too few speakers, or holds ambisonics."""
        return self.channels <= 2 or self.notes.speakers is None or len(self.notes.speakers) >= self.channels

    @property
    def speakers(self) -> list[str]:
        named = (self.notes.speakers or [])[: self.channels]
        return named if len(named) == self.channels > 1 else speakers(self.channels, self.container)

    @property
    def floating(self) -> bool:
        return self.encoding in ("FLOAT", "DOUBLE")

    @property
    def lossy(self) -> bool:
        return self.container in ("OGG", "MP3")

    def blocks(self, size: int = BLOCK) -> Iterator[Samples]:
        frames = 0
        with _blaming(self.path), Stream(self.readable) as file:
            while len(block := file.read(size, "float32", always_2d=True)):
                if self.floating and not np.abs(block).max() < 1e9:
                    raise ValueError("some of its samples are infinite or not numbers")
                frames += len(block)
                yield block
            # An MP3's frames were counted, and its encoder's padding makes the length inexact.
            if frames < self.frames and self.container != "MP3":
                raise ValueError("it is damaged or cut short")

    def excerpt(self, start: int, end: int) -> Samples:
        with _blaming(self.path):
            return np.asarray(soundfile.read(self.readable, end - start, start, None, "float32", True)[0])


def open_sound(path: Path, scratch: Callable[[], Path]) -> Sound:
    container = CONTAINERS.get(path.suffix.lower())
    if not container:
        remedy = f"Sounds end in {', '.join(CONTAINERS)}. Convert it, or leave it out of `files`."
        raise AssetError("this is not a kind of sound that can be read", path, remedy=remedy)
    refuse_placeholder(path)
    with _blaming(path):
        _refuse_mislabelled(path, container)
        on_speakers = container != "OGG" or ogg.check(path)
        readable = mp3.with_true_length(path, scratch) if container == "MP3" else path
        with Stream(readable) as file:
            rate, channels, frames, encoding = file.samplerate, file.channels, file.frames, file.subtype
            if rate not in RATES or channels > MAX_CHANNELS:
                raise ValueError(f"{channels} channels at {rate} Hz is beyond the limits")
            most = MAX_HOURS * 3600 * rate
            if frames == UNKNOWN_LENGTH:  # a FLAC that was written to a pipe
                frames = 0
                while frames <= most and (count := len(file.read(BLOCK, "int16"))):
                    frames += count
        if not 0 < frames <= most:
            raise ValueError(f"it is longer than {MAX_HOURS} hours" if frames else "it has no samples")
        if container in ("WAV", "AIFF"):
            notes = riff.read_notes(path)
        else:
            notes = commented_notes(path, rate, OPUS_CLOCK if encoding == "OPUS" else rate, frames)
        if not on_speakers:
            notes.speakers = []
    return Sound(path, readable, container, encoding, rate, channels, frames, notes)


def peak(block: Samples) -> float:
    return max(float(block.max(initial=0)), -float(block.min(initial=0)))


def decibels(gain: float) -> float:
    return 20 * math.log10(gain)


def _refuse_mislabelled(path: Path, expected: str) -> None:
    with path.open("rb") as file:
        start = file.read(8)
    signatures = {b"RIFF": "WAV", b"RF64": "WAV", b"RIFX": "WAV", b"FORM": "AIFF", b"OggS": "OGG"}
    found = (signatures | {b"fLaC": "FLAC"}).get(start[:4])
    if start.startswith((b"ID3", b"\xff")):
        found = "FLAC" if expected == "FLAC" and soundfile.info(path).format == "FLAC" else "MP3"
    if start[4:] == b"ftyp":
        raise ValueError("it holds MP4 or M4A, which is not supported")
    if not found:
        raise ValueError(f"it does not start as {expected} files do")
    if found != expected:
        remedy = f"Rename it to end in .{found.lower()}."
        raise AssetError(f"this is named {path.suffix} but holds {found}", path, remedy=remedy)


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except (soundfile.LibsndfileError, TinyTagException, ValueError, OverflowError, struct.error) as error:
        reason = (
            "it is cut short" if isinstance(error, struct.error) else getattr(error, "error_string", error)
        )
        raise AssetError(f"cannot read this sound: {reason}", path, remedy="Export it again.") from None
