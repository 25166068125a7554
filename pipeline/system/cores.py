"""How many things can run at once, for the engine's workers and for an encoder's threads."""

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

# A worker sets this, because it shares the cores with the other workers that are busy.
share: "Callable[[], int] | None" = None


def cores() -> int:
    """Those that this process may use, which in a container or under `taskset` are not all."""
    if share:
        return share()
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_background(test: "Callable[[], bool]") -> "Callable[[], bool]":
    """Start a test on another core, where the system makes that cheap. The result waits for its answer."""
    if not hasattr(os, "fork"):
        return test
    child = os.fork()
    if not child:
        passed = False
        try:
            passed = test()
        finally:
            os._exit(0 if passed else 1)
    return lambda: os.waitpid(child, 0)[1] == 0
