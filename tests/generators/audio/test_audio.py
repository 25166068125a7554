"""One project holds every case, and ffmpeg reads what it builds."""

import io
import re
import shutil
import struct
import sys

import numpy as np
import pytest
import soundfile

from tests.game import SCRIPTS, Game, need
from tests.generators.media import ffmpeg, idle_calls, messages, probe

CODECS = {"ogg": "vorbis", "opus": "opus", "wav": "pcm_", "flac": "flac", "mp3": "mp3"}


def tone(hertz=441, seconds=1.0, level=0.5, rate=44100):
    return level * np.cos(2 * np.pi * hertz * np.arange(round(seconds * rate)) / rate)


def sound(samples, format="WAV", subtype=None, rate=44100, **how):
    file = io.BytesIO()
    soundfile.write(file, samples, rate, subtype, format=format, **how)
    return file.getvalue()


def looped(wav, *loops):
    """`loops` are (direction, first frame, last frame)."""
    chunk = struct.pack("<9I", 0, 0, 0, 60, 0, 0, 0, len(loops), 0)
    chunk += b"".join(struct.pack("<6I", 0, *loop, 0, 0) for loop in loops)
    body = wav[8:] + b"smpl" + struct.pack("<I", len(chunk)) + chunk
    return b"RIFF" + struct.pack("<I", len(body)) + body


def looped_aiff(start, end):
    markers = struct.pack(">HHI4pHI2p", 2, 1, start, b"beg", 2, end, b"")
    chunks = {b"MARK": markers, b"INST": bytes(8) + struct.pack(">6H", 1, 1, 2, 0, 0, 0)}
    body = sound(tone(), "AIFF")[8:] + b"".join(k + struct.pack(">I", len(v)) + v for k, v in chunks.items())
    return b"FORM" + struct.pack(">I", len(body)) + body


def wav_loops(path):
    log = soundfile.info(path, verbose=True).extra_info
    return [tuple(map(int, loop)) for loop in re.findall(r"Type : +(\d+) +Start : +(\d+) +End : +(\d+)", log)]


def commented_loop(path):
    report = probe(path)
    tags = report["format"].get("tags", {}) | report["streams"][0].get("tags", {})
    return int(tags["LOOPSTART"]), int(tags["LOOPLENGTH"])


def decode(path, channels=1):
    return np.frombuffer(ffmpeg("-i", path, "-f", "f32le", "-").stdout, "<f4").reshape(-1, channels)


def lufs(path, *before):
    log = ffmpeg(
        *before, "-i", path, "-af", "aresample=48000,ebur128=peak=true", "-f", "null", "-", level="info"
    ).stderr.decode()
    return float(re.findall(r"I: +(\S+) LUFS", log)[-1]), float(re.findall(r"Peak: +(\S+) dBFS", log)[-1])


def strengths(samples, frequencies, rate=44100):
    """The amplitude of each frequency in one second of samples."""
    return abs(np.fft.rfft(samples, rate))[frequencies] * 2 / rate


SPEAKER_TONES = [300, 500, 700, 60, 1100, 1300]  # L R C LFE BL BR
MP3_RATES = {8000: 1, 12000: 2, 24000: 2, 48000: 2}  # and channels: each has its own size of frame
NOISE = np.random.default_rng(1).uniform(-1, 1, 44100)
TABLES = {
    "every": [f'format = "{name}"' for name in CODECS],
    "half": [f'format = "{name}"\nsample_rate = 22050' for name in ("wav", "ogg", "flac", "mp3")]
    + ['format = "opus"\nsample_rate = 24000'],
    "up": [f'format = "{name}"\nsample_rate = 48000' for name in ("wav", "mp3")],
    "rates": ['format = "mp3"\nquality = 0'],
    "mono": ['format = "wav"\nchannels = 1'],
    "stereo": ['format = "wav"\nchannels = 2\nbits = 16'],
    "level": ['format = "flac"\nloudness = -20'],
    "loud": ['format = "ogg"\nloudness = -3\nquality = 0'],
    "low": [f'format = "{name}"\nquality = 0' for name in ("ogg", "opus", "mp3")],
    "high": [f'format = "{name}"\nquality = 100' for name in ("ogg", "opus", "mp3")],
}


