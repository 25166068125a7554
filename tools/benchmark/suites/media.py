"""Sounds, videos and models, beside ffmpeg, ninja and trimesh."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import soundfile

from generators.video.clip import Clip, Track
from generators.video.encoding import encoding_arguments
from generators.video.settings import SUFFIXES, Video
from generators.video.timing import Timing as FrameTiming
from tools.benchmark.harness import CORPUS, Timing, make_cold, project, report, timed

FFMPEG = ["ffmpeg", "-nostdin", "-y", "-v", "error"]
VORBIS = "-c:a libvorbis -q:a 5"  # our default quality of 50
RATE = 44100


def run(folder: Path) -> None:
    music, _ = soundfile.read(CORPUS / "audio/raylib/country.mp3", dtype="int16")
    short_sounds(folder / "short", music)
    long_sound(folder / "long", music)
    an_hour(folder / "hour", music)
    video(folder / "video")
    large_model(folder / "model")


def cold(root: Path, repeat: int = 1) -> Timing:
    return timed(["doit-assets", "build"], root, lambda: make_cold(root), repeat)


def short_sounds(root: Path, music: np.ndarray) -> None:
    source = project(root, '[[audio]]\nfiles = "*.wav"')
    random = np.random.default_rng(1)
    ninja = f"rule ogg\n  command = {' '.join(FFMPEG)} -i $in {VORBIS} $out\n"
    for index in range(500):
        start, frames = random.integers(len(music) - 2 * RATE), random.integers(RATE // 10, RATE * 3 // 2)
        soundfile.write(source / f"{index}.wav", music[start : start + frames, : 1 + index % 2], RATE)
        ninja += f"build peer/{index}.ogg: ogg assets/source/{index}.wav\n"
    (root / "build.ninja").write_text(ninja, "utf-8")
    ours, peer = cold(root), timed(["ninja", "-j2"], root, repeat=1)
    sizes = [
        sum(path.stat().st_size for path in (root / name).iterdir()) for name in ("assets/built", "peer")
    ]
    note = f"({sizes[0] / 1e6:.2f} MB, the peer's {sizes[1] / 1e6:.2f} MB; target 2x)"
    report("500 sounds of 0.1 to 1.5 s to Ogg", ours, {"ninja -j2 with ffmpeg": peer}, note)


def write_music(path: Path, music: np.ndarray, minutes: int) -> None:
    with soundfile.SoundFile(path, "w", RATE, 2) as file:
        while (missing := minutes * 60 * RATE - file.frames) > 0:
            file.write(music[:missing])


def long_sound(folder: Path, music: np.ndarray) -> None:
    for name, minutes, same in (("ogg", 10, VORBIS), ("mp3", 10, "-q:a 5"), ("opus", 3, "-b:a 96k")):
        root = folder / name
        path = project(root, f'[[audio]]\nfiles = "*.wav"\nformat = "{name}"') / "music.wav"
        write_music(path, music, minutes)
        peer = timed([*FFMPEG, "-i", path, *same.split(), f"peer.{name}"], root, repeat=1)
        report(f"{minutes} minutes of stereo to {name}", cold(root), {"ffmpeg": peer}, "(target 0.91x)")


def an_hour(root: Path, music: np.ndarray) -> None:
    path = project(root, '[[audio]]\nfiles = "*.wav"\nformat = "flac"\nsample_rate = 48000') / "music.wav"
    write_music(path, music, 60)
    peer = timed([*FFMPEG, "-i", path, "-af", "aresample=48000:resampler=soxr", "peer.flac"], root, repeat=1)
    report("an hour of stereo, resampled, to FLAC", cold(root), {"ffmpeg": peer}, "(targets 0.91x, 200 MB)")
    shutil.rmtree(root)


def video(root: Path) -> None:
    path = project(root, '[[video]]\nfiles = "*.mp4"') / "earth.mp4"
    subprocess.run(
        [*FFMPEG, "-stream_loop", "1", "-i", CORPUS / "video/earth.mp4", "-c", "copy", path], check=True
    )
    table = Video()
    same = encoding_arguments(Clip(path, Track(0), Track(1), FrameTiming(30, 30)), table)
    peer = timed([*FFMPEG, "-i", path, *same, f"peer{SUFFIXES[table.format]}"], root, repeat=1)
    report("a minute of 480x270 video to WebM", cold(root), {"ffmpeg, same settings": peer}, "(target 0.91x)")


def large_model(root: Path) -> None:
    path = project(root, '[[models]]\nfiles = "*.obj"') / "hills.obj"
    side = 400
    x, z = np.mgrid[:side, :side].reshape(2, -1) / side
    corner = np.arange(1, side * side + 1).reshape(side, side)[:-1, :-1].reshape(-1, 1)
    with path.open("w") as file:
        np.savetxt(file, np.c_[x, np.sin(9 * x * z), z], "v %f %f %f")
        np.savetxt(file, np.c_[x, z], "vt %f %f")
        np.savetxt(file, np.c_[np.sin(x), np.cos(x), 0 * x], "vn %.4f %.4f %.4f")
        np.savetxt(file, np.add(corner, (0, 1, side + 1, side)).repeat(3, axis=1), "f" + " %d/%d/%d" * 4)
    convert = "import sys, trimesh; trimesh.load(sys.argv[1]).export('peer.glb')"
    peer = timed([sys.executable, "-c", convert, path], root, repeat=1)
    report("an OBJ of 159,000 quads to GLB", cold(root), {"trimesh": peer})
