"""Globs over keys: `*` stays in a folder, `**` descends, and extensions match in any letter case."""

import bisect
import functools
import re
from collections.abc import Callable, Iterable

from pipeline.errors import AssetError
from pipeline.settings.folders import as_key

WILDCARD = re.compile(r"[*?\[{]")


def tidy(glob: str) -> str:
    """A glob as people type it: with backslashes, a leading `./`, or a trailing `/` for a whole folder."""
    glob = as_key(glob).replace("\\", "/").removeprefix("./")
    return f"{glob}**" if glob.endswith("/") else glob


def literal_start(glob: str) -> str:
    return WILDCARD.split(glob, maxsplit=1)[0]


def _literal_end(glob: str) -> str:
    """How every match ends, whatever its letter case."""
    return re.split(r"[*?\]}/]", glob)[-1].casefold()


def is_plain(glob: str) -> bool:
    return not WILDCARD.search(glob)


def _fold_extension(path: str) -> str:
    stem, dot, extension = path.rpartition(".")
    return path if not dot or "/" in extension or extension.islower() else f"{stem}.{extension.lower()}"


@functools.cache
def matcher(glob: str) -> Callable[[str], bool]:
    folded = _fold_extension(glob)
    if is_plain(glob):
        return lambda key: _fold_extension(key) == folded
    from wcmatch import glob as wcmatch

    flags = wcmatch.GLOBSTAR | wcmatch.BRACE | wcmatch.DOTGLOB | wcmatch.FORCEUNIX
    try:
        match = re.compile("|".join(wcmatch.translate([glob, folded], flags=flags)[0])).match
    except Exception as error:  # wcmatch does not export the type
        raise AssetError(f"the glob '{glob}' cannot be used: {error}", remedy="Use * or ? in it.") from None
    # A file may be called `a[1].png`, so a glob also matches its own text.
    return lambda key: bool(match(key) or match(_fold_extension(key))) or key == glob


def matching(glob: str, keys: list[str]) -> list[str]:
    """The matches among sorted keys, looking only at those that begin and end as the glob does."""
    start = literal_start(glob)
    if "." in start.rpartition("/")[2]:
        start = start[: start.rindex(".")]
    first = bisect.bisect_left(keys, start)
    last = bisect.bisect_left(keys, start + "\U0010ffff", first)
    end, matches = _literal_end(glob), matcher(glob)
    return [key for key in keys[first:last] if key.casefold().endswith(end) and matches(key)]


def selector(globs: Iterable[str]) -> Callable[[str], bool]:
    """A test for keys that match one of the globs, and none of those that begin with `!`."""
    wanted = [matcher(tidy(glob)) for glob in globs if not glob.startswith("!")]
    unwanted = [matcher(tidy(glob[1:])) for glob in globs if glob.startswith("!")]
    return lambda key: any(match(key) for match in wanted) and not any(match(key) for match in unwanted)


@functools.cache
def pattern_matcher(pattern: str) -> Callable[[str], object]:
    """For output patterns, which hold file names, so that only `*` and `**` are special."""
    wild = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*"}
    parts = re.split(r"(\*\*/|\*\*|\*)", pattern)
    return re.compile("".join(wild.get(part) or re.escape(part) for part in parts), re.DOTALL).fullmatch


def may_overlap(glob: str, pattern: str) -> bool:
    """False if no key can match both, judging by how the two begin and end."""
    if is_plain(glob):
        return bool(pattern_matcher(pattern.lower())(glob.lower()))
    starts = sorted([literal_start(glob), pattern.partition("*")[0]], key=len)
    ends = sorted([_literal_end(glob), pattern.rpartition("*")[2].casefold()], key=len)
    return starts[1].startswith(starts[0]) and ends[1].endswith(ends[0])
