"""One clip from source to output, and what is lost on the way."""

from collections import Counter

from pipeline import Rule

from . import tone_map
from .clip import Clip, ffmpeg, probe
from .encoding import TONE_MAP, encoding_arguments
from .settings import Video

MUCH_LARGER = 2
NEGLIGIBLE = 1_000_000  # bytes


def convert(rule: Rule, table: Video) -> None:
    clip, output, folder = probe(rule, rule.inputs[0]), rule.outputs[0], None
    if clip.picture.color_transfer in tone_map.TRANSFERS:
        cube = tone_map.cube(clip.picture.color_transfer, clip.picture.color_primaries != "bt709")
        folder = rule.scratch()
        (folder / TONE_MAP).write_text(cube, "ascii")
    ffmpeg(rule, clip, [*encoding_arguments(clip, table), str(output)], folder)
    _warn_of_losses(rule, clip, table)

    # MPEG-1 is chosen for its simple decoder, in spite of its size.
    before, after = clip.path.stat().st_size, output.stat().st_size
    if (
        table.warn_larger
        and table.format != "mpeg1"
        and after > max(MUCH_LARGER * before, before + NEGLIGIBLE)
    ):
        message = f"as {table.format}, this grows from {before / 1e6:,.1f} MB to {after / 1e6:,.1f} MB"
        remedy = "Lower `quality`, or leave it out of `files` to ship it as is. Or set `warn_larger = false`."
        rule.warn(message, clip.path, remedy=remedy)


def _warn_of_losses(rule: Rule, clip: Clip, table: Video) -> None:
    wanted = ["video", "subtitle", *["audio"] * table.audio]
    counts = Counter(track.codec_type for track in clip.others if track.codec_type in wanted)
    if counts:
        lost = " and ".join(f"{count} {kind} track{'s' * (count > 1)}" for kind, count in counts.items())
        message = f"only the default picture and sound are kept, which leaves out {lost}"
        rule.warn(message, clip.path, remedy="Export the clip with only the tracks that the game plays.")
    if (
        table.format == "mpeg1"
        and not table.fps
        and (frames := clip.timing.lost_at(clip.timing.mpeg1_rate()))
    ):
        message = f"{frames} of its frames are too brief for MPEG-1, and are left out"
        rule.warn(message, clip.path, remedy="Use webm or mp4, or set `fps` to accept that.")
