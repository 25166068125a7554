"""One build's connection to Dask. The client lives on a thread of its own, and doit's threads wait on it."""

import asyncio
import contextlib
import logging
import os
import pickle
import queue
import threading
import time
import warnings
from collections import Counter
from collections.abc import Callable, Coroutine, Iterator
from dataclasses import dataclass
from typing import Any

from distributed import Client

from pipeline.cluster import service
from pipeline.cluster.messages import Lost, Order, Piece
from pipeline.settings.cluster import ClusterSettings

POLL_SECONDS = 1
WORKERS_A_POLL = 200  # the answer grows with the cluster, so for each so many we wait that much longer
PIECES_AT_ONCE = 16  # which bounds the memory here and in the scheduler
CLOSING_SECONDS = 2


@dataclass
class Worker:
    name: str
    threads: int
    heartbeat: float = 0  # by the scheduler's clock
    heard: float = 0  # when that last changed, by ours
    is_usable: bool = False
    fault: str = ""  # why it no longer is


class Visit:
    """One task, from the side of the build."""

    def __init__(self, link: "Link", candidates: list[str]) -> None:
        self.key = f"doit-assets-{os.urandom(8).hex()}"
        self.worker = candidates[0] if len(candidates) == 1 else ""  # its address, once that is known
        self.candidates = candidates
        self.task: Any = None
        self._link = link
        self._news: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def hear(self, news: object) -> None:
        self._news.put(news)

    def next_event(self) -> tuple[str, list[Any]]:
        if isinstance(news := self._news.get(), Lost):
            raise news
        worker, what, *details = news
        if self.worker not in ("", worker):  # Dask has started it again, after it lost the first worker
            raise Lost("was lost")
        self.worker = worker
        return what, details

    def give(self, piece: Piece) -> None:
        self._call(service.give, piece)

    def take(self) -> Piece:
        return list(self._call(service.take))

    def _call(self, function: Callable[..., Any], *arguments: object) -> Any:
        answer: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._link.call(self, function, arguments, answer.put)
        if isinstance(result := answer.get(), Lost):
            raise result
        return result