@pytest.fixture(scope="module")
def game(tmp_path_factory):
    need("ffmpeg", "ffprobe")
    game = Game(tmp_path_factory.mktemp("audio"))
    game.settings("".join(f'[[audio]]\nfiles = "{k}/*"\n{t}\n' for k, some in TABLES.items() for t in some))
    surround = np.stack([tone(hertz) for hertz in SPEAKER_TONES], axis=1)
    click = np.where(np.arange(44100) == 20000, 0.9, tone(level=0.002))
    files = {
        "every/-a=b é.WAV": sound(tone()),
        "every/hot.wav": sound(tone(level=2), subtype="FLOAT"),
        "every/deep.wav": sound(NOISE / 2, subtype="PCM_24"),
        "every/surround.wav": sound(surround),
        "every/one.wav": sound([0.5]),
        "every/two loops.wav": looped(sound(tone()), (1, 10, 99), (0, 200, 299)),
        "every/no loop.wav": looped(sound(tone()), (0, 50_000, 60_000)),
        "half/loop.wav": looped(sound(tone()), (0, 4410, 22049)),
        "half/aiff.aif": looped_aiff(4410, 22050),
        "up/seam.wav": looped(sound(tone(seconds=0.1, hertz=1000)), (0, 0, 4409)),
        "up/square.wav": sound(np.sign(tone() + 1e-9) * 0.9999),
        **{f"rates/{r}.wav": sound(np.c_[(tone(rate=r),) * n], rate=r) for r, n in MP3_RATES.items()},
        "mono/pair.wav": sound(np.stack([tone(300), tone(500)], axis=1)),
        "stereo/surround.wav": sound(surround),
        "stereo/mono.wav": sound(tone(), subtype="PCM_24"),
        "level/noise.wav": sound(np.stack([NOISE / 50, tone(level=0.01)], axis=1)),
        "level/gated.wav": sound(
            np.concatenate([tone(100, 3, 0.9, 8000), tone(900, 3, 0.01, 8000)]), rate=8000
        ),
        "level/surround.wav": sound(surround),
        "level/short.wav": sound(tone(4410, seconds=0.1)),
        "level/silent.wav": sound(np.zeros(1000)),
        "level/click.wav": sound(click),
        "level/right.flac": sound(tone(1000, level=0.1414), "FLAC", compression_level=0),
        "loud/noise.wav": sound(np.sign(NOISE) * np.sign(tone(3)) / 4),
        "loud/square.wav": sound(np.sign(tone(2000)) / 4),
        **dict.fromkeys(("low/noise.wav", "high/noise.wav"), sound(NOISE / 2)),
        **dict.fromkeys(("low/done.ogg", "high/done.ogg", "every/done.ogg"), sound(NOISE / 2, "OGG")),
    }
    for key, content in files.items():
        game.asset(key, content)
    made = {
        "half/length.ogg": "-metadata LOOPSTART=4410 -metadata LOOPLENGTH=17640",
        "half/end.flac": "-metadata loop_start=4410 -metadata loop_end=22050",
        "half/time.mp3": "-metadata LOOPSTART=0:00.1 -metadata LOOPEND=0.5",
        "half/clock.opus": "-ar 16000 -metadata LOOPSTART=4800 -metadata LOOPLENGTH=19200",
        "stereo/vorbis.ogg": "",
    }
    for key, words in made.items():
        ffmpeg(
            "-i",
            game.source / ("every/surround.wav" if "vorbis" in key else "half/loop.wav"),
            *words.split(),
            game.source / key,
        )
    fading = game.write("fading.wav", sound(np.concatenate([NOISE / 2, tone(seconds=3)])))
    ffmpeg("-i", fading, "-q:a", 4, "-write_xing", 0, game.source / "mono/headless.mp3")
    for name in ("wav", "flac"):
        game.asset(
            f"mono/piped {name}.{name}", ffmpeg("-i", game.source / "mono/pair.wav", "-f", name, "-").stdout
        )
    game.result = game.doit()
    return game


@pytest.mark.parametrize("name", CODECS)
def test_each_format_holds_the_sound_with_no_silence_added(game, name):
    path = game.built / f"every/-a=b é.{name}"
    rate = 48000 if name == "opus" else 44100
    (stream,) = probe(path)["streams"]
    assert stream["codec_name"].startswith(CODECS[name]) and int(stream["sample_rate"]) == rate
    samples = decode(path)[:, 0]
    assert soundfile.info(path).frames == rate
    assert np.std(samples[: rate - 200] - tone(rate=rate)[: rate - 200]) < 0.02
    assert soundfile.info(game.built / f"every/one.{name}").frames == 1


@pytest.mark.parametrize(("rate", "channels"), MP3_RATES.items())
def test_an_mp3_of_low_quality_keeps_its_rate_its_length_and_its_timing(game, rate, channels):
    samples, found = soundfile.read(game.built / f"rates/{rate}.mp3", always_2d=True)
    assert (found, samples.shape) == (rate, (rate, channels))
    assert np.std(samples[:, 0] - tone(rate=rate)) < 0.04


