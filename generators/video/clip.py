"""What a video file holds, and running ffmpeg's programs on it."""

import re
from dataclasses import dataclass
from pathlib import Path

import msgspec

from pipeline import AssetError, Rule
from pipeline.formats.placeholders import refuse_placeholder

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
    field_order: str = ""
    avg_frame_rate: str = "0/0"
    r_frame_rate: str = "0/0"
    channels: int = 0
    disposition: dict[str, int] = {}
    tags: dict[str, str] = {}

    @property
    def fps(self) -> float:
        for rate in (self.avg_frame_rate, self.r_frame_rate):
            frames, seconds = map(int, rate.split("/"))
            if frames and seconds:
                return frames / seconds
        return 25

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


class Report(msgspec.Struct):
    streams: list[Track] = []


@dataclass(frozen=True)
class Clip:
    path: Path
    picture: Track
    sound: Track | None


def probe(rule: Rule, path: Path) -> Clip:
    if path.suffix.lower() not in DEMUXERS:
        remedy = f"Videos end in {', '.join(DEMUXERS)}. Convert it, or leave it out of `files`."
        raise AssetError("this is not a kind of video that can be read", path, remedy=remedy)
    refuse_placeholder(path)
    if path.suffix.lower() == ".gif" and _lacks_gif_trailer(path.read_bytes()):  # ffmpeg seldom says so
        raise AssetError("this GIF is cut short", path, remedy="Export it again.")
    report = _run(rule, path, ["ffprobe", "-show_streams", "-of", "json"], [])
    tracks = msgspec.json.decode(report.decode(errors="replace"), type=Report).streams
    if not tracks:
        raise AssetError(
            "this video is damaged or cut short: it has no tracks", path, remedy="Export it again."
        )
    tracks.sort(key=lambda track: not track.disposition.get("default"))
    pictures = [t for t in tracks if t.codec_type == "video" and not t.disposition.get("attached_pic")]
    if not pictures:
        raise AssetError("this file has no video track", path, remedy="Leave it out of `files`.")
    return Clip(path, pictures[0], next((track for track in tracks if track.codec_type == "audio"), None))


def ffmpeg(rule: Rule, clip: Clip, arguments: list[str]) -> None:
    command = ["ffmpeg", "-nostdin", "-xerror", "-abort_on", "empty_output"]
    if clip.picture.side_alpha:
        command += ["-c:v", "libvpx" if clip.picture.codec_name == "vp8" else "libvpx-vp9"]
    _run(rule, clip.path, command, arguments)


def _lacks_gif_trailer(data: bytes) -> bool:
    return data.startswith(b"GIF") and not data.rstrip(b"\0\r\n").endswith(b";")


def _run(rule: Rule, path: Path, before: list[str], after: list[str]) -> bytes:
    limits = ["-protocol_whitelist", "file", "-format_whitelist", DEMUXERS[path.suffix.lower()]]
    limits += ["-max_pixels", str(MAX_PIXELS)]
    done = rule.run([*before, "-v", "error", *limits, "-i", str(path), *after], check=False, install=INSTALL)
    # It exits with 0 after some errors, such as a Matroska file that is cut short.
    if not done.returncode and not done.stderr.strip():
        return bytes(done.stdout)
    said = re.sub(r" @ \w+\]", "]", done.stderr.decode(errors="replace")).replace(f"{path}: ", "")
    if other := re.search(r"\[([a-z\d]+).*\] Format not on whitelist", said):
        problem = f"this is named {path.suffix} but holds {other[1]}"
        raise AssetError(problem, path, remedy="Give it the right extension.")
    lacking = re.search("Unknown encoder|No such filter|Decoder .*not found", said)
    advice = "Install a full build of ffmpeg." if lacking else "If the file is damaged, export it again."
    remedy = "\n".join([*said.splitlines()[:5], advice])
    raise AssetError(f"{before[0]} cannot read or convert this video", path, remedy=remedy)
