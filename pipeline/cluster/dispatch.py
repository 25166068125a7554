"""Whether a rule runs on this machine or goes to the cluster. Which worker gets it there is up to Dask.

Each of doit's threads waits here with its rule for a slot. A free one on this machine is always taken. One on
the cluster is taken only by a rule that is worth the trip, so a build of quick rules never connects.
"""

import contextlib
import os
import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from enum import Enum
from queue import SimpleQueue

from pipeline.cluster.members import Members
from pipeline.cluster.remote import Checkout, Remote
from pipeline.cluster.supplies import StaysHere
from pipeline.errors import AssetError
from pipeline.settings import Settings
from pipeline.trace import Request, Staged, Trace

# A rule is worth the trip if it takes this long, and longer than its files need to travel.
WORTH_SECONDS, BYTES_A_SECOND = 0.1, 100e6
# One that has never run is judged by its generator's latest rules. Until enough of those have run, it is
# worth the trip once no rule has finished here for a while.
SAMPLES, STALLED_SECONDS = 9, 0.4

Here = Callable[[Request], contextlib.AbstractContextManager[Staged]]


class Wish(Enum):
    STAY = "stay"
    UNKNOWN = "unknown"
    GO = "go"


class Dispatcher:
    def __init__(
        self, settings: Settings, checkout: Checkout, threads: int, on_slow: Callable[[str, float, str], None]
    ) -> None:
        local = settings.cluster.local
        self._sends_all = local == 0
        self._room = local or threads  # even with `local = 0`, some rules cannot travel
        self._threads, self._max_rules = threads, settings.cluster.max_rules
        self._folders = settings.folders
        self._members = Members(settings, checkout.facts, self._assign)
        self._remote = Remote(checkout, self._members, on_slow)
        self._waiting: dict[tuple[Wish, str], deque[SimpleQueue[bool]]] = {}  # also by generator
        self._running = {False: 0, True: 0}  # by whether they are away
        self._seconds: defaultdict[str, deque[float]] = defaultdict(lambda: deque(maxlen=SAMPLES))
        self._last_finish = time.monotonic()
        self._lock = threading.RLock()
        self._closed = threading.Event()
        threading.Thread(target=self._notice_stalls, daemon=True).start()

    def threads_for(self, lasts: list[Trace | None], more_may_come: bool) -> int:
        """For a build of the rules whose last runs these were."""
        travellers = sum(
            self._sends_all or not (last and last.fingerprint) or last.seconds >= WORTH_SECONDS
            for last in lasts
        )
        extra = self._max_rules if more_may_come else min(travellers, self._max_rules)
        return max(self._threads, self._room) + extra

    @contextlib.contextmanager
    def run(self, request: Request, last: Trace | None, here: Here) -> Iterator[Staged]:
        job, returned = request.job, StaysHere()
        with contextlib.ExitStack() as slot:
            if slot.enter_context(self._slot(self._wish(request, last), job.generator)):
                try:
                    trace, paths = self._remote.run(request, last)
                except StaysHere as reason:
                    returned = reason
                else:
                    self._seconds[job.generator].append(trace.seconds)
                    slot.close()
                    yield trace, paths.__getitem__
                    return
                slot.close()
                slot.enter_context(self._slot(Wish.STAY, job.generator))
            with here(request) as (trace, staged):
                self._seconds[job.generator].append(trace.seconds)
                if returned.failure and not trace.error:
                    message = f"{job.name} was built here, after it failed on the cluster"
                    self._members.notes.once(f"failed:{job.generator}", message, returned.failure)
                yield trace, staged

    def close(self) -> list[AssetError]:
        """Cancels what was sent. Threads that still wait for a slot, as after Ctrl-C, never get one."""
        self._closed.set()
        self._members.close()
        return self._members.notes.warnings()

    def _wish(self, request: Request, last: Trace | None) -> Wish:
        if not self._remote.may_take(request.job, last):
            return Wish.STAY
        if self._sends_all:
            return Wish.GO
        if not (last and last.fingerprint):
            return Wish.UNKNOWN
        if last.seconds < WORTH_SECONDS:
            return Wish.STAY
        size = sum(os.path.getsize(self._folders.path(name)) for name in request.inputs)
        size += sum(output.size for output in last.outputs.values())
        return Wish.GO if last.seconds > size / BYTES_A_SECOND else Wish.STAY

    @contextlib.contextmanager
    def _slot(self, wish: Wish, generator: str) -> Iterator[bool]:
        """Gives whether it is on the cluster."""
        answer: SimpleQueue[bool] = SimpleQueue()
        with self._lock:
            if not self._running[False]:
                self._last_finish = time.monotonic()
            self._waiting.setdefault((wish, generator), deque()).append(answer)
            self._assign()
        away = answer.get()
        try:
            yield away
        finally:
            with self._lock:
                self._running[away] -= 1
                self._last_finish = self._last_finish if away else time.monotonic()
                self._assign()

    def _assign(self) -> None:
        with self._lock:
            for wish in (Wish.STAY,) if self._sends_all else Wish:
                self._fill(False, self._room, lambda group: group[0] is wish)  # noqa: B023 - called at once
            # Without workers there is still one slot: its rule connects, or comes straight back.
            self._fill(True, min(self._members.slots or 1, self._max_rules), self._is_worth_the_trip)

    def _fill(self, away: bool, room: int, is_wanted: Callable[[tuple[Wish, str]], bool]) -> None:
        for group, queue in self._waiting.items() if self._running[away] < room else ():
            if queue and is_wanted(group) and not self._closed.is_set():
                while queue and self._running[away] < room:
                    self._running[away] += 1
                    queue.popleft().put(away)

    def _is_worth_the_trip(self, group: tuple[Wish, str]) -> bool:
        wish, generator = group
        if wish is not Wish.UNKNOWN:
            return wish is Wish.GO
        # The first rule in each process also loads the libraries, so most samples must come from later ones.
        if len(seconds := sorted(self._seconds[generator].copy())) > min(2 * self._room, SAMPLES - 1):
            return seconds[(len(seconds) - 1) // 2] >= WORTH_SECONDS
        return time.monotonic() - self._last_finish > STALLED_SECONDS

    def _notice_stalls(self) -> None:
        while not self._closed.wait(STALLED_SECONDS / 4):
            self._assign()
