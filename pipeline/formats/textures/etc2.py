"""ETC2 from two encoders. etcpak is very quick and uses the modes that ETC2 added. Intel's is slow and
writes only the modes of ETC1, but searches them far better, so it gets a try at the worst blocks."""

import etcpak
import ispc_texcomp as ispc
import numpy as np
from numpy.typing import NDArray
from PIL import Image
from texture2ddecoder import decode_etc2

from pipeline.formats.textures.tiles import tiles_of


def encode_etc2(image: Image.Image, has_alpha: bool, quality: int) -> bytes:
    """`quality` is the percentage of the blocks that are tried again."""
    compress = etcpak.compress_etc2_rgba if has_alpha else etcpak.compress_etc2_rgb
    quick = compress(image.tobytes(), *image.size)  # it reorders its input in place: give it a copy
    tiles = tiles_of(image.tobytes(), image.width)
    blocks = np.frombuffer(quick, np.uint64).reshape(len(tiles), -1).copy()
    colours = blocks[:, -1]  # alpha, if any, comes first

    errors = _errors(colours, tiles)
    worst = np.argsort(-errors, kind="stable")[: -(-len(tiles) * quality // 100)]
    worst = worst[errors[worst] > 0]
    if len(worst):
        row = tiles[worst].reshape(-1, 4, 4, 4).swapaxes(0, 1).tobytes()
        surface = ispc.RGBASurface(row, 4 * len(worst), 4)
        careful = ispc.compress_blocks_etc1(surface, ispc.ETCEncSettings.from_profile("slow"))
        second = np.frombuffer(careful, np.uint64, len(worst))
        better = _errors(second, tiles[worst]) < errors[worst]
        colours[worst[better]] = second[better]
    return blocks.tobytes()


def _errors(colours: NDArray[np.uint64], tiles: NDArray[np.uint8]) -> NDArray[np.int64]:
    """Each block's squared error."""
    bgra = tiles_of(decode_etc2(colours.tobytes(), 4, 4 * len(colours)), 4)
    errors: NDArray[np.int64] = np.square(bgra[..., 2::-1].astype(np.int32) - tiles[..., :3]).sum(axis=(1, 2))
    return errors
