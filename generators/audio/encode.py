"""Writing a mix in each format."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from pipeline import AssetError

from . import flac, mp3, ogg, riff
from .loops import comments_for
from .mix import Mix
from .notes import MASK_COMMENT
from .settings import Audio
from .sound import BLOCK, OPUS_CLOCK, Stream, peak
from .speakers import Samples, unusual_mask

CONTAINERS = {"ogg": "OGG", "opus": "OGG", "wav": "WAV", "flac": "FLAC", "mp3": "MP3"}
CODECS = {"ogg": "VORBIS", "opus": "OPUS", "mp3": "MPEG_LAYER_III"}
DEFAULT_QUALITY = 50
MAX_WAV_BYTES = 2**32 - 2**20

Write = Callable[[Samples], object]


def encode(mix: Mix, gain: float, table: Audio, output: Path, ceiling: float = math.inf) -> float:
    """Return the samples' peak. If that is above the ceiling, the output is left unfinished."""
    encoded = output.with_name("encoded")
    highest, frames = 0.0, 0
    with {"mp3": _lame, "opus": _libopus}.get(table.format, _libsndfile)(mix, table, encoded) as write:
        for block in mix.blocks():
            if gain != 1:
                block = block * np.float32(gain)
            highest, frames = max(highest, peak(block)), frames + len(block)
            if highest <= ceiling:
                for start in range(0, len(block), BLOCK):  # libvorbis overflows the stack on a long write
                    write(block[start : start + BLOCK])
    if highest <= ceiling:
        _finish(mix, table, frames, encoded, output)
    encoded.unlink(missing_ok=True)
    return highest


def _finish(mix: Mix, table: Audio, frames: int, encoded: Path, output: Path) -> None:
    """Add the loops and the speakers, and remove what differs from run to run."""
    loops, mask = mix.notes.loops, unusual_mask(mix.speakers)
    if table.format == "opus":
        loops = [loop.scaled(OPUS_CLOCK / mix.rate) for loop in loops]
    match CONTAINERS[table.format]:
        case "OGG":
            ogg.finish(encoded, output, comments_for(loops))
        case "MP3":
            mp3.finish(encoded, output, comments_for(loops), frames)
        case "FLAC" if loops or mask:
            flac.finish(
                encoded, output, comments_for(loops) | ({MASK_COMMENT: f"0x{mask:04X}"} if mask else {})
            )
        case "WAV":
            riff.add_notes(encoded.replace(output), mix.notes, mask, mix.rate)
        case _:
            encoded.replace(output)


@contextmanager
def _libsndfile(mix: Mix, table: Audio, path: Path) -> Iterator[Write]:
    deep = mix.sound.floating or mix.sound.encoding in ("PCM_24", "PCM_32")
    bits = table.bits or (24 if deep else 16)
    channels = len(mix.speakers)
    if table.format == "wav" and mix.frames * channels * bits // 8 > MAX_WAV_BYTES:
        raise AssetError("this is too long for a WAV's 4 GB", mix.sound.path, remedy='Use format = "flac".')
    codec = CODECS.get(table.format, f"PCM_{bits}")
    container = "WAVEX" if table.format == "wav" and unusual_mask(mix.speakers) else CONTAINERS[table.format]
    how = {"format": container, "compression_level": _compression(table)}
    with Stream(path, "w", mix.rate, channels, codec, **how) as file:
        yield lambda block: file.write(block if table.lossy else _rounded(block, bits))


@contextmanager
def _lame(mix: Mix, table: Audio, path: Path) -> Iterator[Write]:
    """The LAME in soundfile's Linux wheel takes three times as long as this one."""
    import lameenc

    lame = lameenc.Encoder()
    lame.set_channels(len(mix.speakers))
    lame.set_in_sample_rate(mix.rate)
    lame.set_out_sample_rate(mix.rate)  # or it lowers the rate along with the quality
    lame.set_vbr(mp3.VBR)
    lame.set_vbr_quality(min(10 - _quality(table) / 10, 9.999))  # it has no -V 10
    lame.encode(b"")  # it cannot flush before it has started
    with path.open("wb") as file:
        yield lambda block: file.write(lame.encode(_rounded(block, 16).tobytes()))
        file.write(lame.flush())


@contextmanager
def _libopus(mix: Mix, table: Audio, path: Path) -> Iterator[Write]:
    from .opus import OpusWriter

    channels = len(mix.speakers)
    with path.open("wb") as file:
        writer = OpusWriter(file, mix.rate, channels, channels * round(16_000 * 3 ** (_quality(table) / 50)))
        yield writer.write
        writer.finish()


def _quality(table: Audio) -> int:
    return DEFAULT_QUALITY if table.quality is None else table.quality


def _compression(table: Audio) -> float | None:
    """libsndfile's level, from 0 for the largest file to 1 for the smallest."""
    if not table.lossy:
        return 0.5 if table.format == "flac" else None  # FLAC's -4 is quicker than -5, and nearly as small
    return 1 - _quality(table) / 100


def _rounded(block: Samples, bits: int) -> np.ndarray:
    """Whole numbers, because libsndfile would round down."""
    full = 2 ** (bits - 1)
    levels = block * np.float32(full)
    np.rint(levels, out=levels).clip(-full, full - 1, out=levels)
    return levels.astype(np.int16) if bits == 16 else levels.astype(np.int32) << 8
