"""BC7. Its encoder is slow, and drawn art repeats most of its 4x4 tiles, so each is encoded once."""

import struct

import ispc_texcomp as ispc
from PIL import Image

PROFILES = {0: "ultrafast", 20: "veryfast", 70: "fast", 80: "basic", 95: "slow"}  # by lowest quality
OPAQUE = b"\xff" * 16


def encode_bc7(image: Image.Image, quality: int) -> bytes:
    """The blocks of an image whose sides are multiples of 4."""
    profile = PROFILES[max(lowest for lowest in PROFILES if lowest <= quality)]
    tiles = _tiles(image)
    distinct = dict.fromkeys(tiles)
    # The profiles without alpha are quicker, and they try the modes that suit opaque tiles best.
    blocks = _blocks([tile for tile in distinct if tile[3::4] == OPAQUE], profile)
    blocks |= _blocks([tile for tile in distinct if tile not in blocks], f"alpha_{profile}")
    return b"".join(map(blocks.__getitem__, tiles))


def _tiles(image: Image.Image) -> list[bytes]:
    """In the order of the blocks, each with its pixels in columns."""
    bands = (image.crop((0, top, image.width, top + 4)) for top in range(0, image.height, 4))
    return _cut(b"".join(band.transpose(Image.Transpose.TRANSPOSE).tobytes() for band in bands), 64)


def _blocks(tiles: list[bytes], profile: str) -> dict[bytes, bytes]:
    if not tiles:
        return {}
    # One long row, since the encoder works on the tiles of a row at once.
    row = Image.frombytes("RGBA", (4, 4 * len(tiles)), b"".join(tiles)).transpose(Image.Transpose.TRANSPOSE)
    pixels = row.tobytes()
    surface = ispc.RGBASurface(pixels, *row.size, 4 * row.width)
    blocks = ispc.compress_blocks_bc7(surface, ispc.BC7EncSettings.from_profile(profile))  # type: ignore[arg-type]
    return dict(zip(tiles, _cut(blocks, 16), strict=True))


def _cut(data: bytes, size: int) -> list[bytes]:
    return [piece for (piece,) in struct.iter_unpack(f"{size}s", data)]