class Link:
    def __init__(
        self,
        settings: ClusterSettings,
        topic: str,
        admit: Callable[[str, dict[str, str] | Exception], bool],
        on_change: Callable[[], None],
    ) -> None:
        """`admit` judges a worker by its name and its answer to our greeting."""
        self.workers: dict[str, Worker] = {}  # by address
        self.slots = 0  # of those that are usable
        self.trouble = ""  # why the link is of no further use
        self._settings = settings
        self._topic = topic
        self._admit = admit
        self._on_change = on_change
        self._visits: dict[str, Visit] = {}
        self._calls: dict[asyncio.Task[Any], Visit] = {}
        self._background: set[asyncio.Task[None]] = set()
        self._pieces = asyncio.Semaphore(PIECES_AT_ONCE)
        self._client: Any = None
        self._loop = asyncio.new_event_loop()
        # Dask tells of trouble in pages of tracebacks, where the build gives one warning.
        for name in ("distributed", "tornado", "asyncio"):
            logging.getLogger(name).setLevel(logging.CRITICAL + 1)
        warnings.filterwarnings("ignore", module="distributed")
        threading.Thread(target=self._run_loop, daemon=True).start()

    def connect(self) -> None:
        """Returns once there is a worker to use, or no hope of one."""
        asyncio.run_coroutine_threadsafe(self._connect(), self._loop).result()

    def usable(self) -> dict[str, Worker]:
        return {address: each for address, each in list(self.workers.items()) if each.is_usable}

    def has_room(self, address: str) -> bool:
        busy = Counter(visit.worker for visit in list(self._visits.values()))
        return busy[address] < self.workers[address].threads

    @contextlib.contextmanager
    def visit(self, order: Order, candidates: list[str]) -> Iterator[Visit]:
        """Dask chooses among the candidates. Leaving the context cancels the task."""
        visit = Visit(self, candidates)
        self._visits[visit.key] = visit
        self._loop.call_soon_threadsafe(self._submit, visit, pickle.dumps(order))
        try:
            yield visit
        finally:
            del self._visits[visit.key]
            self._loop.call_soon_threadsafe(lambda: visit.task and visit.task.release())

    def call(
        self, visit: Visit, function: Callable[..., Any], arguments: Any, answer: Callable[[Any], None]
    ) -> None:
        """Run a function on the visit's worker. `answer` is given its result, or a `Lost`."""

        async def run() -> Any:
            async with self._pieces:
                if not self._is_awaited(visit):
                    raise Lost
                return await self._run(visit.worker, function, visit.key, *arguments)

        def finish(call: asyncio.Task[Any]) -> None:
            del self._calls[call]
            if call.cancelled() or not self._is_awaited(visit):
                answer(Lost("was lost"))
            else:
                answer(Lost(_failure(error)) if (error := call.exception()) else call.result())

        def start() -> None:
            self._calls[call := self._loop.create_task(run())] = visit
            call.add_done_callback(finish)

        self._loop.call_soon_threadsafe(start)

    def close(self) -> None:
        """The scheduler cancels the tasks of a client that has gone."""
        with contextlib.suppress(Exception):
            asyncio.run_coroutine_threadsafe(self._close(), self._loop).result(CLOSING_SECONDS)
        self._loop.call_soon_threadsafe(self._loop.stop)

    def _run_loop(self) -> None:
        with contextlib.closing(self._loop):
            self._loop.run_forever()

    async def _close(self) -> None:
        for task in self._background:
            task.cancel()
        if self._client:
            await self._client.close()

    async def _connect(self) -> None:
        protocol, host, port = self._settings.scheduler()
        address = f"{protocol}://{f'[{host}]' if ':' in host else host}:{port}"
        options = {"asynchronous": True, "set_as_default": False, "timeout": self._settings.timeout}
        try:
            self._client = Client(address, **options)  # type: ignore[no-untyped-call]
            await asyncio.wait_for(self._client, self._settings.timeout)  # it has no limit for an answer
            self._client.subscribe_topic(self._topic, self._hear)
            greetings = await self._look()
        except Exception as error:
            self._give_up(f"cannot be reached: {_reason(error)}")
            return
        self._start(self._watch())
        while greetings and not self.usable():
            _, greetings = await asyncio.wait(greetings, return_when=asyncio.FIRST_COMPLETED)
        if greetings:  # so that the first rules do not all go to the quickest to answer
            await asyncio.wait(greetings, timeout=POLL_SECONDS)

    async def _watch(self) -> None:
        try:
            while True:
                await asyncio.sleep(POLL_SECONDS * (1 + len(self.workers) / WORKERS_A_POLL))
                await self._look()
        except Exception as error:
            self._give_up(f"was lost: {_reason(error)}")

    async def _look(self) -> set[asyncio.Task[None]]:
        """Find the workers that have come, gone or hung. Dask itself waits five minutes for a hung one."""
        if self._client.status != "running":
            raise ConnectionError("it closed the connection")
        asking = self._client.scheduler.identity(n_workers=-1)
        present = (await asyncio.wait_for(asking, self._settings.timeout))["workers"]
        now, greetings = time.monotonic(), set()
        for address in present.keys() - self.workers.keys():
            self.workers[address] = Worker(str(present[address]["name"]), present[address]["nthreads"])
            greetings.add(self._start(self._greet(address)))
        for address, worker in self.workers.items():
            if address in present and present[address]["last_seen"] != worker.heartbeat:
                worker.heartbeat, worker.heard = present[address]["last_seen"], now
            elif worker.is_usable and address not in present:
                self.drop(address, "was lost")
            elif worker.is_usable and now - worker.heard > self._settings.timeout:
                self.drop(address, "stopped answering")
        return greetings

    def drop(self, address: str, reason: str) -> None:
        """Use this worker no more. A task that has not started may be waiting in its queue."""

        def end_visits() -> None:
            for visit in list(self._visits.values()):
                if visit.worker == address or (not visit.worker and address in visit.candidates):
                    self._end(visit, Lost(reason) if visit.worker else Lost())
            self._changed()

        worker = self.workers[address]
        worker.is_usable, worker.fault = False, worker.fault or reason
        self._loop.call_soon_threadsafe(end_visits)

    async def _greet(self, address: str) -> None:
        try:
            answer = await asyncio.wait_for(self._run(address, service.greet), self._settings.timeout)
        except Exception as error:
            answer = Lost(_failure(error))
        self.workers[address].is_usable = self._admit(self.workers[address].name, answer)
        self._changed()

    async def _run(self, address: str, function: Callable[..., Any], *arguments: object) -> Any:
        return (await self._client.run(function, *arguments, workers=[address]))[address]

    def _submit(self, visit: Visit, order: bytes) -> None:
        async def await_the_end() -> None:
            if error := await visit.task.exception():  # Dask's `wait` would need a default client
                self._end(visit, Lost(_failure(error)))
            visit.hear(Lost())  # which follows "done", unless the task gave up or someone cancelled it

        if self._client.status != "running" and not self.trouble:
            self._give_up("was lost: it closed the connection")
        visit.candidates = [each for each in visit.candidates if self.workers[each].is_usable]
        if not visit.candidates:
            visit.hear(Lost())
            return
        visit.task = self._client.submit(
            service.visit, self._topic, order, key=visit.key, workers=visit.candidates
        )
        self._start(await_the_end())

    def _hear(self, event: tuple[float, Any]) -> None:
        key, *news = event[1]
        if visit := self._visits.get(key):
            visit.hear(news)

    def _is_awaited(self, visit: Visit) -> bool:
        return self.workers[visit.worker].is_usable

    def _end(self, visit: Visit, reason: Lost) -> None:
        visit.hear(reason)
        for call, caller in self._calls.items():
            if caller is visit:
                call.cancel()

    def _give_up(self, trouble: str) -> None:
        self.trouble = trouble
        for worker in self.workers.values():
            worker.is_usable = False
        for visit in list(self._visits.values()):
            self._end(visit, Lost())
        self._changed()

    def _changed(self) -> None:
        self.slots = sum(worker.threads for worker in self.usable().values())
        self._on_change()

    def _start(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        self._background.add(task := self._loop.create_task(work))
        task.add_done_callback(self._background.discard)
        return task


def _failure(error: BaseException) -> str:
    if isinstance(error, ModuleNotFoundError) and str(error.name).startswith("pipeline"):
        return "lacks this version of doit-assets"
    return f"failed: {_reason(error)}"


def _reason(error: BaseException) -> str:
    """Dask wraps the cause of a failed connection in an error that says only that it timed out."""
    while error.__cause__ and str(error.__cause__):
        error = error.__cause__
    return "it did not answer" if isinstance(error, TimeoutError) else str(error) or type(error).__name__
