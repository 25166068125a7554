"""The cluster's workers as one build knows them: which there are, and how each differs from this machine."""

import socket
import threading
from collections import defaultdict
from collections.abc import Callable
from typing import TYPE_CHECKING

from pipeline.cluster.messages import identity
from pipeline.cluster.notes import INSTALL_THE_SAME, Notes
from pipeline.errors import how_to_install
from pipeline.execute.facts import Facts
from pipeline.files.tree import hash_of
from pipeline.settings import Settings

if TYPE_CHECKING:
    from pipeline.cluster.link import Link

KNOCK_SECONDS = 5


class Members:
    def __init__(self, settings: Settings, facts: Facts, on_change: Callable[[], None]) -> None:
        self.notes = Notes()
        self._settings = settings
        self._facts = facts
        self._on_change = on_change
        self._link: Link | None = None
        self._has_tried = False
        self._connecting = threading.Lock()
        self._differences: defaultdict[str, set[str]] = defaultdict(set)  # the facts, by address

    @property
    def slots(self) -> int:
        return self._link.slots if self._link and self._has_tried else 0

    def connect(self) -> "Link | None":
        with self._connecting:
            if not self._has_tried:
                self._connect()
                self._has_tried = True
                self._on_change()
        return self._link

    def candidates(self, installed: set[str], preferred: str) -> list[str]:
        """The addresses of those that are not known to differ in these facts. `preferred` is a name."""
        assert self._link
        usable = self._link.usable()
        fit = [address for address in usable if self._differences[address].isdisjoint(installed)]
        return [each for each in fit if usable[each].name == preferred and self._link.has_room(each)] or fit

    def differs(self, address: str, fact: str, theirs: str, ours: str) -> None:
        assert self._link
        self._differences[address].add(fact)
        self.notes.of_difference(self._link.workers[address].name, fact, theirs, ours)

    def drop(self, address: str, reason: str) -> None:
        assert self._link
        worker = self._link.workers[address]
        if not self._link.trouble:
            self.notes.of_worker(worker.name, worker.fault or reason, "Its rules ran elsewhere.")
        self._link.drop(address, reason)

    def close(self) -> None:
        if self._link:
            if self._link.trouble:
                self._tell_of_scheduler(self._link.trouble)
            elif self._has_tried and not self._link.workers:
                self._tell_of_scheduler("has no workers")
            self._link.close()

    def _connect(self) -> None:
        cluster = self._settings.cluster
        try:  # Dask takes long to load, and then tries a closed port again until the time is up
            socket.create_connection(cluster.scheduler()[1:], min(KNOCK_SECONDS, cluster.timeout)).close()
        except (OSError, UnicodeError) as error:
            self._tell_of_scheduler(f"cannot be reached: {getattr(error, 'strerror', 0) or error}")
            return
        try:
            from pipeline.cluster.link import Link
        except ModuleNotFoundError as error:
            self.notes.once("Dask", f"[cluster] needs '{error.name}'", how_to_install("cluster"))
            return
        # A scheduler keeps a topic's last events for good, so a checkout has just one.
        topic = f"doit-assets-{hash_of(socket.gethostname(), ascii(self._settings.folders.root))}"
        self._ours = identity(self._facts)
        self._link = Link(cluster, topic, self._admit, self._on_change)
        self._link.connect()

    def _admit(self, name: str, theirs: dict[str, str] | Exception) -> bool:
        if isinstance(theirs, Exception):
            self.notes.of_worker(name, f"gets no rules: it {theirs}", INSTALL_THE_SAME)
            return False
        for what, ours in self._ours.items():
            if theirs.get(what) != ours and not (what == "system" and self._settings.cache.across_hosts):
                problem = f"gets no rules: its {what} is {theirs.get(what)}, where this machine's is {ours}"
                self.notes.of_worker(name, problem, INSTALL_THE_SAME)
                return False
        return True

    def _tell_of_scheduler(self, trouble: str) -> None:
        address, remedy = self._settings.cluster.address, "The build went on here."
        if address.startswith("tls") and self._link and not self._link.workers and self._link.trouble:
            remedy += " It needs a certificate that the scheduler trusts, in Dask's `distributed.comm.tls`."
        self.notes.once("scheduler", f"the cluster at {address} {trouble}", remedy)
