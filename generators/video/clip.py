"""What a video file holds, and running ffmpeg's programs on it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec

from pipeline import AssetError, Rule
from pipeline.formats.placeholders import refuse_placeholder

from .timing import Timing

INSTALL = (
    "Install ffmpeg and ffprobe: `apt install ffmpeg`, `brew install ffmpeg` or `winget install ffmpeg`."
)

# ffmpeg goes by content, and would follow a playlist named .mp4 to other files or to the network.
DEMUXERS = {
    **dict.fromkeys((".mp4", ".m4v", ".mov", ".3gp"), "mov"),
    **dict.fromkeys((".mkv", ".webm"), "matroska"),
    **dict.fromkeys((".mpg", ".mpeg", ".ts", ".mts", ".m2ts"), "mpeg,mpegts,mpegvideo"),
    ".avi": "avi",
    ".flv": "flv",
    ".gif": "gif",
    ".mxf": "mxf",
    ".ogv": "ogg",
    ".wmv": "asf",
    ".y4m": "yuv4mpegpipe",
}
MAX_PIXELS = 8192 * 8192
MIN_TIMEOUT, MAX_TIMEOUT = 300, 7 * 86_400  # seconds
SLOWEST_READ = 1_000_000  # bytes a second
SLOWEST_ENCODING = 1_000_000  # pixels a second


class Track(msgspec.Struct):
    """The fields of ffprobe's report that matter here."""

    index: int
    codec_type: str = ""
    codec_name: str = ""
    width: int = 0
    height: int = 0
    pix_fmt: str = ""
    color_space: str = ""
    color_transfer: str = ""
    color_primaries: str = ""
    field_order: str = ""
    time_base: str = "0/1"
    avg_frame_rate: str = "0/0"
    r_frame_rate: str = "0/0"
    channels: int = 0
    disposition: dict[str, int] = {}
    tags: dict[str, str] = {}

    @property
    def fps(self) -> float:
        return _ratio(self.avg_frame_rate) or _ratio(self.r_frame_rate) or 25

    @property
    def side_alpha(self) -> bool:
        """WebM keeps alpha beside the picture, where only libvpx looks for it."""
        return any(name.lower() == "alpha_mode" and value == "1" for name, value in self.tags.items())

    @property
    def alpha(self) -> bool:
        return self.side_alpha or bool(re.match("yuva|gbrap|rgba|bgra|argb|abgr|ya", self.pix_fmt))

    @property
    def rgb(self) -> bool:
        return bool(re.search("rgb|bgr|gbr|pal", self.pix_fmt))


class Packet(msgspec.Struct):
    stream_index: int
    pts: int | None = None
    dts: int | None = None
    duration: int = 0
    flags: str = ""


class Report(msgspec.Struct):
    packets: list[Packet] = []
    streams: list[Track] = []


@dataclass(frozen=True)
class Clip:
    path: Path
    picture: Track
    sound: Track | None
    timing: Timing
    others: Sequence[Track] = ()  # the tracks that are left out


def probe(rule: Rule, path: Path) -> Clip:
    if path.suffix.lower() not in DEMUXERS:
        remedy = f"Videos end in {', '.join(DEMUXERS)}. Convert it, or leave it out of `files`."
        raise AssetError("this is not a kind of video that can be read", path, remedy=remedy)
    refuse_placeholder(path)
    if path.suffix.lower() == ".gif" and _lacks_gif_trailer(path.read_bytes()):  # ffmpeg seldom says so
        raise AssetError("this GIF is cut short", path, remedy="Export it again.")
    command = ["ffprobe", "-show_streams", "-show_entries", f"packet={','.join(Packet.__struct_fields__)}"]
    said = _run(rule, path, [*command, "-of", "json=compact=1"], [], path.stat().st_size / SLOWEST_READ)
    report = msgspec.json.decode(said.decode(errors="replace"), type=Report)
    tracks = [track for track in report.streams if not track.disposition.get("attached_pic")]
    if not report.streams:
        raise AssetError(
            "this video is damaged or cut short: it has no tracks", path, remedy="Export it again."
        )
    tracks.sort(key=lambda track: not track.disposition.get("default"))
    pictures = [track for track in tracks if track.codec_type == "video"]
    if not pictures:
        raise AssetError("this file has no video track", path, remedy="Leave it out of `files`.")
    picture, sound = pictures[0], next((track for track in tracks if track.codec_type == "audio"), None)
    others = [track for track in tracks if track is not picture and track is not sound]
    timing = Timing(picture.fps, _ratio(picture.r_frame_rate), _times(picture, report.packets))
    return Clip(path, picture, sound, timing, others)


