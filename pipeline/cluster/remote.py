"""Running one rule on the cluster. A result is taken only if all that the run read is the same here.

Where a fact differs, either we have something more to send and try again, or that worker is not like this
machine, or the rule cannot travel. A failure is never taken: the rule runs again here, and fails or not.
"""

import contextlib
import importlib.util
import itertools
import os
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from pathlib import PurePath
from typing import TYPE_CHECKING, Protocol

import msgspec

from pipeline.cluster.members import Members
from pipeline.cluster.messages import SMALL, Lost, Order, Reply, in_pieces, next_file, renamed
from pipeline.cluster.supplies import StaysHere, Supplies
from pipeline.errors import AssetError
from pipeline.execute.facts import ABOUT_A_FILE, Facts
from pipeline.files.folders import Folders
from pipeline.files.tree import Tree
from pipeline.modules import is_built_in
from pipeline.plan.jobs import Job, Plan
from pipeline.store import checks
from pipeline.store.entries import Damaged, Missing, new_file
from pipeline.trace import Request, Trace

if TYPE_CHECKING:
    from pipeline.cluster.link import Visit

MAX_TRIPS = 12  # for one rule
# Once so many more of a generator's rules have come back undone than done, the rest stay here.
MAX_RETURNS = 4
# With this many bytes, a rule goes to the worker that had it last, if that one has room.
WORTH_RETURNING = 256 << 10

Fetched = tuple[Trace, dict[str, str]]  # with the path of each output


class Checkout(Protocol):
    """What we need of the engine."""

    folders: Folders
    tree: Tree
    facts: Facts

    def plan(self) -> Plan: ...
    def value_of(self, fact: str) -> str: ...
    def output_in(self, fact: str) -> str: ...


