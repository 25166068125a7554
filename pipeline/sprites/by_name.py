"""The settings that a table gives for globs of names."""

import functools
import re
import unicodedata
from collections.abc import Mapping
from typing import TypeVar

T = TypeVar("T")


def covers(glob: str, name: str) -> bool:
    """Whether a glob matches a name, or a folder above it."""
    return bool(_compiled(glob).match(name))


def setting_for(name: str, values: Mapping[str, T]) -> T | None:
    """The value of the longest glob that covers the name."""
    if not values:
        return None
    matches = [glob for glob in values if covers(glob, name)]
    return values[min(matches, key=lambda glob: (-len(glob), glob))] if matches else None


@functools.cache
def _compiled(glob: str) -> re.Pattern[str]:
    from wcmatch.glob import BRACE, CASE, FORCEUNIX, GLOBSTAR, translate

    glob = unicodedata.normalize("NFC", glob)  # as keys are
    patterns, _ = translate([glob, f"{glob}/**"], flags=BRACE | CASE | FORCEUNIX | GLOBSTAR)
    return re.compile("|".join([rf"{re.escape(glob)}(/|\Z)", *patterns]))
