"""Telling which language a folder, a file's name or a column stands for."""

import functools
import re
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from babel import Locale, localedata

# A language, then perhaps a script, a region and gettext's variant: zh-Hant-TW, es_419, sr@latin.
# Android writes an r before the region.
TAG = re.compile(r"([a-z]{2,3})(?:[-_]([a-z]{4}))?(?:[-_]r?([a-z]{2}|[0-9]{3}))?(?:@[a-z]+)?", re.I | re.A)
RETIRED = {"in": "id", "iw": "he", "ji": "yi", "tl": "fil"}  # Java and Android still use them


class Named(NamedTuple):
    language: str  # empty if the path has none
    stem: str  # the file's name without its language and extension


def folded(code: str) -> str:
    """Equal for all spellings of a code."""
    return code.lower().replace("-", "_")


def base_of(code: str) -> str:
    """The language alone, by its present code."""
    base = re.split("[-_@]", code.lower())[0]
    return RETIRED.get(base, base)


def language_of(word: str, known: dict[str, str]) -> str:
    """The code that `word` is, or whose English name it is. `known` has the user's own words, folded."""
    if folded(word) in known:
        return known[folded(word)]
    if (tag := TAG.fullmatch(word)) and localedata.exists(base_of(word)):
        script, region = (tag[2] or "Latn").title(), (tag[3] or "US").upper()
        if not (tag[2] or tag[3]) or (script in _english().scripts and region in _english().territories):
            return tag[1].lower() + word[tag.end(1) :]
    return _codes_by_name().get(word.lower(), "")


def language_of_column(title: str, known: dict[str, str]) -> str:
    """As `language_of`, and for titles such as "German (de-DE)" and "text_de"."""
    words = [title, *re.findall(r"[(\[]\s*([\w@-]+)\s*[)\]]$", title)]
    words += re.findall(r"(?i)^(?:text|value|string|translation)[-_. ](.+)", title)
    return next(filter(None, (language_of(word, known) for word in words)), "")


def languages_of_paths(keys: Sequence[str], default: str, known: dict[str, str]) -> list[Named]:
    """Many short words are also codes, so each path is judged among the others."""
    paths = [PurePosixPath(key) for key in keys]
    shared = set.intersection(*(set(path.parents) for path in paths))
    names = {path: _split(path.stem, known) for path in paths}
    translated = {(path.parent, named.stem) for path, named in names.items() if named.language}

    def judge(path: PurePosixPath) -> Named:
        in_name = names[path]
        if (path.parent, path.stem) in translated:  # how_to.properties, beside how_to_de.properties
            in_name = Named("", path.stem)
        found = []
        for folder in path.parents:
            language = language_of(folder.name.removesuffix(".lproj"), known)
            if language and base_of(language) == base_of(in_name.language):  # pt/ui_pt_BR.po
                return Named(max(in_name.language, language, key=len), in_name.stem)
            # A folder that holds all the files, as my/ does my/de.json, tells none of them apart.
            if language and not (in_name.language and folder in shared and language != default):
                found.append(Named(language, path.stem))
        found += [in_name] * bool(in_name.language or not found)
        # Three letters, as in de/ken/intro.json, are more often a word than a language.
        return min(found, key=lambda each: len(each.language) == 3 and each.language not in known.values())

    return [judge(path) for path in paths]


def _split(stem: str, known: dict[str, str]) -> Named:
    """The longest end of a name that is a language, or else a first part before a dot, as in de.ui.json."""
    for start in [0, *(mark.end() for mark in re.finditer(r"[-_. ]", stem))]:
        language = language_of(stem[start:], known)
        if language and not (start and _is_two_words(language) and folded(stem[start:]) not in known):
            return Named(language, stem[: max(0, start - 1)])
    first, _, rest = stem.partition(".")
    language = language_of(first, known)
    return Named(language, rest if language else stem)


def _is_two_words(code: str) -> bool:
    """how_to_de ends in German, not in the Tongan of Germany. In ui_pt_br, Brazil does speak Portuguese."""
    if not (found := re.fullmatch("([a-z]+)[-_]([a-z]{2})", code)) or found[1] == found[2]:
        return False
    start, end = f"{found[1]}_", f"_{found[2].upper()}"
    return not any(each.startswith(start) and each.endswith(end) for each in localedata.locale_identifiers())


@functools.cache
def _english() -> Locale:
    return Locale("en")


@functools.cache
def _codes_by_name() -> dict[str, str]:
    return {name.lower(): code for code, name in _english().languages.items() if len(code) == 2}
