"""Traces and blobs as either store keeps them. They may come from anywhere, so all is checked when read.

A key has a line for each of its traces, newest first: a checksum, a space and JSON.
The traces of one key differ in their facts.
"""

import os
from collections.abc import Iterator, Sequence
from typing import IO, NamedTuple, Protocol

import msgspec
import xxhash

from pipeline.files.tree import CHUNK, digest
from pipeline.system.files import BINARY
from pipeline.trace import Output, Trace

MAX_TRACES = 16  # for one key
_decode = msgspec.json.Decoder(Trace).decode


class Damaged(Exception):
    """Bytes that are not what their trace, or their checksum, says."""


class Missing(Exception):
    """A blob has been trimmed away, or an output was edited before it could be stored."""


class Blob(NamedTuple):
    content: str
    size: int
    source: str | bytes  # a path, or the bytes

    def chunks(self) -> Iterator[bytes]:
        if isinstance(self.source, bytes):
            yield self.source
            return
        try:
            with open(self.source, "rb", buffering=0) as file:
                yield from checked(iter(lambda: file.read(min(CHUNK, self.size + 1)), b""), self.content)
        except (Damaged, FileNotFoundError):
            raise Missing from None


class Store(Protocol):
    label: str

    def traces(self, key: str, to_add_one: bool = False) -> bytes: ...
    def blob(self, content: str, size: int) -> Iterator[bytes]: ...
    def put(self, key: str, traces: bytes, blobs: list[Blob]) -> None: ...
    def discard(self, name: str) -> None: ...


def traces(store: Store, key: str) -> Iterator[Trace]:
    """Those that are whole; then `Damaged`, if one is not."""
    decoded = [_trace(line, key) for line in _lines(store.traces(key))]
    yield from filter(None, decoded)
    if not all(decoded):
        raise Damaged


def keep(store: Store, key: str, trace: Trace, sources: Sequence[str | bytes], replace: bool = True) -> None:
    """`sources` has a path or bytes for each output."""
    known = [(line, _trace(line, key)) for line in _lines(store.traces(key, to_add_one=True))]
    if replace or not any(each and each.facts == trace.facts for _, each in known):
        text = msgspec.json.encode(trace)
        lines = [b"%s %s" % (_checksum(key, text), text)]
        lines += [line for line, each in known if each and each.facts != trace.facts]
        outputs = zip(trace.outputs.values(), sources, strict=True)
        blobs = {output.content: Blob(output.content, output.size, source) for output, source in outputs}
        store.put(key, b"\n".join(lines[:MAX_TRACES]), [blob for blob in blobs.values() if blob.size])


def new_file(path: str, output: Output) -> IO[bytes]:
    mode = 0o777 if output.executable else 0o666
    return open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL | BINARY, mode), "wb")


def unpack(store: Store, output: Output, file: IO[bytes]) -> None:
    try:
        file.writelines(
            checked(store.blob(output.content, output.size) if output.size else iter(()), output.content)
        )
    except Damaged:
        store.discard(output.content)
        raise


def checked(chunks: Iterator[bytes], content: str) -> Iterator[bytes]:
    found = xxhash.xxh3_128()
    for chunk in chunks:
        found.update(chunk)
        yield chunk
    if found.hexdigest() != content:
        raise Damaged


def _lines(text: bytes) -> list[bytes]:
    return text.split(b"\n", MAX_TRACES)[:MAX_TRACES] if text else []


def _trace(line: bytes, key: str) -> Trace | None:
    checksum, _, text = line.partition(b" ")
    try:
        return _decode(text) if checksum == _checksum(key, text) else None
    except (ValueError, RecursionError, msgspec.MsgspecError):
        return None


def _checksum(key: str, text: bytes) -> bytes:
    return digest(key.encode() + text).encode()
