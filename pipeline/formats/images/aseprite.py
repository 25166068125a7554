"""An Aseprite file as one picture. Sprites read its layers, tags and other frames by themselves."""

from pathlib import Path

from pipeline.formats.aseprite.reading import parse_aseprite
from pipeline.formats.aseprite.rendering import render_frame

from .files import Stored, warn_of_later_frames


def decode(path: Path, data: bytes, deep: bool) -> Stored:
    document = parse_aseprite(data, path)
    if len(document.frames) > 1:
        warn_of_later_frames(path)
    return Stored(render_frame(document, 0, as_data=True), document.profile)
