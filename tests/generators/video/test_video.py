"""One project holds every case. Each clip is red on the left and blue on the right."""

import re
import shutil

import numpy as np
import pytest
from PIL import Image

from tests.game import SCRIPTS, Game, need
from tests.generators.media import ffmpeg, messages, probe

RED, BLUE = (200, 40, 30), (20, 90, 220)
# Y, Cb and Cr of the two colours with white at 203 cd/m2, of BT.2408's grey card, and of 1,000 cd/m2.
HDR = {
    "arib-std-b67": [(350, 419, 682), (346, 708, 474), (397, 512, 512), (940, 512, 512)],
    "smpte2084": [(363, 453, 594), (368, 601, 492), (397, 512, 512), (723, 512, 512)],
}
DELAYS = {"held": [100, 20, 30, 500, 100, 2000], "slow": [1500, 1500], "even": [70] * 7}  # milliseconds
SUFFIXES = ("webm", "mp4", "mpg")
TABLES = """
video = [
    { files = "every/*", format = "webm" },
    { files = "every/*", format = "mp4" },
    { files = "every/*", format = "mpeg1" },
    { files = "small/*", format = "mp4", max_size = 33, fps = 6, audio = false },
    { files = "low/*", format = "mpeg1", quality = 0 },
    { files = "high/*", format = "mpeg1", quality = 100 },
    { files = "odd/*", format = "mp4" },
]
"""


