"""What passes between a build and a Dask worker."""

import sys
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import msgspec

from pipeline.execute.facts import Facts
from pipeline.store.entries import Damaged, checked
from pipeline.system.programs import machine
from pipeline.trace import Request, Trace

# Files pass as a stream of chunks, none of which spans two files. One call carries about this many bytes.
PIECE = 4 << 20
Piece = list[bytes]
# A call costs as much as sending this many bytes, so fewer go within the order, or within the event "done".
SMALL = 8 << 10


class Lost(Exception):
    """A visit came to nothing, through no fault of its rule. It holds the reason, if a worker is to blame."""


class File(NamedTuple):
    content: str
    size: int
    executable: bool


class Order(NamedTuple):
    """One rule, and all of the project that the worker is to have for it. Outputs have portable names."""

    request: Request
    root: tuple[str, ...]  # the parts of its path on the machine that builds
    places: tuple[str, str, str]  # the source, built and generated folders
    files: dict[str, File]
    enclosed: dict[str, bytes]  # some of them, by content
    folders: list[str]  # that must exist, even if empty
    variables: dict[str, str | None]  # None for one that must not be set
    expected: dict[str, str]  # facts about the machine. Unless they hold, the rule is not started


class Reply(msgspec.Struct):
    """The first chunk of the answer. The trace's outputs follow it.

    If the rule was not started, the trace has only those of the expected facts that are otherwise.
    """

    trace: Trace
    # What the rule looked for in vain, in ways that leave no fact: see `probes`.
    missed: list[tuple[str, str]] = []
    names_its_folder: bool = False  # an output spells out a path on the worker


def identity(facts: Facts) -> dict[str, str]:
    """What a worker must share with the build, whatever the rule."""
    return {
        "Python": "{}.{}".format(*sys.version_info),
        "system": " ".join(machine()),
        "doit-assets": facts("code:pipeline.cluster.service")[:12],
    }


def renamed(request: Request, rename: Callable[[str], str]) -> Request:
    """With only what means something on another machine."""
    job = request.job
    lists = {key: list(map(rename, getattr(job, key))) for key in ("inputs", "outputs", "reads", "patterns")}
    inputs = {rename(name): content for name, content in request.inputs.items()}
    job = msgspec.structs.replace(job, **lists)
    return Request(job, inputs, request.fingerprint, threads=request.threads, afresh=request.afresh)


def in_pieces(chunks: Iterable[bytes]) -> Iterator[Piece]:
    piece, size = [], 0
    for chunk in filter(None, chunks):
        piece.append(chunk)
        size += len(chunk)
        if size >= PIECE:
            yield piece
            piece, size = [], 0
    if piece:
        yield piece


def next_file(chunks: Iterator[bytes], content: str, size: int) -> Iterator[bytes]:
    """One file's chunks out of a stream; then `Damaged`, unless they have that hash and size."""

    def take(left: int) -> Iterator[bytes]:
        while left:
            if not 0 < len(chunk := next(chunks, b"")) <= left:
                raise Damaged
            left -= len(chunk)
            yield chunk

    return checked(take(size), content)
