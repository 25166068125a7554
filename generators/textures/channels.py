"""`channels`: one picture from the channels of several."""

from pathlib import Path

import numpy as np
from PIL import Image

from pipeline import AssetError
from pipeline.formats.textures.texture import Picture, is_opaque, size_of
from pipeline.pictures import floats
from pipeline.pictures.pixels import smooth_filter

from .settings import Channel, Textures, split_choice

LETTERS: tuple[Channel, ...] = ("r", "g", "b", "a")


def packed(files: dict[str, tuple[Path, Picture]], table: Textures) -> Picture:
    """`files` gives a path and its picture by ending. The result is as large and as deep as any of them."""
    pictures = [picture for _, picture in files.values()]
    width, height = size = max(map(size_of, pictures))
    is_colour = table.encoding().is_colour
    result = np.zeros((height, width, 4), np.float32)
    for band, letter in enumerate(LETTERS):
        choice = table.channels.get(letter, int(letter == "a"))
        is_light = is_colour and letter != "a"
        if not isinstance(choice, str):
            result[..., band] = floats.to_linear(np.array(choice)) if is_light else choice
            continue
        ending, wanted = split_choice(choice)
        path, picture = files[ending]
        across, down = size_of(picture)
        if across * height != down * width:
            problem = f"this is {across}x{down}, but another file of the same texture is {width}x{height}"
            raise AssetError(problem, path, remedy="Give them the same proportions.")
        samples = np.asarray(picture)
        if not wanted:
            wanted = letter if letter != "a" or _gives_alpha(table, ending, picture) else "r"
        values = floats.to_floats(samples[..., "rgba".index(wanted), None], is_colour=False)
        if is_light and samples.dtype.kind != "f":
            values = floats.to_linear(values)
        if (across, down) != size:
            values = floats.resize(values, (size, smooth_filter((across, down), size)))
        result[..., band] = values[..., 0]

    if all(isinstance(picture, Image.Image) for picture in pictures):
        return floats.to_image(result, is_colour)
    return result


def _gives_alpha(table: Textures, ending: str, picture: Picture) -> bool:
    """Whether alpha is the file's own. An opaque file that gives no colour is a grey mask."""
    colours = [table.channels.get(letter) for letter in LETTERS[:3]]
    gives_colour = any(isinstance(choice, str) and split_choice(choice)[0] == ending for choice in colours)
    return gives_colour or not is_opaque(picture)