def film(path, filters="null", words="", size=(64, 48)):
    picture = np.zeros((size[1], size[0], 3), np.uint8)
    picture[:, : size[0] // 2], picture[:, size[0] // 2 :] = RED, BLUE
    path.parent.mkdir(exist_ok=True)
    raw = path.parents[3] / "frames.rgb"
    raw.write_bytes(picture.tobytes() * 6)
    frames = ["-f", "rawvideo", "-pix_fmt", "rgb24", "-s", "{}x{}".format(*size), "-r", 12, "-i", raw]
    ffmpeg(*frames, *words.split(), "-vf", filters, path)
    return path


def first_frame(path, width, height, *decoder):
    """As stored, with any rotation tag ignored."""
    words = ["-noautorotate", *decoder, "-i", path, "-frames:v", 1, "-f", "rawvideo", "-pix_fmt", "rgba", "-"]
    return np.frombuffer(ffmpeg(*words).stdout, np.uint8).reshape(height, width, 4).astype(int)


def near(pixel, colour, tolerance=7):
    return abs(pixel[:3] - colour).max() <= tolerance


@pytest.fixture(scope="module")
def game(tmp_path_factory):
    need("ffmpeg", "ffprobe")
    game = Game(tmp_path_factory.mktemp("video"))
    game.settings(TABLES)
    hd = "-f lavfi -i sine=d=0.5:r=22050 -colorspace bt709 -ac 6"
    upright = film(game.source / "small/talk.mp4", "scale=out_color_matrix=bt709,format=yuv420p", hd)
    phone = game.source / "every/-phone 50%.MOV"
    film(
        game.source / "every/odd.mov",
        "format=rgba,geq=r='r(X,Y)':g='g(X,Y)':b='b(X,Y)':a='255*lt(X,32)'",
        "-c:v png",
        (65, 49),
    )
    ffmpeg("-i", upright, "-c", "copy", "-metadata", "location=+48.8577+002.2950/", phone)
    identity = np.array([1 << 16, 0, 0, 0, 1 << 16, 0, 0, 0, 1 << 30], ">i4")
    clockwise = np.array([0, 1 << 16, 0, -1 << 16, 0, 0, 0, 0, 1 << 30], ">i4")
    before, name, after = phone.read_bytes().partition(b"tkhd")
    phone.write_bytes(before + name + after.replace(identity.tobytes(), clockwise.tobytes(), 1))
    film(game.source / "odd/wide.mkv", "setsar=2,format=yuv420p")
    for transfer, colours in HDR.items():
        planes = np.repeat(np.array(colours, "<u2").T, 16, axis=1).repeat(48, axis=0)
        frames = [
            "-f",
            "rawvideo",
            "-pix_fmt",
            "yuv444p10le",
            "-s",
            "64x48",
            "-i",
            game.write("hdr", planes.tobytes()),
        ]
        tags = f"setparams=color_trc={transfer}:color_primaries=bt2020:colorspace=bt2020nc:range=tv"
        ffmpeg(*frames, "-vf", tags, "-c:v", "ffv1", game.source / f"odd/{transfer}.mkv")
    for name, delays in DELAYS.items():
        first, *rest = (Image.new("L", (32, 32), 30 * index) for index in range(len(delays)))
        first.save(game.source / f"every/{name}.gif", save_all=True, append_images=rest, duration=delays)
    recording = "-f lavfi -i sine=d=1 -c:v libx264 -fps_mode passthrough -enc_time_base:v 1:1000"
    film(game.source / "every/screen.mkv", "settb=1/1000,setpts=N*N*40,format=yuv420p", recording)
    ffmpeg("-i", upright, "-map", 0, "-map", "0:a", "-c", "copy", game.source / "odd/dubbed.mp4")
    film(game.source / "low/fast.mkv", "settb=1/1000,setpts=N*8", "-r 125")
    game.copy(
        film(game.source / "low/noise.avi", "noise=alls=80:allf=t", "-c:v ffv1", (320, 240)), "high/noise.avi"
    )
    game.result = game.doit()
    return game


@pytest.mark.parametrize(
    ("suffix", "codecs"), [("webm", "vp9 opus"), ("mp4", "h264 aac"), ("mpg", "mpeg1video mp2")]
)
def test_a_phone_clip_comes_out_upright_in_true_colours_and_without_its_location(game, suffix, codecs):
    path = game.built / f"every/-phone 50%.{suffix}"
    picture, sound = probe(path)["streams"]
    assert [picture["codec_name"], sound["codec_name"]] == codecs.split()
    assert (picture["width"], picture["height"], sound["channels"]) == (48, 64, 2)
    assert not any(side.get("rotation") for side in picture.get("side_data_list", []))
    frame = first_frame(path, 48, 64)
    assert near(frame[8, 24], RED) and near(frame[56, 24], BLUE)
    assert b"48.8577" not in path.read_bytes()


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_silent_clip_of_odd_size_with_alpha_works(game, suffix):
    path = game.built / f"every/odd.{suffix}"
    (picture,) = probe(path)["streams"]
    assert (picture["width"], picture["height"], picture["pix_fmt"]) == (64, 48, "yuv420p")
    frame = first_frame(path, 64, 48, *(["-c:v", "libvpx-vp9"] if suffix == "webm" else []))
    assert near(frame[24, 8], RED) and frame[24, 8, 3] > 250
    assert frame[24, 56, 3] < 5 if suffix == "webm" else near(frame[24, 56], (0, 0, 0))


def test_mpeg1_keeps_to_what_pl_mpeg_decodes(game):
    report = probe(game.built / "every/-phone 50%.mpg")
    picture, sound = report["streams"]
    assert report["format"]["format_name"] == "mpeg"
    sequence_header = (game.built / "every/-phone 50%.mpg").read_bytes().partition(b"\0\0\1\xb3")[2]
    assert (sequence_header[3] & 15, sound["sample_rate"]) == (2, "48000")  # 2 stands for 24 frames a second
    assert (picture["id"], sound["id"]) == ("0x1e0", "0x1c0")


def test_size_rate_sound_and_quality_follow_the_table(game):
    (picture,) = probe(game.built / "small/talk.mp4")["streams"]
    assert [picture[name] for name in ("width", "height", "r_frame_rate", "nb_frames")] == [
        32,
        24,
        "6/1",
        "3",
    ]
    assert 3 * (game.built / "low/noise.mpg").stat().st_size < (game.built / "high/noise.mpg").stat().st_size


def test_pixels_become_square(game):
    (picture,) = probe(game.built / "odd/wide.mp4")["streams"]
    assert (picture["width"], picture["height"], picture["sample_aspect_ratio"]) == (128, 48, "1:1")


@pytest.mark.parametrize("transfer", HDR)
def test_hdr_becomes_sdr(game, transfer):
    path = game.built / f"odd/{transfer}.mp4"
    assert probe(path)["streams"][0]["color_transfer"] == "bt709"
    red, blue, grey, peak = first_frame(path, 64, 48)[24, 8::16]
    assert near(red, RED, 16) and near(blue, BLUE, 16), (red, blue)
    assert near(grey, 108, 4) and near(peak, 255, 4), (grey, peak)


def frames_of(path):
    """When each frame starts, and its brightness."""
    words = ["-vf", "format=gray,showinfo", "-an", "-f", "null", "-"]
    log = ffmpeg("-i", path, *words, level="info").stderr.decode()
    times, means = np.array(re.findall(r"pts_time:(\S+).*?mean:\[(\d+)", log, re.DOTALL), float).T
    return times - times[0], means


@pytest.mark.parametrize("name", DELAYS)
@pytest.mark.parametrize("suffix", SUFFIXES)
def test_frames_of_varying_length_keep_their_times_and_their_number(game, name, suffix):
    *starts, end = np.cumsum([0, *DELAYS[name]]) / 1000
    path = game.built / f"every/{name}.{suffix}"
    times, means = frames_of(path)
    if suffix == "mpg":  # which repeats a frame to hold it
        length = times[-1] + times[1]
        times = times[np.diff(means, prepend=-99) > 15]
    else:
        length = float(probe(path)["format"]["duration"])
    assert [*times, length] == pytest.approx([*starts, end], abs=0.017 if suffix == "mpg" else 0.001)


@pytest.mark.parametrize("suffix", ["webm", "mp4"])
def test_a_recording_of_varying_rate_keeps_its_frames(game, suffix):
    times, _ = frames_of(game.built / f"every/screen.{suffix}")
    assert times == pytest.approx([0, 0.04, 0.16, 0.36, 0.64, 1], abs=0.002)


def test_tracks_and_frames_that_are_left_out_are_warnings(game):
    assert "leaves out 1 audio track" in messages(game.result, "dubbed.mp4", "warning")
    assert "too brief for MPEG-1" in messages(game.result, "fast.mkv", "warning")
    assert game.result.output.count(": warning: ") == 2


def test_another_build_gives_the_same_bytes(game, tmp_path):
    other = Game(tmp_path)
    other.settings(TABLES)
    shutil.copytree(game.source / "every", other.source / "every")
    other.doit("-n", "1")
    assert other.shipped() == {key: data for key, data in game.shipped().items() if key.startswith("every/")}


def test_a_browser_plays_webm_and_mp4(game, page, serve):
    page.goto(serve(game.built))
    play = """async url => {
        const video = Object.assign(document.createElement("video"), {src: url, muted: true});
        await video.play();
        return [video.videoWidth, video.videoHeight];
    }"""
    for suffix in ("webm", "mp4"):
        assert page.evaluate(play, f"every/-phone 50%25.{suffix}") == [48, 64]


def test_damaged_files_are_errors_that_name_them_and_the_rest_is_built(game, tmp_path):
    other = Game(tmp_path)
    other.settings('[[video]]\nfiles = "*"\nformat = "mpeg1"')
    mp4 = (game.source / "small/talk.mp4").read_bytes()
    ffmpeg("-i", game.source / "low/noise.avi", "-c", "copy", tmp_path / "whole.mkv")
    matroska = (tmp_path / "whole.mkv").read_bytes()
    ffmpeg("-i", game.source / "small/talk.mp4", "-vn", "-c", "copy", tmp_path / "sound.mp4")
    gif = ffmpeg("-i", game.source / "small/talk.mp4", "-f", "gif", "-").stdout
    bad = {
        "cut gif.gif": (gif[:-9], "cut short"),
        "empty.mp4": (b"", "empty"),
        "cut.mp4": (mp4[: len(mp4) // 2], "cannot read"),
        "cut short.mkv": (matroska[: len(matroska) // 2], "cannot read"),
        "really mp4.webm": (mp4, "named .webm but holds mov"),
        "playlist.mp4": (b"ffconcat version 1.0\nfile fine.gif\n", "named .mp4 but holds concat"),
        "sound.mp4": ((tmp_path / "sound.mp4").read_bytes(), "no video track"),
        "no tracks.mp4": (b"\0\0\0\x10ftypisom\0\0\0\0\0\0\0\x08moov", "damaged or cut short"),
        "notes.txt": (b"Filmed at dawn", "not a kind of video"),
    }
    for key, (content, _) in bad.items():
        other.asset(key, content)
    other.asset("fine.gif", gif)
    result = other.doit(fails=True)
    for key, (_, problem) in bad.items():
        assert problem in messages(result, key), key
    assert list(other.shipped()) == ["fine.mpg"]


def test_without_ffmpeg_the_error_says_how_to_install_it(tmp_path):
    game = Game(tmp_path)
    game.env["PATH"] = str(SCRIPTS)
    game.settings('[[video]]\nfiles = "*"')
    game.asset("intro.mp4", b"never read")
    assert "apt install ffmpeg" in game.doit(fails=True).output


def test_the_corpus_clip_keeps_its_length_and_its_sound(tmp_path, corpus):
    need("ffmpeg", "ffprobe")
    game = Game(tmp_path)
    game.settings('[[video]]\nfiles = "*"\nformat = "mpeg1"\nmax_size = 160')
    game.copy(corpus / "video/earth.mp4", "earth.mp4")
    game.doit()
    picture, sound = probe(game.built / "earth.mpg")["streams"]
    assert (picture["width"], picture["height"]) == (160, 90)
    assert [float(picture["duration"]), float(sound["duration"])] == pytest.approx([30, 30.5], abs=0.5)
