"""Writing a mix in each format."""

from pathlib import Path

import numpy as np

from pipeline import AssetError

from . import flac, mp3, ogg, riff
from .loops import comments_for
from .mix import Mix
from .settings import Audio
from .sound import BLOCK, OPUS_CLOCK, Stream, peak
from .speakers import Samples

CONTAINERS = {"ogg": "OGG", "opus": "OGG", "wav": "WAV", "flac": "FLAC", "mp3": "MP3"}
CODECS = {"ogg": "VORBIS", "opus": "OPUS", "mp3": "MPEG_LAYER_III"}
DEFAULT_QUALITY = 50
MOST_WAV_BYTES = 2**32 - 2**20


def encode(mix: Mix, gain: float, table: Audio, output: Path) -> float:
    """Write the samples, and return their peak."""
    deep = mix.sound.floating or mix.sound.encoding in ("PCM_24", "PCM_32")
    bits = table.bits or (24 if deep else 16)
    channels = len(mix.speakers)
    if table.format == "wav" and mix.frames * channels * bits // 8 > MOST_WAV_BYTES:
        raise AssetError("this is too long for a WAV's 4 GB", mix.sound.path, remedy='Use format = "flac".')
    codec = CODECS.get(table.format, f"PCM_{bits}")
    how = {"format": CONTAINERS[table.format], "compression_level": _compression(table)}
    highest = 0.0
    with Stream(output, "w", mix.rate, channels, codec, **how) as file:
        for block in mix.blocks():
            if gain != 1:
                block = block * np.float32(gain)
            highest = max(highest, peak(block))
            for start in range(0, len(block), BLOCK):  # libvorbis overflows the stack on a long write
                piece = block[start : start + BLOCK]
                file.write(piece if table.lossy else _rounded(piece, bits))
    return highest


def finish(mix: Mix, table: Audio, output: Path) -> None:
    """Add the loops, and remove what differs from run to run."""
    loops = mix.loops
    if table.format == "opus":
        loops = [loop.scaled(OPUS_CLOCK / mix.rate) for loop in loops]
    container = CONTAINERS[table.format]
    if container == "WAV" and loops:
        riff.append_loops(output, loops, mix.rate)
    elif container == "OGG" or loops:
        encoded = output.replace(output.with_name("encoded"))
        {"OGG": ogg.finish, "FLAC": flac.finish, "MP3": mp3.finish}[container](
            encoded, output, comments_for(loops)
        )
        encoded.unlink()


def _compression(table: Audio) -> float | None:
    """libsndfile's level, from 0 for the largest file to 1 for the smallest."""
    if not table.lossy:
        return 0.5 if table.format == "flac" else None  # FLAC's -4 is quicker than -5, and nearly as small
    quality = DEFAULT_QUALITY if table.quality is None else table.quality
    if table.format == "opus":
        kilobits = 16 * 3 ** (quality / 50)  # for each channel; the level spans 256 down to 6
        return float(1 - (kilobits - 6) / 250)
    return min(1 - quality / 100, 0.999 if table.format == "mp3" else 1)  # LAME has no -V 10


def _rounded(block: Samples, bits: int) -> np.ndarray:
    """Whole numbers, because libsndfile would round down."""
    full = 2 ** (bits - 1)
    levels = block * np.float32(full)
    np.rint(levels, out=levels).clip(-full, full - 1, out=levels)
    return levels.astype(np.int16) if bits == 16 else levels.astype(np.int32) << 8
