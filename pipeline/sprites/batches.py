"""Work on thousands of sprites as parts of a rule, so that an edit repeats only a little of it."""

from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Protocol, TypeVar, cast

import xxhash

from pipeline.system.cores import cores

T = TypeVar("T")
R = TypeVar("R")

BATCH = 64  # items in a part, on average: a part for each would cost as much as reading a small picture
HEAVY = 16  # a heavy item, such as a sheet of many frames, counts as so many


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
    heavy: Container[str] = (),
) -> dict[str, R]:
    """Each item's result by its name, where `function(some_items, *shared)` gives a list of results.

    An item for which `function`, given several, returns None is large: it is then a batch by itself, on a
    thread. The time of small ones goes to Python, where threads would only contend.
    """

    def run(names: list[str]) -> dict[str, R | None]:
        return dict(zip(names, part(function, [items[name] for name in names], *shared), strict=True))

    results: dict[str, R | None] = {}
    threads = ThreadPoolExecutor(cores())
    try:
        started = []
        for batch in _batches(items, heavy):
            results |= run(batch)
            started += [threads.submit(run, [name]) for name in batch if results[name] is None]
        for each in started:
            results |= each.result()
    finally:
        threads.shutdown(cancel_futures=True)
    return cast(dict[str, R], {name: results[name] for name in items})


def _batches(names: Iterable[str], heavy: Container[str]) -> list[list[str]]:
    """A name's hash decides whether a batch ends with it, so a new item seldom changes more than one."""
    batches: list[list[str]] = []
    room = 0
    for name in names:
        if room <= 0:
            batches.append([])
            room = 2 * BATCH  # by chance alone, some would be many times the average
        batches[-1].append(name)
        weight = HEAVY if name in heavy else 1
        room = (
            0 if xxhash.xxh3_64_intdigest(name.encode(errors="replace")) % BATCH < weight else room - weight
        )
    return batches
