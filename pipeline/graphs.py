"""Following dependencies, whether of tasks, jobs, modules or files."""

from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

T = TypeVar("T", bound=Hashable)


def reachable(starts: Iterable[T], following: Callable[[T], Iterable[T]]) -> set[T]:
    """`starts`, and all that follow them at any distance."""
    reached, pending = set(), list(starts)
    while pending:
        if (node := pending.pop()) not in reached:
            reached.add(node)
            pending += following(node)
    return reached
