"""ETC2, as the best of several tries at each block.

etcpak is very quick, and writes alpha and smooth blocks well, but guesses where it could search. Our
searches take pixels indexed by place in the tile, channel and tile, and give a 64-bit block for each tile.
"""

import etcpak
import numpy as np
from PIL import Image
from texture2ddecoder import decode_etc2

from pipeline.formats.textures.etc2.halves import search_halves
from pipeline.formats.textures.etc2.two_colours import search_two_colours
from pipeline.formats.textures.tiles import Array, tiles_of

# Each search, and the squared error of a block above which it is tried. Two colours have only 4 bits.
SEARCHES = [(search_halves, 0), (search_two_colours, 16 * 3 * 5**2)]


def encode_etc2(image: Image.Image, has_alpha: bool) -> bytes:
    compress = etcpak.compress_etc2_rgba if has_alpha else etcpak.compress_etc2_rgb
    quick = compress(image.tobytes(), *image.size)  # it reorders its input in place: give it a copy
    tiles = tiles_of(image.tobytes(), image.width)
    blocks = np.frombuffer(quick, ">u8").reshape(len(tiles), -1).copy()
    colours = blocks[:, -1]  # alpha, if any, comes first

    errors = _errors(colours, tiles)
    for search, good_enough in SEARCHES:
        poor = np.flatnonzero(errors > good_enough)
        if len(poor):
            found = search(np.ascontiguousarray(tiles[poor, :, :3].transpose(1, 2, 0), np.float32))
            found_errors = _errors(found, tiles[poor])
            colours[poor] = np.where(found_errors < errors[poor], found, colours[poor])
            errors[poor] = np.minimum(found_errors, errors[poor])
    return blocks.tobytes()


def _errors(colours: Array, tiles: Array) -> Array:
    bgra = tiles_of(decode_etc2(colours.astype(">u8").tobytes(), 4, 4 * len(colours)), 4)
    errors: Array = np.square(bgra[..., 2::-1].astype(np.int32) - tiles[..., :3]).sum(axis=(1, 2))
    return errors
