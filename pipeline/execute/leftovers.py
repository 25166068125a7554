"""What a rule can leave behind in its worker: open files, and a changed environment."""

import builtins
import io
import os
import weakref
from collections.abc import Callable
from typing import Any


class Leftovers:
    def __init__(self) -> None:
        self.environment = dict(os.environ)
        self._environment_changed = False
        self._files: weakref.WeakSet[Any] = weakref.WeakSet()
        real_open = io.open

        def open_and_note(*arguments: Any, **keywords: Any) -> Any:
            file = real_open(*arguments, **keywords)
            if file.writable():
                self._files.add(file)
            return file

        builtins.open = io.open = open_and_note
        os.putenv, os.unsetenv = self._noting(os.putenv), self._noting(os.unsetenv)

    def _noting(self, change: Callable[..., None]) -> Callable[..., None]:
        """`os.environ` makes every change through one of those two."""

        def note_and_change(*arguments: Any) -> None:
            self._environment_changed = True
            change(*arguments)

        return note_and_change

    def unclosed(self) -> set[str]:
        """The files whose last bytes may not be on the disk yet."""
        names = [file.name for file in self._files if _is_open(file)]
        return {os.path.abspath(os.fsdecode(name)) for name in names if not isinstance(name, int)}

    def surroundings(self) -> tuple[str, list[tuple[str, str | None]]]:
        """The working directory, and the variables that the rule has set or removed."""
        now = dict(os.environ) if self._environment_changed else self.environment
        changed = () if now is self.environment else dict(now.items() ^ self.environment.items())
        return os.getcwd(), [(name, now.get(name)) for name in sorted(changed)]

    def clear(self) -> None:
        self._files.clear()
        if self._environment_changed:
            os.environ.clear()
            os.environ.update(self.environment)
            self._environment_changed = False


def _is_open(file: Any) -> bool:
    try:
        return not file.closed
    except ValueError:  # detached from its buffer
        return False
