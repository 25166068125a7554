"""A blob's stored bytes. Compression works in blocks, so that no blob has to fit in memory."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import xxhash

from pipeline.errors import how_to_install

from .errors import PackError
from .records import Blob, Compression

BLOCK_SIZE = 1 << 20  # decoded; only a blob's last block is shorter
VERBATIM = 0x80000000  # in a block's length: it is not compressed
BEST_RATIO = 255  # no LZ4 block decodes to more than this many times its size


def _lz4() -> Any:
    """It is no part of the core on a Python for which it has no wheel."""
    try:
        import lz4.block
    except ModuleNotFoundError:
        raise PackError("a compressed pack needs the library 'lz4'", remedy=how_to_install("pack")) from None
    return lz4.block


def compress(block: bytes) -> bytes:
    packed: bytes = _lz4().compress(block, store_size=False)
    if len(packed) < len(block):
        return len(packed).to_bytes(4, "little") + packed
    return (len(block) | VERBATIM).to_bytes(4, "little") + block


class Stored(NamedTuple):
    """A blob that is ready to be written, so that a build can keep it for the next."""

    digest: int  # XXH3-128 of the content
    size: int
    compression: Compression
    data: bytes


def store(content: bytes, compression: str) -> Stored:
    """Compressed, if that is asked for and makes it smaller."""
    digest = xxhash.xxh3_128_intdigest(content)
    if compression == Compression.LZ4:
        starts = range(0, len(content), BLOCK_SIZE)
        data = b"".join(compress(content[start : start + BLOCK_SIZE]) for start in starts)
        if len(data) < len(content):
            return Stored(digest, len(content), Compression.LZ4, data)
    return Stored(digest, len(content), Compression.NONE, content)


def decode(blob: Blob, read: Callable[[int], bytes]) -> Iterator[bytes]:
    """A blob's bytes in pieces. Damage raises ValueError, at the latest after the last piece."""
    checksum, content = xxhash.xxh32(), xxhash.xxh3_128()
    left = blob.stored_size

    def take(size: int) -> bytes:
        nonlocal left
        if size > min(left, BLOCK_SIZE):
            raise ValueError
        left -= size
        data = read(size)
        checksum.update(data)
        return data

    for start in range(0, blob.size, BLOCK_SIZE):
        size = min(BLOCK_SIZE, blob.size - start)
        length = int.from_bytes(take(4), "little") if blob.compression == Compression.LZ4 else size | VERBATIM
        piece = take(length & ~VERBATIM)
        if not length & VERBATIM:
            lz4 = _lz4()
            try:
                piece = lz4.decompress(piece, uncompressed_size=size)
            except lz4.LZ4BlockError:
                raise ValueError from None
        if len(piece) != size:
            raise ValueError
        content.update(piece)
        yield piece
    if left or checksum.intdigest() != blob.checksum or content.intdigest() % 2**64 != blob.hash:
        raise ValueError