class Remote:
    def __init__(self, here: Checkout, members: Members, on_slow: Callable[[str, float, str], None]) -> None:
        self._here = here
        self._members = members
        self._on_slow = on_slow
        self._staging = here.folders.path(f"{here.folders.staging}/fetched-{os.urandom(4).hex()}")
        self._numbers = itertools.count()
        self._enclosed: set[str] = set()
        # By generator: what its rules were seen to use besides data, and how many of them came back undone.
        self._uses: defaultdict[str, set[str]] = defaultdict(set)
        self._returns: Counter[str] = Counter()

    def may_take(self, job: Job, last: Trace | None) -> bool:
        return self._returns[job.generator] < MAX_RETURNS and not (last and last.opaque and not job.hermetic)

    def run(self, request: Request, last: Trace | None) -> Fetched:
        """Or raises `StaysHere`."""
        job = request.job
        try:
            if not self.may_take(job, last):
                raise StaysHere
            fetched = self._run(request, last)
        except (AssetError, OSError, Missing):  # a file here is changing or unreadable; running it will tell
            raise StaysHere from None
        except StaysHere as reason:
            self._returns[job.generator] += bool(reason.args or reason.failure)
            if reason.args:
                message = f"{job.name} cannot run on the cluster: it {reason}"
                self._members.notes.once(f"stays:{job.generator}", message)
            raise
        self._returns[job.generator] -= 1
        return fetched

    def _run(self, request: Request, last: Trace | None) -> Fetched:
        here, job, members = self._here, request.job, self._members
        link = members.connect()
        supplies = Supplies(here.folders, here.tree, here.facts)
        for name, content in request.inputs.items():
            supplies.add_input(name, content)
        enclosed = self._to_enclose(last, supplies)
        # The same code will probably read what it did last time. Other code may do as its other rules did.
        is_known = last and last.fingerprint and last.fingerprint[1:] == request.fingerprint[1:]
        uses = set(last.facts) if last and is_known else self._uses[job.generator].copy()
        uses.add(f"{'code:pipeline.generators.' if is_built_in(job.generator) else 'file:'}{job.generator}")
        supplies.installed.update(filter(supplies.is_of_the_machine, uses))
        for fact in uses - supplies.installed:
            with contextlib.suppress(StaysHere):  # it may no longer read that
                supplies.add_fact(fact)
        last_worker = last.worker if last else ""
        for _ in range(MAX_TRIPS):
            preferred = last_worker if supplies.size >= WORTH_RETURNING else ""
            if not (link and (candidates := members.candidates(supplies.installed, preferred))):
                raise StaysHere
            with link.visit(self._order(request, supplies, enclosed), candidates) as visit:
                try:
                    reply, chunks = self._attend(visit, supplies)
                    last_worker = link.workers[visit.worker].name
                    if self._is_as_here(job, reply, visit.worker, supplies):
                        return self._take(request, reply, chunks, last_worker)
                except Lost as lost:
                    if lost.args and visit.worker:
                        members.drop(visit.worker, str(lost))
                except (Damaged, msgspec.MsgspecError):
                    members.drop(visit.worker, "returned damaged bytes")
        raise StaysHere(f"still needed more after {MAX_TRIPS} trips; declare what it reads")

    def _to_enclose(self, last: Trace | None, supplies: Supplies) -> dict[str, bytes]:
        """The inputs that no worker is likely to have, if they are small."""
        new = {each for each in supplies.blobs if each not in self._enclosed}.difference(
            last.inputs.values() if last else ()
        )
        if sum(supplies.blobs[content].size for content in new) > SMALL:
            return {}
        self._enclosed |= new
        return {
            content: b"".join(supplies.blobs[content].chunks())
            for content in new
            if supplies.blobs[content].size
        }

    def _order(self, request: Request, supplies: Supplies, enclosed: dict[str, bytes]) -> Order:
        folders, facts = self._here.folders, self._here.facts
        return Order(
            renamed(request, folders.portable),
            PurePath(folders.root).parts,
            (folders.source, folders.built, folders.generated),
            supplies.files,
            enclosed,
            [folders.source, *supplies.folders],
            supplies.variables,
            {fact: facts(fact) for fact in supplies.installed if not fact.startswith("module:")},
        )

    def _attend(self, visit: "Visit", supplies: Supplies) -> tuple[Reply, Iterator[bytes]]:
        """Serve the task until it is done. Its outputs are fetched only if the chunks are read."""
        while (event := visit.next_event())[0] != "done":
            what, details = event
            if what == "needs":
                if not supplies.blobs.keys() >= set(details):
                    raise Damaged
                blobs = (supplies.blobs[content].chunks() for content in details)
                for piece in in_pieces(itertools.chain.from_iterable(blobs)):
                    visit.give(piece)
            elif what == "slow":
                self._on_slow(*details)
        chunks = iter(event[1]) if event[1] else (chunk for _ in itertools.count() for chunk in visit.take())
        return msgspec.msgpack.decode(next(chunks), type=Reply), chunks

    def _is_as_here(self, job: Job, reply: Reply, worker: str, supplies: Supplies) -> bool:
        """If not, the next trip will have more supplies or another worker."""
        here, facts, before = self._here, reply.trace.facts, supplies.state()
        self._refuse_the_hopeless(reply)
        installed = set(filter(supplies.is_of_the_machine, facts))
        differing = {fact for fact, value in facts.items() if here.value_of(fact) != value}
        for fact in (differing | set(filter(self._leads_into_the_checkout, facts))) - installed:
            supplies.add_fact(fact)
        for kind, name in reply.missed:
            if kind in ("path", "argument"):
                supplies.add_missed(kind, name, is_own=not is_built_in(job.generator))
        grew = supplies.state() != before
        unlike = {fact: (facts[fact], here.value_of(fact)) for fact in installed & differing}
        if not grew:  # or else the module may be among what was added
            modules = (name for kind, name in reply.missed if kind == "module" and _is_importable(name))
            unlike |= {f"module:{name}": ("", name) for name in modules}
        for fact, values in unlike.items():
            self._members.differs(worker, fact, *values)
        supplies.installed.update(installed, unlike)
        not_data = (fact for fact in facts if not fact.startswith(ABOUT_A_FILE) or fact.endswith(".py"))
        self._uses[job.generator].update(not_data, unlike)
        if differing and not (grew or unlike):
            raise StaysHere(f"finds {min(differing).partition(':')[2]} to be otherwise there")
        return not (grew or unlike)

    def _refuse_the_hopeless(self, reply: Reply) -> None:
        """Whatever a further trip brought, such a rule could not run there."""
        named = reply.trace.facts | {f"{kind}:{name}": "" for kind, name in reply.missed}
        if not checks.stays_on_this_machine(Trace(facts=named)):
            raise StaysHere("reads from a network share")
        if reply.trace.opaque or any(kind == "program" for kind, _ in reply.missed):
            raise StaysHere("starts a program, and does not say Rule(..., hermetic=True)")
        if any(map(self._here.output_in, reply.trace.facts)):
            raise StaysHere  # to be told that it must declare that output

    def _leads_into_the_checkout(self, fact: str) -> bool:
        """By its whole path, which a worker on this machine can follow, and which may be an output's."""
        kind, _, name = fact.partition(":")
        return kind in ABOUT_A_FILE and os.path.isabs(name) and self._here.folders.holds(".", name)

    def _take(self, request: Request, reply: Reply, chunks: Iterator[bytes], worker: str) -> Fetched:
        if reply.trace.error:
            error = AssetError(*checks.local_problem(reply.trace.error, self._here.folders))
            raise StaysHere(failure=f"On the worker {worker}: {error}")
        if reply.trace.fingerprint != request.fingerprint:
            raise StaysHere("changes a file that it reads")
        if reply.names_its_folder:
            raise StaysHere("writes an absolute path into its output")
        try:
            trace = checks.made_local(reply.trace, request.job, self._here.plan(), self._here.folders)
        except Damaged:  # if the rule is to blame, running it here says how
            raise StaysHere(
                failure=f"The worker {worker} returned outputs that are not the rule's."
            ) from None
        trace.fingerprint, trace.printed, trace.worker = request.fingerprint, reply.trace.printed, worker
        os.makedirs(self._staging, exist_ok=True)
        paths = {name: f"{self._staging}/{next(self._numbers)}" for name in trace.outputs}
        for name, output in trace.outputs.items():
            with new_file(paths[name], output) as file:
                file.writelines(next_file(chunks, output.content, output.size))
        return trace, paths


def _is_importable(module: str) -> bool:
    return "." not in module and (module in sys.modules or importlib.util.find_spec(module) is not None)
