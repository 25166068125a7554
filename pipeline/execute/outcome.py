"""What a worker sends back for one job."""

from typing import NamedTuple

import msgspec

from pipeline.errors import AssetError
from pipeline.scan.hashes import Sighting


class Staged(NamedTuple):
    path: str  # in staging; empty if the output already has these bytes
    name: str
    content: str  # its hash


class Part(NamedTuple):
    """An output that a rule offered to `reuse`."""

    origin: str  # the hash of what it was made from
    content: str


class Outcome(msgspec.Struct):
    outputs: list[Staged] = []
    reads: dict[str, Sighting] = {}  # undeclared, each as it was before the rule first read it
    tools: dict[str, str] = {}  # the hash of each tool, by the name that the rule gave
    libraries: list[str] = []  # as "pillow-12.0.0.dist-info"
    origins: dict[str, str] = {}  # of the outputs that are parts
    warnings: list[AssetError] = []
    error: AssetError | None = None
    printed: str = ""
    seconds: float = 0  # how long the rule ran
    restored: str = ""  # the cache that this comes from, if no worker made it
