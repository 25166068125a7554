"""One sound from source to output: copy it or encode it, and at what gain."""

import math
import shutil
from pathlib import Path

from pipeline import Rule

from . import encode
from .loops import FORWARD
from .loudness import measure
from .mix import Mix
from .settings import Audio
from .sound import Sound, decibels, open_sound, peak
from .speakers import speakers

CEILING = 10 ** (-1 / 20)  # -1 dBTP, as in EBU R 128
INAUDIBLE = 0.2  # dB
WORTH_ENCODING = 0.9  # of the source's size: less of a saving is not worth a second loss


def convert(rule: Rule, table: Audio) -> None:
    sound = open_sound(rule.inputs[0], rule.scratch)
    _drop_unplayable_loops(rule, sound)
    channels = table.channels_for(len(sound.speakers))
    mix = Mix(sound, table.rate_for(sound.rate), speakers(channels, encode.CONTAINERS[table.format]))
    gain = 1.0 if table.loudness is None else _normalising_gain(rule, mix, table.loudness)
    as_asked = _is_in_form(mix, table) and abs(decibels(gain)) < INAUDIBLE
    output = rule.outputs[0]

    if as_asked and table.quality is None:
        highest = max(map(peak, sound.blocks()), default=0)  # also finds damage
        if highest <= 1 or not sound.floating:
            shutil.copyfile(sound.path, output)
            return
    _encode_without_clipping(rule, mix, gain, table, output)
    if as_asked and table.lossy and output.stat().st_size > WORTH_ENCODING * sound.path.stat().st_size:
        shutil.copyfile(sound.path, output)
    elif table.format != "wav" and any(loop.direction != FORWARD or n for n, loop in enumerate(sound.loops)):
        message = f"{table.format} holds one forward loop, so only the first loop's start and length are kept"
        rule.warn(message, sound.path, remedy='Use format = "wav" for this file.')


def _is_in_form(mix: Mix, table: Audio) -> bool:
    sound = mix.sound
    encoding = f"PCM_{table.bits}" if table.bits else encode.CODECS.get(table.format, sound.encoding)
    wanted = (encode.CONTAINERS[table.format], encoding, mix.rate, mix.speakers)
    return wanted == (sound.container, sound.encoding, sound.rate, sound.speakers)


def _drop_unplayable_loops(rule: Rule, sound: Sound) -> None:
    playable = [loop for loop in sound.loops if loop.start < min(loop.end, sound.frames)]
    if len(playable) < len(sound.loops):
        message = "a loop is empty or starts after the sound ends, so it is ignored"
        rule.warn(message, sound.path, remedy="Set the loop again in your editor.")
    sound.loops = [loop.within(sound.frames) for loop in playable]


def _normalising_gain(rule: Rule, mix: Mix, lufs: float) -> float:
    level = measure(mix.blocks(), mix.rate, mix.speakers)
    if level.lufs is None:
        return 1.0
    wanted = round(lufs - level.lufs, 2)  # so that the FFT's last bits do not reach the output
    headroom = round(decibels(CEILING / level.true_peak), 2)
    if wanted > headroom + 1:
        message = f"this reaches only {level.lufs + headroom:.1f} LUFS without clipping, not {lufs:g}"
        rule.warn(message, mix.sound.path, remedy="Lower `loudness`, or compress the sound's peaks.")
    return float(10 ** (min(wanted, headroom) / 20))


def _encode_without_clipping(rule: Rule, mix: Mix, gain: float, table: Audio, output: Path) -> None:
    """Peaks above full scale are rare, so they cost a second try instead of a first pass for all."""
    # Vorbis and Opus take the little that resampling or decoding adds to a full-scale sound.
    ceiling = math.inf if table.format in ("ogg", "opus") and not mix.sound.floating else 1
    highest = encode.encode(mix, gain, table, output, ceiling)
    if highest > ceiling:
        if mix.sound.floating and decibels(highest) > INAUDIBLE:
            message = f"this peaks {decibels(highest):.1f} dB above full scale, so it is lowered by as much"
            rule.warn(message, mix.sound.path, remedy="Export it quieter, or set `loudness`.")
        gain /= highest
        encode.encode(mix, gain, table, output)
    # A lossy codec adds to the peaks, by an amount that only decoding tells.
    while table.lossy and (table.loudness is not None or (mix.sound.floating and highest > 1)):
        decoded = max(map(peak, open_sound(output, rule.scratch).blocks()), default=0)
        if decoded <= 1:
            break
        gain *= 0.98 / decoded
        encode.encode(mix, gain, table, output)
