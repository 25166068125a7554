"""Speakers, play counts and markers: kept where the output can hold them, and else named in a warning."""

import re
import struct

import numpy as np
import pytest
import soundfile

from tests.game import Game, need
from tests.generators.audio.test_audio import NOISE, decode, sound, tone
from tests.generators.media import ffmpeg, messages, probe

# Each speaker, by ffmpeg's name, plays a tone of its own.
HERTZ = {"FL": 300, "FR": 500, "FC": 700, "LFE": 60, "BL": 900, "BR": 1100, "BC": 1300, "TC": 1900}
HERTZ |= {"SL": 1500, "SR": 1700}
LAYOUTS = {
    "2.1.wav": "FL FR LFE",
    "4.0.wav": "FL FR FC BC",
    "3.1.flac": "FL FR FC LFE",
    "apple.aiff": "FL FR FC BC",
    "side.wav": "FL FR FC LFE SL SR",
    "7.1.wav": "FL FR FC LFE BL BR SL SR",
}
OTHERS = {"top.wav": "FL FR FC TC"}


def with_chunks(wav, chunks):
    body = wav[8:] + b"".join(name + struct.pack("<I", len(data)) + data for name, data in chunks.items())
    return b"RIFF" + struct.pack("<I", len(body)) + body


@pytest.fixture(scope="module")
def game(tmp_path_factory):
    need("ffmpeg", "ffprobe")
    game = Game(tmp_path_factory.mktemp("layouts"))
    tables = [
        f'files = "*"\nformat = "{name}"\nsample_rate = 24000' for name in ("wav", "flac", "ogg", "opus")
    ]
    tables += ['files = "stereo/*"\nformat = "wav"\nchannels = 2', 'files = "thin/*"']
    tables += ['files = "accepted/*"\nwarn_larger = false']
    game.settings("".join(f"[[audio]]\n{table}\n" for table in tables))
    for key, names in (LAYOUTS | OTHERS).items():
        tones = "|".join(f"0.5*sin(2*PI*{HERTZ[name]}*t)" for name in names.split())
        graph = f"aevalsrc={tones}:c={names.replace(' ', '+')}:d=0.5:s=48000"
        ffmpeg("-f", "lavfi", "-i", graph, game.source / key, level="fatal")  # it frets at FLAC's masks
        game.copy(game.source / key, f"stereo/{key}")
    quad = sound(np.zeros((100, 4)), "WAVEX")
    game.asset("short mask.wav", quad[:40] + struct.pack("<I", 3) + quad[44:])
    chunks = {
        b"smpl": struct.pack("<15I", 0, 0, 0, 72, 0, 0, 0, 1, 0, 0, 0, 200, 999, 0, 3),
        b"cue ": struct.pack("<3I4s3I", 1, 7, 4000, b"data", 0, 0, 4000),
        b"LIST": b"adtllabl" + struct.pack("<2I", 8, 7) + b"hit\0",
    }
    game.asset("noted.wav", with_chunks(sound(tone(rate=48000), rate=48000), chunks))
    thin = ffmpeg(
        "-i", game.write("noise.wav", sound(np.tile(NOISE, 3) / 2)), "-b:a", "32k", "-f", "mp3", "-"
    )
    game.asset("thin/thin.mp3", thin.stdout)
    game.asset("accepted/accepted.mp3", thin.stdout)
    game.result = game.doit()
    return game


def level(samples, hertz, rate):
    return abs(np.fft.rfft(samples, rate))[hertz] * 2 / len(samples)


@pytest.mark.parametrize("key", LAYOUTS)
@pytest.mark.parametrize("suffix", ["wav", "flac", "ogg", "opus"])
def test_each_channel_stays_on_its_speaker(game, key, suffix):
    """ffmpeg picks each speaker out by its name. Ogg's 5.1 has one pair of surrounds, at the back."""
    names = LAYOUTS[key].split()
    as_back = key == "side.wav" and suffix in ("ogg", "opus")
    picks = "|".join(
        f"c{n}=0.99*{name.replace('S', 'B') if as_back else name}" for n, name in enumerate(names)
    )
    path = (game.built / key).with_suffix(f".{suffix}")
    data = ffmpeg("-i", path, "-af", f"pan={len(names)}c|{picks}", "-ar", 8000, "-f", "f32le", "-").stdout
    channels = np.frombuffer(data, "<f4").reshape(-1, len(names)).T
    levels = [level(channel, HERTZ[name], 8000) for channel, name in zip(channels, names, strict=True)]
    assert levels == pytest.approx([0.5] * len(names), abs=0.06)
    assert messages(game.result, key, "warning") == ""


@pytest.mark.parametrize("key", LAYOUTS)
def test_the_mask_decides_the_mix(game, key):
    left, right = decode((game.built / "stereo" / key).with_suffix(".wav"), 2).T
    gains = {"FL": (1, 0), "FR": (0, 1), "FC": (0.707, 0.707), "LFE": (0, 0), "BC": (0.5, 0.5)}
    gains |= {"BL": (0.707, 0), "SL": (0.707, 0), "BR": (0, 0.707), "SR": (0, 0.707)}
    for name in LAYOUTS[key].split():
        found = [level(side, HERTZ[name], 48000) / level(left, HERTZ["FL"], 48000) for side in (left, right)]
        assert found == pytest.approx(gains[name], abs=0.01), name


def test_a_wav_keeps_the_play_count_the_key_and_the_markers(game):
    log = soundfile.info(game.built / "noted.wav", verbose=True).extra_info
    assert re.search(r"Start : +100 +End : +499 +Fraction : +0 +Count : +3", log)
    assert re.search(r"Midi Note +: 72", log) and re.search(r"Pos : +2000", log) and ": hit" in log


def test_what_a_format_cannot_hold_is_a_warning(game):
    assert "play count of 3 and the markers" in messages(game.result, "noted.wav", "warning")
    assert "ogg has no layout like L R C TC" in messages(game.result, "top.wav", "warning")
    assert probe(game.built / "top.ogg")["streams"][0]["channels"] == 3
    assert "does not name a speaker for each" in messages(game.result, "short mask.wav", "warning")


def test_a_sound_that_grows_is_a_warning_unless_the_table_accepts_it(game):
    assert "as ogg, this grows from 12 kB to" in messages(game.result, "thin.mp3", "warning")
    assert messages(game.result, "accepted.mp3", "warning") == ""


def test_a_valid_file_of_another_codec_is_named_as_that(game, tmp_path):
    other = Game(tmp_path)
    other.settings('[[audio]]\nfiles = "*"')
    cases = {
        "a.oga": ("-c:a flac", "holds FLAC"),
        "b.mp3": ("-f mp2", "layer II"),
        "c.wav": ("-f ipod", "M4A"),
    }
    for key, (words, _) in cases.items():
        ffmpeg("-f", "lavfi", "-i", "sine=d=0.1", *words.split(), other.source / key)
    result = other.doit(fails=True)
    for key, (_, problem) in cases.items():
        assert problem in messages(result, key)
