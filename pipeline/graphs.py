"""Following dependencies, whether of tasks, jobs or modules."""

from collections.abc import Callable, Iterable


def reachable(starts: Iterable[str], following: Callable[[str], Iterable[str]]) -> set[str]:
    """`starts`, and all that follow them at any distance."""
    reached, pending = set(), list(starts)
    while pending:
        if (node := pending.pop()) not in reached:
            reached.add(node)
            pending += following(node)
    return reached
