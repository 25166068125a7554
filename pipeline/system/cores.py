"""How many things can run at once, for the engine's workers and for an encoder's threads."""

import marshal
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


def in_background(search: "Callable[[], list[str]]") -> "Callable[[], list[str]]":
    """Start a search on another core, where the system makes that cheap. The result waits for it."""
    if not hasattr(os, "fork"):
        return search
    reader, writer = os.pipe()
    if not (child := os.fork()):
        try:
            os.close(reader)
            with open(writer, "wb") as pipe:
                pipe.write(marshal.dumps(search()))
        finally:
            os._exit(0)
    os.close(writer)

    def wait() -> list[str]:
        with open(reader, "rb") as pipe:
            answer = pipe.read()
        os.waitpid(child, 0)
        return marshal.loads(answer) if answer else search()

    return wait