def _ratio(text: str) -> float:
    above, below = map(int, text.split("/"))
    return above / below if below else 0


def _times(track: Track, packets: list[Packet]) -> tuple[float, ...]:
    shown = [packet for packet in packets if packet.stream_index == track.index and "D" not in packet.flags]
    # AVI has only the times of decoding. In an MPEG stream, some frames have no time at all.
    for stamps in ([packet.pts for packet in shown], [packet.dts for packet in shown]):
        lengths = {
            stamp: packet.duration for stamp, packet in zip(stamps, shown, strict=True) if stamp is not None
        }
        if shown and len(lengths) == len(shown):
            starts, tick = sorted(lengths), _ratio(track.time_base)
            times = [(start - starts[0]) * tick for start in starts]
            return (*times, times[-1] + (lengths[starts[-1]] * tick or 1 / track.fps))
    return ()


def ffmpeg(rule: Rule, clip: Clip, arguments: list[str], folder: Path | None) -> None:
    """`folder` holds the files that filters name."""
    command = ["ffmpeg", "-nostdin", "-xerror", "-abort_on", "empty_output"]
    if clip.picture.side_alpha:
        command += ["-c:v", "libvpx" if clip.picture.codec_name == "vp8" else "libvpx-vp9"]
    # The output may have more frames than the source, up to 240 a second.
    frames = max(len(clip.timing.times), 240 * max(clip.timing.times, default=3600))
    pixels = frames * clip.picture.width * clip.picture.height
    _run(rule, clip.path, command, arguments, pixels / SLOWEST_ENCODING, folder)


def _lacks_gif_trailer(data: bytes) -> bool:
    return data.startswith(b"GIF") and not data.rstrip(b"\0\r\n").endswith(b";")


def _run(
    rule: Rule, path: Path, before: list[str], after: list[str], seconds: float, folder: Path | None = None
) -> bytes:
    limits = ["-protocol_whitelist", "file", "-format_whitelist", DEMUXERS[path.suffix.lower()]]
    limits += ["-max_pixels", str(MAX_PIXELS)]
    command = [*before, "-v", "error", *limits, "-i", str(path), *after]
    done = rule.run(
        command, cwd=folder, check=False, install=INSTALL, timeout=min(MIN_TIMEOUT + seconds, MAX_TIMEOUT)
    )
    # It exits with 0 after some errors, such as a Matroska file that is cut short.
    if not done.returncode and not done.stderr.strip():
        return bytes(done.stdout)
    said = re.sub(r" @ \w+\]", "]", done.stderr.decode(errors="replace")).replace(f"{path}: ", "")
    if other := re.search(r"\[([a-z\d]+).*\] Format not on whitelist", said):
        problem = f"this is named {path.suffix} but holds {other[1]}"
        raise AssetError(problem, path, remedy="Give it the right extension.")
    lacking = re.search("Unrecognized option|Unknown encoder|No such filter|Decoder .*not found", said)
    advice = (
        "Install a full build of ffmpeg 5.1 or newer."
        if lacking
        else "If the file is damaged, export it again."
    )
    remedy = "\n".join([*said.splitlines()[:5], advice])
    raise AssetError(f"{before[0]} cannot read or convert this video", path, remedy=remedy)
