"""How many things can run at once, for the engine's workers and for an encoder's threads."""

import os


def cores() -> int:
    """Those that this process may use, which in a container or under `taskset` are not all."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
