"""What runs in a Dask worker: the task `visit`, and the calls by which a build passes files to and from it.

Dask would hold a task's arguments and result in memory whole, so files go beside the task, in pieces. The
task tells the build how far it is through Dask's events: "started", "needs", "slow" and "done".
"""

import asyncio
import contextlib
import functools
import itertools
import os
import pickle
import threading
import time
from collections.abc import Coroutine, Iterator
from concurrent import futures
from typing import Any, TypeVar

import msgspec
from distributed import get_worker

from pipeline.cluster.blobs import Blobs
from pipeline.cluster.messages import SMALL, File, Order, Piece, Reply, identity, in_pieces, next_file
from pipeline.cluster.sandbox import Sandbox, purpose_of
from pipeline.errors import AssetError
from pipeline.execute.facts import Facts
from pipeline.files.tree import Tree
from pipeline.settings.cluster import VARIABLE
from pipeline.settings.sizes import parse_size
from pipeline.store.entries import Blob
from pipeline.system.cores import cores
from pipeline.trace import Trace

T = TypeVar("T")
MAX_SIZE = "10 GB"
PARTS_SHARE = 4  # a quarter of the size is for the results of `rule.part`
# A build that neither sends nor takes for this many seconds loses its slot.
PATIENCE = 600
# Starting a process costs more than most rules, so enough stay for two projects that take turns.
SANDBOXES_A_THREAD = 2


class Cancelled(Exception):
    """The build no longer wants the result, or has gone."""


class Visit:
    """One task's two ways to the build."""

    def __init__(self, worker: Any, topic: str) -> None:
        self.key: str = worker.get_current_task()
        self.arriving: asyncio.Queue[Piece] = asyncio.Queue(1)
        self.leaving: asyncio.Queue[Piece] = asyncio.Queue(1)
        self._worker = worker
        self._topic = topic

    def tell(self, what: str, *details: object) -> None:
        self._worker.log_event(self._topic, [self.key, self._worker.address, what, *details])

    def fetch(self, enclosed: dict[str, bytes], files: list[File]) -> Iterator[bytes]:
        if needs := [file.content for file in files if file.content not in enclosed]:
            self.tell("needs", *needs)
        sent = (chunk for _ in itertools.count() for chunk in self._on_the_loop(self.arriving.get()))
        for content, size, _ in files:
            yield from [enclosed[content]] if content in enclosed else next_file(sent, content, size)

    def answer(self, reply: Reply, paths: list[str]) -> None:
        outputs = zip(reply.trace.outputs.values(), paths, strict=True)
        files = (Blob(output.content, output.size, path).chunks() for output, path in outputs)
        pieces = in_pieces(itertools.chain([msgspec.msgpack.encode(reply)], *files))
        if sum(map(len, first := next(pieces))) <= SMALL:
            self.tell("done", *first)
            return
        self.tell("done")
        for piece in itertools.chain([first], pieces):
            self._on_the_loop(self.leaving.put(piece))
        self._on_the_loop(self.leaving.join())

    def wait(self, future: "futures.Future[T]", patience: float = float("inf")) -> T:
        """Dask cannot stop a thread, so the task must notice by itself that it was cancelled."""
        deadline = time.monotonic() + patience
        while not futures.wait([future], 0.2).done:
            task = self._worker.state.tasks.get(self.key)
            if task is None or task.state == "cancelled" or time.monotonic() > deadline:
                future.cancel()
                raise Cancelled
        return future.result()

    def _on_the_loop(self, call: Coroutine[Any, Any, T]) -> T:
        return self.wait(asyncio.run_coroutine_threadsafe(call, self._worker.loop.asyncio_loop), PATIENCE)


