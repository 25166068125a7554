"""Sources that the user's own tasks write on every run, and that would wake the watcher for ever.

Nothing tells who wrote a file, so we go by when: it changes during build after build. Taking a person's
saves for a task's does little harm, since assets are still built, as are tasks whose `file_dep` changed.
"""

import contextlib
import os
import time

from pipeline.console import Console
from pipeline.errors import AssetError

BUILDS_IN_A_ROW = 3


class TaskWrites:
    def __init__(self, console: Console) -> None:
        self._console = console
        self._streaks: dict[str, int] = {}
        self._ended = 0  # when the last build did, if it ran tasks of the user's
        self._was_from_tasks = False

    def note_build(self, ran_own_tasks: bool, was_from_tasks: bool) -> None:
        self._was_from_tasks = was_from_tasks
        self._ended = time.time_ns() if ran_own_tasks else 0

    def account_for(self, changed: set[str]) -> bool:
        """Whether all that has changed since the last build was written by that build's tasks."""
        if not self._ended:
            return False
        streaks = {name: self._streaks.get(name, 0) + 1 for name in changed if self._is_early(name)}
        # A build that left tasks out cannot show that they have stopped writing.
        self._streaks = self._streaks | streaks if self._was_from_tasks else streaks
        for name in sorted(name for name, streak in streaks.items() if streak == BUILDS_IN_A_ROW):
            remedy = "Name it in the task's `targets`, which saves a build."
            self._console.problem(
                AssetError("a task seems to write this on every run", name, remedy=remedy), "note"
            )
        return all(streaks.get(name, 0) >= BUILDS_IN_A_ROW for name in changed)

    def _is_early(self, name: str) -> bool:
        with contextlib.suppress(OSError):
            return os.stat(os.path.join(self._console.root, name)).st_mtime_ns <= self._ended
        return True
