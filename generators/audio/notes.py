"""What a sound file says beside its samples, and the comments that hold it in Ogg, FLAC and MP3."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from tinytag import TinyTag

from .loops import FORWARD, Loop, commented_loops
from .speakers import in_mask

MIDDLE_C = (60, 0)
MASK_COMMENT = "WAVEFORMATEXTENSIBLE_CHANNEL_MASK"  # FLAC's (RFC 9639)


@dataclass(frozen=True)
class Marker:
    position: int
    length: int  # 0 unless it marks a region
    label: bytes


@dataclass
class Notes:
    loops: list[Loop] = field(default_factory=list)
    markers: list[Marker] = field(default_factory=list)
    pitch: tuple[int, int] = MIDDLE_C  # for samplers: a MIDI key, and 2**-32 of a semitone above it
    speakers: list[str] | None = None  # None if the file names none; empty for a layout that we do not know

    def scaled(self, ratio: float, frames: int) -> "Notes":
        """For the sound resampled by `ratio` to so many frames."""
        loops = [loop.scaled(ratio).within(frames) for loop in self.loops]
        markers = []
        for marker in self.markers:
            start = min(round(marker.position * ratio), frames)
            markers.append(Marker(start, min(round(marker.length * ratio), frames - start), marker.label))
        return replace(self, loops=loops, markers=markers)

    def beyond_comments(self, frames: int) -> list[str]:
        """What only a WAV can hold. Editors mark the ends of the sound and of its loop by themselves."""
        first = self.loops[0] if self.loops else Loop(0, frames)
        ends = {0, frames - 1, frames, first.start, first.end - 1, first.end}
        lost = {
            "the other loops": len(self.loops) > 1,
            "the loop's direction": first.direction != FORWARD,
            f"the loop's play count of {first.plays}": first.plays,
            "the markers": any({m.position, m.position + m.length} - ends for m in self.markers),
        }
        return [name for name, is_lost in lost.items() if is_lost]


def commented_notes(path: Path, rate: int, clock: int, frames: int) -> Notes:
    """`clock` is the rate at which the comments count samples."""
    comments = {name.upper(): values[0] for name, values in TinyTag.get(path, duration=False).other.items()}
    found = commented_loops(comments, clock, frames * clock // rate)
    notes = Notes([loop.scaled(rate / clock) if loop.end > loop.start else loop for loop in found])
    if MASK_COMMENT in comments and path.suffix.lower() == ".flac":
        notes.speakers = in_mask(int(comments[MASK_COMMENT], 16)) or None
    return notes
