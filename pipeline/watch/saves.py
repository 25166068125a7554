"""The files that may have changed, and when each can be taken as finished."""

import os
import threading
import time
from typing import NamedTuple

from pipeline.system.events import TELLS_OF_CLOSING
from pipeline.system.files import signature

# How many seconds a file must stay the same before it is read: once its writer has closed it, when there is
# no telling, and while its writer has it open.
CLOSED, UNKNOWN = 0.002, 0.1
OPEN = 10 if TELLS_OF_CLOSING else UNKNOWN
# Some editors move the old file away, and then write.
PATIENCE = {"writing": OPEN, "written": CLOSED, "folder": CLOSED, "gone": UNKNOWN, "polled": UNKNOWN}


class Save(NamedTuple):
    due: float
    signature: int
    patience: float


class Saves:
    """The thread that reads events tells of them; the watcher and a build's threads wait for them."""

    def __init__(self) -> None:
        self.unfinished: dict[str, Save] = {}  # by path
        self._news = threading.Condition()
        self._is_woken = False

    def hear(self, kind: str, path: str) -> None:
        with self._news:
            before = self.unfinished.get(path)
            if kind == "created":  # either its writer has only just opened it, or it is a new link
                patience = OPEN if _is_empty(path) else CLOSED if TELLS_OF_CLOSING else UNKNOWN
            else:
                patience = PATIENCE.get(kind) or (before.patience if before else CLOSED)
            self.unfinished[path] = Save(time.monotonic() + patience, signature(path), patience)
            self._news.notify_all()

    def wake(self) -> None:
        with self._news:
            self._is_woken = True
            self._news.notify_all()

    def finished(self, seconds: float) -> list[str]:
        """Wait that long at most for some, unless woken."""
        with self._news:
            wait = min([seconds, *(save.due - time.monotonic() for save in self.unfinished.values())])
            if wait > 0 and not self._is_woken:
                self._news.wait(wait)
            self._is_woken, now, found = False, time.monotonic(), []
            for path, save in [each for each in self.unfinished.items() if each[1].due <= now]:
                if signature(path) == save.signature:
                    found.append(path)
                    del self.unfinished[path]
                else:
                    patience = max(save.patience, UNKNOWN)
                    self.unfinished[path] = Save(now + patience, signature(path), patience)
            return found

    def await_writer(self, path: str) -> None:
        with self._news:
            if (save := self.unfinished.get(path)) and save.patience == OPEN:
                is_closed = lambda: self.unfinished.get(path, Save(0, 0, 0)).patience != OPEN  # noqa: E731
                self._news.wait_for(is_closed, save.due - time.monotonic())


def _is_empty(path: str) -> bool:
    try:
        return os.lstat(path).st_size == 0
    except OSError:
        return False
