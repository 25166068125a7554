"""Globs over keys: `*` stays in a folder, `**` descends, and extensions match in any letter case."""

import bisect
import functools
import re
from collections.abc import Callable, Collection, Iterable, Sequence

from pipeline.errors import AssetError
from pipeline.files.names import as_key

WILDCARD = re.compile(r"[*?\[{]")
FEW_KEYS, FEW_GLOBS = 100, 50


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
    match = re.compile("|".join(_translated(dict.fromkeys([glob, folded]))), re.DOTALL).fullmatch
    # A file may be called `a[1].png`, so a glob also matches its own text.
    return lambda key: bool(match(key) or match(_fold_extension(key))) or key == glob


def _translated(globs: Collection[str]) -> list[str]:
    """Globs with only stars are most, and importing wcmatch would take a tenth of an idle build."""
    if not any(re.search(r"[?\[{\\]|//|^/|[^/]\*\*|\*\*[^/]|\*[^/]*\*[^/]*\*", glob) for glob in globs):
        return [_stars_translated(glob) for glob in globs]
    from wcmatch import glob as wcmatch

    flags = wcmatch.GLOBSTAR | wcmatch.BRACE | wcmatch.DOTGLOB | wcmatch.FORCEUNIX
    try:
        return wcmatch.translate(list(globs), flags=flags)[0]
    except Exception as error:  # wcmatch does not export the type
        problem = f"the glob '{next(iter(globs))}' cannot be used: {error}"
        raise AssetError(problem, remedy="Use * or ? in it.") from None


def _stars_translated(glob: str) -> str:
    wild = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*"}
    return "".join(wild.get(part) or re.escape(part) for part in re.split(r"(\*\*/|\*\*|\*)", glob))


class Keys:
    """Sorted keys, indexed so that a glob is tried only on those that could match it."""

    def __init__(self, keys: Iterable[str]) -> None:
        self.sorted = sorted(keys)
        self._matches: dict[str, list[str]] = {}
        self._broad_globs = 0

    def matching(self, glob: str) -> list[str]:
        if glob not in self._matches:  # a table's globs are asked for at least twice
            self._matches[glob] = list(filter(matcher(glob), self._candidates(glob)))
        return self._matches[glob]

    def _candidates(self, glob: str) -> list[str]:
        start = literal_start(glob)
        if "." in start.rpartition("/")[2]:
            start = start[: start.rindex(".")]
        places: Sequence[int] = _starting_with(start, self.sorted)
        self._broad_globs += len(places) > FEW_KEYS
        # An index costs more than a few globs that look at every key.
        if len(places) > FEW_KEYS and self._broad_globs > FEW_GLOBS:
            pieces = re.split(r"[*?]+/?|[\[{].*[\]}]|[\[{]", glob.casefold())
            holders = (self._holding.get(triple, []) for piece in pieces for triple in _triples(piece))
            places = min([places, *holders], key=len)
        end = _literal_end(glob)
        return [key for key in map(self.sorted.__getitem__, places) if key.casefold().endswith(end)]

    @functools.cached_property
    def _holding(self) -> dict[str, list[int]]:
        """The places of the keys that hold each run of three characters."""
        holding: dict[str, list[int]] = {}
        for place, key in enumerate(self.sorted):
            for triple in _triples(key.casefold()):
                holding.setdefault(triple, []).append(place)
        return holding


def _triples(text: str) -> set[str]:
    return {text[at : at + 3] for at in range(len(text) - 2)}


def _starting_with(start: str, texts: list[str]) -> range:
    first = bisect.bisect_left(texts, start)
    return range(first, bisect.bisect_left(texts, start + "\U0010ffff", first))


class Patterns:
    """Output patterns with their owners, indexed by how they begin."""

    def __init__(self, patterns: Iterable[tuple[str, str]]) -> None:
        self._by_start: dict[str, list[tuple[str, str]]] = {}
        for pattern, owner in patterns:
            self._by_start.setdefault(pattern.partition("*")[0].lower(), []).append((pattern, owner))
        self._starts = sorted(self._by_start)
        self._lengths = sorted(set(map(len, self._starts)))

    def near(self, start: str, longer_too: bool = False) -> list[tuple[str, str]]:
        """Those that could match the name `start` or, with `longer_too`, a name that begins so."""
        start = start.lower()
        starts = [start[:length] for length in self._lengths if length < len(start) + (not longer_too)]
        starts += [self._starts[place] for place in _starting_with(start, self._starts)] if longer_too else []
        return [found for each in starts for found in self._by_start.get(each, ())]

    def owners(self, name: str) -> list[str]:
        return [owner for pattern, owner in self.near(name) if pattern_matcher(pattern)(name)]


def selector(globs: Iterable[str]) -> Callable[[str], bool]:
    """A test for keys that match one of the globs, and none of those that begin with `!`."""
    wanted = [matcher(tidy(glob)) for glob in globs if not glob.startswith("!")]
    unwanted = [matcher(tidy(glob[1:])) for glob in globs if glob.startswith("!")]
    return lambda key: any(match(key) for match in wanted) and not any(match(key) for match in unwanted)


@functools.cache
def pattern_matcher(pattern: str) -> Callable[[str], object]:
    """For output patterns, which hold file names, so that only `*` and `**` are special."""
    return re.compile(_stars_translated(pattern), re.DOTALL).fullmatch


def may_overlap(glob: str, pattern: str) -> bool:
    """False if no key can match both, judging by how the two begin and end."""
    if is_plain(glob):
        return bool(pattern_matcher(pattern.lower())(glob.lower()))
    starts = sorted([literal_start(glob), pattern.partition("*")[0]], key=len)
    ends = sorted([_literal_end(glob), pattern.rpartition("*")[2].casefold()], key=len)
    return starts[1].startswith(starts[0]) and ends[1].endswith(ends[0])