class Service:
    """All that one Dask worker keeps between tasks. Dask removes its folder when it ends."""

    def __init__(self, worker: Any) -> None:
        try:
            limit = parse_size(os.environ.get(f"{VARIABLE}MAX_SIZE") or MAX_SIZE)
        except AssetError as error:
            raise ValueError(f"{VARIABLE}MAX_SIZE: {error.message}") from None
        self.visits: dict[str, Visit] = {}
        self._threads: int = worker.state.nthreads
        self._folder = os.path.join(worker.local_directory, "doit-assets")
        self._parts = (os.path.join(self._folder, "parts"), limit // PARTS_SHARE)
        self._blobs = Blobs(os.path.join(self._folder, "blobs"), limit - limit // PARTS_SHARE)
        self._tree = Tree(self._folder)
        self._facts = Facts(self._tree)
        self.identity = identity(self._facts)
        self._idle: list[Sandbox] = []  # least recently used first
        self._runs = futures.ThreadPoolExecutor(2 * self._threads)
        self._lock = threading.Lock()

    def serve(self, order: Order, visit: Visit) -> None:
        if otherwise := self._otherwise(order.expected):
            visit.answer(Reply(Trace(facts=otherwise)), [])
            return
        while not self._try(order, visit):
            pass  # a new sandbox has nothing to clear away, so this ends

    def _try(self, order: Order, visit: Visit) -> bool:
        with self._sandbox(order) as sandbox:
            with self._blobs.holding(
                list(order.files.values()), functools.partial(visit.fetch, order.enclosed)
            ):
                sandbox.arrange(order.files, order.folders)
            if sandbox.is_spoilt:
                return False
            order.request.threads = -(-min(self._threads, cores()) // len(self.visits))
            on_slow = functools.partial(visit.tell, "slow")
            reply, outputs = visit.wait(self._runs.submit(sandbox.run, order, on_slow))
            visit.answer(reply, outputs)
            sandbox.shrink(order, outputs)
        return True

    def look_again(self) -> None:
        """A tool may have been installed since the last build."""
        with self._lock:
            self._tree.forget(self._tree.seen)
            self._facts.forget()

    def _otherwise(self, expected: dict[str, str]) -> dict[str, str]:
        with self._lock:
            return {fact: self._facts(fact) for fact in expected if self._facts(fact) != expected[fact]}

    @contextlib.contextmanager
    def _sandbox(self, order: Order) -> Iterator[Sandbox]:
        with self._lock:
            fitting = [each for each in self._idle if each.purpose == purpose_of(order)]
            self._idle = [each for each in self._idle if each not in fitting[-1:]]
        sandbox = fitting[-1] if fitting else Sandbox(self._folder, order, self._blobs, self._parts)
        surplus = [sandbox]
        try:
            yield sandbox
            if not sandbox.is_spoilt:
                with self._lock:
                    self._idle.append(sandbox)
                    most = SANDBOXES_A_THREAD * self._threads
                    surplus, self._idle = self._idle[:-most], self._idle[-most:]
        finally:
            for each in surplus:
                each.close()


@functools.cache
def _service(worker: Any) -> Service:
    return Service(worker)


def greet(dask_worker: Any) -> dict[str, str]:
    """A build calls this before it sends the worker anything."""
    _service(dask_worker).look_again()
    return _service(dask_worker).identity


def visit(topic: str, order: bytes) -> None:
    worker = get_worker()
    service, this = _service(worker), Visit(worker, topic)
    service.visits[this.key] = this
    try:
        this.tell("started")
        with contextlib.suppress(Cancelled):
            service.serve(pickle.loads(order), this)
    finally:
        del service.visits[this.key]


async def give(key: str, piece: Piece, dask_worker: Any) -> None:
    await asyncio.wait_for(_service(dask_worker).visits[key].arriving.put(piece), PATIENCE)


async def take(key: str, dask_worker: Any) -> Piece:
    leaving = _service(dask_worker).visits[key].leaving
    piece = await asyncio.wait_for(leaving.get(), PATIENCE)
    leaving.task_done()
    return piece
