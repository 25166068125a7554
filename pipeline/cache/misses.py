"""A build that has missed many times will go on missing, and one listing is cheaper than asking each time."""

from collections import Counter
from collections.abc import Callable

MISSES_BEFORE_LISTING = 32


class Misses:
    def __init__(self, rules_of: Callable[[str], set[str] | None]) -> None:
        """A key is GENERATOR/RULE. `rules_of` lists a generator's, or gives None if it cannot."""
        self._rules_of = rules_of
        self._counts: Counter[str] = Counter()
        self._listings: dict[str, set[str] | None] = {}

    def is_certain(self, key: str) -> bool:
        generator, _, rule = key.partition("/")
        listing = self._listings.get(generator)
        return listing is not None and rule not in listing

    def add(self, key: str) -> None:
        generator = key.partition("/")[0]
        self._counts[generator] += 1
        if self._counts[generator] >= MISSES_BEFORE_LISTING and generator not in self._listings:
            self._listings[generator] = None  # so that other threads do not list it too
            self._listings[generator] = self._rules_of(generator)
