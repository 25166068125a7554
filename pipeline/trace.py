"""What is asked of one run of a rule, and the one record of what it did."""

from collections.abc import Callable
from typing import Annotated, NamedTuple

import msgspec

from pipeline.files.tree import digest
from pipeline.plan.jobs import Job

# The arguments of an AssetError.
Problem = tuple[str, str | None, int | None, str]


class Output(NamedTuple):
    content: str  # its hash
    size: Annotated[int, msgspec.Meta(ge=0)]
    executable: bool = False
    origin: str = ""  # the hash of what it was made from, if the rule told `reuse`
    inputs: tuple[int, ...] = ()  # the places in `Trace.inputs` of those in it, if the rule told `made_from`


class Fingerprint(NamedTuple):
    """Hashes of all that a request holds but its inputs' bytes. None depends on where the checkout is."""

    files: str
    settings: str
    code: str


class Trace(msgspec.Struct, omit_defaults=True):
    """A worker's reply, the row in doit's database, and the cache's entry. All in it goes by content."""

    fingerprint: Fingerprint | None = None  # None if the run must not count
    changed_meanwhile: str = ""  # then a file that changed during the run, if one is known
    inputs: dict[str, str] = {}
    # All else that it read, as `Facts` names it: "file:a.inc", "env:QUALITY", "tool:ffmpeg", ...
    facts: dict[str, str] = {}
    outputs: dict[str, Output] = {}  # those declared, then those that patterns matched
    warnings: list[Problem] = []
    error: Problem | None = None
    printed: str = ""
    opaque: bool = False  # it started a program whose reads cannot be seen, so it must not travel
    must_run: bool = False  # it failed or was forgotten, so next time no kept result will do
    reason: str = ""  # why it ran
    seconds: float = 0
    restored: bool = False
    worker: str = ""  # the name of the cluster's worker that ran it

    def read(self, *kinds: str) -> dict[str, str]:
        """The facts of these kinds, by their subjects."""
        split = ((fact.partition(":"), value) for fact, value in self.facts.items())
        return {subject: value for (kind, _, subject), value in split if kind in kinds}


FORGOTTEN = Trace(must_run=True)

# A trace, and the path at which each of its outputs waits to be published.
Staged = tuple[Trace, Callable[[str], str]]


class Request(msgspec.Struct):
    job: Job
    inputs: dict[str, str]  # the hash of each input and declared read
    fingerprint: Fingerprint
    # The rest may change how the work is done, but never its bytes.
    threads: int = 1
    signatures: dict[str, int] = {}  # of the inputs, with which they had those hashes
    afresh: bool = False  # no part of it may come from an earlier run
    reusable: Trace | None = None  # the last run, with those of its outputs that `rule.reuse` may keep

    @property
    def digest(self) -> str:
        """What the result is kept under: CODE/RULE."""
        rule = digest("".join([*self.fingerprint, *self.inputs.values()]).encode())
        return f"{self.fingerprint.code}/{rule}"