def test_lossless_formats_keep_every_bit(game):
    for name in ("deep.wav", "-a=b é.WAV"):
        source = game.source / "every" / name
        assert (decode(game.built / "every" / f"{source.stem}.flac") == decode(source)).all()


def test_a_file_that_is_as_asked_is_copied(game):
    for key in ("every/done.ogg", "every/deep.wav", "level/right.flac", "high/done.ogg"):
        assert (game.built / key).read_bytes() == (game.source / key).read_bytes()
    assert (game.built / "low/done.ogg").stat().st_size < 0.8 * (game.source / "low/done.ogg").stat().st_size


@pytest.mark.parametrize("name", ["ogg", "opus", "mp3"])
def test_quality_sets_the_size(game, name):
    assert (
        2 * (game.built / f"low/noise.{name}").stat().st_size
        < (game.built / f"high/noise.{name}").stat().st_size
    )


@pytest.mark.parametrize("source", ["loop", "aiff", "length", "end", "time", "clock"])
def test_loops_are_read_from_each_format_and_follow_the_resampling(game, source):
    assert wav_loops(game.built / f"half/{source}.wav") == [(0, 2205, 11024)]


def test_loops_are_written_as_comments_and_opus_counts_them_at_48_khz(game):
    for name in ("ogg", "flac", "mp3"):
        assert commented_loop(game.built / f"half/loop.{name}") == (2205, 8820)
        assert abs(len(decode(game.built / f"half/loop.{name}")) - 22050) <= 256
    assert commented_loop(game.built / "half/loop.opus") == (4800, 19200)


def test_loops_that_cannot_be_kept_are_warnings(game):
    assert "the other loops and the loop's direction" in messages(game.result, "two loops.wav", "warning")
    assert commented_loop(game.built / "every/two loops.ogg") == (10, 90)
    assert "ignored" in messages(game.result, "no loop.wav", "warning")


def test_a_resampled_loop_has_no_click_at_its_seam(game):
    assert wav_loops(game.built / "up/seam.wav") == [(0, 0, 4799)]
    assert abs(decode(game.built / "up/seam.wav")[:, 0] - tone(1000, 0.1, rate=48000)).max() < 1e-3


def test_peaks_above_full_scale_are_lowered_not_clipped(game):
    for name in ("wav", "flac"):
        assert abs(decode(game.built / f"every/hot.{name}")[:, 0] - tone(level=1)).max() < 1e-4
    assert 0.8 < abs(decode(game.built / "every/hot.ogg")).max() <= 1
    assert "6.0 dB above full scale" in messages(game.result, "hot.wav", "warning")
    assert np.median(abs(decode(game.built / "up/square.wav"))) < 0.9  # room for the resampler's overshoot
    assert np.median(abs(soundfile.read(game.built / "up/square.mp3")[0])) < 0.9


def test_channels_are_mixed_down_and_up(game):
    assert strengths(decode(game.built / "mono/pair.wav")[:, 0], [300, 500]) == pytest.approx(
        [0.25] * 2, 0.01
    )
    assert abs(decode(game.built / "stereo/mono.wav", 2) - tone()[:, None]).max() < 1e-4
    assert soundfile.info(game.built / "stereo/mono.wav").subtype == "PCM_16"
    for key in ("stereo/surround.wav", "stereo/vorbis.wav", "every/surround.mp3"):
        left, right = decode(game.built / key, 2).T
        assert strengths(left, SPEAKER_TONES) == pytest.approx([0.207, 0, 0.146, 0, 0.146, 0], abs=0.01)
        assert strengths(right, SPEAKER_TONES) == pytest.approx([0, 0.207, 0.146, 0, 0, 0.146], abs=0.01)


@pytest.mark.parametrize(("name", "rate"), [("ogg", 44100), ("opus", 48000), ("flac", 44100)])
def test_surround_channels_stay_on_their_speakers(game, name, rate):
    channels = decode(game.built / f"every/surround.{name}", 6).T
    assert [abs(np.fft.rfft(channel, rate)).argmax() for channel in channels] == SPEAKER_TONES


@pytest.mark.parametrize("name", ["noise", "gated", "surround", "short"])
def test_loudness_is_what_ffmpeg_measures(game, name):
    repeated = ["-stream_loop", 20] if name == "short" else []
    assert lufs(game.built / f"level/{name}.flac", *repeated)[0] == pytest.approx(-20, abs=0.15)


def test_loudness_never_clips_and_leaves_silence_alone(game):
    assert lufs(game.built / "level/click.flac")[1] == pytest.approx(-1, abs=0.2)
    assert "without clipping" in messages(game.result, "click.wav", "warning")
    for name in ("noise", "square"):
        assert 0.7 < abs(decode(game.built / f"loud/{name}.ogg")).max() <= 1
    assert not decode(game.built / "level/silent.flac").any()


