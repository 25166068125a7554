"""One kept result: an entry that describes it, and a body, which is its outputs' bytes end to end.

Both may come from anywhere, so they are plain data, and each is checked as it is read.
"""

import os
from collections.abc import Iterator
from typing import IO, Annotated

import msgspec
import xxhash

from pipeline.scan.hashes import BINARY, CHUNK, digest

# How many results are tried for one key. They differ in what the rule turned out to read.
MAX_VARIANTS = 16


class Damaged(Exception):
    """Bytes that are not what their entry, or their checksum, says."""


class Changed(Exception):
    """An output was edited or removed between its rule's end and being stored."""


class Output(msgspec.Struct, array_like=True):
    name: str  # as `Keys.portable` spells it
    content: str
    size: Annotated[int, msgspec.Meta(ge=0)]
    executable: bool
    origin: str  # if the rule offered it to `reuse`


class Entry(msgspec.Struct, omit_defaults=True):
    key: str
    outputs: list[Output] = []
    reads: dict[str, str] = {}
    tools: dict[str, str] = {}
    libraries: list[str] = []
    warnings: list[tuple[str, str | None, int | None, str]] = []  # the arguments of AssetError
    seconds: float = 0

    @property
    def variant(self) -> str:
        return digest(msgspec.json.encode([self.reads, self.tools, self.libraries], order="sorted"))

    @property
    def body(self) -> str:
        return digest("".join(output.content for output in self.outputs).encode())

    @property
    def size(self) -> int:
        return sum(output.size for output in self.outputs)

    def encode(self) -> bytes:
        """One line: a checksum, a space and JSON."""
        text = msgspec.json.encode(self)
        return b"%s %s" % (digest(text).encode(), text)


def decode(line: bytes, key: str) -> Entry:
    checksum, _, text = line.partition(b" ")
    try:
        entry = msgspec.json.decode(text, type=Entry)
    except (ValueError, RecursionError):
        raise Damaged from None
    if checksum != digest(text).encode() or entry.key != key:
        raise Damaged
    return entry


def body_of(entry: Entry, files: list[str]) -> Iterator[bytes]:
    """The body, read from the published outputs."""
    try:
        for output, name in zip(entry.outputs, files, strict=True):
            with open(name, "rb", buffering=0) as file:
                yield from _checked(output, file)
    except (Damaged, FileNotFoundError):
        raise Changed from None


def unpack(output: Output, body: IO[bytes], path: str) -> None:
    """Write the next output of a body to a new file."""
    mode = 0o777 if output.executable else 0o666
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL | BINARY, mode), "wb") as file:
        file.writelines(_checked(output, body))


def _checked(output: Output, source: IO[bytes]) -> Iterator[bytes]:
    content, left = xxhash.xxh3_128(), output.size
    while left and (chunk := source.read(min(left, CHUNK))):
        content.update(chunk)
        left -= len(chunk)
        yield chunk
    if left or content.hexdigest() != output.content:
        raise Damaged
