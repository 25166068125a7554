"""Waits that Ctrl-C ends. On Windows it wakes no thread that waits for a lock, so these take breaks."""

import contextlib
import queue
import sys
import threading
from collections.abc import Callable
from typing import Any

SECONDS_TO_A_BREAK = 0.1


class Queue(queue.SimpleQueue[Any]):
    if sys.platform == "win32":

        def get(self, block: bool = True, timeout: float | None = None) -> Any:
            while block and timeout is None and threading.current_thread() is threading.main_thread():
                with contextlib.suppress(queue.Empty):
                    return super().get(timeout=SECONDS_TO_A_BREAK)
            return super().get(block, timeout)


def interruptibly(wait: Callable[[], object]) -> None:
    """Call a function that only waits for other threads."""
    if sys.platform != "win32":
        wait()
        return
    waiter = threading.Thread(target=wait, daemon=True)
    waiter.start()
    while waiter.is_alive():
        waiter.join(SECONDS_TO_A_BREAK)