def test_files_that_do_not_state_their_length_are_read_to_the_end(game):
    assert soundfile.info(game.built / "mono/headless.wav").duration == pytest.approx(4, abs=0.06)
    for name in ("wav", "flac"):
        assert (game.built / f"mono/piped {name}.wav").read_bytes() == (
            game.built / "mono/pair.wav"
        ).read_bytes()


def test_another_build_with_no_outside_tool_gives_the_same_bytes(game, tmp_path):
    other = Game(tmp_path)
    other.env["PATH"] = str(SCRIPTS)
    shutil.copytree(game.root / "assets/source", other.source, dirs_exist_ok=True)
    shutil.copy(game.root / "assets.toml", other.root)
    other.doit("-n", "1")
    assert other.shipped() == game.shipped()


def test_an_idle_build_loads_no_audio_library(game):
    assert not {"lameenc", "numpy", "soundfile", "soxr", "tinytag"} & idle_calls(game)


def test_damaged_files_are_errors_that_name_them_and_the_rest_is_built(tmp_path):
    game = Game(tmp_path)
    game.settings('[[audio]]\nfiles = "*"')
    good = {
        name: sound(np.tile(NOISE, 2) / 2, name.upper()) for name in ("wav", "ogg", "flac", "mp3", "aiff")
    }
    bad = {f"cut {name}.{name}": (data[: len(data) * 2 // 3], "cannot read") for name, data in good.items()}
    for name in ("ogg", "flac", "mp3"):
        bad[f"hole {name}.{name}"] = good[name][:6000] + bytes(2000) + good[name][8000:], "cannot read"
    bad |= {
        "empty.wav": (b"", "empty"),
        "pointer.ogg": (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
        "really ogg.wav": (good["ogg"], "named .wav but holds OGG"),
        "really mp3.flac": (good["mp3"], "named .flac but holds MP3"),
        "text.mp3": (b"Not a sound", "does not start as MP3"),
        "chained.ogg": (good["ogg"] * 2, "several streams"),
        "nan.wav": (sound([0, np.nan], subtype="FLOAT"), "not numbers"),
        "slow.wav": (sound(NOISE, rate=1), "beyond the limits"),
        "no samples.wav": (sound([]), "no samples"),
        "notes.txt": (b"Recorded in a cave", "not a kind of sound"),
    }
    for key, (content, _) in bad.items():
        game.asset(key, content)
    game.asset("fine.wav", good["wav"])
    result = game.doit(fails=True)
    for key, (_, problem) in bad.items():
        assert problem in messages(result, key), key
    assert list(game.shipped()) == ["fine.ogg"]


def test_a_rate_that_the_format_lacks_is_an_error_of_the_table(tmp_path):
    game = Game(tmp_path)
    game.asset("a.wav", sound(tone()))
    game.settings('[[audio]]\nfiles = "*"\nformat = "opus"\nsample_rate = 44100')
    assert re.search(r"assets.toml:\d: error: .*44100.*48000", game.doit(fails=True).output)


@pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's record of peak memory")
def test_a_long_sound_is_never_whole_in_memory(tmp_path):
    game = Game(tmp_path)
    game.settings('[[audio]]\nfiles = "*"\nformat = "wav"\nsample_rate = 8000\nloudness = -20')
    with soundfile.SoundFile(game.source / "long.flac", "w", 48000, 2) as file:
        for _ in range(240):  # 92 MB as floats
            file.write(np.zeros((48000, 2), np.int16))
    peak = "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
    peak += "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024)"
    assert 35 < int(game.run(sys.executable, "-c", peak, SCRIPTS / "doit").output.split()[-1]) < 100
    assert soundfile.info(game.built / "long.wav").duration == 240


def test_every_sound_in_the_corpus_goes_to_every_format(tmp_path, corpus):
    need("ffprobe")
    game = Game(tmp_path)
    game.settings(
        "".join(f'[[audio]]\nfiles = "*"\nformat = "{name}"\nwarn_larger = false\n' for name in CODECS)
    )
    sources = list((corpus / "audio").rglob("*.*"))
    for path in sources:
        game.copy(path, path.name + path.suffix)
    assert "warning" not in game.doit().output
    for path in sources:
        source = soundfile.info(path)
        for name in CODECS:
            output = soundfile.info(game.built / f"{path.name}.{name}")
            assert output.channels == source.channels
            assert output.duration == pytest.approx(source.duration, abs=0.001), (path, name)
    assert commented_loop(game.built / "victory-1.wav.ogg") == (0, 117_600)
    assert commented_loop(game.built / "victory-1.wav.opus") == (0, 128_000)
