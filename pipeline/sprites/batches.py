"""Work on thousands of sprites as parts of a rule, so that an edit repeats only a little of it."""

import zlib
from collections.abc import Callable, Container, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Protocol, TypeVar, cast

from pipeline.system.cores import cores

T = TypeVar("T")
R = TypeVar("R")

BATCH = 64  # items in a part, on average: a part for each would cost as much as reading a small picture


class Part(Protocol):
    """`rule.part`."""

    def __call__(self, function: Callable[..., R], *arguments: Any) -> R: ...


def just_call(function: Callable[..., R], *arguments: Any) -> R:
    """A `Part` that keeps nothing."""
    return function(*arguments)


def map_parts(
    part: Part,
    function: Callable[..., Sequence[R | None]],
    items: Mapping[str, T],
    *shared: object,
    large: Container[str] = (),
) -> dict[str, R]:
    """Each item's result by its name, where `function(some_items, *shared)` gives a list of results.

    Names alone decide where a batch ends, so a new item changes one batch. Each `large` item is a batch by
    itself, on a thread; so is one for which `function`, given several, returns None. The time of small ones
    goes to Python, where threads would only contend.
    """
    batches: list[list[str]] = [[]]
    for name in items:
        if name not in large:
            batches[-1].append(name)
            if zlib.crc32(name.encode(errors="replace")) % BATCH == 0:
                batches.append([])

    def run(names: list[str]) -> dict[str, R | None]:
        return dict(zip(names, part(function, [items[name] for name in names], *shared), strict=True))

    results: dict[str, R | None] = {}
    threads = ThreadPoolExecutor(cores())
    try:
        started = [threads.submit(run, [name]) for name in items if name in large]
        for batch in filter(None, batches):
            results |= run(batch)
            started += [threads.submit(run, [name]) for name in batch if results[name] is None]
        for each in started:
            results |= each.result()
    finally:
        threads.shutdown(cancel_futures=True)
    return cast(dict[str, R], {name: results[name] for name in items})
