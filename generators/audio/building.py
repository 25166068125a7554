"""One sound from source to output: copy it or encode it, and at what gain."""

import math
import shutil
from pathlib import Path

from pipeline import Rule

from . import encode
from .loudness import measure
from .mix import Mix
from .settings import Audio
from .sound import Sound, decibels, open_sound, peak
from .speakers import layout_for, own_speakers, speakers

CEILING = 10 ** (-1 / 20)  # -1 dBTP, as in EBU R 128
INAUDIBLE = 0.2  # dB
WORTH_ENCODING = 0.9  # of the source's size: less of a saving is not worth a second loss
MUCH_LARGER = 1.25
HEADERS = 5000  # bytes that an Ogg file takes however short it is


def convert(rule: Rule, table: Audio) -> None:
    sound = open_sound(rule.inputs[0], rule.scratch)
    _drop_unplayable_loops(rule, sound)
    container = encode.CONTAINERS[table.format]
    layout = speakers(table.channels, container) if table.channels else layout_for(sound.speakers, container)
    mix = Mix(sound, table.rate_for(sound.rate), layout)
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
    else:
        _warn_of_losses(rule, mix, table)
        _warn_of_growth(rule, sound, table, output)


def _warn_of_losses(rule: Rule, mix: Mix, table: Audio) -> None:
    sound, use_wav = mix.sound, 'Use format = "wav" for this file.'
    if table.format != "wav" and (lost := sound.notes.beyond_comments(sound.frames)):
        message = f"{table.format} holds only one endless forward loop, so it loses {' and '.join(lost)}"
        rule.warn(message, sound.path, remedy=use_wav)
    source, target = " ".join(sound.speakers), " ".join(mix.speakers)
    mixing_is_meant = table.channels or table.format == "mp3"
    if not sound.layout_is_known:
        message = f"this does not name a speaker for each channel, so they are taken as {source}"
        remedy = "Export it for speakers, or leave it out of `files` to ship it as is."
        rule.warn(message, sound.path, remedy=remedy)
    elif not mixing_is_meant and len(own_speakers(sound.speakers, mix.speakers)) < sound.channels:
        message = f"{table.format} has no layout like {source}, so it is mixed to {target}"
        rule.warn(message, sound.path, remedy=f"{use_wav} Or set `channels`.")


def _warn_of_growth(rule: Rule, sound: Sound, table: Audio, output: Path) -> None:
    """Encoding a lossy sound again cannot make it better. Only a WAV is meant to be large."""
    before, after = sound.path.stat().st_size, output.stat().st_size
    much_larger = after > max(MUCH_LARGER * before, before + HEADERS)
    if much_larger and table.warn_larger and sound.lossy and table.format != "wav":
        message = f"as {table.format}, this grows from {before // 1000:,} kB to {after // 1000:,} kB"
        remedy = "Lower `quality`, or leave it out of `files` to ship it as is. Or set `warn_larger = false`."
        rule.warn(message, sound.path, remedy=remedy)


def _is_in_form(mix: Mix, table: Audio) -> bool:
    sound = mix.sound
    encoding = f"PCM_{table.bits}" if table.bits else encode.CODECS.get(table.format, sound.encoding)
    wanted = (encode.CONTAINERS[table.format], encoding, mix.rate, mix.speakers)
    return wanted == (sound.container, sound.encoding, sound.rate, sound.speakers)


def _drop_unplayable_loops(rule: Rule, sound: Sound) -> None:
    playable = [loop for loop in sound.notes.loops if loop.start < min(loop.end, sound.frames)]
    if len(playable) < len(sound.notes.loops):
        message = "a loop is empty or starts after the sound ends, so it is ignored"
        rule.warn(message, sound.path, remedy="Set the loop again in your editor.")
    sound.notes.loops = [loop.within(sound.frames) for loop in playable]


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
