"""The default language's texts, which say what keys there are."""

import re
from dataclasses import dataclass

from pipeline import AssetError
from pipeline.errors import warn

from .catalogue import CONTEXT, Text
from .languages import base_of, folded
from .plurals import ONE_AND_OTHER, PluralRule, parse_rule, rule_of
from .reading import Language
from .settings import Strings


@dataclass
class Msgids:
    """What the PO files of all languages say of their keys."""

    texts: dict[str, Text]  # the msgid without its context, and for a plural the msgid_plural too
    is_printf: dict[str, bool]


def take_default(languages: dict[str, Language], table: Strings) -> Language:
    """Remove the default from `languages`. It may have no file, where msgids are its texts."""
    unnamed = languages.pop("", None)
    default = languages.pop(folded(table.default), None)
    regional = [code for code in languages if base_of(code) == folded(table.default)]
    # en stands for en_US, but not for an en_GB that translates the msgids.
    has_texts = default or (unnamed and any(map(unnamed.is_done, unnamed.texts)))  # a template has none
    if not has_texts and len(regional) == 1 and not _translates_msgids(languages[regional[0]]):
        default = languages.pop(regional[0])
    if default:
        for source in unnamed.sources if unnamed else ():
            default.add(source)
        return default
    if unnamed or any(source.is_po for language in languages.values() for source in language.sources):
        return unnamed or Language(table.default)
    found = ", ".join(sorted(language.code for language in languages.values()))
    remedy = f"Set `default` to one of {found}, or add its file to `files`."
    raise AssetError(f"[[strings]] {table.name} has no texts in {table.default}", "assets.toml", None, remedy)


def _translates_msgids(language: Language) -> bool:
    return all(source.is_po for source in language.sources) and not has_ids(language)


def has_ids(language: Language) -> bool:
    """Whether most msgids are names, like menu_save, for texts that the language's own file gives."""
    names = [key for key, text in language.texts.items() if key != text and any(text) and " " not in key]
    return 2 * sum(not name.istitle() for name in names) > len(language.texts)


def msgids_of(languages: list[Language]) -> Msgids:
    sources = [source for language in languages for source in language.sources if source.is_po]
    keys: dict[str, Text] = {}
    plural_ids: dict[str, str] = {}
    is_printf: dict[str, bool] = {}
    for source in sources:
        keys |= source.catalogue.texts
        plural_ids = source.catalogue.plural_ids | plural_ids
        is_printf = source.catalogue.is_printf | is_printf
    texts: dict[str, Text] = {key: key.rpartition(CONTEXT)[2] for key in keys}
    texts |= {key: [key.rpartition(CONTEXT)[2], plural] for key, plural in plural_ids.items()}
    return Msgids(texts, is_printf)


def plural_rule(language: Language, table: Strings) -> PluralRule:
    """The table's rule for the language, or its PO files', or Unicode's."""
    for code, header in table.plural_forms.items():
        if folded(code) == folded(language.code):
            try:
                return parse_rule(header)
            except ValueError as error:
                problem = f"`plural_forms` of {code} is not valid: {error}"
                raise AssetError(problem, "assets.toml", remedy="Copy it from a PO file's header.") from None

    stated: PluralRule | None = None
    # A header matters most where its file has plurals.
    for source in sorted(language.sources, key=lambda source: not source.catalogue.plural_ids):
        header = source.catalogue.plural_forms
        if not header or re.search("INTEGER|EXPRESSION", header):  # as a template has it
            continue
        try:
            rule = parse_rule(header)
        except ValueError as error:
            remedy = f"The usual rule of {language.code} is used. Correct the header."
            warn(f"Plural-Forms is not valid: {error}", source.path, remedy=remedy)
            continue
        if stated and source.catalogue.plural_ids and rule.forms != stated.forms:
            problem = f"another file of {language.code} has other Plural-Forms: {stated.header}"
            raise AssetError(problem, source.path, remedy="Give them one rule.")
        stated = stated or rule
    return stated or rule_of(language.code) or ONE_AND_OTHER
