"""What a project's modules keep between calls. A part may find there what other code has read."""

import functools
import sys

from pipeline.execute.recording import SETTINGS, Recording
from pipeline.trace import Trace

CACHED = type(functools.cache(id))
WARNINGS = "__warningregistry__"  # Python adds it to a module that, say, leaves a file open


class SharedState:
    """Whatever was read while that state changed counts for every part after it."""

    def __init__(self, recording: Recording, modules: list[str]) -> None:
        self.facts: dict[str, str] = {}
        self._recording = recording
        self._modules = modules
        self._last = self._now()

    def before_part(self) -> None:
        if self._has_changed():
            self.facts |= self._recording.outside_sections | {SETTINGS: self._recording.value_of(SETTINGS)}

    def after_part(self, part: Trace) -> None:
        if self._has_changed():
            self.facts |= part.facts

    def _has_changed(self) -> bool:
        before, self._last = self._last, self._now()
        return any(self._last[module] != marks for module, marks in before.items() if module in self._last)

    def _now(self) -> dict[str, list[object]]:
        members = {name: getattr(sys.modules.get(name), "__dict__", {}) for name in self._modules}
        return {
            name: [self._mark(value) for key, value in list(each.items()) if key != WARNINGS]
            for name, each in members.items()
        }

    def _mark(self, value: object, depth: int = 1) -> object:
        if type(value) is CACHED:
            return value.cache_info().misses
        if isinstance(value, dict | list | set | bytearray):
            return id(value), len(value)
        kind = value if isinstance(value, type) else type(value)
        if depth and kind.__module__ in self._modules:
            return [
                id(value),
                *(self._mark(each, 0) for each in list(getattr(value, "__dict__", {}).values())),
            ]
        return id(value)
