"""Which files each file's tables draw on, so that an edit makes again only the tables that it can change."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

from pipeline import AssetError, Rule
from pipeline.formats.text import read_code

from .declarations import Declarations, Definition, Scope
from .declarators import scalar_kind

# More than the names that a file defines, but far fewer than those that it uses.
MAY_DEFINE = re.compile(r"\b(\w++)\s*+(?=[;,:=)\[{/#\\]|final\b|alignas\b|_)")

# The files that the running rule has parsed. Parsed files are too slow to store, and several parts need one.
parsed: dict[Path, Declarations] = {}

# A type's name without its scope, and whether its members matter too, as those of a base do.
Need = tuple[str, bool]


@dataclass
class Outline:
    marks: bool = False
    is_guess: bool = False  # the file was not parsed, and `defines` has more than its names
    defines: set[str] = field(default_factory=set)
    namespaces: list[Scope] = field(default_factory=list)  # from `using namespace`
    needs: set[Need] = field(default_factory=set)  # of its marked types
    leads_to: dict[Need, set[Need]] = field(default_factory=dict)  # through typedefs and bases


def declarations_in(path: Path) -> Declarations:
    if path not in parsed:
        text, declarations = read_code(path), Declarations()
        try:
            declarations.parse(path, text)
        except AssetError:
            if "@reflect" in text:  # any other file could only have lent its typedefs
                raise
        parsed[path] = declarations
    return parsed[path]


def _first_look(path: Path) -> Outline:
    """Most files mark nothing, and are parsed only if they may define a name that a marked type uses."""
    text = read_code(path)
    if "@reflect" in text or re.search(r"(?:using|inline)\s+namespace", text):
        return _outline(path)
    return Outline(is_guess=True, defines=set(MAY_DEFINE.findall(text)))


def _outline(path: Path) -> Outline:
    declarations = declarations_in(path)
    outline = Outline(marks=bool(declarations.marked), namespaces=list(declarations.used))
    outline.defines = {full[-1] for full in [*declarations.tags, *declarations.aliases]}
    outline.needs = {need for definition in declarations.marked for need in _needs(definition)}
    leads_to: dict[Need, set[Need]] = defaultdict(set)
    for full, definition in declarations.tags.items():
        leads_to[full[-1], True].update(_needs(definition))
        if definition.reflected and not definition.marked:  # whichever file uses it describes its members
            leads_to[full[-1], False].add((full[-1], True))
    for full, aliases in declarations.aliases.items():
        for alias in aliases:
            if isinstance(alias.base, Definition):
                leads_to[full[-1], True].update(_needs(alias.base))
                leads_to[full[-1], False].add((alias.base.tag, False))
            elif words := alias.base.replace("::", " ").split():
                for whole in (False, True):
                    leads_to[full[-1], whole].add((words[-1], whole))
    outline.leads_to = dict(leads_to)
    return outline


def _needs(definition: Definition) -> Iterator[Need]:
    yield from ((token.text, True) for token in definition.bases if token.is_word)
    for member in definition.members:
        if member.defines:
            yield from _needs(member.defines)
        for token, following in pairwise(member.tokens):
            if token.is_word and (following.is_word or following.text in ("*", "&", "(")):
                yield token.text, False


class Index:
    """The files of a table, by the names that they define."""

    def __init__(self, rule: Rule, paths: list[Path]) -> None:
        self.rule = rule
        self.paths = paths
        self.outlines = [rule.part(_first_look, path) for path in paths]
        self.namespaces = list(dict.fromkeys(name for each in self.outlines for name in each.namespaces))
        self._may_define: dict[str, list[int]] = defaultdict(list)
        for number, outline in enumerate(self.outlines):
            for name in outline.defines:
                self._may_define[name].append(number)

    def needed_by(self, number: int) -> list[int]:
        """That file and those whose types it uses. Those that mark nothing come first: later ones prevail."""
        files, seen = {number}, set(self.outlines[number].needs)
        waiting = list(seen)
        while waiting:
            need = waiting.pop()
            for other in self._defining(need[0]):
                files.add(other)
                further = self.outlines[other].leads_to.get(need, set()) - seen
                seen |= further
                waiting += further
        return sorted(files, key=lambda each: (self.outlines[each].marks, each))

    def _defining(self, name: str) -> Iterator[int]:
        for number in self._may_define.get(name, ()):
            if self.outlines[number].marks or scalar_kind(name) == "other":
                if self.outlines[number].is_guess:
                    self.outlines[number] = self.rule.part(_outline, self.paths[number])
                if name in self.outlines[number].defines:
                    yield number
