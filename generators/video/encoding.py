"""The ffmpeg arguments that a table stands for."""

from .clip import Clip, Track
from .settings import MPEG1_RATES, Video
from .timing import Timing
from .tone_map import TRANSFERS

MPEG1_MAX_SIDE = 4080  # the last whole macroblock below its limit of 4095
THREADS = 8  # Encoders write other bytes for another count, so it must not follow the machine.
MATRICES = {"bt709": "bt709", "smpte170m": "bt601", "bt470bg": "bt601", "bt2020nc": "bt2020"}
TONE_MAP = "tone_map.cube"  # in ffmpeg's working folder, which spares quoting a path in a filter


def encoding_arguments(clip: Clip, table: Video) -> list[str]:
    words = f"-map 0:{clip.picture.index} {_picture(clip, table)} {_codec(table)} -threads {THREADS}"
    if not clip.timing.fits_base_rate and table.format != "mpeg1" and not table.fps:
        words += f" {_own_times(clip.timing, table)}"
    if clip.sound and table.audio:
        words += f" -map 0:{clip.sound.index} {_sound(clip.sound, table)}"
    # No dates, versions or random ids, and not the place where a phone filmed it.
    return f"{words} -map_metadata -1 -map_chapters -1 -fflags +bitexact -flags +bitexact".split()


def _codec(table: Video) -> str:
    loss = 1 - table.quality / 100
    if table.format == "webm":
        return f"-f webm -c:v libvpx-vp9 -b:v 0 -crf {round(14 + 48 * loss)} -cpu-used 4 -row-mt 1"
    if table.format == "mp4":
        return f"-f mp4 -movflags +faststart -c:v libx264 -crf {round(12 + 28 * loss)}"
    # The most that MPEG-1 can state. HD pictures overflow the default buffer.
    return f"-f mpeg -c:v mpeg1video -qmin 1 -q:v {round(20**loss * 1.2)} -maxrate 100M -bufsize 16000k"


def _own_times(timing: Timing, table: Video) -> str:
    """Each frame keeps its time. ffmpeg would repeat or drop frames, and forget how long the last one is."""
    last = f"setts=duration='if(eq(N,{len(timing.lengths) - 1}),{round(timing.lengths[-1] * 1000)},DURATION)'"
    # With no B-frames the last packet is the last frame, and in milliseconds all versions count alike.
    mp4 = " -bf 0 -video_track_timescale 1000" * (table.format == "mp4")
    return f"-fps_mode:v vfr -enc_time_base:v 1:1000 -bsf:v {last}{mp4}"


def _sound(track: Track, table: Video) -> str:
    codec, kilobits = {"webm": ("libopus", 48), "mp4": ("aac", 64), "mpeg1": ("mp2", 96)}[table.format]
    channels = 1 if track.channels == 1 else 2
    # pl_mpeg ignores time stamps, so a late start or a gap becomes silence.
    return f"-af aresample=48000:async=1:first_pts=0 -ac {channels} -c:a {codec} -b:a {kilobits * channels}k"


def _picture(clip: Clip, table: Video) -> str:
    track, filters = clip.picture, []
    if track.field_order in ("tt", "bb", "tb", "bt"):
        filters.append("yadif")
    if table.format == "mpeg1":
        filters.append(f"fps={MPEG1_RATES[table.fps or clip.timing.mpeg1_rate()]}:start_time=0")
    elif table.fps:
        filters.append(f"fps={MPEG1_RATES.get(table.fps, table.fps)}")
    alpha = track.alpha and table.format == "webm"
    if track.alpha and not alpha:
        filters.append("format=gbrap,premultiply=inplace=1")  # shown on black

    # Players take an untagged picture for BT.709 if it is HD. pl_mpeg takes all for BT.601.
    matrix = MATRICES.get(track.color_space, "bt709" if track.rgb or track.height >= 720 else "bt601")
    if is_hdr := track.color_transfer in TRANSFERS:
        source = MATRICES.get(track.color_space, "bt2020")
        filters.append(f"scale=in_color_matrix={source},format={'gbrap16le' if alpha else 'gbrp16le'}")
        filters.append(f"lut3d={TONE_MAP},setparams=color_primaries=bt709:color_trc=bt709")
        matrix = "bt709"
    target = "bt601" if table.format == "mpeg1" or matrix == "bt601" else "bt709"
    colour = f"in_color_matrix={matrix}:out_color_matrix={target}:out_range=tv"
    filters += [f"scale={_size(table)}:{colour}", "setsar=1", f"format={'yuva420p' if alpha else 'yuv420p'}"]
    tags = f"-colorspace {'smpte170m' if target == 'bt601' else target} -color_range tv"
    if is_hdr:
        tags += " -color_primaries bt709 -color_trc bt709"
    return f"-vf {','.join(filters)} {tags}"


def _size(table: Video) -> str:
    """Even sides and square pixels, worked out by ffmpeg once it has turned the picture upright."""
    most = MPEG1_MAX_SIDE if table.format == "mpeg1" else 16384
    shrink = f"min(1,{min(table.max_size or most, most)}/max(iw*sar,ih))"
    return ":".join(f"'max(2,2*trunc({side}*{shrink}/2+0.001))'" for side in ("iw*sar", "ih"))
