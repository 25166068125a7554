"""What passes through the pipes between the engine and a worker."""

import pickle
from typing import IO, NamedTuple, TypeVar, cast

from pipeline.trace import Trace

M = TypeVar("M")


class Setup(NamedTuple):
    root: str
    folders: tuple[str, str, str]  # source, built and generated
    files: str  # the worker's staging folder; its other files have this name and an extension
    busy: str
    parts: tuple[str, int]  # the folder and the size limit of the store for parts
    preload: tuple[str, ...] = ()  # modules to import for as long as no request has come


class Reply(NamedTuple):
    trace: Trace
    # A tool timed out, and its children end only with the worker; or a library may hold outdated data.
    must_end: bool


def send(pipe: IO[bytes], message: object) -> None:
    pickle.dump(message, pipe)
    pipe.flush()


def receive(pipe: IO[bytes], kind: type[M]) -> M:
    return cast(M, pickle.load(pipe))
