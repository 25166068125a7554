"""FLAC's metadata blocks (RFC 9639)."""

import shutil
from pathlib import Path

from .loops import add_comments

COMMENTS, LAST = 4, 0x80


def finish(encoded: Path, output: Path, comments: dict[str, str]) -> None:
    """Add to the comment block, which libFLAC always writes."""
    with encoded.open("rb") as source, output.open("wb") as file:
        file.write(source.read(4))
        kind = 0
        while not kind & LAST:
            kind = source.read(1)[0]
            block = source.read(int.from_bytes(source.read(3), "big"))
            if kind & ~LAST == COMMENTS:
                block = add_comments(block, comments)
            file.write(bytes([kind]) + len(block).to_bytes(3, "big") + block)
        shutil.copyfileobj(source, file)
