"""The numbers in a Tiled layer, out of any of their encodings."""

import base64
import zlib

import msgspec
import numpy as np
from numpy.typing import NDArray

from pipeline.pack import Box

from .documents import Unsigned
from .tiled_files import Chunk, TiledLayer

MAX_PLACES = 1 << 24  # in one layer: 4096 x 4096

Grid = NDArray[np.uint32]


def read_grid(layer: TiledLayer, infinite: bool) -> tuple[Box, Grid]:
    """The range of places that a layer covers, and their tiles. Raises ValueError with the reason."""
    chunks = layer.chunks
    if not chunks and not (
        infinite and not (layer.data.strip() if isinstance(layer.data, str) else layer.data)
    ):
        chunks = [Chunk(0, 0, layer.width, layer.height, layer.data)]
    if not chunks:
        return Box(), np.zeros((0, 0), "<u4")
    left, top = min(chunk.x for chunk in chunks), min(chunk.y for chunk in chunks)
    columns = max(chunk.x + chunk.width for chunk in chunks) - left
    rows = max(chunk.y + chunk.height for chunk in chunks) - top
    if max(columns * rows, sum(chunk.width * chunk.height for chunk in chunks)) > MAX_PLACES:
        raise ValueError(f"it spans {columns}x{rows} tiles, and the limit is {MAX_PLACES:,} in all")
    grid = np.zeros((rows, columns), "<u4")
    for chunk in chunks:
        count = chunk.width * chunk.height
        values = _values(chunk.data, layer, count)
        if len(values) != count:
            found = "more" if len(values) > count else len(values)
            raise ValueError(f"{chunk.width}x{chunk.height} needs {count} tiles, and it has {found}")
        x, y = chunk.x - left, chunk.y - top
        grid[y : y + chunk.height, x : x + chunk.width] = values.reshape(chunk.height, chunk.width)
    return Box(left + layer.x, top + layer.y, columns, rows), grid


def _values(data: str | list[int], layer: TiledLayer, count: int) -> Grid:
    if isinstance(data, list):
        return np.array(data, "<u4")
    if layer.encoding == "csv":
        try:
            return np.array(msgspec.json.decode(f"[{data.rstrip().rstrip(',')}]", type=list[Unsigned]), "<u4")
        except msgspec.DecodeError:
            raise ValueError("its tiles are not whole numbers with commas between them") from None
    packed = base64.b64decode(data)
    raw = _inflated(packed, layer.compression, 4 * count + 4) if layer.compression else packed
    return np.frombuffer(raw, "<u4", len(raw) // 4)


def _inflated(packed: bytes, compression: str, most: int) -> bytes:
    if compression != "zstd":
        inflater = zlib.decompressobj(zlib.MAX_WBITS | 32)  # takes zlib and gzip
        try:
            return inflater.decompress(packed, most)
        except zlib.error as error:
            raise ValueError(f"its compressed tiles are damaged ({error})") from None
    from pipeline.formats.zstandard import zstd

    try:
        return bytes(zstd.ZstdDecompressor().decompress(packed, most))
    except zstd.ZstdError as error:
        raise ValueError(f"its compressed tiles are damaged ({error})") from None
