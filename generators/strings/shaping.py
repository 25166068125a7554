"""Plurals and lists as files other than PO spell them. The default's files decide which a key is."""

import re
from collections.abc import Collection

from .catalogue import Text
from .plurals import CATEGORIES, PluralRule, categories
from .reading import Language

# apples.other comes from an object, as in Rails; apples_other is i18next's.
OTHER = re.compile(r"(?s)(.+)([._])other")


def named_plurals(default: Language, rule: PluralRule) -> dict[str, str]:
    """The keys that have a text under the name of each form, and the mark before that name."""
    texts = default.texts
    others = [key for key in texts if key.endswith("other") and not default.source_of[key].is_po]
    found = [each for each in map(OTHER.fullmatch, others) if each and each[1] not in texts]
    needed = categories(default.code, rule) if found else []
    return {
        each[1]: each[2]
        for each in found
        if all(each[1] + each[2] + name in texts for name in needed)
        # With one form only, gender.other beside gender.male would pass for a plural.
        if len(needed) > 1 or not _has_siblings(each[1] + each[2], texts)
    }


def _has_siblings(prefix: str, keys: Collection[str]) -> bool:
    return any(key.startswith(prefix) and key.removeprefix(prefix) not in CATEGORIES for key in keys)


def gather_plurals(
    language: Language, rule: PluralRule, named: dict[str, str], kept: Collection[str]
) -> None:
    """Turn the texts under forms' names into lists. Those with a key in `kept` also stay as they are."""
    names = categories(language.code, rule) if named else []
    for key, mark in named.items():
        texts = {name: language.texts.get(key + mark + name) for name in CATEGORIES}
        given = {name: text for name, text in texts.items() if isinstance(text, str)}
        if not given:
            continue
        first = key + mark + next(iter(given))
        # Files often have "other" for Russian's "many", as no whole number takes Russian's own "other".
        last = given.get("other", "") if "other" not in names else ""
        forms = [given.get(name) or (last if name == names[-1] else "") for name in names]
        _replace(language, first, {key: forms})
        for name, text in given.items():
            if (name in names or name == "other" or not text) and key + mark + name not in kept:
                del language.texts[key + mark + name]


def split_lists(language: Language, plurals: Collection[str]) -> None:
    """Give each item of a list that is no plural a key of its own: tips.0, tips.1, ..."""
    lists = [key for key, text in language.texts.items() if isinstance(text, list) and key not in plurals]
    for key in lists:
        if not language.source_of[key].is_po:
            items = language.texts.pop(key)
            _replace(language, key, {f"{key}.{index}": item for index, item in enumerate(items)})


def _replace(language: Language, key: str, texts: dict[str, Text]) -> None:
    """Add texts that stand where `key` does in its file."""
    source = language.source_of[key]
    language.texts |= texts
    language.source_of |= dict.fromkeys(texts, source)
    if key in source.catalogue.lines:
        source.catalogue.lines |= dict.fromkeys(texts, source.catalogue.lines[key])
